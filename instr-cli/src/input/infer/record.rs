//! What is kept of calls and links, to be gone through in time order.

use instr_trace::model::{ContainerId, ValueId, WorldRank};
use instr_trace::spill::{Spilled, Words, pair, put, unpair};

/// The same for both ends of a link, and never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub u64);

#[derive(Clone, Copy)]
pub struct CommunicationRecord {
    pub time: f64,
    /// The container itself, which may be a lane.
    pub row: ContainerId,
    pub step: Step,
}

#[derive(Clone, Copy)]
pub enum Step {
    Enter(ValueId, Option<Communicator>),
    Exit(ValueId),
    /// The start of a link, and when its receive was posted.
    Depart(LinkId, Option<f64>),
    Arrive(LinkId),
}

impl Step {
    /// At one instant, a message arrives in the call that ends, and leaves from the one that begins.
    pub fn turn(&self) -> i8 {
        match self {
            Self::Arrive(_) => -1,
            Self::Depart(..) => 1,
            _ => 0,
        }
    }
}

/// A collective's fields `Comm` and `Root`.
#[derive(Clone, Copy)]
pub struct Communicator {
    pub number: u32,
    pub root: Option<WorldRank>,
    /// Whether its `Size` is 0, as a barrier's is.
    pub is_empty: bool,
}

const ENTER: u32 = 0;
const EXIT: u32 = 1;
const JOIN: u32 = 2;
const DEPART: u32 = 3;
const ARRIVE: u32 = 4;
const TAG_BITS: u32 = 3;

impl Spilled for CommunicationRecord {
    fn write(&self, block: &mut Vec<u8>) {
        let time = self.time.to_bits();
        let head = |tag: u32, id: u32| pair(self.row.0, id << TAG_BITS | tag);
        match self.step {
            Step::Enter(value, None) => put(block, [time, head(ENTER, value.0)]),
            Step::Exit(value) => put(block, [time, head(EXIT, value.0)]),
            Step::Enter(value, Some(Communicator { number, root, is_empty })) => {
                let root = root.map_or(0, |root| root.0.wrapping_add(1));
                put(block, [time, head(JOIN, value.0), pair(number, root), is_empty.into()]);
            }
            Step::Depart(link, posted) => {
                put(block, [time, head(DEPART, 0), link.0, posted.unwrap_or(f64::NAN).to_bits()]);
            }
            Step::Arrive(link) => put(block, [time, head(ARRIVE, 0), link.0]),
        }
    }

    fn read(words: &mut Words<'_>) -> Self {
        let (time, (row, head)) = (words.float(), unpair(words.word()));
        let value = ValueId(head >> TAG_BITS);
        let step = match head & ((1 << TAG_BITS) - 1) {
            ENTER => Step::Enter(value, None),
            EXIT => Step::Exit(value),
            JOIN => {
                let (number, root) = unpair(words.word());
                let root = root.checked_sub(1).map(WorldRank);
                Step::Enter(value, Some(Communicator { number, root, is_empty: words.word() != 0 }))
            }
            DEPART => {
                Step::Depart(LinkId(words.word()), Some(words.float()).filter(|it| it.is_finite()))
            }
            _ => Step::Arrive(LinkId(words.word())),
        };
        Self { time, row: ContainerId(row), step }
    }
}
