//! What is kept of states and messages, to be gone through in time order.

use instr_trace::model::{ContainerId, TypeId, WorldRank};

use super::states::StateId;
use crate::input::LinkId;
use instr_trace::spill::{Spilled, Words, pair, put, unpair};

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
    /// The push of a collective that names its communicator.
    Join(StateId, Communicator),
    Pop(TypeId),
    Depart(LinkId, Departure),
    Arrive(LinkId),
}

/// A collective's fields `Comm` and `Root`.
#[derive(Clone, Copy)]
pub struct Communicator {
    pub number: u32,
    pub root: Option<WorldRank>,
    /// Whether its `Size` is 0, as a barrier's is.
    pub is_empty: bool,
}

/// A message's fields `Size` and `Posted`.
#[derive(Clone, Copy)]
pub struct Departure {
    pub bytes: Option<u64>,
    pub posted: Option<f64>,
}

const PUSH: u32 = 0;
const POP: u32 = 1;
const JOIN: u32 = 2;
const DEPART: u32 = 3;
const ARRIVE: u32 = 4;
const TAG_BITS: u32 = 3;

impl Spilled for Record {
    #[inline(always)]
    fn write(&self, block: &mut Vec<u8>) {
        let time = self.time.to_bits();
        let head = |tag: u32, id: u32| pair(self.row.0, id << TAG_BITS | tag);
        match self.step {
            Step::Push(state) => put(block, [time, head(PUSH, state.0)]),
            Step::Pop(kind) => put(block, [time, head(POP, kind.0)]),
            Step::Join(state, Communicator { number, root, is_empty }) => {
                let root = root.map_or(0, |root| root.0.wrapping_add(1));
                put(block, [time, head(JOIN, state.0), pair(number, root), is_empty.into()]);
            }
            Step::Depart(link, Departure { bytes, posted }) => {
                let bytes = bytes.map_or(0, |bytes| bytes.saturating_add(1));
                let posted = posted.unwrap_or(f64::NAN).to_bits();
                put(block, [time, head(DEPART, 0), link.0, bytes, posted]);
            }
            Step::Arrive(link) => put(block, [time, head(ARRIVE, 0), link.0]),
        }
    }

    #[inline(always)]
    fn read(words: &mut Words<'_>) -> Self {
        let (time, (row, head)) = (words.float(), unpair(words.word()));
        let id = head >> TAG_BITS;
        let step = match head & ((1 << TAG_BITS) - 1) {
            PUSH => Step::Push(StateId(id)),
            POP => Step::Pop(TypeId(id)),
            JOIN => {
                let (number, root) = unpair(words.word());
                let root = root.checked_sub(1).map(WorldRank);
                Step::Join(StateId(id), Communicator { number, root, is_empty: words.word() != 0 })
            }
            DEPART => {
                let (link, bytes) = (LinkId(words.word()), words.word().checked_sub(1));
                let posted = Some(words.float()).filter(|posted| posted.is_finite());
                Step::Depart(link, Departure { bytes, posted })
            }
            _ => Step::Arrive(LinkId(words.word())),
        };
        Self { time, row: ContainerId(row), step }
    }
}
