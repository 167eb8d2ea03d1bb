//! The states and the arrows of waits between threads and tasks.

use std::collections::hash_map::Entry;
use std::io;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Stream;
use crate::journal::{Context, Record, WaitObject, WaitRecord};
use crate::model::{
    Arrow, CallEnd, Catalog, ContainerId, Dependency, Event, SiteId, TaskId, Time, ValueId,
    WaitKind, WaitRole, built_in,
};
use crate::order::lanes::Lanes;
use crate::order::states::{Beginning, Ending};
use crate::resolve::{Waiter, Wakes, Wakeup, waiter_of};

#[derive(Clone, Copy)]
struct ShownWait {
    value: ValueId,
    site: SiteId,
    /// Where its state is.
    context: Context,
    since: Time,
    number: u64,
    wakeup: Option<Wakeup>,
    /// Its row, if it is that of a suspended task.
    task_row: Option<ContainerId>,
    /// Its lane, if it is drawn there without being a call.
    overlay: Option<usize>,
}

pub(super) struct Waits {
    /// `None` if the journal has no waits.
    pub wakes: Option<Wakes>,
    /// A hidden wait is `None`.
    open: FxHashMap<Waiter, SmallVec<[Option<ShownWait>; 1]>>,
    /// The rows at the two ends of the arrows to suspended tasks, by their numbers. The start is
    /// `None` until the wake-up.
    to_tasks: FxHashMap<u64, (Option<ContainerId>, ContainerId)>,
    /// The state of a wait on what is no lock after all.
    ordinary: Option<ValueId>,
    link: Option<ValueId>,
}

/// The open waits of a [`Waits`], and how far it has come.
pub(super) struct SavedWaits(Waits, u64);

impl Waits {
    pub fn save(&self) -> SavedWaits {
        let (open, to_tasks) = (self.open.clone(), self.to_tasks.clone());
        let position = self.wakes.as_ref().map_or(0, Wakes::position);
        SavedWaits(Self { wakes: None, open, to_tasks, ..*self }, position)
    }

    /// Carries on with the saved waits, which may have been woken since. Returns false if one of
    /// them should not have been shown.
    pub fn resume(&mut self, SavedWaits(saved, position): SavedWaits) -> io::Result<bool> {
        let Some(wakes) = &mut self.wakes else { return Ok(true) };
        wakes.skip_to(position);
        self.open = saved.open;
        for wait in self.open.values_mut().flatten().flatten() {
            let known = wakes.look_again(wait.number)?;
            if known.is_hidden {
                return Ok(false);
            }
            wait.wakeup = known.wakeup;
            if let Some(row) = wait.wakeup.and(wait.task_row) {
                let ends = saved.to_tasks.get(&wait.number).copied();
                self.to_tasks.insert(wait.number, ends.unwrap_or((None, row)));
            }
        }
        Ok(true)
    }

    pub fn new(wakes: Option<Wakes>, catalog: &Catalog) -> Self {
        Self {
            wakes,
            open: FxHashMap::default(),
            to_tasks: FxHashMap::default(),
            ordinary: catalog.built_in_value(built_in::WAIT, WaitRole::WAIT_NAME),
            link: catalog.built_in_value(built_in::WAIT_LINK, "wake"),
        }
    }
}

impl Stream<'_> {
    /// A report counts what the program has marked, and so no waits.
    pub(super) fn wait(&mut self, record: &Record<'_>, context: Context) -> io::Result<()> {
        let counts = self.out.counts;
        match (WaitRecord::decode(record), &mut self.waits.wakes) {
            (Some(WaitRecord::Begin { value, object }), _) => {
                self.begin_wait(record, context, value, object)?;
            }
            (Some(WaitRecord::End { .. }), _) => self.end_wait(record, context)?,
            (Some(WaitRecord::Wake { object, .. }), Some(wakes)) => {
                for wakeup in wakes.wake()? {
                    let wakeup = match object {
                        WaitObject::Task(_) => self.wake_task(wakeup, context),
                        _ => Some(wakeup),
                    };
                    if let Some(arrow) = wakeup.and_then(|wakeup| self.arrow_of(wakeup)) {
                        self.out.emit(&Event::LinkStart(&arrow, None))?;
                    }
                }
            }
            _ => {}
        }
        (self.out.counts.states, self.out.counts.links) = (counts.states, counts.links);
        Ok(())
    }

    fn role_of(&self, value: ValueId) -> WaitRole {
        WaitRole::of_value(&self.out.catalog.values[value].name)
    }

    /// A suspended task's wake-up, from the waker's lane to its own. `None` if its wait isn't shown.
    fn wake_task(&mut self, wakeup: Wakeup, waker: Context) -> Option<Wakeup> {
        let (from, to) = self.waits.to_tasks.get_mut(&wakeup.number)?;
        let lane = self.tasks.as_ref()?.row_of(&self.states, waker);
        let row = if waker.container == ContainerId::ROOT { *to } else { waker.container };
        Some(Wakeup { from: *from.insert(lane.unwrap_or(row)), to: *to, ..wakeup })
    }

    /// A task that wakes another on its own row has no arrow.
    fn arrow_of(&self, Wakeup { number, from, to, times }: Wakeup) -> Option<Arrow> {
        Some(Arrow {
            value: self.waits.link.filter(|_| from != to)?,
            from: self.placement.at(from, times[0]),
            to: self.placement.at(to, times[1]),
            number,
            key: None,
            times,
            volume: None,
            message: None,
        })
    }

    /// A thread's waits must not move the program's states to other lanes. So they are drawn over
    /// the thread's own call, or over a row that only this thread uses. `None` if it has neither.
    fn lane_to_overlay(&self, record: &Record<'_>, context: Context) -> Option<usize> {
        // A wait that belongs to no task is that of the row's own thread.
        let is_on_own_row = context.task_id == TaskId::NONE
            || self.tasks.as_ref().is_some_and(|it| it.is_on_thread(self.out.catalog, context));
        if is_on_own_row || !self.survey.uses[record.context.container].is_shared {
            return Some(0);
        }
        self.states.lane_of(context)
    }

    fn begin_wait(
        &mut self,
        record: &Record<'_>,
        context: Context,
        mut value: ValueId,
        object: Option<WaitObject>,
    ) -> io::Result<()> {
        let Some(wakes) = &mut self.waits.wakes else { return Ok(()) };
        let (begun, site) = (wakes.begin(object)?, record.head.site());
        if self.role_of(value) == WaitRole::Lock && !begun.is_lock {
            value = self.waits.ordinary.unwrap_or(value);
        }
        let is_suspension = matches!(object, Some(WaitObject::Task(_)));
        let is_declared = matches!(object, Some(WaitObject::Declared(_)));
        let is_of_thread = self.role_of(value).kind() == WaitKind::Thread && !is_declared;
        let overlay = is_of_thread.then(|| self.lane_to_overlay(record, context)).flatten();
        let place = match &self.tasks {
            _ if begun.is_hidden => None,
            _ if overlay.is_some() => overlay.map(|lane| (context, lane)),
            _ if is_of_thread => {
                let lane =
                    self.states.lane_by(&mut self.out, context.container, Lanes::free_extra_lane);
                Some((context, lane?))
            }
            _ if is_declared => {
                let state_type = self.out.catalog.values[value].owner;
                let choose = |lanes: &Lanes| lanes.choose_for_one(context.parent, state_type);
                Some((context, self.states.lane_by(&mut self.out, context.container, choose)?))
            }
            tasks if is_suspension => {
                tasks.as_ref().and_then(|tasks| tasks.place_of_wait(&self.states, context))
            }
            _ => Some((context, self.states.choose_lane(&mut self.out, context)?)),
        };
        let (since, wakeup) = (record.time, begun.wakeup);
        // A declared wait leaves the container's own row to the calls that are made meanwhile, such
        // as the one that ends it.
        let overlay = overlay.or((is_declared && matches!(place, Some((_, 0)))).then_some(0));
        let task_row = place.filter(|_| is_suspension);
        let task_row = task_row.map(|(context, lane)| self.states.row(context.container, lane));
        let number = begun.number;
        let wait = place.map(|(context, _)| ShownWait {
            value,
            site,
            context,
            since,
            number,
            wakeup,
            task_row,
            overlay,
        });
        self.waits.open.entry(waiter_of(record)).or_default().push(wait);
        let Some((context, lane)) = place else { return Ok(()) };
        if let Some(row) = wakeup.and(task_row) {
            self.waits.to_tasks.insert(number, (None, row));
        }
        if overlay.is_some() {
            return self.states.overlay(&mut self.out, (context.container, lane), value);
        }
        let state = Beginning { value, site, operation: None, data: None };
        self.states.enter_on(&mut self.out, (context, lane), state)
    }

    fn end_wait(&mut self, record: &Record<'_>, current: Context) -> io::Result<()> {
        let Entry::Occupied(mut waits) = self.waits.open.entry(waiter_of(record)) else {
            return Ok(());
        };
        let wait = if waits.get().len() > 1 { waits.get_mut().pop() } else { waits.remove().pop() };
        let Some(ShownWait { value, site, context, since, wakeup, overlay, .. }) = wait.flatten()
        else {
            return Ok(());
        };
        let wakeup = wakeup.and_then(|wakeup| match self.waits.to_tasks.remove(&wakeup.number) {
            Some((from, to)) => Some(Wakeup { from: from?, to, ..wakeup }),
            None => Some(wakeup),
        });
        if let Some(arrow) = wakeup.and_then(|wakeup| self.arrow_of(wakeup)) {
            self.out.emit(&Event::LinkEnd(&arrow, None))?;
        }
        let call = wakeup.map(|Wakeup { from, times: [woken, _], .. }| {
            let (kind, cause) = (self.role_of(value).kind(), self.placement.at(from, woken));
            let dependency = Some(Dependency { kind, cause, since, until: woken.max(since) });
            CallEnd { value, entered: since, calls: 1, dependency }
        });
        let ending = Ending { data: None, call: call.as_ref() };
        // The container may have migrated meanwhile.
        let context = if self.survey.has_migrations { current } else { context };
        if let Some(lane) = overlay {
            return self.states.end_overlay(
                &mut self.out,
                (context.container, lane),
                value,
                ending,
            );
        }
        self.states.exit(&mut self.out, context, (value, site), ending).map(drop)
    }
}
