//! Takes the polls and the wake-ups of tasks out of the events.

use std::io;

use instr_trace::model::{Catalog, ContainerId, Data, Dependency, FieldValue, TypeId, built_in};
use instr_trace::spill::{Sorter, Spilled, Tape, Words, pair, put, time_key, unpair};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::analysis::intake::Step;

const SORT_BYTES: usize = 256 << 10;

#[derive(Clone, Copy)]
pub(super) struct Wakeup {
    pub time: f64,
    pub row: ContainerId,
    /// The same as `row` if the task woke itself, or if nobody knows who did.
    pub cause: ContainerId,
}

impl Spilled for Wakeup {
    fn write(&self, block: &mut Vec<u8>) {
        put(block, [self.time.to_bits(), pair(self.row.0, self.cause.0)]);
    }

    fn read(words: &mut Words<'_>) -> Self {
        let (time, (row, cause)) = (words.float(), unpair(words.word()));
        Self { time, row: ContainerId(row), cause: ContainerId(cause) }
    }
}

pub struct TaskIntake {
    poll_types: Vec<TypeId>,
    /// The container `tasks`.
    shared: Option<ContainerId>,
    /// By their container and their number.
    lanes: FxHashMap<(ContainerId, u32), ContainerId>,
    hosts: FxHashSet<ContainerId>,
    wakeups: Sorter<Wakeup, i64>,
}

/// What is known of the tasks once the trace has been read.
pub struct TaskRecords {
    pub(super) shared: Option<ContainerId>,
    /// The rows that polls are on.
    pub(super) hosts: FxHashSet<ContainerId>,
    /// In time order.
    pub(super) wakeups: Tape<Wakeup>,
}

impl Default for TaskIntake {
    fn default() -> Self {
        Self {
            poll_types: Vec::new(),
            shared: None,
            lanes: FxHashMap::default(),
            hosts: FxHashSet::default(),
            wakeups: Sorter::new(SORT_BYTES, |wakeup| time_key(wakeup.time)),
        }
    }
}

fn type_name(container: ContainerId, catalog: &Catalog) -> &str {
    &catalog.types[catalog.containers[container].kind].name
}

fn number(value: FieldValue<'_>) -> Option<u32> {
    match value {
        FieldValue::Unsigned(number) => number.try_into().ok(),
        FieldValue::Signed(number) => number.try_into().ok(),
        FieldValue::Text(text) => text.parse().ok(),
        _ => None,
    }
}

impl TaskIntake {
    pub fn add_container(&mut self, id: ContainerId, catalog: &Catalog) {
        let container = &catalog.containers[id];
        match type_name(id, catalog) {
            built_in::TASKS => self.shared = Some(id),
            built_in::LANE => {
                let number = container.name.rsplit(' ').next().and_then(|it| it.parse().ok());
                self.lanes.extend(number.map(|number| ((container.parent, number), id)));
            }
            _ => {}
        }
    }

    #[inline]
    pub fn is_poll_type(&self, state_type: TypeId) -> bool {
        self.poll_types.contains(&state_type)
    }

    /// The step for the push of a poll. One whose fields are damaged runs no state.
    pub fn poll(
        &mut self,
        (host, state_type): (ContainerId, TypeId),
        data: Option<Data<'_>>,
        catalog: &Catalog,
    ) -> Step {
        if !self.is_poll_type(state_type) {
            self.poll_types.push(state_type);
        }
        self.hosts.insert(host);
        let [lane, depth, states] = built_in::POLL_FIELDS.map(|name| {
            let Data { layout, values } = data?;
            let index = catalog.layouts[layout].fields.iter().position(|it| it.name == name)?;
            number(*values.get(index)?)
        });
        let home = match type_name(host, catalog) {
            built_in::THREAD => self.shared,
            built_in::LANE => Some(catalog.containers[host].parent),
            _ => Some(host),
        };
        let lane = home.zip(lane).and_then(|(home, number)| {
            if number == 0 { Some(home) } else { self.lanes.get(&(home, number)).copied() }
        });
        let (depth, states) = depth.zip(states).unwrap_or_default();
        Step::Poll { lane: lane.unwrap_or(ContainerId::ROOT), depth, states }
    }

    pub fn add_wakeup(&mut self, row: ContainerId, wait: Dependency) -> io::Result<()> {
        self.wakeups.push(Wakeup { time: wait.until.seconds(), row, cause: wait.cause })
    }

    /// `None` if the trace has no tasks.
    pub fn finish(self) -> io::Result<Option<TaskRecords>> {
        if self.hosts.is_empty() && self.shared.is_none() {
            return Ok(None);
        }
        let Self { shared, hosts, wakeups, .. } = self;
        Ok(Some(TaskRecords { shared, hosts, wakeups: wakeups.finish()? }))
    }
}
