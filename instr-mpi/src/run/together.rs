//! The ranks write their Parquet tables together, if they all can.

use std::fs;
use std::io;
use std::time::Duration;

use instr_core::__private::mpi::Reach;
use instr_trace::model::WorldRank;
use instr_trace::parallel;
use instr_trace::recovery::{journals_in, remove_journal};
use instr_trace::transport::{Outgoing, Receiver, Transport};

use super::join::Joined;
use super::peers::{Broken, Peers};
use crate::messages::{print_line, say};

/// In place of a message's length: the rank takes no further part.
const GIVEN_UP: u64 = u64::MAX;

enum Status {
    InStep,
    /// Some rank has given up, which all have learned in the same exchange. Holds the lowest such rank.
    GivenUp(WorldRank),
    Broken(Broken),
}

struct Connection {
    peers: Peers,
    status: Status,
}

impl Connection {
    /// Tells each rank one more than the length of its message, or 0 for none, and a word.
    fn announce(&mut self, announcements: Vec<[u64; 2]>) -> Option<Vec<[u64; 2]>> {
        let heard =
            self.peers.swap(announcements).map_err(|it| self.status = Status::Broken(it)).ok()?;
        let quitter = self.peers.ranks().zip(&heard).find(|(_, [length, _])| *length == GIVEN_UP);
        quitter.inspect(|(rank, _)| self.status = Status::GivenUp(*rank));
        quitter.is_none().then_some(heard)
    }

    fn give_up(&mut self) {
        self.announce(vec![[GIVEN_UP, 0]; self.peers.size as usize]);
    }
}

impl Transport for Connection {
    fn exchange(
        &mut self,
        outgoing: Outgoing,
        word: u64,
        receive: Receiver<'_>,
    ) -> io::Result<u64> {
        let mut announcements = vec![[0, word]; self.peers.size as usize];
        outgoing.iter().for_each(|(to, it)| announcements[to.0 as usize][0] = it.len() as u64 + 1);
        let heard = self.announce(announcements).ok_or(io::ErrorKind::Interrupted)?;
        let mut received = Ok(());
        let (senders, mut buffer) = (self.peers.ranks().zip(&heard), Vec::new());
        let sent = self.peers.while_sending(outgoing, || {
            for (from, length) in
                senders.filter_map(|(from, it)| Some((from, it[0].checked_sub(1)?)))
            {
                buffer.resize(length as usize, 0);
                buffer = self.peers.receive(from, std::mem::take(&mut buffer))?;
                // The others are in step only if this rank takes all that they send.
                if received.is_ok() {
                    received = receive(from, &buffer);
                }
            }
            Ok(())
        });
        if let Err(broken) = sent {
            self.status = Status::Broken(broken);
            return Err(io::ErrorKind::Interrupted.into());
        }
        received.map(|()| heard.iter().map(|[_, word]| *word).max().unwrap_or_default())
    }
}

impl Joined {
    /// All ranks must call it, with their journals closed. Returns whether the outputs are written. A
    /// rank waits up to `timeout` for one that has more to write.
    pub(super) fn write_together(&self, timeout: Duration) -> Result<bool, Broken> {
        let own = self.plan.as_ref().zip(self.tracer.as_ref()).filter(|_| self.is_willing());
        if !self.peers.share([own.is_some().into()])?.iter().all(|&[is_willing]| is_willing == 1) {
            return Ok(false);
        }
        let Some((plan, tracer)) = own else { return Ok(false) };
        let (rank, outputs) = (self.member.rank, plan.outputs_after_earlier_runs());
        let output = outputs.first().filter(|_| rank == self.collector);
        let mut ranks =
            Connection { peers: self.peers.with_timeout(timeout), status: Status::InStep };
        let written = parallel::write(tracer.journal(), (self.collector, output), &mut ranks);
        if written.is_err() && matches!(ranks.status, Status::InStep) {
            ranks.give_up();
        }
        match (written, ranks.status) {
            (_, Status::Broken(broken)) => Err(broken),
            (Err(reason), Status::GivenUp(quitter)) if quitter == rank => {
                say(format_args!(
                    "rank {rank} can't write its own part of the tables: {reason}. One process \
                     writes them from all journals instead"
                ));
                Ok(false)
            }
            (Err(_), _) => Ok(false),
            (Ok(report), _) => {
                if let Some(report) = report.filter(|it| !plan.leave_report(self.member.run, it)) {
                    print_line(report);
                }
                if !plan.keeps_journal() {
                    remove_journal(tracer.journal());
                    // The last rank leaves the folder empty.
                    _ = tracer.journal().parent().map(fs::remove_dir);
                }
                Ok(true)
            }
        }
    }

    fn is_willing(&self) -> bool {
        let Some(plan) = self.plan.as_ref().filter(|plan| parallel::is_possible(&plan.outputs()))
        else {
            return false;
        };
        // A rank's program may have a tracer of its own beside the library's, which is still recording.
        let has_only_ranks = |folder| {
            let is_ranks = |path: &std::path::PathBuf| {
                path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"rank-"))
            };
            journals_in(folder).is_ok_and(|journals| journals.iter().all(is_ranks))
        };
        self.collected_journals().is_none_or(|folder| {
            matches!(plan.reach(), Ok(Reach::Outputs | Reach::Recording)) && has_only_ranks(folder)
        })
    }
}
