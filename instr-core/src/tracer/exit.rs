//! What becomes of the running tracers when the process exits, or a signal ends it.
//!
//! `exit` may be called by a signal handler that has interrupted instr or the allocator. The
//! outputs are then written by a copy of the process, whose hang or crash costs the program nothing.

use std::fs;
use std::sync::{Mutex, Once};
use std::time::Duration;

use instr_trace::journal::Snapshot;
use instr_trace::os::{self, signals};
use instr_trace::output;
use instr_trace::report::shell_word;
use instr_trace::sync::lock_or_give_up;

use super::{Tracer, Turn, Turns, tell};
use crate::record::{self, Session};

/// What an exit of the process does with a tracer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum AtExit {
    /// Writes its outputs.
    Finish,
    /// Closes its journal, for `instr record`.
    LeaveJournal,
    /// Leaves its journal unfinished, as that of a rank that never got through `MPI_Finalize`.
    #[cfg(feature = "__mpi")]
    Save,
}

struct Unfinished {
    tracer: Tracer,
    at_exit: AtExit,
    /// The journal's path as a word of the shell. A signal handler could not allocate it.
    quoted_journal: String,
}

/// The tracers that record into files. A forked child may find it locked for ever.
static UNFINISHED: Mutex<Vec<Unfinished>> = Mutex::new(Vec::new());

impl Tracer {
    /// Has the end of the process deal with this tracer, unless it is finished before.
    pub(crate) fn on_exit(self, at_exit: AtExit) -> Self {
        static REGISTERED: Once = Once::new();
        REGISTERED.call_once(|| os::at_exit(exit));

        let journal = self.handle().session().journal.store().path().map(shell_word);
        let quoted_journal = journal.unwrap_or_default();
        self.forget_exit();
        if let Some(mut unfinished) = lock_or_give_up(&UNFINISHED) {
            unfinished.push(Unfinished { tracer: self.lend(), at_exit, quoted_journal });
            signals::watch_termination(save_all);
        }
        self
    }

    /// Undoes `on_exit`.
    pub(super) fn forget_exit(&self) {
        let session = self.handle().session();
        let Some(mut unfinished) = lock_or_give_up(&UNFINISHED) else { return };
        unfinished.retain(|other| !std::ptr::eq(other.tracer.handle().session(), session));
        if unfinished.is_empty() {
            signals::unwatch_termination();
        }
    }
}

/// Those that this process has started, the last first.
fn own(unfinished: &[Unfinished]) -> impl Iterator<Item = &Unfinished> {
    unfinished.iter().rev().filter(|it| !it.tracer.handle().session().is_inherited())
}

/// Notes the time in each journal, so that open states last until the signal.
fn save_all() {
    let Some(unfinished) = lock_or_give_up(&UNFINISHED) else { return };
    let sessions = own(&unfinished).map(|it| it.tracer.handle().session());
    sessions.filter(|session| session.is_recording()).for_each(|session| session.journal.save());
}

extern "C" fn exit() {
    let is_inside_instr = record::is_inside_instr();
    let Some(unfinished) = lock_or_give_up(&UNFINISHED) else { return };
    if own(&unfinished).next().is_none() {
        return;
    }
    let is_writing =
        |it: &Unfinished| it.tracer.turns.finishing.is_mine() || it.tracer.turns.writing.is_mine();
    if is_inside_instr || own(&unfinished).any(is_writing) || signals::in_handler() {
        return own(&unfinished).for_each(Unfinished::end_without_allocating);
    }
    let tracers: Vec<_> = own(&unfinished).map(|it| (it.tracer.lend(), it.at_exit)).collect();
    drop(unfinished);
    for (tracer, at_exit) in tracers {
        match at_exit {
            AtExit::Finish => tracer.finish_and_tell(),
            AtExit::LeaveJournal => tracer.leave_journal(),
            #[cfg(feature = "__mpi")]
            AtExit::Save => tracer.handle().session().journal.save(),
        }
    }
    Session::watch_for_calls_after_exit();
}

impl Unfinished {
    fn end_without_allocating(&self) {
        let session = self.tracer.handle().session();
        if self.at_exit != AtExit::Finish {
            return session.journal.save();
        }
        // The turns are never given back, so that no other thread writes the outputs again.
        let Turns { finishing, writing, .. } = &*self.tracer.turns;
        let take = |turn: &Turn| turn.take_or_give_up().map(std::mem::forget).is_some();
        let has_turns = (finishing.is_mine() || take(finishing)) && take(writing);
        let Some(snapshot) = session.freeze() else { return };
        // Even an unoptimized build reads more than a megabyte of the journal in a second.
        let cpu_limit = Duration::from_secs(3 + (snapshot.length >> 20));
        if !(has_turns && signals::run_isolated(cpu_limit, &|| self.write_outputs(snapshot))) {
            os::print_line(format_args!(
                "instr: the process exits at a moment when its trace can't be written. \
                 `instr recover {}` writes it",
                self.quoted_journal
            ));
        }
    }

    /// Takes none of the journal's locks, since their holders are not in this copy of the process.
    fn write_outputs(&self, snapshot: Snapshot) {
        let (tracer, session) = (&self.tracer, self.tracer.handle().session());
        let (store, mut findings) = (session.journal.store(), session.findings());
        tracer.forget_flushes();
        tracer.restore_folders(&mut findings);
        let written = output::write(&store, (snapshot, findings), &tracer.outputs);
        if let Some(journal) = store.path().filter(|_| written.is_ok() && !tracer.keeps_journal) {
            _ = fs::remove_file(journal);
        }
        tell(written);
    }
}
