//! Checks what a builder asks for, and starts the tracer.

use std::io;
use std::path::Path;
use std::sync::Arc;

use instr_trace::error::{self, cannot_create};
use instr_trace::formats::Registered;
use instr_trace::journal::{Entry, Journal, Store};
use instr_trace::options::FormatName::Plugin;
use instr_trace::options::{Compute, Options};
use instr_trace::os::counter::TickSource;
use instr_trace::output::Destination;
use instr_trace::output::plan::{self, journal_stem};

use super::{AtExit, Builder, SlowStateWatcher, Tracer, hooks};
use crate::Error;
use crate::record::{Clock, Container, Counter, Handle, Session, choose_whether_to_watch, is_on};
use crate::registry::Registry;

impl Builder {
    /// Starts recording, into a journal beside the first output.
    ///
    /// # Errors
    ///
    /// [`Error::Option`] for an unknown option or a bad value, and [`Error::Create`] if an output
    /// or the journal can't be written, or an output would replace a file of another kind.
    /// [`Error::Counter`] if the machine lacks a counter, and [`Error::RepeatedHooks`] if two
    /// plug-ins clash. Nothing is left behind, and no file is replaced yet.
    pub fn start(mut self) -> Result<Tracer, Error> {
        let mut options = self.checked_options()?;
        if !is_on(&options) {
            return self.start_in_memory();
        }
        choose_whether_to_watch(&mut options, self.clock.is_some());
        plan::add_from_options(&mut self.outputs, &options);
        plan::check_keep_last(&self.outputs, &options, Registry::get().definitions())?;
        let destinations = plan::checked(&self.outputs)?;
        let named = options.journal_dir.as_deref().unwrap_or(destinations[0].name());
        let journal = journal_stem(&destinations[0].output.path, &options)
            .and_then(|stem| create_journal(&stem, &destinations, &options))
            .map_err(cannot_create(named))?;
        Ok(self.record_into(journal, &options, destinations).on_exit(AtExit::Finish))
    }

    /// Starts a tracer that has no output.
    pub(crate) fn start_in_memory(self) -> Result<Tracer, Error> {
        let options = self.checked_options()?;
        // One that is off reads no clock: WebAssembly has none.
        let journal = match is_on(&options) {
            true => Journal::start(Store::in_memory(), TickSource::best(), &options),
            false => Ok(Journal::closed()),
        };
        let journal = journal.map_err(cannot_create(Path::new("a journal in memory")))?;
        Ok(self.record_into(journal, &options, Vec::new()))
    }

    pub(crate) fn checked_options(&self) -> Result<Options, Error> {
        let mut options = self.settings.to_options()?;
        if let Some(Plugin(name)) = &options.format
            && Registered::find(name).is_err()
        {
            let reason = format!("expected one of {}, found `{name}`", Registered::names());
            return Err(error::bad_option("tracing/smpi/format", reason));
        }
        if !is_on(&options) {
            return Ok(options);
        }
        if let Some(name) = hooks::repeated_name() {
            return Err(error::repeated_hooks(name));
        }
        for &counter in &options.counters.0 {
            Counter::open(counter).map_err(|source| error::cannot_count(counter.name(), source))?;
        }
        options.read_comment_file()?;
        Ok(options)
    }

    pub(crate) fn record_into(
        self,
        journal: Journal,
        options: &Options,
        outputs: Vec<Destination>,
    ) -> Tracer {
        let settings =
            options.settings.iter().cloned().map(|(name, value)| Entry::Setting { name, value });
        let files = outputs.iter().map(|destination| Entry::Output(destination.output.clone()));
        settings.chain(files).for_each(|entry| journal.define(&entry));
        let compute = if plan::replays(&outputs) {
            options.compute_for(self.clock.is_some())
        } else {
            Compute::Declared
        };
        let clock = self.clock.map_or(Clock::Real(TickSource::best()), Clock::Simulated);
        let session = Session::start(journal, clock, options, compute);
        let tracer = Tracer {
            watcher: SlowStateWatcher::start(&session, &outputs, options),
            root: Container::new(Handle::root(session)),
            outputs,
            keeps_journal: options.keep_journal,
            turns: Arc::default(),
            is_lent: false,
        };
        if is_on(options) {
            hooks::start(&tracer);
        }
        tracer
    }
}

/// Starts a journal that is as private as `outputs` are.
pub(crate) fn create_journal(
    stem: &Path,
    outputs: &[Destination],
    options: &Options,
) -> io::Result<Journal> {
    Journal::start(
        Store::create(stem, "journal", Destination::journal_mode(outputs))?,
        TickSource::best(),
        options,
    )
}
