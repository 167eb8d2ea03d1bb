//! Counts who takes part in which collectives, so that each one's members are known beforehand.

use instr_trace::model::ContainerId;
use rustc_hash::FxHashMap;

use super::StateId;

/// Those who make a series of collectives together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    Numbered(u32),
    /// Stands for the communicator where the trace names none.
    AllThatCall(StateId),
}

/// How many collectives of each group each row takes part in, over the whole trace.
#[derive(Default)]
pub struct Attendance(pub FxHashMap<(Group, ContainerId), u64>);

impl Attendance {
    pub fn add(&mut self, group: Group, row: ContainerId) {
        *self.0.entry((group, row)).or_default() += 1;
    }
}
