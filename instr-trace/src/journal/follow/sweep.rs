//! Keeps the table small: drops the containers that are gone, and the oldest of what is left open
//! for ever, such as links that never end.

use super::open::Open;
use super::table::{Item, ItemId};
use super::topic::{Channel, Topic};
use crate::journal::format::definition::Outline;
use crate::journal::format::entry::Tag;
use crate::journal::format::entry_frame::FRAME_BYTES;
use crate::journal::{Key, number_in};
use crate::model::ContainerId;

// The note of a container's definition.
const ALIVE: u64 = 1;
const NEEDED: u64 = 2;

/// The room for open states, and that for messages, each grow by this with every container.
const BYTES_PER_CONTAINER: usize = 1024;
/// The budget is there for states that never end, so one with long fields counts as no larger than
/// this, as long as all of them fit in `LARGE_STATES_BYTES`.
const STATE_BYTES: usize = 256;
const LARGE_STATES_BYTES: usize = 4 << 20;

/// Items that may be dropped for lack of room. Each class has a budget of its own.
#[derive(Clone, Copy)]
enum Class {
    States,
    Messages,
}

impl Class {
    /// The class of an item, and how much of that class's budget it takes.
    fn of(item: &Item, bytes: usize, budgets: [usize; 2]) -> Option<(Self, usize)> {
        match item.topic {
            Topic::Calls(..)
            | Topic::States(..)
            | Topic::Waits(..)
            | Topic::Sleepers(_)
            | Topic::Wakeups(_)
            | Topic::Runs(_) => {
                let share_of_large =
                    bytes / (LARGE_STATES_BYTES / budgets[Self::States as usize]).max(1);
                Some((Self::States, bytes.min(STATE_BYTES).max(share_of_large)))
            }
            Topic::Link { .. }
            | Topic::Requests { .. }
            | Topic::Probe(..)
            | Topic::Message { .. } => Some((Self::Messages, bytes)),
            Topic::Channel(..) => Some((Self::Messages, Channel::MAX_RECORD_BYTES / 2)),
            _ => None,
        }
    }
}

impl Open {
    #[inline(never)]
    pub(super) fn sweep(&mut self) {
        let containers = self.remove_ended_containers();
        let budgets =
            [32, 12].map(|part| self.journal_bytes / part + containers * BYTES_PER_CONTAINER);
        let mut used = [0; 2];
        for id in self.table.ids() {
            let bytes = self.table.bytes(id).len();
            if let Some((class, bytes)) =
                self.table.get(id).and_then(|it| Class::of(it, bytes, budgets))
            {
                used[class as usize] += bytes;
            }
        }
        self.table.compact(|item, bytes| match Class::of(item, bytes, budgets) {
            Some((class, bytes)) if used[class as usize] > budgets[class as usize] => {
                used[class as usize] -= bytes;
                self.forgotten += 1;
                false
            }
            _ => true,
        });
    }

    /// The container that an item defines, with its first parent and whether it is a rank.
    fn defined_by(&self, id: ItemId) -> Option<(ContainerId, ContainerId, bool)> {
        let Topic::Entry(tag, number) = self.table.get(id)?.topic else { return None };
        let entry = self.table.bytes(id).get(FRAME_BYTES..).filter(|_| tag == Tag::Container as u8);
        let Outline::Container { parent, is_rank } = Outline::of(entry?)? else { return None };
        Some((ContainerId(number.wrapping_add(1)), parent, is_rank))
    }

    fn has_flag(&self, container: ContainerId, flag: u64) -> bool {
        let definition = || self.table.newest(Topic::of_container(container));
        container == ContainerId::ROOT
            || definition().is_some_and(|it| self.table[it].note & flag != 0)
    }

    /// Where a container has last migrated to.
    fn new_parent(&self, container: ContainerId) -> Option<ContainerId> {
        let migration =
            self.table.records(self.table.newest(Topic::Migration(container))?).next()?;
        Some(ContainerId(number_in(migration.payload, Key::Container)? as u32))
    }

    /// Marks a container as needed, with those that it is in.
    fn need(&mut self, mut container: ContainerId) {
        while let Some(id) = self.table.newest(Topic::of_container(container))
            && self.table[id].note & NEEDED == 0
            && let Some((_, parent, _)) = self.defined_by(id)
        {
            self.table[id].note |= NEEDED;
            self.new_parent(container).into_iter().for_each(|other| self.need(other));
            container = parent;
        }
    }

    /// Returns how many containers are left.
    fn remove_ended_containers(&mut self) -> usize {
        let (mut all, mut living) = (0, 0);
        for id in self.table.ids() {
            let Some((container, parent, is_rank)) = self.defined_by(id) else { continue };
            let is_destroyed = |it| self.table.newest(Topic::Destruction(it)).is_some();
            let has_parent = match self.new_parent(container) {
                Some(parent) => !is_destroyed(parent),
                None => self.has_flag(parent, ALIVE),
            };
            // The ranks give the size of the world.
            let is_alive = is_rank || has_parent && !is_destroyed(container);
            self.table[id].note = if is_alive { ALIVE } else { 0 };
            (all, living) = (all + 1, living + usize::from(is_alive));
        }
        if living == all {
            return living;
        }
        for id in self.table.ids() {
            // A call or a link may outlast the container in which it began.
            let needed = self.table.get(id).and_then(|item| match item.topic {
                Topic::Calls(..) | Topic::Waits(..) | Topic::Wakeups(_) | Topic::Link { .. } => {
                    Some(item.container)
                }
                _ => self.defined_by(id).map(|it| it.0).filter(|_| item.note & ALIVE != 0),
            });
            needed.into_iter().for_each(|container| self.need(container));
        }
        for id in self.table.ids() {
            let Some(item) = self.table.get(id) else { continue };
            if !self.has_flag(self.defined_by(id).map_or(item.container, |it| it.0), NEEDED) {
                self.table.remove(id);
            }
        }
        living
    }
}
