//! What is kept of states, to be gone through in time order.

use instr_trace::model::{ContainerId, SiteId, TypeId};
use instr_trace::spill::{Spilled, Words, pair, put, unpair};

use super::states::StateId;

#[derive(Clone, Copy)]
pub struct Record {
    pub time: f64,
    /// The container itself, which may be a lane.
    pub row: ContainerId,
    pub step: Step,
}

#[derive(Clone, Copy)]
pub enum Step {
    Push(StateId),
    /// The push of a collective, with its communicator.
    Join(StateId, u32),
    /// The innermost state of this type stands for so many more calls.
    Repeat(TypeId, u64),
    /// The row's next pop ends a call from this place.
    Place {
        site: SiteId,
        /// Whether the row was already waiting for the call before it began.
        ends_wait: bool,
    },
    Pop(TypeId),
    /// The row begins to run the states `depth..depth + states` of `lane`, and any that begin there.
    Poll {
        lane: ContainerId,
        depth: u32,
        states: u32,
    },
    /// The row's innermost poll ends.
    PollEnd,
}

const PUSH: u32 = 0;
const POP: u32 = 1;
const JOIN: u32 = 2;
const REPEAT: u32 = 3;
const PLACE: u32 = 4;
const POLL: u32 = 5;
const POLL_END: u32 = 6;
const TAG_BITS: u32 = 3;

impl Spilled for Record {
    #[inline(always)]
    fn write(&self, block: &mut Vec<u8>) {
        let time = self.time.to_bits();
        let head = |tag: u32, id: u32| pair(self.row.0, id << TAG_BITS | tag);
        match self.step {
            Step::Push(state) => put(block, [time, head(PUSH, state.0)]),
            Step::Pop(kind) => put(block, [time, head(POP, kind.0)]),
            Step::Join(state, number) => put(block, [time, head(JOIN, state.0), number.into()]),
            Step::Place { site, ends_wait } => {
                put(block, [time, head(PLACE, site.0 << 1 | u32::from(ends_wait))])
            }
            Step::Poll { lane, depth, states } => {
                put(block, [time, head(POLL, lane.0), pair(depth, states)])
            }
            Step::PollEnd => put(block, [time, head(POLL_END, 0)]),
            Step::Repeat(kind, calls) => put(block, [time, head(REPEAT, kind.0), calls]),
        }
    }

    #[inline(always)]
    fn read(words: &mut Words<'_>) -> Self {
        let (time, (row, head)) = (words.float(), unpair(words.word()));
        let id = head >> TAG_BITS;
        let step = match head & ((1 << TAG_BITS) - 1) {
            PUSH => Step::Push(StateId(id)),
            POP => Step::Pop(TypeId(id)),
            JOIN => Step::Join(StateId(id), words.word() as u32),
            PLACE => Step::Place { site: SiteId(id >> 1), ends_wait: id & 1 != 0 },
            POLL => {
                let (depth, states) = unpair(words.word());
                Step::Poll { lane: ContainerId(id), depth, states }
            }
            POLL_END => Step::PollEnd,
            _ => Step::Repeat(TypeId(id), words.word()),
        };
        Self { time, row: ContainerId(row), step }
    }
}
