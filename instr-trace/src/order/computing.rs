//! Decides where the states `computing` and `sleeping` are shown.

use std::collections::BTreeSet;

use crate::journal::Manifest;
use crate::model::{Behavior, ContainerId, TypeId, ValueId};
use crate::options::Compute;

pub(super) struct Computing {
    pub state_type: TypeId,
    pub computing: ValueId,
    sleeping: ValueId,
    /// The options for the two.
    wanted: [Option<bool>; 2],
    /// Whether the time between operations is shown.
    pub fills_gaps: bool,
    /// The ranks whose gap began at this instant. It is only shown if time passes.
    pub beginning: BTreeSet<ContainerId>,
    /// The ranks whose gap is shown now.
    pub shown: BTreeSet<ContainerId>,
}

impl Computing {
    pub fn new(manifest: &Manifest) -> Self {
        let Manifest { catalog, options, .. } = manifest;
        let value = |name| catalog.built_in_value("MPI_STATE", name).unwrap_or_default();
        Self {
            state_type: catalog.built_in_type("MPI_STATE").unwrap_or_default(),
            computing: value("computing"),
            sleeping: value("sleeping"),
            wanted: [options.computing, options.sleeping],
            fills_gaps: options.computing == Some(true)
                && options.compute != Some(Compute::Declared),
            beginning: BTreeSet::new(),
            shown: BTreeSet::new(),
        }
    }

    /// The states that a call shows, outermost first: its own, and the one that an option adds.
    #[inline]
    pub fn states(&self, behavior: Behavior, own: ValueId) -> [Option<ValueId>; 2] {
        let (standard, wanted) = match behavior {
            Behavior::Compute => (self.computing, self.wanted[0]),
            Behavior::Sleep => (self.sleeping, self.wanted[1]),
            _ => return [Some(own), None],
        };
        match wanted {
            Some(false) if own == standard => [None, None],
            Some(true) if own != standard => [Some(own), Some(standard)],
            _ => [Some(own), None],
        }
    }
}
