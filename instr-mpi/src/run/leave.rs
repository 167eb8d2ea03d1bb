//! The end of a run: the journals are closed, brought together and combined, or left with a message.

use std::path::Path;
use std::time::Duration;
use std::{env, fs, thread};

use instr_core::__private::mpi::{RankPlan, RankTracer, Reach};
use instr_trace::recovery::{Run, journal_name, remove_journal};
use instr_trace::report::shell_word;

use super::join::Joined;
use super::peers::Broken;
use super::travel::{self, Fate};
use crate::messages::{print_line, say};

/// With one of these, Open MPI's `MPI_Finalize` returns although a rank has died.
const OUTLIVING: [&str; 4] = [
    "OMPI_MCA_orte_enable_recovery",
    "OMPI_MCA_orte_allowed_exit_without_sync",
    "OMPI_MCA_orte_abort_on_non_zero_status",
    "OMPI_MCA_mpi_ft_enable",
];

/// How long ranks then wait for one that may be dead.
const GRACE: Duration = Duration::from_secs(5);

/// The time for all ranks to leave the last exchange. MPICH over TCP hangs in `MPI_Finalize` if one
/// rank gets there while another is still in an MPI call.
const PARTING: Duration = Duration::from_millis(100);

impl Joined {
    /// Ends the trace while MPI still works. Returns the run if [`Self::deliver_late`] must follow.
    pub fn leave(mut self) -> Option<Self> {
        // From here on the rank may block for ever, and be killed.
        match std::thread::panicking() {
            true => self.break_off("finalizes in a panic, which may hang the run"),
            false => _ = self.tracer.as_ref().inspect(|tracer| tracer.save()),
        }
        let aligned =
            self.peers.meet(self.finalize_timeout()).and_then(|()| self.clocks.align(&self.peers));
        if let Some(tracer) = &self.tracer {
            tracer.stop(aligned.as_ref().ok().copied());
        }
        let mut is_written = false;
        let fate = aligned.and_then(|_| {
            is_written = self.write_together(self.finalize_timeout().max(self.peers.timeout))?;
            // Journals that are kept belong in one folder.
            self.gather()
        });
        if fate.is_ok() && self.clocks.are_several() && self.peers.meet(self.peers.timeout).is_ok()
        {
            thread::sleep(PARTING);
        }
        if fate.is_ok() {
            self.peers.disconnect();
        }
        match self.plan.as_ref().filter(|_| self.member.rank == self.collector) {
            Some(_) if is_written => {}
            // Once MPI has ended, another rank may exit with a failure, and have this one killed.
            Some(plan) if fate.is_ok() => self.deliver(plan),
            // But only then has a rank that is late closed its journal.
            Some(_) => return Some(self),
            None => _ = self.tracer.as_ref().inspect(|tracer| self.tidy(tracer.journal(), fate)),
        }
        None
    }

    /// Writes the trace after MPI has ended, where the ranks could not end it together.
    pub fn deliver_late(&self) {
        self.plan.as_ref().inspect(|plan| self.deliver(plan));
    }

    /// How long to wait for the last rank to finalize. As a rule `MPI_Finalize` waits for it too,
    /// and the launcher ends the run if it dies, so that waiting adds nothing.
    fn finalize_timeout(&self) -> Duration {
        let may_outlive = OUTLIVING.iter().any(|name| env::var_os(name).is_some());
        let usual = if may_outlive { GRACE } else { Duration::MAX };
        self.plan.as_ref().and_then(RankPlan::timeout).unwrap_or(usual)
    }

    /// Makes sure that the records are on disk, and says where, since no rank may get to combine them.
    /// It must stay async-signal-safe: it may neither allocate nor wait for a lock.
    pub fn break_off(&self, what_happens: &str) {
        let Some(tracer) = self.tracer.as_ref().filter(|tracer| tracer.is_recording()) else {
            return;
        };
        tracer.save();
        if self.plan.as_ref().is_some_and(|plan| !plan.is_for_recording()) {
            let (rank, host) = (self.member.rank, &self.member.host);
            let folder = tracer.quoted_folder();
            instr_trace::os::print_line(format_args!(
                "instr: rank {rank} on {host} {what_happens}. If no trace is written, copy any \
                 journals of other hosts to its folder, and run `instr recover {folder}`"
            ));
        }
    }

    fn gather(&self) -> Result<Fate, Broken> {
        let (own, run) = (self.tracer.as_ref().map(RankTracer::journal), self.member.run);
        let folder = self.plan.as_ref().and_then(RankPlan::folder).unwrap_or(Path::new(""));
        travel::gather(&self.peers, self.collector, own, |rank| {
            folder.join(journal_name(run, rank))
        })
    }

    fn tidy(&self, journal: &Path, fate: Result<Fate, Broken>) {
        let collectors = journal.with_file_name(journal_name(self.member.run, self.collector));
        let why = match fate {
            Ok(Fate::Shared) => return,
            Err(_) if collectors.exists() => return,
            Ok(Fate::Copied) => {
                // The last rank of the host leaves the folder empty.
                remove_journal(journal);
                _ = journal.parent().map(fs::remove_dir);
                return;
            }
            Ok(Fate::Stranded) => "it could not be copied".into(),
            Err(broken) => broken.to_string(),
        };
        let Self { member, collector, .. } = self;
        say(format_args!(
            "the journal of rank {} did not travel to rank {collector}: {why}. It stays on {} as \
             {}. Copy it beside the other ranks' journals, and run `instr recover` on their folder",
            member.rank,
            member.host,
            journal.display()
        ));
    }

    fn deliver(&self, plan: &RankPlan) {
        let (host, Some(folder)) = (&self.member.host, plan.folder()) else { return };
        let command = format!("`instr recover {}`", shell_word(folder));
        match plan.reach() {
            Ok(Reach::Recording) => {}
            Ok(Reach::Nobody) => say(format_args!(
                "no rank ran where `instr record` does, and the two share no folder. The journals \
                 are on {host}, where {command} writes the trace"
            )),
            Ok(Reach::Outputs) | Err(_) => {
                let write = |run: &Run| run.deliver(&plan.outputs()).map(print_line);
                let written =
                    Run::find(&[folder.into()]).and_then(|all| all.iter().try_for_each(write));
                if let Err(error) = written {
                    say(format_args!("{error}. Once that is fixed, run {command} on {host}"));
                }
            }
        }
    }
}
