//! The paths of nested states, over all containers together.

use rustc_hash::FxHashMap;

use crate::analysis::intake::{StateId, States};
use crate::analysis::summary::CallPath;

/// Paths beyond this many are left out, or memory could grow with the file.
pub const MOST_PATHS: usize = 100_000;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct NodeId(u32);

impl NodeId {
    pub const TOP: Self = Self(0);
    /// Stands for all paths that found no room.
    const LEFT_OUT: Self = Self(1);
}

#[derive(Default)]
pub struct Node {
    state: Option<StateId>,
    pub calls: u64,
    pub total: f64,
    pub own: f64,
}

pub struct CallTree {
    nodes: Vec<Node>,
    children: FxHashMap<(NodeId, StateId), NodeId>,
}

impl Default for CallTree {
    fn default() -> Self {
        Self { nodes: vec![Node::default(), Node::default()], children: FxHashMap::default() }
    }
}

impl CallTree {
    #[inline]
    pub fn node(&mut self, id: NodeId) -> &mut Node {
        &mut self.nodes[id.0 as usize]
    }

    /// A state that calls itself stays in its node.
    #[inline]
    pub fn child(&mut self, parent: NodeId, state: StateId) -> NodeId {
        match self.children.get(&(parent, state)) {
            Some(&child) => child,
            None => self.add(parent, state),
        }
    }

    #[cold]
    fn add(&mut self, parent: NodeId, state: StateId) -> NodeId {
        let child = match self.nodes[parent.0 as usize].state {
            Some(own) if own == state => parent,
            _ if self.nodes.len() - 2 == MOST_PATHS => return NodeId::LEFT_OUT,
            _ => {
                self.nodes.push(Node { state: Some(state), ..Node::default() });
                NodeId(self.nodes.len() as u32 - 1)
            }
        };
        self.children.insert((parent, state), child);
        child
    }

    pub fn is_whole(&self) -> bool {
        self.nodes[NodeId::LEFT_OUT.0 as usize].calls == 0
    }

    pub fn paths(&self, states: &States) -> Vec<CallPath> {
        let node = |id: NodeId| &self.nodes[id.0 as usize];
        let mut below: FxHashMap<NodeId, Vec<(NodeId, StateId)>> = FxHashMap::default();
        for (&(parent, state), &child) in &self.children {
            if child != parent {
                below.entry(parent).or_default().push((child, state));
            }
        }
        let (mut paths, mut pending) = (Vec::new(), Vec::new());
        let (mut parent, mut depth) = (NodeId::TOP, 0);
        loop {
            let mut children = below.remove(&parent).unwrap_or_default();
            children.sort_by(|&(a, a_state), &(b, b_state)| {
                let by_name = || states.defs[b_state].state.cmp(&states.defs[a_state].state);
                node(a).total.total_cmp(&node(b).total).then_with(by_name)
            });
            pending.extend(children.into_iter().map(|(child, state)| (child, state, depth)));
            let Some((id, state, level)) = pending.pop() else { return paths };
            let Node { calls, total, own, .. } = *node(id);
            // A state that began as its parent ended has left an empty node there.
            if calls > 0 || total > 0.0 || below.contains_key(&id) {
                let state = states.defs[state].state.clone();
                let (total_seconds, self_seconds) = (total, own);
                paths.push(CallPath { state, depth: level, calls, total_seconds, self_seconds });
            }
            (parent, depth) = (id, level + 1);
        }
    }
}
