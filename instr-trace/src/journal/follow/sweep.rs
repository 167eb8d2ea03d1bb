//! Keeps the table small: drops the containers that are gone, and the oldest of what is left open
//! for ever, such as links that never end.

use super::open::Open;
use super::table::{Item, ItemId};
use super::topic::{Channel, Topic};
use crate::journal::format::definition::Outline;
use crate::journal::format::entry::Tag;
use crate::journal::format::entry_frame::FRAME_BYTES;
use crate::journal::{Key, number_in};
use crate::model::{CommunicatorId, ContainerId};

// The note of a container's definition.
const ALIVE: u64 = 1;
const NEEDED: u64 = 2;
/// The note of a communicator's definition.
const FREED: u64 = 1;

/// What a checkpoint takes besides its items, at most: its headers and its padding.
const HEADER_BYTES: usize = 1024;
/// A budget shrinks to keep the journal within its size, but not below one part in this many.
const MIN_BUDGET_PART: usize = 4;

/// The room for open states, and that for messages, each grow by this with every container.
const BYTES_PER_CONTAINER: usize = 1024;
/// The budget is there for states that never end, so one with long fields counts as no larger than
/// this, as long as all of them fit in `LARGE_STATES_BYTES`.
const STATE_BYTES: usize = 256;
const LARGE_STATES_BYTES: usize = 4 << 20;

/// Items that may be dropped for lack of room. Each class has a budget of its own.
#[derive(Clone, Copy)]
enum Class {
    FreedCommunicators,
    States,
    Messages,
}

impl Class {
    /// The class of an item, and how much of that class's budget it takes.
    fn of(item: &Item, bytes: usize, budgets: [usize; 3]) -> Option<(Self, usize)> {
        match item.topic {
            Topic::Entry(tag, _) if tag == Tag::Communicator as u8 && item.note == FREED => {
                Some((Self::FreedCommunicators, bytes))
            }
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
        let extra = containers * BYTES_PER_CONTAINER;
        let size = self.journal_bytes;
        let wanted = [size / 128, size / 32 + extra, size / 12 + extra];
        let (mut used, mut room) = ([0; 3], self.checkpoint_bytes.saturating_sub(HEADER_BYTES));
        for id in self.table.ids() {
            let (Some(item), bytes) = (self.table.get(id), self.table.bytes(id).len()) else {
                continue;
            };
            match Class::of(item, bytes, wanted) {
                _ if self.counts_on_dropped_communicator(item) => self.table.remove(id),
                Some((class, bytes)) => used[class as usize] += bytes,
                None => room = room.saturating_sub(bytes),
            }
        }
        // Some items take a little more than they count for.
        room = room / 8 * 7;
        // The classes take what they need of the room in turn, and each leaves some to the next.
        let budgets: [usize; 3] = std::array::from_fn(|class| {
            let share = room / [8, 2, 1][class];
            let budget = share.clamp(wanted[class] / MIN_BUDGET_PART, wanted[class]);
            room = room.saturating_sub(used[class].min(budget));
            budget
        });
        self.table.compact(|item, bytes| match Class::of(item, bytes, wanted) {
            Some((class, bytes)) if used[class as usize] > budgets[class as usize] => {
                used[class as usize] -= bytes;
                self.forgotten += 1;
                false
            }
            _ => true,
        });
    }

    /// A freed communicator stays for as long as there is room, since requests on it may be pending.
    pub(super) fn free_communicator(&mut self, communicator: CommunicatorId) {
        if let Some(id) = self.table.newest(Topic::of_communicator(communicator.0)) {
            self.table[id].note = FREED;
        }
    }

    fn counts_on_dropped_communicator(&self, item: &Item) -> bool {
        let Topic::Channel(_, Channel { communicator, .. }) = item.topic else { return false };
        communicator != CommunicatorId::WORLD.0
            && self.table.newest(Topic::of_communicator(communicator)).is_none()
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
