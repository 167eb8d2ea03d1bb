//! Gathers the members of each collective, and finds who waited for whom.
//!
//! The n-th collective on a communicator is the same one for all its members.

use std::collections::VecDeque;
use std::io;

use instr_trace::model::{Catalog, ContainerId, IdVec, ValueId, WaitKind, WorldRank};
use rustc_hash::FxHashMap;

use super::call_kind::{CallKind, Pattern};
use super::calls::{Calls, Hold};
use super::record::Communicator;
use super::requests::Completions;

/// Those who make a series of collectives together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Group {
    Numbered(u32),
    /// All that call this operation, where the trace names no communicator.
    AllThatCall(Option<&'static str>),
}

impl Group {
    pub fn of(communicator: Option<Communicator>, state: ValueId, catalog: &Catalog) -> Self {
        let by_operation = || Self::AllThatCall(catalog.role(state).operation().map(|it| it.name));
        communicator.map_or_else(by_operation, |it| Self::Numbered(it.number))
    }
}

/// How many collectives of each group each row takes part in, so that each one's members are known
/// beforehand.
#[derive(Default)]
pub struct CollectiveCounts(FxHashMap<(Group, ContainerId, ValueId), u64>);

impl CollectiveCounts {
    pub fn add(&mut self, group: Group, row: ContainerId, state: ValueId) {
        *self.0.entry((group, row, state)).or_default() += 1;
    }

    /// Keeps the counts of the states that have a kind.
    pub fn of_states(mut self, kinds: &IdVec<ValueId, Option<CallKind>>) -> Self {
        self.0.retain(|&(.., state), _| kinds[state].is_some());
        self
    }
}

pub struct Member {
    pub call: Hold,
    /// If the call doesn't block, those that may wait in its place.
    pub completions: Option<Completions>,
    pub pattern: Pattern,
    pub rank: Option<WorldRank>,
    pub root: Option<WorldRank>,
    /// Whether its communicator and its operation are both known.
    pub is_certain: bool,
    /// False if a call around it or inside it counts in its place.
    pub may_wait: bool,
}

impl Member {
    fn release(self, calls: &mut Calls) -> io::Result<()> {
        calls.release(self.call)?;
        self.completions.map_or(Ok(()), |completions| completions.release(calls))
    }
}

#[derive(Default)]
struct Series {
    /// How many each member has made so far.
    made: FxHashMap<ContainerId, u64>,
    /// Those that some members have still to leave, from the number `first` on.
    open: VecDeque<Vec<Member>>,
    first: u64,
}

#[derive(Default)]
pub struct Collectives {
    series: FxHashMap<Group, Series>,
    spare: Vec<Member>,
    /// The calls that could not be matched with those of the other members.
    pub unmatched: u64,
    pub guessed: u64,
}

impl Collectives {
    pub fn new(by_row: CollectiveCounts, actors: &IdVec<ContainerId, ContainerId>) -> Self {
        let mut counts: FxHashMap<Group, FxHashMap<ContainerId, u64>> = FxHashMap::default();
        for ((group, row, _), count) in by_row.0 {
            *counts.entry(group).or_default().entry(actors[row]).or_default() += count;
        }
        // A run that is cut short leaves some members one behind. A greater difference means that
        // calls are hidden or groups mixed, and then nothing says which calls belong together.
        counts.retain(|_, counts| {
            let least = counts.values().min().copied().unwrap_or(0);
            counts.values().all(|&count| count <= least + 1)
        });
        let series = counts.into_iter().map(|(group, counts)| {
            let made = counts.into_keys().map(|actor| (actor, 0)).collect();
            (group, Series { made, ..Series::default() })
        });
        Self { series: series.collect(), ..Self::default() }
    }

    /// Takes a call that has just ended.
    pub fn leave(&mut self, group: Group, member: Member, calls: &mut Calls) -> io::Result<()> {
        let Some(series) = self.series.get_mut(&group) else {
            self.unmatched += u64::from(member.may_wait);
            return member.release(calls);
        };
        self.guessed += u64::from(member.may_wait && matches!(group, Group::AllThatCall(_)));
        let made = series.made.entry(calls[&member.call].actor).or_insert(series.first);
        let index = (*made - series.first) as usize;
        *made += 1;
        if index == series.open.len() {
            series.open.push_back(std::mem::take(&mut self.spare));
        }
        series.open[index].push(member);
        if series.open[0].len() == series.made.len()
            && let Some(mut members) = series.open.pop_front()
        {
            series.first += 1;
            blame(&mut members, calls);
            members.drain(..).try_for_each(|member| member.release(calls))?;
            self.spare = members;
        }
        Ok(())
    }

    pub fn finish(&mut self, calls: &mut Calls) -> io::Result<()> {
        for member in self.series.drain().flat_map(|(_, series)| series.open).flatten() {
            self.unmatched += u64::from(member.may_wait);
            member.release(calls)?;
        }
        Ok(())
    }
}

/// When a member entered. Of those that enter together, the first container counts as the last.
#[derive(Clone, Copy)]
struct Entry {
    time: f64,
    actor: ContainerId,
}

impl Entry {
    fn of(member: &Member, calls: &Calls) -> Self {
        Self { time: calls[&member.call].enter, actor: calls[&member.call].actor }
    }

    fn order(&self, other: &Self) -> std::cmp::Ordering {
        self.time.total_cmp(&other.time).then(other.actor.cmp(&self.actor))
    }
}

fn blame(members: &mut [Member], calls: &mut Calls) {
    let entries = members.iter().map(|member| Entry::of(member, calls));
    let Some(last) = entries.max_by(Entry::order) else { return };
    // One member's standard name tells the operation of all.
    let pattern = members.iter().find(|member| member.is_certain).unwrap_or(&members[0]).pattern;
    let root = find_root(members, pattern, calls).map(|root| Entry::of(root, calls));
    if pattern == Pattern::Known(WaitKind::EarlyScan) {
        members.sort_by_key(|member| member.rank);
    }
    let mut last_so_far = Entry::of(&members[0], calls);
    let mut in_order: Vec<Entry> = Vec::new();
    for member in &*members {
        let own = Entry::of(member, calls);
        last_so_far = std::cmp::max_by(last_so_far, own, Entry::order);
        let is_root = root.is_some_and(|root| root.actor == own.actor);
        let (kind, mut cause) = match (pattern, root) {
            _ if !member.may_wait => continue,
            (Pattern::Known(WaitKind::WaitAtBarrier), _) => (WaitKind::WaitAtBarrier, last),
            (Pattern::Known(WaitKind::WaitAtNxn), _) => (WaitKind::WaitAtNxn, last),
            (Pattern::Known(WaitKind::EarlyScan), _) => (WaitKind::EarlyScan, last_so_far),
            (Pattern::Known(WaitKind::EarlyReduce) | Pattern::Rooted, _) if is_root => {
                (WaitKind::EarlyReduce, last)
            }
            (Pattern::Known(WaitKind::LateBroadcast) | Pattern::Rooted, Some(root)) => {
                (WaitKind::LateBroadcast, root)
            }
            _ => continue,
        };
        if let Some(completions) = &member.completions {
            completions.blame(kind, cause.actor, cause.time, calls);
            continue;
        }
        let exit = calls[&member.call].exit;
        if cause.time > exit && !member.is_certain {
            // The guess was wrong: a call that has returned waits for nobody. With no root, the
            // group may be several communicators, and the last to enter in time is its own.
            if !matches!(
                pattern,
                Pattern::Known(WaitKind::WaitAtBarrier) | Pattern::Known(WaitKind::WaitAtNxn)
            ) {
                continue;
            }
            if in_order.is_empty() {
                in_order.extend(members.iter().map(|member| Entry::of(member, calls)));
                in_order.sort_by(Entry::order);
            }
            cause = in_order[in_order.partition_point(|entry| entry.time <= exit) - 1];
        }
        calls[&member.call].blame(kind, cause.actor, cause.time);
    }
}

/// Where the trace names no root: nobody leaves a broadcast before its root has entered, and the
/// root of a reduction is the last to leave.
fn find_root<'a>(members: &'a [Member], pattern: Pattern, calls: &Calls) -> Option<&'a Member> {
    if let Some(root) = members.iter().find_map(|member| member.root) {
        return members.iter().find(|member| member.rank == Some(root));
    }
    // When a call that doesn't block returns tells nothing.
    if members.iter().any(|member| member.completions.is_some()) {
        return None;
    }
    let by_entry = |a: &&Member, b: &&Member| Entry::of(a, calls).order(&Entry::of(b, calls));
    let exit = |member: &Member| calls[&member.call].exit;
    match pattern {
        Pattern::Known(WaitKind::LateBroadcast) => {
            let first_exit = members.iter().map(exit).fold(f64::INFINITY, f64::min);
            members.iter().filter(|member| calls[&member.call].enter <= first_exit).max_by(by_entry)
        }
        Pattern::Known(WaitKind::EarlyReduce) => {
            members.iter().max_by(|a, b| exit(a).total_cmp(&exit(b)).then(by_entry(b, a)))
        }
        _ => None,
    }
}
