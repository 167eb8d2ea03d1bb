//! The one way out for events.

use std::io;

use super::Sink;
use super::selection::Selection;
use crate::model::{Catalog, Event, Time};
use crate::report::{Counts, Findings};

/// Where events go, and what is counted and found on the way.
pub(super) struct Outlet<'a> {
    pub sink: &'a mut dyn Sink,
    pub catalog: &'a mut Catalog,
    pub findings: &'a mut Findings,
    pub counts: Counts,
    pub now: Time,
    pub selection: Option<Selection>,
}

impl Outlet<'_> {
    #[inline(always)]
    pub fn emit(&mut self, event: &Event<'_>) -> io::Result<()> {
        if self.selection.as_ref().is_some_and(|selection| !selection.shows(event, self.catalog)) {
            return Ok(());
        }
        match event {
            Event::Create(_) => self.counts.containers += 1,
            Event::Push { .. } => self.counts.states += 1,
            Event::Instant { .. } => self.counts.events += 1,
            Event::Variable { .. } => self.counts.variables += 1,
            Event::LinkStart(..) => self.counts.links += 1,
            _ => {}
        }
        self.sink.event(self.catalog, self.now, event)
    }

    /// Like `emit`, for what instr adds to the program's own events.
    pub fn emit_uncounted(&mut self, event: &Event<'_>) -> io::Result<()> {
        let counts = self.counts;
        self.emit(event).map(|()| self.counts = counts)
    }
}
