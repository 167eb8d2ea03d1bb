//! Gathers the members' calls into collectives: the n-th on a communicator is the same for all.

use std::collections::VecDeque;
use std::io;
use std::ops::RangeFrom;

use rustc_hash::FxHashMap;

use super::last_arrival;
use crate::model::{Behavior, Catalog, CommunicatorId, WorldRank};
use crate::report::{Affected, Findings, ProblemKind, listed};
use crate::resolve::groups::Groups;
use crate::resolve::step::{Mark, Step, StepId, Steps};

/// The calls of one collective so far, linked through the table.
struct PendingCollective {
    first: StepId,
    last: StepId,
    arrived: usize,
}

#[derive(Default)]
struct Progress {
    /// How many collectives each member has called.
    called: FxHashMap<WorldRank, usize>,
    complete: usize,
    open: VecDeque<PendingCollective>,
}

#[derive(Default)]
pub(in crate::resolve) struct PendingCollectives(FxHashMap<CommunicatorId, Progress>);

impl PendingCollectives {
    pub fn arrive(
        &mut self,
        id: StepId,
        steps: &mut Steps,
        catalog: &Catalog,
        groups: &Groups,
        numbers: &mut RangeFrom<u64>,
        findings: &mut Findings,
    ) -> io::Result<()> {
        let step = steps.get(id)?;
        let progress = self.0.entry(step.communicator).or_default();
        let called = progress.called.entry(step.rank).or_default();
        match progress.open.get_mut(*called - progress.complete) {
            Some(pending) => {
                steps.link(std::mem::replace(&mut pending.last, id), id)?;
                pending.arrived += 1;
            }
            None => progress.open.push_back(PendingCollective { first: id, last: id, arrived: 1 }),
        }
        *called += 1;
        let size = groups.get(step.communicator).map_or(0, |group| group.len());
        if let Some(&PendingCollective { first, .. }) =
            progress.open.front().filter(|open| open.arrived == size)
        {
            progress.open.pop_front();
            progress.complete += 1;
            let mut members = steps.chain(Some(first), |step| step.next)?;
            if agree(&members, catalog, findings)
                && agree_on_new_communicators(&members, catalog, groups, findings)
            {
                if let Some((behavior, group)) =
                    behavior(&step, catalog).zip(groups.get(step.communicator))
                {
                    last_arrival::find(&mut members, behavior, group, steps)?;
                }
                let overlapped = members.iter().any(|(_, member)| member.is(Mark::Overlapped));
                let at_once = members.iter().all(|(_, member)| member.is(Mark::AwaitedAtOnce));
                let number = numbers.next().unwrap_or_default();
                for (id, mut member) in members {
                    (member.partner, member.number) = (Some(first), number);
                    member.mark(Mark::Matched, true);
                    member.mark(Mark::Overlapped, overlapped);
                    member.mark(Mark::AwaitedAtOnce, at_once);
                    steps.set(id, member)?;
                }
            } else {
                for (id, _) in members {
                    steps.update(id, |member| member.mark(Mark::Mismatched, true))?;
                }
            }
        }
        Ok(())
    }

    /// How many collectives a member has called and finished calling.
    pub fn called(&self, communicator: CommunicatorId, rank: WorldRank) -> usize {
        self.0.get(&communicator).and_then(|it| it.called.get(&rank)).copied().unwrap_or(0)
    }

    /// The collectives that lack members: the communicator of each, how many came before it there,
    /// and its first step.
    pub fn incomplete(&self) -> impl Iterator<Item = (CommunicatorId, usize, StepId)> {
        self.0.iter().flat_map(|(&communicator, progress)| {
            let open = progress.open.iter().zip(progress.complete..);
            open.map(move |(open, earlier)| (communicator, earlier, open.first))
        })
    }

    pub fn report_incomplete(
        &self,
        steps: &mut Steps,
        catalog: &Catalog,
        groups: &Groups,
        findings: &mut Findings,
    ) -> io::Result<()> {
        let mut open: Vec<_> =
            self.incomplete().map(|(_, earlier, first)| (first, earlier)).collect();
        open.sort();
        for (first, earlier) in open {
            let step = steps.get(first)?;
            let called = &self.0[&step.communicator].called;
            let members = groups.get(step.communicator).map_or(&[][..], |group| group.members());
            let is_absent = |member: &_| called.get(member).is_none_or(|&count| count <= earlier);
            let absent: Vec<WorldRank> = members.iter().copied().filter(is_absent).collect();
            let (affected, kind) = (Affected::Ranks(&absent), ProblemKind::IncompleteCollective);
            let is_explained = findings.explain(affected, kind);
            findings.add_about(affected, kind, step.site, 1, || {
                let (rank, name, absent) = (step.rank, name(&step, catalog), listed(&absent));
                match is_explained {
                    true => {
                        format!("rank {rank} called {name}, which the trace lacks for {absent}")
                    }
                    false => format!("rank {rank} called {name}, and {absent} never did"),
                }
            });
        }
        Ok(())
    }
}

fn name(step: &Step, catalog: &Catalog) -> &'static str {
    catalog.sites[step.site].operation.map_or("", |operation| operation.name)
}

fn behavior(step: &Step, catalog: &Catalog) -> Option<Behavior> {
    Some(catalog.sites[step.site].operation?.behavior)
}

/// Reports how the members differ. Returns whether a replay can still take them as one collective.
fn agree(members: &[(StepId, Step)], catalog: &Catalog, findings: &mut Findings) -> bool {
    let mut members = members.iter().map(|(_, step)| step);
    let Some(first) = members.clone().next() else { return false };
    let mut report = |first: &Step, other: &Step, describe: &dyn Fn(&Step) -> String| {
        findings.add(ProblemKind::CollectiveMismatch, other.site, || {
            format!(
                "rank {} {}, where rank {} {}",
                other.rank,
                describe(other),
                first.rank,
                describe(first)
            )
        });
    };
    if let Some(other) = members.clone().find(|other| name(other, catalog) != name(first, catalog))
    {
        report(first, other, &|step| format!("called {}", name(step, catalog)));
        return false;
    }
    if let Some(other) = members.clone().find(|other| other.peer != first.peer) {
        report(first, other, &|step| {
            format!("gave {} the root {}", name(step, catalog), step.peer)
        });
        return false;
    }
    // The root of a gather or a reduction that works in place may send nothing.
    if let Some(Behavior::Collective(kind)) = behavior(first, catalog)
        && !(kind.is_uneven() || kind.is_sized_by_root())
        && let Some(sized) = members.find(|step| step.bytes > Some(0))
        && let Some(other) =
            members.find(|other| other.bytes > Some(0) && other.bytes != sized.bytes)
    {
        let bytes = |step: &Step| step.bytes.unwrap_or_default();
        report(sized, other, &|step| format!("gave {} {} bytes", name(step, catalog), bytes(step)));
    }
    true
}

/// Reports a new communicator that didn't go to exactly its members. Returns whether there is none.
fn agree_on_new_communicators(
    members: &[(StepId, Step)],
    catalog: &Catalog,
    groups: &Groups,
    findings: &mut Findings,
) -> bool {
    let mut holders = members.iter().filter_map(|(_, step)| match behavior(step, catalog)? {
        Behavior::Collective(_) => None,
        _ => Some((step, groups.find(step.detail.new_communicator()?)?)),
    });
    let mut counts = FxHashMap::<CommunicatorId, usize>::default();
    holders.clone().for_each(|(_, (id, _))| *counts.entry(id).or_default() += 1);
    let odd = holders.find(|(step, (id, group))| {
        group.local_rank(step.rank).is_none() || counts[id] != group.len()
    });
    let Some((step, _)) = odd else { return true };
    findings.add(ProblemKind::CollectiveMismatch, step.site, || {
        let (rank, call) = (step.rank, name(step, catalog));
        format!("rank {rank} got a communicator from {call} whose members aren't those that got it")
    });
    false
}
