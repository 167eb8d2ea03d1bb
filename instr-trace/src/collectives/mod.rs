//! The messages that a collective is made of. TI traces and both engines of `instr predict` use them.
//!
//! Members are given by local rank. Finding a member's messages takes time in proportion to their
//! number, unless the members' blocks differ in size.

mod simgrid;
#[cfg(test)]
mod tests;
mod tuned;

use crate::model::{Collective, Direction};
pub use crate::options::Algorithms;

/// One collective, without its members' names.
#[derive(Clone, Copy)]
pub struct Plan<'a> {
    /// Which collective it is.
    pub kind: Collective,
    /// The number of members.
    pub size: usize,
    /// The root, or 0 if there is none.
    pub root: usize,
    /// How much data moves.
    pub blocks: Blocks<'a>,
}

/// The bytes that one member has for another. For a broadcast, a scan and a reduction that doesn't
/// scatter, that is the whole vector.
#[derive(Clone, Copy)]
pub enum Blocks<'a> {
    /// The same for all pairs.
    Even(u64),
    /// By sender and receiver. Only the collectives that take a list of counts may have these.
    Between(&'a dyn Fn(usize, usize) -> u64),
}

/// A member's end of one message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Part {
    /// Whether the member sends or receives it.
    pub direction: Direction,
    /// The member at the other end.
    pub peer: usize,
    /// Its size.
    pub bytes: u64,
}

/// A member's messages. All of a round are posted and waited for before the next round begins.
/// The messages between two members pair up in order.
pub type Rounds = Vec<Vec<Part>>;

impl Part {
    fn send(peer: usize, bytes: u64) -> Self {
        Self { direction: Direction::Send, peer, bytes }
    }

    fn receive(peer: usize, bytes: u64) -> Self {
        Self { direction: Direction::Receive, peer, bytes }
    }
}

impl Plan<'_> {
    /// The messages of the member `me` in the blocking form.
    pub fn rounds(&self, me: usize, algorithms: Algorithms) -> Rounds {
        match algorithms {
            Algorithms::Tuned => tuned::rounds(self, me),
            Algorithms::Simgrid => simgrid::rounds(self, me),
        }
    }

    /// The messages of `me` in the non-blocking form, for a replay that must post all at the start.
    /// `last` is the member that was the last to start it.
    pub fn at_once(&self, me: usize, algorithms: Algorithms, last: usize) -> Vec<Part> {
        match algorithms {
            Algorithms::Tuned => tuned::at_once(self, me, last),
            Algorithms::Simgrid => simgrid::at_once(self, me),
        }
    }

    fn block(&self, from: usize, to: usize) -> u64 {
        match self.blocks {
            Blocks::Even(bytes) => bytes,
            Blocks::Between(bytes) => bytes(from, to),
        }
    }

    /// Receives first, then sends. `bytes` gives the size of what one member sends another, if anything.
    fn exchange(&self, me: usize, bytes: impl Fn(usize, usize) -> Option<u64>) -> Vec<Part> {
        let others = || (0..self.size).filter(|&other| other != me);
        let receives = others().filter_map(|from| Some(Part::receive(from, bytes(from, me)?)));
        let sends = others().filter_map(|to| Some(Part::send(to, bytes(me, to)?)));
        receives.chain(sends).collect()
    }

    /// `source` sends to each other member for which `bytes` gives a size.
    pub(crate) fn fan_out(
        &self,
        (me, source): (usize, usize),
        bytes: impl Fn(usize) -> Option<u64>,
    ) -> Vec<Part> {
        if me != source {
            return Vec::from_iter(bytes(me).map(|bytes| Part::receive(source, bytes)));
        }
        let others = (0..self.size).filter(|&other| other != source);
        others.filter_map(|other| Some(Part::send(other, bytes(other)?))).collect()
    }

    /// The root sends each member its block.
    fn scatter(&self, me: usize) -> Vec<Part> {
        self.fan_out((me, self.root), |to| Some(self.block(self.root, to)))
    }

    /// Each member sends the root its block.
    fn gather(&self, me: usize) -> Vec<Part> {
        flipped(self.fan_out((me, self.root), |from| Some(self.block(from, self.root))))
    }

    /// A binomial tree: from the parent, then to each child, farthest first. `bytes` gives the size
    /// of the message to a subtree of that many members.
    fn tree(&self, me: usize, bytes: impl Fn(usize) -> u64) -> Rounds {
        let Self { size, root, .. } = *self;
        let (place, member_at) = ((me + size - root) % size, |place: usize| (place + root) % size);
        let reach_of = |place: usize| 1 << place.trailing_zeros();
        let bytes_to = |place: usize| bytes((size - place).min(reach_of(place)));
        let reach = if place == 0 { size.next_power_of_two() } else { reach_of(place) };
        let parent = (place > 0).then(|| Part::receive(member_at(place - reach), bytes_to(place)));
        let children =
            (0..reach.ilog2()).rev().map(|bit| place + (1 << bit)).filter(|&child| child < size);
        let sends = children.map(|child| Part::send(member_at(child), bytes_to(child)));
        parent.into_iter().chain(sends).map(|part| vec![part]).collect()
    }
}

/// The same messages, in the other direction.
fn flipped(parts: Vec<Part>) -> Vec<Part> {
    parts.into_iter().map(|part| Part { direction: part.direction.opposite(), ..part }).collect()
}
