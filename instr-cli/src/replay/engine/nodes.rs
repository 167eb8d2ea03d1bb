//! In a model of the network, the nodes that flows are on, and the link that each has to the switch.

use instr_trace::model::{ContainerId, IdVec};
use rustc_hash::FxHashMap;

use crate::replay::{NetworkModel, Program};

/// When each direction of a node's link is free again.
#[derive(Clone)]
struct NodeLink {
    outgoing: f64,
    incoming: f64,
}

#[derive(Default)]
pub(super) struct Nodes {
    /// For each flow, an index into `links`.
    of_flow: IdVec<ContainerId, u32>,
    /// `None` until its first use.
    links: Vec<Option<NodeLink>>,
}

impl Nodes {
    /// An actor that is no rank has a node of its own.
    pub fn new(program: &Program, model: &NetworkModel) -> Self {
        let (mut indices, mut of_flow) = (FxHashMap::default(), IdVec::default());
        for (_, flow) in program.flows.iter() {
            let node = flow.rank.map(|rank| rank.0 / model.ranks_per_node).ok_or(flow.actor);
            let next = indices.len() as u32;
            of_flow.push(*indices.entry(node).or_insert(next));
        }
        Self { of_flow, links: vec![None; indices.len()] }
    }

    #[inline]
    pub fn is_same(&self, [one, other]: [ContainerId; 2]) -> bool {
        self.of_flow[one] == self.of_flow[other]
    }

    /// Has data use the links of two flows' nodes from `begin` on, after all that is already on each.
    /// Returns when it would have had to begin on free links, to arrive at the same time.
    pub fn reserve(
        &mut self,
        (from, to): (ContainerId, Option<ContainerId>),
        begin: f64,
        seconds: f64,
    ) -> f64 {
        if to.is_some_and(|to| self.is_same([from, to])) {
            return begin;
        }
        let mut occupy = |flow: ContainerId, direction: fn(&mut NodeLink) -> &mut f64| {
            let link = &mut self.links[self.of_flow[flow] as usize];
            let free = direction(link.get_or_insert(NodeLink { outgoing: begin, incoming: begin }));
            let start = begin.max(*free);
            *free = start + seconds;
            start
        };
        let leaves = occupy(from, |link| &mut link.outgoing);
        to.map_or(leaves, |to| leaves.max(occupy(to, |link| &mut link.incoming)))
    }
}
