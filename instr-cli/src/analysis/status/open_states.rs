//! Follows a journal's events, and keeps only what is open at its end.

use std::io;

use instr_trace::model::{
    Catalog, ContainerId, Event, IdVec, Note, Omission, Role, SiteId, Stuck, Time, ValueId,
};
use instr_trace::order::Sink;

#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub value: ValueId,
    pub since: f64,
    pub site: SiteId,
}

#[derive(Default)]
pub(super) struct Row {
    is_alive: bool,
    /// The open states of all types, outermost first.
    pub open: Vec<Visit>,
    /// The states that the end of the trace has yet to close.
    unclosed: Vec<usize>,
    /// Its last call that communicates. It has been out of that `since`.
    pub last_call: Option<Visit>,
    /// When it was created, or last left a state.
    pub changed: f64,
}

/// A sink for the events of a journal, from which a [`Status`](super::Status) is made.
#[derive(Default)]
pub struct OpenStates {
    pub(super) rows: IdVec<ContainerId, Row>,
    roles: IdVec<ValueId, Role>,
    pub(super) stuck: Vec<Stuck>,
    pub(super) omissions: Vec<Omission>,
    pub(super) catalog: Catalog,
    pub(super) end: f64,
    /// Whether the events that come now only close the trace.
    is_closing: bool,
}

impl OpenStates {
    pub(super) fn living(&self) -> impl Iterator<Item = (ContainerId, &Row)> {
        self.rows.iter().filter(|(_, row)| row.is_alive)
    }

    pub(super) fn role(&self, value: ValueId) -> Role {
        self.roles.get(value).copied().unwrap_or_default()
    }
}

impl Sink for OpenStates {
    fn end_of_records(&mut self, destroyed: &dyn Fn(ContainerId) -> bool) {
        self.is_closing = true;
        for id in self.rows.ids() {
            let row = &mut self.rows[id];
            row.is_alive &= !destroyed(id);
            row.unclosed = (0..row.open.len()).collect();
        }
    }

    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        let now = time.seconds();
        self.end = self.end.max(now);
        if self.is_closing && self.catalog.containers.len() != catalog.containers.len() {
            self.catalog = catalog.clone();
        }
        match *event {
            Event::Create(id) => {
                *self.rows.grow_to(id) = Row { is_alive: true, changed: now, ..Row::default() }
            }
            Event::Destroy(id) if !self.is_closing => self.rows[id] = Row::default(),
            Event::Push { container, value, .. } if !self.is_closing => {
                self.rows.grow_to(container).open.push(Visit {
                    value,
                    since: now,
                    site: SiteId::UNKNOWN,
                });
            }
            Event::Pop { container, state_type, site, .. } => {
                let row = self.rows.grow_to(container);
                let is_it = |state: &Visit| catalog.values[state.value].owner == state_type;
                if self.is_closing {
                    // Only a state's end tells its call site.
                    let index = row.unclosed.iter().rposition(|&index| is_it(&row.open[index]));
                    index.inspect(|&index| row.open[row.unclosed.remove(index)].site = site);
                } else if let Some(index) = row.open.iter().rposition(is_it) {
                    let value = row.open.remove(index).value;
                    row.changed = now;
                    if self.roles.get(value).is_some_and(|role| role.communicates()) {
                        row.last_call = Some(Visit { value, since: now, site });
                    }
                }
            }
            Event::Note(&Note::Role(value, role)) => *self.roles.grow_to(value) = role,
            Event::Note(Note::Stuck(stuck)) => self.stuck.push(stuck.clone()),
            Event::Note(Note::Omission(omission)) => self.omissions.push(omission.clone()),
            _ => {}
        }
        Ok(())
    }
}
