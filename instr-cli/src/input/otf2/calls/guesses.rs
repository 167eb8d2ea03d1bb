//! Stands in for the events that a writer leaves out, and says so.
//!
//! EZTrace 2.0 has no event for the completion of most requests, so neither the call that completes
//! one nor the sender of an `MPI_Irecv` is known. And some calls have no event in any writer.

use std::collections::VecDeque;
use std::io;

use instr_trace::journal::{Key, Value};
use instr_trace::model::{Behavior, Completes, Omission, OmissionKind, Operation, WorldRank};

use super::{Call, Calls, Moment, completed_by};
use crate::input::otf2::definitions::{Creator, Region};
use crate::input::otf2::transcript::Transcript;
use crate::otf2::records::{Event, RequestId};
use crate::units::Count;

/// How the names start, after `MPI_`, of the calls without an operation that may wait for other ranks.
const MAY_WAIT: [&str; 8] = [
    "win_fence",
    "win_start",
    "win_complete",
    "win_wait",
    "win_lock",
    "win_unlock",
    "file_",
    "neighbor_",
];
/// How many requests of a rank are remembered whose completion may never come.
const MAX_UNFINISHED: usize = 4096;

/// What a rank of an EZTrace archive has under way.
#[derive(Default)]
pub struct Unfinished {
    /// The oldest first.
    requests: VecDeque<RequestId>,
    /// Its last call, if that was a test. What follows tells whether it succeeded.
    test: Option<(Call, &'static Operation)>,
}

impl<'a> Calls<'a> {
    fn lacks_completions(&self) -> bool {
        self.definitions.creator == Creator::EzTrace
    }

    pub(super) fn note_start(&mut self, rank: WorldRank, request: RequestId) {
        if self.lacks_completions() {
            self.note_completion((rank, request));
            let requests = &mut self.unfinished.entry(rank).or_default().requests;
            requests.drain(..requests.len().saturating_sub(MAX_UNFINISHED));
            requests.push_back(request);
        }
    }

    pub(super) fn note_completion(&mut self, (rank, request): (WorldRank, RequestId)) {
        if let Some(unfinished) = self.unfinished.get_mut(&rank) {
            unfinished.requests.retain(|&other| other != request);
        }
    }

    /// Writes the call that has started a request which no event describes, if there is one.
    pub(super) fn release_undescribed(
        &mut self,
        request: (WorldRank, RequestId),
        transcript: &mut Transcript,
    ) -> io::Result<()> {
        let Some((mut call, operation)) = self.held.remove(&request) else { return Ok(()) };
        let likely = self.survey.likely_communicator(request.0);
        match likely.filter(|_| operation.behavior == Behavior::Recv) {
            Some(communicator) => {
                self.place_on(&mut call, communicator, transcript);
                [Key::Src, Key::Tag].into_iter().for_each(|key| call.fields().put(key, Value::Any));
            }
            None => call.fields().put_unsigned(Key::LeftOut, 1),
        }
        call.write(operation, transcript)
    }

    /// Has a call complete the rank's oldest request or all of them, but for those that it `names`.
    fn guess_completions(
        &mut self,
        call: &mut Call,
        completes: Completes,
        names: impl Fn(RequestId) -> bool,
        transcript: &mut Transcript,
    ) -> io::Result<()> {
        let rank = call.caller.rank;
        let Some(Unfinished { requests, .. }) = self.unfinished.get_mut(&rank) else {
            return Ok(());
        };
        let count =
            if completes == Completes::All { requests.len() } else { requests.len().min(1) };
        for request in Vec::from_iter(requests.drain(..count).filter(|&it| !names(it))) {
            self.guessed_completions += 1;
            call.fields().put_unsigned(Key::Request, request);
            self.release_undescribed((rank, request), transcript)?;
        }
        Ok(())
    }

    /// An `MPI_Waitall` may have events for only some of its requests.
    pub(super) fn guess_further_completions(
        &mut self,
        call: &mut Call,
        operation: &Operation,
        events: &[(Moment, Event)],
        transcript: &mut Transcript,
    ) -> io::Result<()> {
        if operation.name != "MPI_Waitall" {
            return Ok(());
        }
        let names = |request| events.iter().any(|(_, event)| completed_by(event) == Some(request));
        self.guess_completions(call, Completes::All, names, transcript)
    }

    /// Writes the rank's last test. It has succeeded unless the `next` call goes on waiting.
    pub(super) fn settle_test(
        &mut self,
        rank: WorldRank,
        next: Option<&Operation>,
        transcript: &mut Transcript,
    ) -> io::Result<()> {
        let last = self.unfinished.get_mut(&rank).and_then(|unfinished| unfinished.test.take());
        let Some((mut call, operation)) = last else { return Ok(()) };
        let goes_on =
            next.is_some_and(|it| matches!(it.behavior, Behavior::Test(_) | Behavior::Wait(_)));
        if let (Behavior::Test(completes), false) = (operation.behavior, goes_on) {
            self.guess_completions(&mut call, completes, |_| false, transcript)?;
        }
        call.write(operation, transcript)
    }

    /// Takes a call that has no event.
    pub(super) fn add_bare(
        &mut self,
        mut call: Call,
        (region, has_inner_calls): (&'a Region, bool),
        transcript: &mut Transcript,
    ) -> io::Result<()> {
        let Some(operation) = region.operation.filter(|_| !has_inner_calls) else {
            let function = region.mpi_function.as_deref().unwrap_or_default();
            if !has_inner_calls && MAY_WAIT.iter().any(|start| function.starts_with(start)) {
                call.fields().put_unsigned(Key::LeftOut, 1);
            }
            return call.write(self.standard.other, transcript);
        };
        let has_root = matches!(operation.behavior, Behavior::Collective(kind) if kind.has_root());
        match operation.behavior {
            Behavior::Wait(completes) => {
                self.guess_completions(&mut call, completes, |_| false, transcript)?;
            }
            Behavior::Test(_) if self.lacks_completions() => {
                let unfinished = self.unfinished.entry(call.caller.rank).or_default();
                unfinished.test = Some((call, operation));
                return Ok(());
            }
            // It has found a message, which a later receive takes.
            Behavior::Probe { blocks: true, .. } => call.fields().put(Key::Src, Value::Any),
            Behavior::Send(_) | Behavior::Recv | Behavior::Sendrecv if self.lacks_completions() => {
                call.fields().put_unsigned(Key::LeftOut, 1);
            }
            _ if !operation.is_collective() => {}
            _ if has_root
                || operation.nonblocking
                || !self.survey.is_called_by_all(operation.name) =>
            {
                call.fields().put_unsigned(Key::LeftOut, 1);
            }
            _ => {
                let everyone = (0..self.definitions.main_threads.len() as u32).map(WorldRank);
                let assumed = self.assumed.entry(operation.name);
                let communicator =
                    *assumed.or_insert_with(|| transcript.communicator(everyone.collect()));
                call.fields().put_unsigned(Key::Comm, communicator.0.into());
                self.assumed_names.insert(&region.name);
            }
        }
        call.write(operation, transcript)
    }

    pub(super) fn omissions(&self) -> Vec<Omission> {
        let requests = (self.guessed_completions > 0).then(|| {
            format!(
                "EZTrace doesn't say which calls complete {}, nor whose messages they receive. They \
                 are taken to complete in order, and to receive the earliest message.",
                Count(self.guessed_completions, "request")
            )
        });
        let collectives = (!self.assumed_names.is_empty()).then(|| {
            let names = Vec::from_iter(self.assumed_names.iter().copied()).join(", ");
            format!(
                "These calls name no communicator, and are taken to involve all ranks: {names}."
            )
        });
        let sentences = requests.into_iter().chain(collectives);
        sentences.map(|sentence| Omission { kind: OmissionKind::UntracedCalls, sentence }).collect()
    }
}
