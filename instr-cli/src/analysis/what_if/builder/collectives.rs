//! Matches the members' calls of collectives: the n-th in a group is the same for all.

use std::collections::VecDeque;
use std::io;

use instr_trace::model::{Behavior, Collective, ContainerId, WaitKind, WorldRank};
use rustc_hash::FxHashMap;

use super::Builder;
use super::messages::Request;
use super::rows::Open;
use crate::analysis::what_if::survey::{GroupKey, Survey, joins_group};
use crate::replay::{Carrier, ClassId, Edge, GateId, Group, Participation, Step, StretchKind};

/// What the members exchange to make a communicator.
const CREATION_BYTES: u64 = 8;

/// Who waits for whom.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pattern {
    All,
    FromRoot,
    ToRoot,
    /// A member may be done before others have come.
    Partial,
}

struct Instance {
    gate: GateId,
    kind: Collective,
    pattern: Pattern,
    root: u32,
    block: u64,
    /// Each member's block, if they may differ.
    blocks: Vec<u64>,
    joined: u32,
    left: u32,
    arrivals: u32,
    readers: u32,
}

struct Progress {
    group: Group,
    /// Each member's index, and how many collectives it has called.
    members: FxHashMap<ContainerId, (u32, u64)>,
    /// How many collectives all members have left.
    done: u64,
    open: VecDeque<Instance>,
}

/// A member's part in a collective that it has begun.
#[derive(Clone, Copy)]
pub(super) struct Membership {
    group: u32,
    number: u64,
    member: u32,
    done: GateId,
    class: ClassId,
}

pub(super) struct Collectives {
    indices: FxHashMap<GroupKey, u32>,
    groups: Vec<Progress>,
    uneven_blocks: FxHashMap<GateId, Vec<u64>>,
}

impl Collectives {
    pub fn new(survey: &Survey) -> Self {
        let progress = |members: &Vec<ContainerId>| Progress {
            group: Group { members: members.clone(), kinds: Vec::new() },
            members: members.iter().zip(0..).map(|(&member, index)| (member, (index, 0))).collect(),
            done: 0,
            open: VecDeque::new(),
        };
        Self {
            indices: survey.groups.iter().map(|group| group.0).zip(0..).collect(),
            groups: survey.groups.iter().map(|group| progress(&group.1)).collect(),
            uneven_blocks: FxHashMap::default(),
        }
    }

    pub fn finish(self) -> (Vec<Group>, FxHashMap<GateId, Vec<u64>>) {
        (self.groups.into_iter().map(|progress| progress.group).collect(), self.uneven_blocks)
    }

    fn instance(&self, membership: &Membership) -> (&Instance, u32) {
        let progress = &self.groups[membership.group as usize];
        (
            &progress.open[(membership.number - progress.done) as usize],
            progress.members.len() as u32,
        )
    }

    /// Whether all members have begun it.
    pub fn can_be_done(&self, membership: &Membership) -> bool {
        let (instance, size) = self.instance(membership);
        instance.joined == size
    }

    /// Whether a replay finds by itself which member this one waits for.
    pub fn explains_wait(&self, membership: &Membership) -> bool {
        self.instance(membership).0.pattern != Pattern::Partial
    }
}

fn pattern(kind: Collective, bytes: Option<u64>, root: Option<u32>) -> Pattern {
    match kind {
        Collective::Barrier => Pattern::All,
        Collective::Alltoallv | Collective::Scan | Collective::Exscan => Pattern::Partial,
        _ if bytes == Some(0) && !kind.is_uneven() || kind.has_root() && root.is_none() => {
            Pattern::Partial
        }
        _ if kind.is_sized_by_root() => Pattern::FromRoot,
        _ if kind.has_root() => Pattern::ToRoot,
        _ => Pattern::All,
    }
}

impl Builder<'_> {
    pub(super) fn join(
        &mut self,
        id: ContainerId,
        open: Open,
        communicator: Option<u32>,
        (bytes, root): (Option<u64>, Option<WorldRank>),
    ) -> io::Result<()> {
        let key = communicator.map_or(GroupKey::State(open.state), GroupKey::Communicator);
        let (Some(operation), Some(&group)) =
            (open.role.operation(), self.collectives.indices.get(&key))
        else {
            return Ok(());
        };
        if !joins_group(open.role, key, self.points) || self.survey.wrappers.contains(&open.state) {
            return Ok(());
        }
        let (kind, bytes) = match operation.behavior {
            Behavior::Collective(kind) => (kind, bytes),
            Behavior::Probe { .. } => (Collective::Barrier, None),
            _ => (Collective::Allreduce, Some(CREATION_BYTES)),
        };
        let (gate, done, offset) = (self.new_gate(), self.new_gate(), self.reach(id)?);
        let progress = &mut self.collectives.groups[group as usize];
        let size = progress.members.len() as u32;
        let root = root.and_then(|root| Some(progress.members.get(self.ranks.get(&root)?)?.0));
        let Some((member, count)) = progress.members.get_mut(&self.actors.of(id)) else {
            return Ok(());
        };
        let (member, number) = (*member, std::mem::replace(count, *count + 1));
        let has_all_blocks = matches!(
            kind,
            Collective::Alltoall | Collective::Alltoallv | Collective::ReduceScatter
        ) || matches!(kind, Collective::Scatter | Collective::Scatterv)
            && root == Some(member);
        let block = bytes.unwrap_or(0) / if has_all_blocks { size.into() } else { 1 };
        let index = (number - progress.done) as usize;
        if index == progress.open.len() {
            let (pattern, root) = (pattern(kind, bytes, root), root.unwrap_or(0));
            let (joined, left, arrivals, readers) = Default::default();
            let may_differ = kind.is_uneven() || kind == Collective::Scatterv;
            let blocks = if may_differ { vec![0; size as usize] } else { Vec::new() };
            progress.open.push_back(Instance {
                gate,
                kind,
                pattern,
                root,
                block,
                blocks,
                joined,
                left,
                arrivals,
                readers,
            });
        }
        let instance = &mut progress.open[index];
        let arrives = match instance.pattern {
            Pattern::FromRoot => member == instance.root,
            Pattern::ToRoot => member != instance.root,
            Pattern::All | Pattern::Partial => true,
        };
        instance.joined += 1;
        instance.arrivals += u32::from(arrives);
        instance.blocks.get_mut(member as usize).into_iter().for_each(|own| *own = block);
        let &mut Instance { gate, kind, root, block: bytes, .. } = instance;
        if instance.joined == size && instance.blocks.iter().any(|&block| block != bytes) {
            self.collectives.uneven_blocks.insert(gate, std::mem::take(&mut instance.blocks));
        } else if block > bytes && instance.blocks.is_empty() {
            // The first member has worked in place, and given no size.
            instance.block = block;
            self.collectives.uneven_blocks.insert(gate, vec![block]);
        }
        let kinds = &mut progress.group.kinds;
        kinds.extend((!kinds.contains(&kind)).then_some(kind));
        let kind = kinds.iter().position(|&known| known == kind).unwrap_or_default() as u8;
        if arrives {
            self.emit(id, Step::Arrive { gate, time: self.now, offset, single: false })?;
        }
        let participation =
            Participation { collective: gate, done, group, member, root, kind, bytes };
        self.need(id, Step::Join(participation), StretchKind::Network)?;
        let known_rounds =
            matches!(operation.behavior, Behavior::Collective(_)).then(|| rounds(size));
        let class = self.samples.class(Carrier::Collective(open.state.0, known_rounds), block);
        let membership = Membership { group, number, member, done, class };
        if operation.nonblocking {
            return self.add_request(id, Request::Collective(membership));
        }
        self.rows[id].collective = Some(membership);
        Ok(())
    }

    /// `waited` is the dependency that the trace gives a blocking call.
    pub(super) fn leave(
        &mut self,
        id: ContainerId,
        membership: Membership,
        waited: Option<(WaitKind, f64)>,
    ) -> io::Result<()> {
        let Membership { group, number, member, done, class } = membership;
        let progress = &mut self.collectives.groups[group as usize];
        let size = progress.members.len() as u32;
        let instance = &mut progress.open[(number - progress.done) as usize];
        let arrivals = match instance.pattern {
            Pattern::All => Some(size),
            Pattern::FromRoot => (member != instance.root).then_some(1),
            Pattern::ToRoot => (member == instance.root).then_some(size - 1),
            Pattern::Partial => {
                (instance.joined == size && instance.kind == Collective::Alltoallv).then_some(size)
            }
        };
        instance.left += 1;
        instance.readers += u32::from(arrivals.is_some());
        let (gate, kind) = (instance.gate, WaitKind::in_collective(instance.kind));
        let close = Step::Close { gate, arrivals: instance.arrivals, readers: instance.readers };
        let is_last = instance.left == size;
        while progress.open.front().is_some_and(|first| first.left == size) {
            progress.open.pop_front();
            progress.done += 1;
        }
        let row = &mut self.rows[id];
        row.stretch.class = (u64::MAX, class);
        let end = self.now - row.stretch.work;
        match waited {
            Some((_, until)) => self.samples.add_flight(class, (end - until).max(0.0)),
            None => self.samples.add_cost(class, (end - row.counted).max(0.0)),
        }
        if let Some(arrivals) = arrivals {
            let edge = Edge { hops: rounds(size), class, ..Edge::to_wake_up(gate, arrivals, kind) };
            self.emit(id, Step::Await(edge))?;
        }
        if is_last {
            self.emit(id, close)?;
        }
        self.need(id, Step::Leave { done }, StretchKind::Network)
    }
}

/// How many messages follow each other in a tree or a butterfly over `size` members.
fn rounds(size: u32) -> u8 {
    size.next_power_of_two().ilog2() as u8
}
