//! Starts a tracer for `instr record`.

use instr_trace::error::cannot_create;
use instr_trace::options::Options;
use instr_trace::output::{Destination, plan};
use instr_trace::recovery::{Request, create_here_or_in_temporary};

use crate::Error;
use crate::record::{choose_whether_to_watch, is_on};
use crate::registry::Registry;
use crate::tracer::{AtExit, Builder, Tracer, create_journal};

impl Builder {
    /// Has the outputs that `request` names, or else the process's own.
    pub(super) fn with_outputs_for(mut self, request: Option<&Request>, options: &Options) -> Self {
        match request.filter(|request| !request.outputs.is_empty()) {
            Some(request) => Self { outputs: request.outputs.clone(), ..self },
            None => {
                plan::add_from_options(&mut self.outputs, options);
                self
            }
        }
    }

    /// Starts a tracer whose journal is for `instr record`.
    pub(super) fn start_for(mut self, request: &Request) -> Result<Tracer, Error> {
        let mut options = self.checked_options()?;
        if !is_on(&options) {
            return self.start_in_memory();
        }
        choose_whether_to_watch(&mut options, self.clock.is_some());
        self = self.with_outputs_for(Some(request), &options);
        plan::check_keep_last(&self.outputs, &options, Registry::get().definitions())?;
        // `instr record` has checked the outputs that it names, and can't know the program's own.
        let destinations = match request.outputs.is_empty() && request.is_at_hand() {
            true => plan::checked(&self.outputs)?,
            false => plan::unchecked(&self.outputs)?,
        };
        let journal =
            create_here_or_in_temporary(&request.folder, Destination::journal_mode(&destinations))
                .and_then(|folder| create_journal(&folder.join("main"), &destinations, &options))
                .map_err(cannot_create(&request.folder))?;
        Ok(self.record_into(journal, &options, destinations).on_exit(AtExit::LeaveJournal))
    }
}
