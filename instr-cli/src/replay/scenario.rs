//! What a replay changes.

use std::num::NonZero;

use super::{Link, StateSet};

#[derive(Clone, Debug)]
pub struct Scenario {
    /// For each bit of a [`StateSet`], how many times as fast its state is. Those left out are 1.
    pub faster: Vec<f64>,
    /// How many times as fast the cores are.
    pub speed: f64,
    /// Without them, flows lack a core for as long as they did in the run.
    pub cores: Option<NonZero<u32>>,
    pub network: Network,
}

#[derive(Clone, Debug)]
pub enum Network {
    /// The network of the run, with this latency added to each link.
    Measured(f64),
    /// Communication takes no time, and only its waits remain.
    Ideal,
    Model(Box<NetworkModel>),
}

/// Nodes that each have a full-duplex link to one switch.
#[derive(Clone, Debug)]
pub struct NetworkModel {
    pub between_nodes: Link,
    pub within_node: Link,
    pub ranks_per_node: NonZero<u32>,
}

impl Default for Scenario {
    fn default() -> Self {
        Self { faster: Vec::new(), speed: 1.0, cores: None, network: Network::Measured(0.0) }
    }
}

impl Scenario {
    /// What the time spent in `states` is multiplied by.
    #[inline]
    pub(super) fn scale(&self, states: StateSet) -> f64 {
        if states == StateSet::default() {
            return 1.0;
        }
        let open = self.faster.iter().enumerate().filter(|(bit, _)| states.0 >> bit & 1 != 0);
        open.map(|(_, factor)| factor.recip()).product()
    }
}
