//! Records each call of MPI as instr's own MPI layer would have: as an operation with its fields.
//!
//! OTF2 describes a non-blocking receive or collective only when it completes, so the call that
//! starts one is held back until then. `fields` translates the events, and `guesses` stands in for
//! those that the writer has left out.

mod fields;
mod guesses;

use std::collections::BTreeSet;
use std::io;

use instr_trace::journal::{Context, Head, Key, Kind, Nesting, Payload, Stamp};
use instr_trace::model::{
    Behavior, CommunicatorId, Omission, Operation, TypeKind, ValueId, WorldRank, built_in,
};
use rustc_hash::FxHashMap;

use super::definitions::{Definitions, Region};
use super::survey::Survey;
use super::transcript::Transcript;
use crate::otf2::collectives::{self, CREATE_HANDLE};
use crate::otf2::records::{CommRef, Event, RequestId};
use guesses::Unfinished;

/// Two places in the order of the records, at the time of an event.
pub type Moment = [Stamp; 2];

#[derive(Clone, Copy)]
pub struct Caller {
    pub context: Context,
    pub rank: WorldRank,
    pub nesting: Nesting,
}

/// A call that has ended. Its stamps and payloads are those of its entry and of its exit.
pub struct Call {
    pub caller: Caller,
    pub state: ValueId,
    pub stamps: [Stamp; 2],
    pub payloads: [Payload; 2],
}

impl Call {
    fn fields(&mut self) -> &mut Payload {
        &mut self.payloads[1]
    }

    fn write(self, operation: &'static Operation, transcript: &mut Transcript) -> io::Result<()> {
        let site = transcript.site(self.state, Some(operation))?;
        for (edge, kind) in [Kind::Enter, Kind::Exit].into_iter().enumerate() {
            let head = Head::new(kind, site, self.state.0).with_nesting(self.caller.nesting);
            transcript.write(self.caller.context, head, self.stamps[edge], &self.payloads[edge]);
        }
        Ok(())
    }
}

/// The operations that a call is taken for if its name tells none.
struct Standard {
    sends: [&'static Operation; 2],
    receives: [&'static Operation; 2],
    exchange: &'static Operation,
    wait: &'static Operation,
    started_collective: &'static Operation,
    creation: &'static Operation,
    /// A get and a put.
    accesses: [&'static Operation; 2],
    /// Like a probe, such a call moves no data, and its time is no work.
    other: &'static Operation,
}

impl Standard {
    fn new() -> Self {
        let find = |name| Operation::find(name).expect("the table has it");
        Self {
            sends: ["MPI_Send", "MPI_Isend"].map(find),
            receives: ["MPI_Recv", "MPI_Irecv"].map(find),
            exchange: find("MPI_Sendrecv"),
            wait: find("MPI_Waitall"),
            started_collective: find("MPI_Ibarrier"),
            creation: find("MPI_Comm_create"),
            accesses: ["one-sided get", "one-sided put"].map(find),
            other: find("MPI_Probe"),
        }
    }

    /// The operation that has this event. `None` if the event makes no rank wait for another.
    fn of(&self, event: &Event) -> Option<&'static Operation> {
        Some(match *event {
            _ if completed_by(event).is_some() => self.wait,
            Event::Send(_, request) => self.sends[usize::from(request.is_some())],
            Event::Receive(..) => self.receives[0],
            Event::ReceiveRequest(_) => self.receives[1],
            Event::CollectiveRequest(_) => self.started_collective,
            Event::Collective(end, _) if end.operation == CREATE_HANDLE => self.creation,
            Event::Collective(end, _) => collectives::operation(end.operation, false)?,
            Event::WindowCollective(code, _) => collectives::operation(code, false)?,
            Event::Access(access) => self.accesses[usize::from(access.is_put)],
            _ => return None,
        })
    }
}

/// The request that an event completes.
fn completed_by(event: &Event) -> Option<RequestId> {
    match *event {
        Event::SendComplete(request) | Event::Cancelled(request) => Some(request),
        Event::Receive(_, request) | Event::Collective(_, request) => request,
        _ => None,
    }
}

/// Whether a call of `named` may have an event of the operation `standard`.
fn can_have(named: &Operation, standard: &Operation) -> bool {
    use Behavior::*;
    named.nonblocking == standard.nonblocking
        && match (named.behavior, standard.behavior) {
            (Send(_) | Sendrecv, Send(_)) | (Sendrecv, Recv) => true,
            (Wait(_) | Test(_) | FreeRequest, Wait(_)) | (SplitCommunicator, NewCommunicator) => {
                true
            }
            (Collective(_), Collective(_)) if named.nonblocking => true,
            (named, standard) => named == standard,
        }
}

pub struct Calls<'a> {
    definitions: &'a Definitions,
    survey: &'a Survey,
    standard: Standard,
    /// The journal's communicators, by the archive's. `MPI_COMM_SELF` is one for each rank.
    communicators: FxHashMap<(CommRef, Option<WorldRank>), CommunicatorId>,
    /// The calls whose requests are yet to be described.
    held: FxHashMap<(WorldRank, RequestId), (Call, &'static Operation)>,
    /// Descriptions that came first, from another thread of the rank.
    early: FxHashMap<(WorldRank, RequestId), Event>,
    unfinished: FxHashMap<WorldRank, Unfinished>,
    /// For the collectives that name no communicator, the one that they are taken to be on.
    assumed: FxHashMap<&'static str, CommunicatorId>,
    assumed_names: BTreeSet<&'a str>,
    guessed_completions: u64,
}

impl<'a> Calls<'a> {
    pub fn new(definitions: &'a Definitions, survey: &'a Survey) -> Self {
        Self {
            definitions,
            survey,
            standard: Standard::new(),
            communicators: FxHashMap::default(),
            held: FxHashMap::default(),
            early: FxHashMap::default(),
            unfinished: FxHashMap::default(),
            assumed: FxHashMap::default(),
            assumed_names: BTreeSet::new(),
            guessed_completions: 0,
        }
    }

    /// Takes a call of `region` with its events, and whether other calls of MPI lie inside it.
    pub fn add(
        &mut self,
        mut call: Call,
        (region, has_inner_calls): (&'a Region, bool),
        mut events: Vec<(Moment, Event)>,
        transcript: &mut Transcript,
    ) -> io::Result<()> {
        let named = region.operation;
        // Score-P's `MPI_Init` makes the world, which its ranks don't wait in.
        events.retain(|(_, event)| {
            self.standard.of(event).is_some()
                && named.is_none_or(|it| it.behavior != Behavior::Init)
        });
        self.settle_test(call.caller.rank, named, transcript)?;
        let operations = Vec::from_iter(events.iter().filter_map(|(_, it)| self.standard.of(it)));
        let all_fit = |named: &Operation| operations.iter().all(|it| can_have(named, it));
        let operation = match operations[..] {
            [] => return self.add_bare(call, (region, has_inner_calls), transcript),
            [only] => Some(named.filter(|it| all_fit(it)).unwrap_or(only)),
            _ if all_fit(self.standard.wait) => {
                named.filter(|it| all_fit(it)).or(Some(self.standard.wait))
            }
            [one, other] if one.behavior != other.behavior && all_fit(self.standard.exchange) => {
                named.filter(|it| all_fit(it)).or(Some(self.standard.exchange))
            }
            _ => None,
        };
        let Some(operation) = operation else {
            // instr's own traces show `MPI_Startall` so too.
            let name = (region.mpi_function.as_deref() == Some("startall")).then_some("MPI_Start");
            let caller = call.caller;
            call.write(self.standard.other, transcript)?;
            return events
                .into_iter()
                .try_for_each(|it| self.add_alone(caller, name, it, transcript));
        };
        self.guess_further_completions(&mut call, operation, &events, transcript)?;
        self.add_described(call, operation, events.into_iter().map(|(_, event)| event), transcript)
    }

    /// Takes an event that is not the whole of a call, as a call of its own that takes no time.
    pub fn add_alone(
        &mut self,
        caller: Caller,
        name: Option<&str>,
        (stamps, event): (Moment, Event),
        transcript: &mut Transcript,
    ) -> io::Result<()> {
        let Some(operation) = self.standard.of(&event) else { return Ok(()) };
        let name = name.unwrap_or(operation.name);
        let state = transcript.value_named(TypeKind::State, built_in::MPI_STATE, name)?;
        let call = Call { caller, state, stamps, payloads: Default::default() };
        self.add_described(call, operation, [event].into_iter(), transcript)
    }

    fn add_described(
        &mut self,
        mut call: Call,
        operation: &'static Operation,
        events: impl Iterator<Item = Event>,
        transcript: &mut Transcript,
    ) -> io::Result<()> {
        let rank = call.caller.rank;
        for event in events {
            if let Some(request) = completed_by(&event) {
                call.fields().put_unsigned(Key::Request, request);
                if matches!(event, Event::Cancelled(_)) {
                    call.fields().put_unsigned(Key::Cancelled, 1);
                }
                self.complete((rank, request), event, transcript)?;
                continue;
            }
            if let Event::Send(_, Some(id))
            | Event::ReceiveRequest(id)
            | Event::CollectiveRequest(id) = event
            {
                call.fields().put_unsigned(Key::Request, id);
                // An id is only used again once its request is over.
                self.release_undescribed((rank, id), transcript)?;
                self.note_start(rank, id);
                if !matches!(event, Event::Send(..)) {
                    self.held.insert((rank, id), (call, operation));
                    let early = self.early.remove(&(rank, id));
                    return early
                        .map_or(Ok(()), |event| self.complete((rank, id), event, transcript));
                }
            }
            self.describe(&mut call, operation, event, transcript);
        }
        call.write(operation, transcript)
    }

    /// Writes the call that has started a request, now that `event` describes it.
    fn complete(
        &mut self,
        request: (WorldRank, RequestId),
        event: Event,
        transcript: &mut Transcript,
    ) -> io::Result<()> {
        self.note_completion(request);
        let Some((mut call, mut operation)) = self.held.remove(&request) else {
            if matches!(event, Event::Receive(..) | Event::Collective(..)) {
                self.early.insert(request, event);
            }
            return Ok(());
        };
        if let Event::Collective(end, _) = event {
            operation = collectives::operation(end.operation, true).unwrap_or(self.standard.other);
        }
        self.describe(&mut call, operation, event, transcript);
        call.write(operation, transcript)
    }

    /// Writes the calls that are still held, and says what had to be guessed.
    pub fn finish(mut self, transcript: &mut Transcript) -> io::Result<Vec<Omission>> {
        for rank in Vec::from_iter(self.unfinished.keys().copied()) {
            self.settle_test(rank, None, transcript)?;
        }
        for request in Vec::from_iter(self.held.keys().copied()) {
            self.release_undescribed(request, transcript)?;
        }
        Ok(self.omissions())
    }
}
