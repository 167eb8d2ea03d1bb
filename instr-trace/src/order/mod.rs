//! Turns the merged records into one stream of complete events.
//!
//! At equal times, creations come first, parents before children; then the records, by container
//! path and sequence; then destructions, children first. `pj_dump` drops or refuses other orders.

mod computing;
mod lanes;
mod lifetimes;
mod outlet;
mod placement;
mod selection;
mod stacks;
mod states;
mod stream;
mod variables;

pub(crate) use stream::order;

use std::io;

use crate::model::{Catalog, ContainerId, Edge, Event, Time};

/// Takes the events.
pub trait Sink {
    /// Takes the next event. The catalog may have grown since the last.
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()>;

    /// Takes a run of events at once.
    fn edges(
        &mut self,
        catalog: &Catalog,
        container: ContainerId,
        edges: &[Edge],
    ) -> io::Result<()> {
        edges
            .iter()
            .try_for_each(|edge| self.event(catalog, edge.time, &edge.event(container, catalog)))
    }
}
