//! The ends of waits, at which the critical path crosses from one actor to another.

use instr_trace::model::ContainerId;

use instr_trace::spill::{Sorter, Spilled, Words, pair, put, time_key, unpair};

const SORT_BYTES: usize = 768 << 10;

pub type Crossings = Sorter<Crossing, i64>;

pub fn by_time() -> Crossings {
    Sorter::new(SORT_BYTES, |crossing| time_key(crossing.time))
}

#[derive(Clone, Copy)]
pub struct Crossing {
    pub time: f64,
    pub actor: ContainerId,
    pub cause: ContainerId,
}

impl Spilled for Crossing {
    #[inline]
    fn write(&self, block: &mut Vec<u8>) {
        put(block, [self.time.to_bits(), pair(self.actor.0, self.cause.0)]);
    }

    #[inline]
    fn read(words: &mut Words<'_>) -> Self {
        let (time, (actor, cause)) = (words.float(), unpair(words.word()));
        Self { time, actor: ContainerId(actor), cause: ContainerId(cause) }
    }
}
