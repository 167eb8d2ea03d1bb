//! What the trace says about itself: the operations of its states, its omissions, and stuck calls.

use std::collections::{BTreeMap, BTreeSet};
use std::io;

use super::Stream;
use crate::journal::{Key, Manifest, Record, fields_in};
use crate::model::{ContainerId, Event, IdVec, Note, Overhead, Role, Stuck, Time, ValueId};
use crate::report::Unshown;

#[derive(Clone, Default)]
pub(super) struct Notes {
    has_role: IdVec<ValueId, bool>,
    /// The states of calls that communicate in a way that has no dependencies in the trace.
    pub left_out: BTreeSet<ValueId>,
    /// How many calls waited and aren't shown.
    pub hidden_waits: u64,
    /// Whether the threads have measured when they didn't run.
    is_measured: bool,
    /// The latest estimate for each rank.
    overheads: BTreeMap<ContainerId, Overhead>,
}

impl Notes {
    pub fn new(manifest: &Manifest) -> Self {
        let is_watched = manifest.options.waits == Some(true);
        let is_measured = is_watched && !manifest.simulated && !manifest.is_combined;
        Self { is_measured, ..Self::default() }
    }

    /// Takes the tracer's overhead from a marker, if it says that.
    pub fn read_overhead(&mut self, marker: &Record<'_>, container: ContainerId) {
        let seconds = |key| {
            let nanos = fields_in(marker.payload).find(|field| field.key == key)?.value.unsigned();
            Some(nanos? as f64 / 1e9)
        };
        if let Some(inside) = seconds(Key::OverheadInside) {
            let outside = seconds(Key::OverheadOutside).unwrap_or_default();
            self.overheads.insert(container, Overhead { container, inside, outside });
        }
    }
}

impl Stream<'_> {
    /// Says what a call's state means, the first time that it is shown.
    #[inline]
    pub(super) fn note_role(&mut self, entry: &Record<'_>) -> io::Result<()> {
        let (value, site) = (entry.head.value(), entry.head.site());
        match self.out.catalog.sites[site].operation {
            Some(operation) if !std::mem::replace(self.notes.has_role.grow_to(value), true) => {
                self.out.emit(&Event::Note(&Note::Role(value, Role::Operation(operation))))
            }
            _ => Ok(()),
        }
    }

    /// To be called before the first record.
    pub(super) fn note_beginning(&mut self) -> io::Result<()> {
        let note = self.survey.kept_since.map(Note::KeptSince);
        note.map_or(Ok(()), |note| self.out.emit(&Event::Note(&note)))
    }

    /// To be called after the last record.
    pub(super) fn note_ending(&mut self) -> io::Result<()> {
        for (container, used) in self.survey.uses.iter() {
            if self.notes.is_measured && used.task.is_some() {
                self.out.emit(&Event::Note(&Note::Measured(container)))?;
            }
        }
        for overhead in std::mem::take(&mut self.notes.overheads).into_values() {
            self.out.emit(&Event::Note(&Note::Overhead(overhead)))?;
        }
        let calls = self.notes.left_out.iter().map(|&it| self.out.catalog.values[it].name.clone());
        let unshown = Unshown { calls: calls.collect(), hidden_waits: self.notes.hidden_waits };
        self.out.findings.unshown.merge(unshown);
        let omissions = self.out.findings.omissions();
        let stuck = self.resolved.stuck(self.out.catalog)?;
        let last_place = |container: ContainerId| self.placement.at(container, Time::MAX);
        let stuck = stuck.into_iter().map(|stuck| Stuck {
            container: last_place(stuck.container),
            peer: stuck.peer.map(last_place),
            ..stuck
        });
        let mut notes = omissions.into_iter().map(Note::Omission).chain(stuck.map(Note::Stuck));
        notes.try_for_each(|note| self.out.emit(&Event::Note(&note)))
    }
}
