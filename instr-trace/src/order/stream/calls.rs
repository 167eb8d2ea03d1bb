//! The entries and exits of annotated calls, and the gaps between operations.

use std::io;

use super::Stream;
use crate::journal::{Context, Flag, Key, Record, extra_in};
use crate::model::{Behavior, CallEnd, ContainerId, Data, Dependency, Event, SiteId, ValueId};
use crate::order::states::{Beginning, Ending};
use crate::resolve::Exited;

impl Stream<'_> {
    /// Has `computing` shown from now on, if the rank is in no call and another is to come.
    pub(super) fn begin_gap(&mut self, rank: ContainerId) {
        if self.computing.fills_gaps
            && self.survey.uses.get(rank).is_some_and(|used| self.out.now < used.last_operation)
            && !self.states.is_in(rank, self.computing.state_type)
        {
            self.computing.beginning.insert(rank);
        }
    }

    fn end_gap(&mut self, rank: ContainerId) -> io::Result<()> {
        self.computing.beginning.remove(&rank);
        if !self.computing.shown.remove(&rank) {
            return Ok(());
        }
        self.states.pop(
            &mut self.out,
            rank,
            self.computing.state_type,
            SiteId::UNKNOWN,
            Ending::default(),
        )
    }

    #[inline]
    fn behavior(&self, record: &Record<'_>) -> Option<Behavior> {
        Some(self.out.catalog.sites[record.head.site()].operation?.behavior)
    }

    /// Whether the record is of a call that is no operation, and has no field.
    #[inline(always)]
    pub(super) fn is_plain(&self, record: &Record<'_>) -> bool {
        record.payload.is_empty() && self.behavior(record).is_none()
    }

    #[inline]
    fn bounds_a_gap(&self, record: &Record<'_>) -> bool {
        self.computing.fills_gaps
            && self.out.catalog.values[record.head.value()].owner == self.computing.state_type
    }

    /// The states that the call shows, outermost first.
    #[inline(always)]
    fn shown_states(&self, record: &Record<'_>) -> [Option<ValueId>; 2] {
        match self.behavior(record) {
            _ if record.head.has(Flag::Hidden) => [None, None],
            Some(behavior) => self.computing.states(behavior, record.head.value()),
            None => [Some(record.head.value()), None],
        }
    }

    #[inline]
    pub(super) fn enter(&mut self, record: &Record<'_>, context: Context) -> io::Result<()> {
        let site = record.head.site();
        if self.bounds_a_gap(record) {
            self.end_gap(context.container)?;
        }
        if self.is_plain(record) {
            return self.begin_plain_call(context, (record.head.value(), site));
        }
        let gap = self.idle.gap_since(record.context.container);
        let mut unclaimed = gap;
        let operation = self.resolved.enter(record, &mut unclaimed, self.out.catalog)?;
        if unclaimed != gap {
            self.idle.clear(record.context.container);
        }
        if !record.head.has(Flag::Hidden) {
            self.note_role(record)?;
        }
        let extra = extra_in(record.payload, Key::Layout, Key::Data);
        let data = extra
            .as_ref()
            .and_then(|(layout, values)| Data::new(*layout, values, self.out.catalog));
        let [own, added] = self.shown_states(record);
        if let Some(value) = own {
            self.begin_call(context, Beginning { value, site, operation, data })?;
        }
        if let Some(value) = added {
            self.begin_plain_call(context, (value, site))?;
        }
        for arrow in self.resolved.arrows() {
            self.out.emit(&Event::LinkStart(arrow, None))?;
        }
        Ok(())
    }

    #[inline(never)]
    fn begin_plain_call(
        &mut self,
        context: Context,
        (value, site): (ValueId, SiteId),
    ) -> io::Result<()> {
        self.begin_call(context, Beginning { value, site, operation: None, data: None })
    }

    #[inline(never)]
    fn end_plain_call(&mut self, context: Context, call: (ValueId, SiteId)) -> io::Result<()> {
        self.end_call(context, call, Ending::default())
    }

    /// What the state's end says about the call, if there is anything to say.
    #[inline]
    fn call_end(&mut self, exit: &Record<'_>, exited: &Exited) -> Option<CallEnd> {
        let (value, &Exited { entered, polls, dependency, .. }) = (exit.head.value(), exited);
        if exited.is_left_out {
            self.notes.left_out.insert(value);
        }
        if exit.head.has(Flag::Hidden) {
            self.notes.hidden_waits += u64::from(dependency.is_some());
            return None;
        }
        // With clocks that disagree, the cause may be yet to be created.
        let dependency = dependency.filter(|it| self.survey.uses[it.cause].first <= exit.time);
        let dependency =
            dependency.map(|it| Dependency { cause: self.placement.at(it.cause, it.until), ..it });
        let call = CallEnd { value, entered, calls: polls.unwrap_or(1), dependency };
        (polls.is_some() || dependency.is_some()).then_some(call)
    }

    #[inline]
    pub(super) fn exit(&mut self, record: &Record<'_>, context: Context) -> io::Result<()> {
        let site = record.head.site();
        if self.is_plain(record) {
            self.end_plain_call(context, (record.head.value(), site))?;
        } else {
            let exited = self.resolved.exit(record, self.out.catalog)?;
            for arrow in self.resolved.arrows() {
                self.out.emit(&Event::LinkEnd(arrow, None))?;
            }
            let call = self.call_end(record, &exited);
            let extra = extra_in(record.payload, Key::Layout, Key::Data);
            let data = extra
                .as_ref()
                .and_then(|(layout, values)| Data::new(*layout, values, self.out.catalog));
            let [own, added] = self.shown_states(record);
            if let Some(value) = added {
                self.end_plain_call(context, (value, site))?;
            }
            if let Some(value) = own {
                self.end_call(context, (value, site), Ending { data, call: call.as_ref() })?;
            }
        }
        if self.bounds_a_gap(record) {
            self.begin_gap(context.container);
        }
        Ok(())
    }
}
