//! Finds both ends of all that passes between ranks, and gives each a tag.

use std::io;

use instr_trace::model::ContainerId;
use rustc_hash::FxHashMap;

use crate::replay::{GateId, MessageId, Program, Step};

/// A message of the TI trace.
#[derive(Clone, Copy)]
pub(super) struct Message {
    pub from: u32,
    pub to: u32,
    pub tag: u32,
    pub bytes: u64,
}

pub(super) struct Meeting {
    pub tag: u32,
    /// Whether each member's call blocks, and no other thread of its rank makes calls.
    pub is_blocking: bool,
    /// When the last member began it, and its index.
    pub last: (f64, u32),
}

#[derive(Default)]
pub(super) struct Partners {
    /// Those that are both sent and received.
    pub messages: FxHashMap<MessageId, Message>,
    pub collectives: FxHashMap<GateId, Meeting>,
    /// The time and the rank of the last arrival at each gate.
    pub arrivals: FxHashMap<GateId, (f64, u32)>,
    /// The empty messages that stand for any other dependency, by gate.
    pub signals: FxHashMap<GateId, Vec<Message>>,
    /// The transfers that no call of their target receives, by the row that makes them, in order.
    pub transfers: FxHashMap<ContainerId, Vec<Message>>,
    /// The same, by target.
    pub transfers_to: FxHashMap<u32, Vec<Message>>,
    tags: u32,
}

/// What is only needed until all rows are read.
#[derive(Default)]
struct Loose {
    sends: Vec<(MessageId, u32, u64)>,
    receivers: FxHashMap<MessageId, u32>,
    /// Each with the rank that waits, and the end of its wait.
    waits: Vec<(GateId, u32, f64)>,
}

impl Partners {
    pub fn find(program: &Program, ranks: &[Vec<ContainerId>]) -> io::Result<Self> {
        let (mut partners, mut loose) = (Self::default(), Loose::default());
        for (rank, rows) in (0..).zip(ranks) {
            let mut callers = Vec::new();
            for &row in rows {
                callers.extend(partners.read(
                    program,
                    (row, rank, ranks.len() as u32),
                    &mut loose,
                )?);
            }
            for gate in callers.iter().flatten().filter(|_| callers.len() > 1) {
                partners.collectives.entry(*gate).and_modify(|it| it.is_blocking = false);
            }
        }
        for (id, from, bytes) in loose.sends {
            if let Some(&to) = loose.receivers.get(&id) {
                let message = partners.message(from, to, bytes);
                partners.messages.insert(id, message);
            }
        }
        for (gate, to, ended) in loose.waits {
            let is_known = partners.collectives.contains_key(&gate)
                || partners.signals.get(&gate).is_some_and(|all| all.iter().any(|it| it.to == to));
            match partners.arrivals.get(&gate) {
                Some(&(time, from)) if from != to && time <= ended && !is_known => {
                    let signal = partners.message(from, to, 0);
                    partners.signals.entry(gate).or_default().push(signal);
                }
                _ => {}
            }
        }
        Ok(partners)
    }

    fn message(&mut self, from: u32, to: u32, bytes: u64) -> Message {
        self.tags = (self.tags + 1) % i32::MAX as u32;
        Message { from, to, tag: self.tags, bytes }
    }

    /// Returns the row's collectives, unless it doesn't communicate at all.
    fn read(
        &mut self,
        program: &Program,
        (row, rank, ranks): (ContainerId, u32, u32),
        loose: &mut Loose,
    ) -> io::Result<Option<Vec<GateId>>> {
        let (mut steps, mut now) = (program.steps.of(row), program.start);
        let (mut joined, mut communicates) = (Vec::new(), false);
        let (mut awaited, mut open) = (Vec::new(), Vec::new());
        while let Some(step) = steps.next()? {
            communicates |=
                matches!(step, Step::Send { .. } | Step::Receive { .. } | Step::Join(_));
            match step {
                Step::Work { seconds, .. } => now += seconds,
                Step::Send { message, bytes, .. } => loose.sends.push((message, rank, bytes)),
                Step::Receive { message, .. } => _ = loose.receivers.insert(message, rank),
                Step::Arrive { gate, time, .. } => {
                    let last = self.arrivals.entry(gate).or_insert((time, rank));
                    *last = if time > last.0 { (time, rank) } else { *last };
                }
                Step::Await(edge) => awaited.push(edge.gate),
                Step::Transfer { to, bytes } => {
                    // The trace doesn't name the neighbours, so the next rank stands for them.
                    let to = to.and_then(|to| program.flows[ContainerId(to)].rank);
                    let message =
                        self.message(rank, to.map_or((rank + 1) % ranks, |to| to.0), bytes);
                    self.transfers.entry(row).or_default().push(message);
                    self.transfers_to.entry(message.to).or_default().push(message);
                }
                Step::Join(part) => {
                    let (tag, last) = (self.message(0, 0, 0).tag, (now, part.member));
                    let new = Meeting { tag, is_blocking: true, last };
                    let meeting = self.collectives.entry(part.collective).or_insert(new);
                    meeting.last = if now > meeting.last.0 { last } else { meeting.last };
                    joined.push(part.collective);
                    open.push(part);
                }
                Step::Leave { done } => open.retain(|part| part.done != done),
                Step::End { time, .. } => {
                    now = time;
                    loose.waits.extend(awaited.drain(..).map(|gate| (gate, rank, time)));
                    for part in open.drain(..) {
                        self.collectives
                            .entry(part.collective)
                            .and_modify(|it| it.is_blocking = false);
                    }
                }
                _ => {}
            }
        }
        Ok(communicates.then_some(joined))
    }
}
