//! What is kept of a wait.

use instr_trace::model::ContainerId;
use instr_trace::spill::{Spilled, Words, pair, put, unpair};

use super::StateId;

#[derive(Clone, Copy)]
pub struct WaitRecord {
    pub row: ContainerId,
    /// The state of the call that ends it.
    pub state: StateId,
    /// The row that it waits for.
    pub cause: ContainerId,
    pub since: f64,
    pub until: f64,
    /// When that call began, which is not before `since`.
    pub entered: f64,
}

impl Spilled for WaitRecord {
    fn write(&self, block: &mut Vec<u8>) {
        put(block, [pair(self.row.0, self.cause.0), self.state.0.into()]);
        put(block, [self.since, self.until, self.entered].map(f64::to_bits));
    }

    fn read(words: &mut Words<'_>) -> Self {
        let ((row, cause), state) = (unpair(words.word()), StateId(words.word() as u32));
        let [since, until, entered] = [(); 3].map(|()| words.float());
        Self { row: ContainerId(row), state, cause: ContainerId(cause), since, until, entered }
    }
}

/// The end of a wait, at which the critical path may cross from one row to another.
#[derive(Clone, Copy)]
pub struct Crossing {
    pub time: f64,
    pub row: ContainerId,
    pub cause: ContainerId,
}

impl Spilled for Crossing {
    #[inline]
    fn write(&self, block: &mut Vec<u8>) {
        put(block, [self.time.to_bits(), pair(self.row.0, self.cause.0)]);
    }

    #[inline]
    fn read(words: &mut Words<'_>) -> Self {
        let (time, (row, cause)) = (words.float(), unpair(words.word()));
        Self { time, row: ContainerId(row), cause: ContainerId(cause) }
    }
}
