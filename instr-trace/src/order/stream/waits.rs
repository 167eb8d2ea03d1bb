//! The states and the arrows of waits between threads and tasks.

use std::collections::hash_map::Entry;
use std::io;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Stream;
use crate::journal::{Context, Record, WaitObject, WaitRecord};
use crate::model::{
    Arrow, CallEnd, Catalog, Dependency, Event, SiteId, Time, ValueId, WaitRole, built_in,
};
use crate::order::states::{Beginning, Ending};
use crate::resolve::{Waiter, Wakes, Wakeup, waiter_of};

#[derive(Clone, Copy)]
struct ShownWait {
    value: ValueId,
    site: SiteId,
    since: Time,
    wakeup: Option<Wakeup>,
}

pub(super) struct Waits {
    /// `None` if the journal has no waits.
    wakes: Option<Wakes>,
    /// A hidden wait is `None`.
    open: FxHashMap<Waiter, SmallVec<[Option<ShownWait>; 1]>>,
    /// The state of a wait on what is no lock after all.
    ordinary: Option<ValueId>,
    link: Option<ValueId>,
}

impl Waits {
    pub fn new(wakes: Option<Wakes>, catalog: &Catalog) -> Self {
        Self {
            wakes,
            open: FxHashMap::default(),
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
            (Some(WaitRecord::Wake { .. }), Some(wakes)) => {
                for wakeup in wakes.wake()? {
                    if let Some(arrow) = self.arrow_of(wakeup) {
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
        let wait = ShownWait { value, site, since: record.time, wakeup: begun.wakeup };
        self.waits
            .open
            .entry(waiter_of(record))
            .or_default()
            .push((!begun.is_hidden).then_some(wait));
        if begun.is_hidden {
            return Ok(());
        }
        let state = Beginning { value, site, operation: None, data: None };
        self.states.enter(&mut self.out, context, state)
    }

    fn end_wait(&mut self, record: &Record<'_>, context: Context) -> io::Result<()> {
        let Entry::Occupied(mut waits) = self.waits.open.entry(waiter_of(record)) else {
            return Ok(());
        };
        let wait = if waits.get().len() > 1 { waits.get_mut().pop() } else { waits.remove().pop() };
        let Some(ShownWait { value, site, since, wakeup }) = wait.flatten() else { return Ok(()) };
        if let Some(arrow) = wakeup.and_then(|wakeup| self.arrow_of(wakeup)) {
            self.out.emit(&Event::LinkEnd(&arrow, None))?;
        }
        let call = wakeup.map(|Wakeup { from, times: [woken, _], .. }| {
            let (kind, cause) = (self.role_of(value).kind(), self.placement.at(from, woken));
            let dependency = Some(Dependency { kind, cause, since, until: woken.max(since) });
            CallEnd { value, entered: since, calls: 1, dependency }
        });
        let ending = Ending { data: None, call: call.as_ref() };
        self.states.exit(&mut self.out, context, (value, site), ending)
    }
}
