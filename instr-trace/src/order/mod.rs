//! Turns the merged records into one stream of complete events.
//!
//! At equal times, creations come first, parents before children; then the records, by container
//! path and sequence; then destructions, children first. `pj_dump` drops or refuses other orders.

mod computing;
mod idle;
mod lanes;
mod lifetimes;
mod outlet;
mod overlaps;
mod placement;
mod polls;
mod reserved;
mod selection;
mod stacks;
mod states;
mod stream;
mod tasks;
mod thread_rows;
mod variables;

pub(crate) use stream::{Resumable, order};

use std::io;

use crate::journal::Transition;
use crate::model::{Catalog, ContainerId, Event, Time, TypeId};

/// Takes the events.
pub trait Sink {
    /// Takes the next event. The catalog may have grown since the last.
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()>;

    /// Learns that the innermost open state of a type lasts longer than its events say, because a
    /// reader has cut it to a window of time.
    fn cut(&mut self, _container: ContainerId, _state_type: TypeId) {}

    /// Learns that a journal has no more records. The states that end from now on were still open.
    ///
    /// So were the containers, apart from those for which the function says that they were destroyed.
    fn end_of_records(&mut self, _is_destroyed: &dyn Fn(ContainerId) -> bool) {}

    /// Learns that the events so far are final, and that the next flush replaces those that follow.
    fn settle(&mut self) -> io::Result<()> {
        Ok(())
    }

    /// Takes the events of several plain states at once. Override this only for speed.
    fn batch(&mut self, catalog: &Catalog, batch: &[Transition]) -> io::Result<()> {
        batch.iter().try_for_each(|it| self.event(catalog, it.time, &it.event(catalog)))
    }
}
