//! The tracer of `#[instr_core::main]`.

use std::io::Write;
use std::path::Path;
use std::sync::{Arc, Mutex};

#[cfg(feature = "__mpi")]
use instr_trace::journal::Output;
use instr_trace::sync::lock;

use crate::Tracer;
use crate::record::{blocking, give_rows_under};
use instr_trace::recovery::Request;

struct Running {
    tracer: Tracer,
    /// Whether `instr record` writes the outputs.
    is_for_recording: bool,
}

type Slot = Arc<Mutex<Option<Running>>>;

/// The tracers that a rank may take over, the innermost last.
static RUNNING: Mutex<Vec<Slot>> = Mutex::new(Vec::new());

/// Traces the whole process until it is dropped, or the process exits.
pub struct MainGuard {
    slot: Slot,
    lent: Tracer,
}

impl MainGuard {
    /// Ends the process with status 2 if the tracer can't start, before the program has done work
    /// that was meant to be traced.
    pub fn start(paje: Option<&Path>, ti: Option<&Path>, perfetto: Option<&Path>) -> Self {
        let request = Request::from_environment();
        let is_on = request.is_some() || paje.is_some() || ti.is_some() || perfetto.is_some();
        let mut builder =
            Tracer::builder().option("tracing", is_on.to_string()).option("tracing/waits", "yes");
        if !cfg!(feature = "off") {
            builder = builder.env();
        }
        builder = paje.into_iter().fold(builder, |builder, path| builder.paje(path));
        builder = ti.into_iter().fold(builder, |builder, path| builder.ti(path));
        builder = perfetto.into_iter().fold(builder, |builder, path| builder.perfetto(path));
        let started = match &request {
            Some(request) => builder.start_for(request),
            None => builder.start(),
        };
        let tracer = started.unwrap_or_else(|error| {
            _ = writeln!(std::io::stderr(), "instr: {error}");
            std::process::exit(2)
        });
        give_rows_under(Some(tracer.handle()).filter(|root| root.session().is_recording()));
        let lent = tracer.lend();
        let slot =
            Arc::new(Mutex::new(Some(Running { tracer, is_for_recording: request.is_some() })));
        lock(&RUNNING).push(Arc::clone(&slot));
        Self { slot, lent }
    }

    /// Gives the main thread its row before any other, for a program that makes no rows itself.
    pub fn show_main_thread(&self) {
        crate::current();
    }

    /// For the parameter of type `&Tracer`, which threads and tasks may then hold.
    pub fn tracer(&self) -> &'static Tracer {
        Box::leak(Box::new(self.lent.lend()))
    }
}

impl Drop for MainGuard {
    fn drop(&mut self) {
        lock(&RUNNING).retain(|slot| !Arc::ptr_eq(slot, &self.slot));
        let Some(Running { tracer, is_for_recording }) = lock(&self.slot).take() else { return };
        if !tracer.handle().session().is_inherited() {
            blocking::end_tracer();
            give_rows_under(None);
        }
        if is_for_recording {
            tracer.leave_journal();
        }
    }
}

/// The slot of the innermost `main` whose tracer records.
#[cfg(feature = "__mpi")]
fn recording() -> Option<Slot> {
    let records = |it: &Running| it.tracer.handle().session().is_recording();
    let slots: Vec<Slot> = lock(&RUNNING).clone();
    slots.into_iter().rfind(|slot| lock(slot).as_ref().is_some_and(records))
}

/// The outputs of that tracer.
#[cfg(feature = "__mpi")]
pub(super) fn outputs() -> Option<Vec<Output>> {
    let slot = recording()?;
    let slot = lock(&slot);
    let outputs = slot.as_ref()?.tracer.outputs.iter();
    Some(outputs.map(|destination| destination.output.clone()).collect())
}

/// Takes that tracer, for a process that becomes a rank.
#[cfg(feature = "__mpi")]
pub(super) fn take_over() -> Option<Tracer> {
    let slot = recording()?;
    let running = lock(&slot).take()?;
    give_rows_under(None);
    Some(running.tracer)
}
