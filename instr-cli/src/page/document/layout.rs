//! Where one run's containers, values and times are in a document.

use instr_trace::model::{ContainerId, IdVec, TypeId, ValueId};
use serde::Serialize;

use super::legend::ValueNumber;
use crate::analysis::Place;
use crate::input::Reading;

/// A container's place among the rows.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Row(pub u32);

/// A row during a time.
#[derive(Serialize)]
pub struct RowInterval {
    container: Row,
    start: f64,
    end: f64,
}

pub struct Layout<'a> {
    pub reading: &'a Reading,
    pub rows: IdVec<ContainerId, Row>,
    pub values: IdVec<ValueId, ValueNumber>,
    pub variables: IdVec<TypeId, ValueNumber>,
    /// What is added to the run's times, so that it starts with the first run.
    pub shift: f64,
    /// When each container ends, in the run's own times.
    pub ends: IdVec<ContainerId, f64>,
}

impl Layout<'_> {
    pub fn root(&self) -> Row {
        self.rows[ContainerId::ROOT]
    }

    pub fn interval(&self, container: ContainerId, start: f64, end: f64) -> RowInterval {
        let [start, end] = [start, end].map(|time| time + self.shift);
        RowInterval { container: self.rows[container], start, end }
    }

    pub fn place(&self, place: &Place) -> RowInterval {
        self.interval(place.container.id, place.start, place.end)
    }
}
