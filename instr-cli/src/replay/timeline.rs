//! Moves the events of the measured run to their predicted times.

use std::collections::BTreeMap;
use std::io;

use instr_trace::model::{
    Arrow, CallEnd, Catalog, ContainerId, Data, Dependency, Event, FieldValue, IdVec, LinkRecords,
    Role, SiteId, Time, TypeId, ValueId, WaitKind, WaitRole,
};
use instr_trace::order::Sink;
use rustc_hash::FxHashMap;

use super::{JobId, Program, Resource};
use crate::input::is_wake_up;

/// What takes the predicted run.
pub trait Output {
    fn sink(&mut self) -> &mut dyn Sink;

    /// Puts the states that end on `from` from now on onto `to`.
    fn move_states(&mut self, from: ContainerId, to: ContainerId);
}

/// When things happen in a replay.
#[derive(Default)]
pub struct Timeline {
    /// For each flow, the measured and the predicted time of its pushes and pops.
    times: IdVec<ContainerId, Vec<[f64; 2]>>,
    /// What a flow's stretch has waited for, by the index of its end among those.
    waits: FxHashMap<(ContainerId, usize), Dependency>,
    /// When each message is sent and received, and when its receive is posted.
    pub(super) messages: FxHashMap<u64, [Option<f64>; 3]>,
    /// The server of each job, by the one that it had in the measured run.
    pub(super) servers: BTreeMap<(ContainerId, JobId), ContainerId>,
}

impl Timeline {
    pub(super) fn add(&mut self, row: ContainerId, times: [f64; 2], waited: Option<Dependency>) {
        let all = self.times.grow_to(row);
        self.waits.extend(waited.map(|waited| ((row, all.len()), waited)));
        all.push(times);
    }

    /// A sink for a second reading of the trace, of which a replay took `seconds`.
    pub fn in_front_of<'a>(
        self,
        output: &'a mut dyn Output,
        (program, seconds): (&'a Program, f64),
    ) -> impl Sink + 'a {
        let end = program.start + seconds;
        Retimed {
            timeline: self,
            program,
            end,
            output,
            rows: IdVec::default(),
            wait_values: FxHashMap::default(),
            new_waits: FxHashMap::default(),
        }
    }
}

#[derive(Default)]
struct Row {
    /// The measured time of its last push or pop, and how many it has had at that time.
    last: (f64, usize),
    latest: Option<f64>,
    /// For a server: how many states it is in, and whether they are outside its jobs.
    depth: usize,
    is_idle: bool,
}

struct Retimed<'a> {
    timeline: Timeline,
    program: &'a Program,
    end: f64,
    output: &'a mut dyn Output,
    rows: IdVec<ContainerId, Row>,
    /// For each type of container, the state of its last wait for another thread or for a client.
    wait_values: FxHashMap<TypeId, ValueId>,
    /// The new waits and their ends, until the trace has shown such a state.
    new_waits: FxHashMap<TypeId, Vec<(ContainerId, Dependency, Time)>>,
}

impl Retimed<'_> {
    /// Whether the replay can't place an event: what a display shows, a server's variables and its
    /// states between jobs, and the arrows of wake-ups where there are queues.
    fn is_left_out(&mut self, time: f64, event: &Event<'_>, catalog: &Catalog) -> bool {
        if let Event::LinkEnd(arrow, _) = event {
            let has_queues = !self.program.servers.is_empty() || !self.program.resources.is_empty();
            return has_queues && is_wake_up(arrow, catalog);
        }
        let (Event::Push { container, .. }
        | Event::Pop { container, .. }
        | Event::Variable { container, .. }) = *event
        else {
            return false;
        };
        if self.program.flows.get(container).is_some_and(|flow| flow.is_follower) {
            return true;
        }
        let Some(server) = self.program.servers.get(&container) else { return false };
        let row = self.rows.grow_to(container);
        match *event {
            Event::Push { value, .. } => {
                let role = catalog.role(value);
                if row.depth == 0 {
                    row.is_idle = !matches!(role, Role::Ordinary) || time >= server.last_reply;
                    let mut later =
                        self.timeline.servers.range((container, JobId::of(time.next_up()))..);
                    self.output.move_states(container, later.next().map_or(container, |it| *it.1));
                }
                if row.depth == 0 && matches!(role, Role::Wait(_)) {
                    self.wait_values.insert(catalog.containers[container].kind, value);
                }
                row.depth += 1;
            }
            Event::Pop { .. } => row.depth = row.depth.saturating_sub(1),
            _ => return true,
        }
        row.is_idle
    }

    /// The predicted time of what happened on `row` at `time`, after `earlier` others at that time.
    fn at(&self, row: ContainerId, (time, earlier): (f64, usize), catalog: &Catalog) -> f64 {
        let &Program { start, end, .. } = self.program;
        let host = self.program.hosts.get(&row).and_then(|hosts| {
            Some(hosts.get(hosts.partition_point(|host| host.0 <= time).saturating_sub(1))?.1)
        });
        let parent = |&id: &_| (id != ContainerId::ROOT).then(|| catalog.containers[id].parent);
        let mut rows = std::iter::successors(Some(host.unwrap_or(row)), parent);
        let times = rows.find_map(|row| self.timeline.times.get(row).filter(|it| !it.is_empty()));
        let times = times.map_or(&[][..], Vec::as_slice);
        let first = times.partition_point(|it| it[0] < time);
        let equal = times[first..].partition_point(|it| it[0] == time);
        if equal > 0 {
            return times[first + earlier.min(equal - 1)][1].min(self.end);
        }
        let before = first.checked_sub(1).map_or([start; 2], |before| times[before]);
        let after = times.get(first).copied().unwrap_or([end, self.end.max(before[1])]);
        let share =
            if after[0] > before[0] { (time - before[0]) / (after[0] - before[0]) } else { 0.0 };
        (before[1] + (after[1] - before[1]) * share).min(self.end)
    }

    /// The time of a row's next push or pop.
    fn next_edge(&mut self, row: ContainerId, time: f64, catalog: &Catalog) -> Time {
        let last = &mut self.rows.grow_to(row).last;
        let earlier = if last.0 == time { last.1 } else { 0 };
        let goes_back = time < last.0 || self.program.servers.contains_key(&row);
        *last = (time, earlier + 1);
        let predicted = self.at(row, (time, earlier), catalog);
        let latest = &mut self.rows[row].latest;
        let predicted = latest.filter(|_| !goes_back).map_or(predicted, |it| it.max(predicted));
        *latest = Some(predicted);
        Time::from_finite(predicted)
    }

    /// What the stretch has waited for that ends with the row's last push or pop, which was at `time`.
    fn take_wait(&mut self, row: ContainerId, time: f64) -> Option<Dependency> {
        let times = self.timeline.times.get(row)?;
        let index = times.partition_point(|it| it[0] < time) + self.rows[row].last.1 - 1;
        times.get(index).filter(|it| it[0] == time)?;
        self.timeline.waits.remove(&(row, index))
    }

    /// Shows a wait that a thread or a server has before a state in the replay, and didn't have in the run.
    fn add_new_wait(
        &mut self,
        (container, time): (ContainerId, f64),
        now: Time,
        catalog: &Catalog,
    ) -> io::Result<()> {
        let is_in_queue =
            self.program.servers.contains_key(&container) || !self.program.resources.is_empty();
        let is_new = |wait: &Dependency| {
            (is_in_queue && wait.kind == WaitKind::Task || wait.kind == WaitKind::Thread)
                && wait.since < wait.until
                && wait.until <= now
        };
        let kind = catalog.containers[container].kind;
        let new = self.take_wait(container, time).filter(is_new);
        let waits = self.new_waits.entry(kind).or_default();
        waits.extend(new.map(|wait| (container, wait, now)));
        let Some(&value) = self.wait_values.get(&kind) else { return Ok(()) };
        let (sink, state_type) = (self.output.sink(), catalog.values[value].owner);
        for (container, wait, now) in waits.drain(..) {
            let push = Event::Push { container, value, set: false, operation: None, data: None };
            sink.event(catalog, wait.since, &push)?;
            let call = CallEnd { value, entered: wait.since, calls: 1, dependency: Some(wait) };
            let (site, call) = (SiteId::UNKNOWN, Some(&call));
            sink.event(
                catalog,
                now,
                &Event::Pop { container, state_type, site, data: None, call },
            )?;
        }
        Ok(())
    }

    fn link(
        &mut self,
        catalog: &Catalog,
        arrow: &Arrow,
        records: &LinkRecords<'_>,
    ) -> io::Result<()> {
        let [sent, received, posted] =
            self.timeline.messages.remove(&arrow.number).unwrap_or_default();
        let [start, end] = arrow.times.map(Time::seconds);
        let sent = sent.unwrap_or_else(|| self.at(arrow.from, (start, 0), catalog)).min(self.end);
        let received = received.unwrap_or_else(|| self.at(arrow.to, (end, 0), catalog));
        let times = [sent, received.clamp(sent, self.end)].map(Time::from_finite);

        let mut values = records.data[0].map(|data| data.values.to_vec()).unwrap_or_default();
        let fields = records.data[0].iter().flat_map(|data| &catalog.layouts[data.layout].fields);
        for (field, value) in fields.zip(&mut values) {
            if let ("Posted", FieldValue::Double(time)) = (&*field.name, value) {
                *time = posted.unwrap_or_else(|| self.at(arrow.to, (*time, 0), catalog));
            }
        }
        let first = records.data[0].map(|data| Data { values: &values, ..data });
        let (arrow, records) =
            (Arrow { times, ..*arrow }, LinkRecords { data: [first, records.data[1]], ..*records });
        self.output.sink().event(catalog, times[0], &Event::LinkStart(&arrow, Some(&records)))?;
        self.output.sink().event(catalog, times[1], &Event::LinkEnd(&arrow, Some(&records)))
    }
}

impl Sink for Retimed<'_> {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        let time = time.seconds();
        if self.is_left_out(time, event, catalog) {
            return Ok(());
        }
        let at = |row, time: f64| Time::from_finite(self.at(row, (time, 0), catalog));
        let now = match *event {
            Event::Push { container, value, .. } => {
                let is_resource = |it: &Resource| *it.name == catalog.values[value].name;
                if matches!(catalog.role(value), Role::Wait(WaitRole::Lock | WaitRole::Wait))
                    || self.program.resources.iter().any(is_resource)
                {
                    self.wait_values.insert(catalog.containers[container].kind, value);
                }
                let now = self.next_edge(container, time, catalog);
                self.add_new_wait((container, time), now, catalog)?;
                now
            }
            Event::Pop { container, state_type, site, data, call } => {
                // The replay has no flow for a task, whose wake-up stays what it was.
                let of_task = call.and_then(|call| call.dependency).map(|it| {
                    let since = at(container, it.since.seconds());
                    Dependency { since, until: at(it.cause, it.until.seconds()).max(since), ..it }
                });
                let of_task = of_task.filter(|_| self.program.hosts.contains_key(&container));
                let now = self.next_edge(container, time, catalog);
                let dependency = self.take_wait(container, time);
                let dependency = dependency.or(of_task).map(|it| Dependency {
                    since: it.since.min(now),
                    until: it.until.min(now),
                    ..it
                });
                // A conversion takes the state and its entry from the push.
                let calls = call.map_or(1, |call| call.calls);
                let call = CallEnd { value: Default::default(), entered: now, calls, dependency };
                let pop = Event::Pop { container, state_type, site, data, call: Some(&call) };
                return self.output.sink().event(catalog, now, &pop);
            }
            Event::LinkEnd(arrow, Some(records)) => return self.link(catalog, arrow, records),
            Event::Create(row) if self.program.servers.contains_key(&row) => {
                Time::from_finite(self.program.start)
            }
            Event::Create(row) | Event::Instant { container: row, .. } => at(row, time),
            Event::Variable { container, .. } => at(container, time),
            Event::Destroy(row)
                if time == self.program.end || self.program.servers.contains_key(&row) =>
            {
                Time::from_finite(self.end)
            }
            Event::Destroy(row) => Time::from_finite(self.at(row, (time, usize::MAX), catalog)),
            _ => return Ok(()),
        };
        self.output.sink().event(catalog, now, event)
    }
}
