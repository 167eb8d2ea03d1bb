//! The calls on a handle that carry extra data.

use std::fmt;

use instr_trace::journal::{Key, Kind, Payload};

use crate::record::{Container, DataWriter, Extra};
use crate::registry::{
    ContainerType, EndsOn, EventType, LinkType, On, StartsOn, StateType, id_of, value_of,
};

/// A container and the extra data for its next record. [`Container::with`] gives one.
///
/// Its methods are those of [`Container`]. A state or a link has the data of both its ends.
#[must_use = "the data is only recorded with a state, an event or a link"]
pub struct WithExtra<'a, C, E> {
    pub(super) container: &'a Container<C>,
    pub(super) extra: E,
}

impl<C: ContainerType, E: Extra> WithExtra<'_, C, E> {
    /// Like [`Container::push_state`].
    #[track_caller]
    pub fn push_state<S: StateType + On<C>>(self, state: S) {
        let payload = self.after(Payload::default());
        self.container.handle.record_value(Kind::PushState, value_of(&state), payload.bytes());
    }

    /// Like [`Container::pop_state`].
    #[track_caller]
    pub fn pop_state<S: StateType + On<C>>(self) {
        let payload = self.after(Payload::default());
        self.container.handle.record(Kind::PopState, id_of::<S>().0, payload.bytes());
    }

    /// Like [`Container::set_state`].
    #[track_caller]
    pub fn set_state<S: StateType + On<C>>(self, state: S) {
        let payload = self.after(Payload::default());
        self.container.handle.record_value(Kind::SetState, value_of(&state), payload.bytes());
    }

    /// Like [`Container::start_state`].
    #[track_caller]
    pub fn start_state<S: StateType + On<C>>(self, state: S, key: u64) {
        let payload = self.after(Payload::of_state(key));
        self.container.handle.record_value(Kind::PushState, value_of(&state), payload.bytes());
    }

    /// Like [`Container::end_state`].
    #[track_caller]
    pub fn end_state<S: StateType + On<C>>(self, key: u64) {
        let payload = self.after(Payload::of_state(key));
        self.container.handle.record(Kind::PopState, id_of::<S>().0, payload.bytes());
    }

    /// Like [`Container::event`].
    #[track_caller]
    pub fn event<V: EventType + On<C>>(self, event: V) {
        let payload = self.after(Payload::default());
        self.container.handle.record(Kind::Event, value_of(&event).0, payload.bytes());
    }

    /// Like [`Container::start_link`].
    #[track_caller]
    pub fn start_link<L: LinkType + StartsOn<C>>(self, link: L, key: u64) {
        let payload = self.after(Payload::of_link(key));
        self.container.handle.record_value(Kind::StartLink, value_of(&link), payload.bytes());
    }

    /// Like [`Container::end_link`].
    #[track_caller]
    pub fn end_link<L: LinkType + EndsOn<C>>(self, link: L, key: u64) {
        let payload = self.after(Payload::of_link(key));
        self.container.handle.record_value(Kind::EndLink, value_of(&link), payload.bytes());
    }

    /// Appends the data to a record's own fields. Nothing is formatted while tracing is off.
    fn after(&self, mut payload: Payload) -> Payload {
        if self.container.handle.session().is_recording() {
            DataWriter::append(&mut payload, &self.extra, Key::Layout, Key::Data);
        }
        payload
    }
}

impl<C: ContainerType, E> fmt::Debug for WithExtra<'_, C, E> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("WithExtra")
            .field("container", self.container)
            .finish_non_exhaustive()
    }
}
