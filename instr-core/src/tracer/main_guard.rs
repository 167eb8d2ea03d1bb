//! The tracer of `#[instr_core::main]`.

use std::io::Write;

use super::Tracer;
use crate::record::give_rows_under;

/// Traces the whole process until it is dropped.
pub struct MainGuard {
    tracer: Tracer,
}

impl MainGuard {
    /// Ends the process with status 2 if the tracer can't start, before the program has done work
    /// that was meant to be traced.
    pub fn start(paje: Option<&str>, ti: Option<&str>) -> Self {
        let is_on = paje.is_some() || ti.is_some();
        let mut builder = Tracer::builder().option("tracing", is_on.to_string()).env();
        builder = paje.into_iter().fold(builder, |builder, path| builder.paje(path));
        builder = ti.into_iter().fold(builder, |builder, path| builder.ti(path));
        let tracer = builder.start().unwrap_or_else(|error| {
            _ = writeln!(std::io::stderr(), "instr: {error}");
            std::process::exit(2)
        });
        give_rows_under(Some(tracer.handle()).filter(|root| root.session().is_recording()));
        // The main thread's row comes first.
        crate::current();
        Self { tracer }
    }
}

impl Drop for MainGuard {
    fn drop(&mut self) {
        if !self.tracer.handle().session().is_inherited() {
            give_rows_under(None);
        }
    }
}
