//! Tells whom the calls that never returned were waiting for.

use std::io;

use rustc_hash::FxHashMap;

use super::groups::Groups;
use super::pair::Unmatched;
use super::post::UnfinishedCall;
use super::step::{Mark, Step, StepId, StepKind, Steps};
use crate::model::{
    Behavior, Catalog, CommunicatorId, ContainerId, Mismatch, Need, Operation, Stuck, WorldRank,
};

/// The most peers that are listed for one call, so that the list doesn't grow as the ranks squared.
const MAX_PEERS: usize = 64;

/// A communicator, and how many collectives came before on it.
type CollectiveKey = (CommunicatorId, usize);

/// All that has begun and found no partner.
struct Unpaired<'a> {
    catalog: &'a Catalog,
    groups: &'a mut Groups,
    containers: FxHashMap<WorldRank, ContainerId>,
    /// The ends of messages, by the rank that they are for. `None` is any source.
    ends: FxHashMap<Option<WorldRank>, Vec<Step>>,
    members: FxHashMap<CollectiveKey, FxHashMap<WorldRank, Step>>,
    /// For a collective and one way to call it, the members that are absent or differ.
    obstacles: FxHashMap<(CollectiveKey, Option<&'static str>, WorldRank), Vec<Obstacle>>,
}

type Obstacle = (WorldRank, Option<Mismatch>);

pub(super) fn find(
    unfinished: &[UnfinishedCall],
    unmatched: &Unmatched,
    steps: &mut Steps,
    (catalog, groups): (&Catalog, &mut Groups),
) -> io::Result<Vec<Stuck>> {
    if unfinished.is_empty() {
        return Ok(Vec::new());
    }
    let ranks = catalog.containers.iter().filter_map(|(id, it)| Some((it.rank?, id)));
    let (ends, members, obstacles) = Default::default();
    let mut unpaired =
        Unpaired { catalog, groups, containers: ranks.collect(), ends, members, obstacles };
    let mut key_of_request: FxHashMap<StepId, CollectiveKey> = FxHashMap::default();
    for (communicator, earlier, first) in unmatched.collectives.incomplete() {
        for (id, member) in steps.chain(Some(first), |step| step.next)? {
            key_of_request.insert(id, (communicator, earlier));
            unpaired.add(member, Some((communicator, earlier)));
        }
    }
    let key_of_part = |part: &Step| {
        let earlier = unmatched.collectives.called(part.communicator, part.rank);
        (part.kind == StepKind::Collective).then_some((part.communicator, earlier))
    };
    let mut needs: Vec<Vec<(Step, Option<CollectiveKey>)>> = Vec::new();
    unmatched.ends.iter().for_each(|&end| unpaired.add(end, None));
    for call in unfinished {
        let mut own: Vec<_> = call.parts.iter().map(|part| (*part, key_of_part(part))).collect();
        own.iter().for_each(|&(part, key)| unpaired.add(part, key));
        for &id in &call.requests {
            let request = steps.get(id)?;
            if !request.is(Mark::Matched) && !request.is(Mark::Buffered) {
                own.push((request, key_of_request.get(&id).copied()));
            }
        }
        needs.push(own);
    }
    Ok(unfinished
        .iter()
        .zip(needs)
        .flat_map(|(call, needs)| unpaired.explain(call, &needs))
        .collect())
}

impl Unpaired<'_> {
    fn add(&mut self, step: Step, collective: Option<CollectiveKey>) {
        match collective {
            Some(key) => _ = self.members.entry(key).or_default().insert(step.rank, step),
            None if step.is(Mark::Inner) => {}
            None => self.ends.entry(peer_of(&step)).or_default().push(step),
        }
    }

    fn operation(&self, step: &Step) -> Option<&'static Operation> {
        self.catalog.sites[step.site].operation
    }

    fn explain(
        &mut self,
        call: &UnfinishedCall,
        needs: &[(Step, Option<CollectiveKey>)],
    ) -> Vec<Stuck> {
        let named = call.value.map(|value| self.catalog.values[value].name.as_str());
        let unknown = Stuck {
            container: call.step.container,
            state: named.or(self.operation(&call.step).map(|it| it.name)).unwrap_or("").into(),
            since: call.step.began,
            need: Need::Unknown,
            peer: None,
            tag: None,
            communicator: None,
            mismatch: None,
        };
        let mut all = Vec::new();
        for (step, collective) in needs.iter().take(MAX_PEERS) {
            let communicator = Some(self.groups.number(step.communicator));
            let known = Stuck { communicator, ..unknown.clone() };
            match (step.kind, *collective) {
                (StepKind::Collective, Some(key)) => {
                    for (rank, mismatch) in self.obstacles(step, key) {
                        let peer = self.containers.get(&rank).copied();
                        all.push(Stuck { need: Need::Join, peer, mismatch, ..known.clone() });
                    }
                }
                (StepKind::Send | StepKind::Receive, _) => all.extend(self.message(step, known)),
                _ => {}
            }
        }
        all.extend(all.is_empty().then_some(unknown));
        all
    }

    /// `None` if the other end has begun too, so that the message was on its way.
    fn message(&mut self, own: &Step, known: Stuck) -> Option<Stuck> {
        let others = [Some(own.rank), None].into_iter().filter_map(|rank| self.ends.get(&rank));
        let others = others.flatten().filter(|other| {
            other.kind != own.kind && peer_of(own).is_none_or(|peer| peer == other.rank)
        });
        let mut near = None;
        for other in others {
            let fits_tag = own.is(Mark::AnyTag) || other.is(Mark::AnyTag) || own.tag == other.tag;
            match (fits_tag, own.communicator == other.communicator) {
                (true, true) => return None,
                (false, false) => {}
                _ => near = near.or(Some(*other)),
            }
        }
        let mismatch = near.map(|other| match other.communicator == own.communicator {
            true => Mismatch::Tag(other.tag),
            false => Mismatch::Communicator(self.groups.number(other.communicator)),
        });
        let peer = peer_of(own).or(near.map(|other| other.rank));
        Some(Stuck {
            need: if own.kind == StepKind::Send { Need::Receive } else { Need::Send },
            peer: peer.and_then(|peer| self.containers.get(&peer).copied()),
            tag: (!own.is(Mark::AnyTag)).then_some(own.tag),
            mismatch,
            ..known
        })
    }

    fn obstacles(&mut self, own: &Step, key: CollectiveKey) -> Vec<Obstacle> {
        let name = |step: &Step| self.catalog.sites[step.site].operation.map(|it| it.name);
        let obstacle = |&rank: &WorldRank| match self.members.get(&key)?.get(&rank) {
            None => Some((rank, None)),
            Some(other) if name(other) != name(own) => {
                Some((rank, self.catalog.sites[other.site].operation.map(Mismatch::Operation)))
            }
            Some(other) => {
                let is_rooted = |it: &Operation| matches!(it.behavior, Behavior::Collective(_));
                let has_root = self.catalog.sites[own.site].operation.is_some_and(is_rooted);
                (has_root && other.peer != own.peer).then_some((rank, Some(Mismatch::Root)))
            }
        };
        let members = self.groups.get(key.0).map_or(&[][..], |group| group.members());
        let find = || members.iter().filter_map(obstacle).take(MAX_PEERS).collect();
        self.obstacles.entry((key, name(own), own.peer)).or_insert_with(find).clone()
    }
}

fn peer_of(end: &Step) -> Option<WorldRank> {
    (!end.is(Mark::AnySource)).then_some(end.peer)
}
