//! The tracer of a process that is one rank of a run. It writes only a journal.

use std::io;
use std::mem::ManuallyDrop;
use std::path::{Path, PathBuf};
use std::time::Duration;

use instr_trace::error::cannot_create;
use instr_trace::journal::{Alignment, Entry, Journal, Member, RunId, Store};
use instr_trace::options::Options;
use instr_trace::os::counter::TickSource;
use instr_trace::output::Destination;
use instr_trace::output::plan::{self, journal_stem};

use super::main_guard;
use crate::Error;
use crate::mpi::Rank;
use crate::record::{Container, Session, give_rows_under, is_on};
use crate::registry::Registry;
use crate::tracer::{AtExit, Builder, Tracer};
use instr_trace::recovery::Request;
use instr_trace::recovery::{create_here, create_here_or_in_temporary, folder_of_run};
use instr_trace::recovery::{journal_name, with_infix};
use instr_trace::report::{Report, shell_word};

/// What a rank could do with the journals of all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// Write the outputs.
    Outputs,
    /// Leave them to `instr record`, whose folder it has.
    Recording,
    /// Only keep them, since `instr record` runs on another host.
    Nobody,
}

/// What a process will record as a rank, and where.
pub struct RankPlan {
    builder: Builder,
    options: Options,
    request: Option<Request>,
    /// `start` claims them.
    outputs: Vec<Destination>,
    folder: Option<PathBuf>,
}

impl RankPlan {
    /// Takes the outputs from `instr record`, the environment and `#[instr_core::main]`. `None` if
    /// tracing is off.
    ///
    /// # Errors
    ///
    /// [`Error::Option`] for an unknown option or a bad value.
    pub fn new() -> Result<Option<Self>, Error> {
        let (mut builder, request) = (Tracer::builder().env(), Request::from_environment());
        let options = builder.checked_options()?;
        match main_guard::outputs() {
            Some(outputs) => builder.outputs = outputs,
            None => builder = builder.with_outputs_for(request.as_ref(), &options),
        }
        if is_on(&options) {
            plan::check_keep_last(&builder.outputs, &options, Registry::get().definitions())?;
        }
        Ok(is_on(&options).then_some(Self {
            builder,
            options,
            request: request.filter(|request| !request.is_for_one_rank),
            outputs: Vec::new(),
            folder: None,
        }))
    }

    /// How long an exchange between ranks may take, if an option says.
    pub fn timeout(&self) -> Option<Duration> {
        self.options.timeout.map(|timeout| timeout.0)
    }

    /// Whether `instr record` writes the outputs.
    pub fn is_for_recording(&self) -> bool {
        self.request.is_some()
    }

    /// # Errors
    ///
    /// [`Error::Create`] if this rank would have to write the outputs, and can't.
    pub fn reach(&self) -> Result<Reach, Error> {
        match &self.request {
            Some(request) if request.is_at_hand() => Ok(Reach::Recording),
            Some(_) => Ok(Reach::Nobody),
            None => plan::checked(&self.builder.outputs).map(|_| Reach::Outputs),
        }
    }

    /// The outputs, as they were claimed at the start.
    pub fn outputs(&self) -> Vec<Destination> {
        self.outputs.clone()
    }

    /// The same, for ranks that write them although `instr record` has asked for them.
    pub fn outputs_after_earlier_runs(&self) -> Vec<Destination> {
        if let Some(request) = &self.request {
            self.outputs.iter().for_each(|output| request.spare_earlier_runs(output));
        }
        self.outputs()
    }

    /// Hands the report of such ranks to `instr record`. Returns whether the run has one.
    pub fn leave_report(&self, run: RunId, report: &Report) -> bool {
        self.request.as_ref().inspect(|request| request.leave_report(run, report)).is_some()
    }

    /// Whether the journal is kept once the outputs are written.
    pub fn keeps_journal(&self) -> bool {
        self.options.keep_journal
    }

    /// Has `a.trace` be `a.<run>.trace`, for a run that another with the same options has started.
    pub fn name_outputs_after(&mut self, run: RunId) {
        for output in &mut self.builder.outputs {
            output.path = with_infix(&output.path, run);
        }
    }

    /// The folder of this rank's journal, once `start` has made it.
    pub fn folder(&self) -> Option<&Path> {
        self.folder.as_deref()
    }

    /// Starts the rank's tracer, or takes over that of `#[instr_core::main]`. From now on the rank is
    /// the container of every thread that has no other.
    ///
    /// # Errors
    ///
    /// [`Error::Create`] if the journal can't be written.
    pub fn start(&mut self, member: &Member, alignment: Alignment) -> Result<RankTracer, Error> {
        let destinations = plan::unchecked(&self.builder.outputs)?;
        self.outputs = destinations.clone();
        let named = self.options.journal_dir.as_deref().unwrap_or(destinations[0].name());
        let folder = self.create_folder(member.run).map_err(cannot_create(named))?;
        let path = self.folder.insert(folder).join(journal_name(member.run, member.rank));
        let tracer = match main_guard::take_over() {
            Some(tracer) => move_journal(tracer, &path),
            None => Destination::journal_mode(&destinations)
                .create_file(&path)
                .and_then(|file| Store::of_file(file, &path))
                .and_then(|store| Journal::start(store, TickSource::best(), &self.options))
                .map(|new| self.builder.clone().record_into(new, &self.options, destinations))
                .inspect(|tracer| tracer.handle().session().report_calls_before_init()),
        };
        let tracer = tracer.map_err(cannot_create(&path))?.on_exit(AtExit::Save);
        self.folder.iter().for_each(|folder| _ = tracer.watcher.run_folder.set(folder.clone()));
        tracer.handle().session().watch_as_rank(&self.options);
        let journal = &tracer.handle().session().journal;
        journal.define(&Entry::Member(member.clone()));
        journal.define(&Entry::Alignment(alignment));
        let rank = tracer.rank(member.rank.0 as usize);
        give_rows_under(Some(&rank.handle));
        let quoted_folder = shell_word(path.parent().unwrap_or(Path::new(".")));
        Ok(RankTracer { tracer: ManuallyDrop::new(tracer), rank, journal: path, quoted_folder })
    }

    fn create_folder(&self, run: RunId) -> io::Result<PathBuf> {
        let mode = Destination::journal_mode(&self.outputs);
        if let Some(request) = &self.request {
            return create_here_or_in_temporary(&request.folder, mode);
        }
        let stem = journal_stem(&self.outputs[0].output.path, &self.options)?;
        match self.options.journal_dir {
            Some(_) => create_here(&folder_of_run(&stem, run), mode),
            None => create_here_or_in_temporary(&folder_of_run(&stem, run), mode),
        }
    }
}

/// Puts a running tracer's journal among those of the other ranks.
fn move_journal(tracer: Tracer, to: &Path) -> io::Result<Tracer> {
    // It must not write this rank's part over the trace of all.
    tracer.handle().session().journal.rename(to).inspect_err(|_| tracer.leave_journal())?;
    Ok(tracer)
}

/// Records a rank, until it is stopped or the process ends.
pub struct RankTracer {
    /// Dropping it would write this rank's part over the trace of all, and remove the journal.
    tracer: ManuallyDrop<Tracer>,
    rank: Container<Rank>,
    journal: PathBuf,
    quoted_folder: String,
}

impl RankTracer {
    /// The rank's row.
    pub fn container(&self) -> Container<Rank> {
        self.rank.clone()
    }

    /// Where its journal is.
    pub fn journal(&self) -> &Path {
        &self.journal
    }

    /// The journal's folder as a word of the shell, for a message from a signal handler.
    pub fn quoted_folder(&self) -> &str {
        &self.quoted_folder
    }

    /// False once it is stopped, and in a forked child.
    pub fn is_recording(&self) -> bool {
        self.tracer.handle().session().is_recording()
    }

    /// As [`Tracer::pause`] and [`Tracer::resume`].
    pub fn set_paused(&self, paused: bool) {
        self.tracer.handle().session().set_paused(paused);
    }

    /// Has all that is recorded so far be in the file, with the time. It is async-signal-safe.
    pub fn save(&self) {
        if self.is_recording() {
            self.tracer.handle().session().journal.save();
        }
    }

    /// Closes the journal, with a last alignment if there is one.
    pub fn stop(&self, alignment: Option<Alignment>) {
        if crate::record::is_inside_instr() {
            // A signal handler has interrupted this thread, which may hold the journal's locks.
            self.tracer.handle().session().freeze();
        } else if self.is_recording() {
            let journal = &self.tracer.handle().session().journal;
            alignment.inspect(|&alignment| journal.define(&Entry::Alignment(alignment)));
            give_rows_under(None);
            self.tracer.leave_journal();
            Session::watch_for_calls_after_finalize();
        }
    }
}
