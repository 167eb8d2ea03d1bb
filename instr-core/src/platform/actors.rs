//! Actors, tasks and virtual machines.

use instr_trace::journal::{Key, Kind, Payload};

use super::{Category, sealed};
use crate::built_in::platform::{
    Actor, ActorMigration, Host, Task, TaskMigration, Transfer, Vm, VmMigration,
};
use crate::registry::{Slot, Valued, id_of, value_of};
use crate::{ChildOf, Container, ContainerType};

/// What can migrate and have a category: an actor, a task or a virtual machine. It is sealed.
pub trait Mobile: ContainerType + sealed::SealedMobile {}

macro_rules! mobile {
    ($($kind:ty: $link:ident),*) => {$(
        impl Mobile for $kind {}

        impl sealed::SealedMobile for $kind {
            fn instr_migration() -> &'static Slot {
                $link::Arrow.instr_slot()
            }
        }
    )*};
}

mobile!(Actor: ActorMigration, Task: TaskMigration, Vm: VmMigration);

impl<M: Mobile> Container<M> {
    /// Moves it into another container, such as a host. Clones of the handle follow, as do its open
    /// states and charges, its variables and the containers inside it.
    ///
    /// In the trace it ends where it was, a namesake begins in `destination`, and an arrow joins
    /// the two. So its row under a host shows when it was there. A move to where it is, or into
    /// itself, does nothing.
    #[track_caller]
    pub fn migrate<D: ContainerType>(&self, destination: &Container<D>)
    where
        M: ChildOf<D>,
    {
        if destination.handle.is_within(&self.handle) {
            return;
        }
        let origin = self.handle.enclosing(id_of::<Host>());
        self.handle.migrate(&destination.handle, M::instr_migration().value());
        origin.inspect(|host| host.update_charges());
    }

    /// Says what kind of work it does from now on, as a state of the type `CATEGORY`.
    #[track_caller]
    pub fn set_category(&self, category: &Category) {
        if let Some(value) = category.value_on(&self.handle) {
            self.handle.record_named(Kind::SetState, value, category.name());
        }
    }
}

impl Container<Actor> {
    /// Starts an arrow that carries `bytes` to the actor that calls
    /// [`end_transfer`](Self::end_transfer) with the same `key`.
    #[track_caller]
    pub fn start_transfer(&self, key: u64, bytes: u64) {
        let mut payload = Payload::of_link(key);
        payload.put_unsigned(Key::Bytes, bytes);
        self.handle.record_value(Kind::StartLink, value_of(&Transfer::Arrow), payload.bytes());
    }

    /// Ends the arrow of a transfer here.
    #[track_caller]
    pub fn end_transfer(&self, key: u64) {
        self.end_link(Transfer::Arrow, key);
    }
}
