//! The longest chain of work that holds no waiting.
//!
//! It is found backward: from the end of the run, and at each wait over to whoever caused it. Then
//! the states are gone through once more, to see what the path is made of.

use std::io;

use instr_trace::model::{ContainerId, IdVec, TypeId};

use super::intake::{Actors, Record, StateId, States, Step};
use super::summary::STRETCHES_KEPT;
use super::waits::Crossing;
use instr_trace::spill::{Cursor, Spilled, Tape, Words, put, time_key};

/// The path that ends on `actor` at `end`, from its last stretch to its first.
fn walk(
    crossings: Tape<Crossing>,
    (mut actor, mut end): (ContainerId, f64),
    actors: &Actors<'_>,
) -> io::Result<Tape<Stretch>> {
    let (mut stretches, mut crossings) = (Tape::default(), crossings.backward());
    // The waits of one instant come in any order, and may lead from one to the next.
    let (mut instant, mut causes) = (Vec::new(), actors.spans.map(|_| None));
    let mut next = crossings.next()?;
    while let Some(Crossing { time, .. }) = next {
        while let Some(crossing) = next.filter(|crossing| crossing.time == time) {
            causes[crossing.actor] = Some(crossing.cause);
            instant.push(crossing.actor);
            next = crossings.next()?;
        }
        while time <= end
            && let Some(cause) = causes[actor].take()
        {
            if time < end {
                stretches.push(&Stretch { actor, start: time, end })?;
            }
            (actor, end) = (cause, time);
        }
        instant.drain(..).for_each(|actor| causes[actor] = None);
    }
    let start = actors.spans[actor].start;
    if start < end {
        stretches.push(&Stretch { actor, start, end })?;
    }
    Ok(stretches)
}

/// A part of the path that stays on one actor.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub actor: ContainerId,
    pub start: f64,
    pub end: f64,
}

impl Spilled for Stretch {
    fn write(&self, block: &mut Vec<u8>) {
        put(block, [self.actor.0.into(), self.start.to_bits(), self.end.to_bits()]);
    }

    fn read(words: &mut Words<'_>) -> Self {
        Self { actor: ContainerId(words.word() as u32), start: words.float(), end: words.float() }
    }
}

pub struct Path {
    pub start: f64,
    pub end: f64,
    pub by_state: IdVec<StateId, f64>,
    pub outside_states: f64,
    pub by_actor: IdVec<ContainerId, f64>,
    pub stretch_count: u64,
    /// The longest.
    pub stretches: Vec<Stretch>,
}

/// Follows the path forward through the states.
struct Follower {
    path: Path,
    coming: Cursor<Stretch>,
    current: Option<Stretch>,
    /// How far the path has been charged.
    reached: f64,
    /// No shorter stretch is among the longest.
    least_kept: f64,
    /// Each actor's open states, in the order in which they began.
    open: IdVec<ContainerId, Vec<(ContainerId, TypeId, StateId)>>,
}

impl Path {
    /// The states of the types that are `apart` get none of its time.
    pub fn find(
        crossings: Tape<Crossing>,
        last: (ContainerId, f64),
        records: &Tape<Record>,
        (states, actors, apart): (&States, &Actors<'_>, &[TypeId]),
    ) -> io::Result<Self> {
        let mut coming = walk(crossings, last, actors)?.backward();
        let current = coming.next()?;
        let start = current.map_or(last.1, |first| first.start);
        let path = Self {
            start,
            end: last.1,
            by_state: states.defs.map(|_| 0.0),
            outside_states: 0.0,
            by_actor: actors.spans.map(|_| 0.0),
            stretch_count: 0,
            stretches: Vec::new(),
        };
        let open = actors.spans.map(|_| Vec::new());
        let mut follower =
            Follower { path, coming, current, reached: start, least_kept: 0.0, open };
        records.for_each(|Record { time, row, step }| {
            match step {
                Step::Push(state) | Step::Join(state, _) => {
                    let (actor, kind) = (actors.of(row), states.defs[state].kind);
                    if apart.is_empty() || !apart.contains(&kind) {
                        follower.before_change(actor, time)?.push((row, kind, state));
                    }
                }
                Step::Pop(kind) => {
                    let open = follower.before_change(actors.of(row), time)?;
                    match open.iter().rposition(|open| (open.0, open.1) == (row, kind)) {
                        Some(index) if index + 1 == open.len() => open.truncate(index),
                        Some(index) => _ = open.remove(index),
                        None => {}
                    }
                }
                Step::Depart(..) | Step::Arrive(_) => {}
            }
            Ok(())
        })?;
        follower.pass_stretches(f64::INFINITY)?;
        follower.keep_longest();
        follower.path.stretches.sort_by(|a, b| a.start.total_cmp(&b.start));
        Ok(follower.path)
    }
}

impl Follower {
    /// Charges the path as far as it must before `actor`'s states change.
    #[inline(always)]
    fn before_change(
        &mut self,
        actor: ContainerId,
        time: f64,
    ) -> io::Result<&mut Vec<(ContainerId, TypeId, StateId)>> {
        if self.current.is_some_and(|stretch| stretch.end <= time) {
            self.pass_stretches(time)?;
        }
        if self.current.is_some_and(|stretch| stretch.actor == actor) {
            self.charge(actor, time);
        }
        Ok(&mut self.open[actor])
    }

    #[inline]
    fn charge(&mut self, actor: ContainerId, until: f64) {
        if until > self.reached {
            let sum = match self.open[actor].last() {
                Some(&(_, _, state)) => &mut self.path.by_state[state],
                None => &mut self.path.outside_states,
            };
            *sum += until - self.reached;
            self.reached = until;
        }
    }

    #[inline(never)]
    fn pass_stretches(&mut self, until: f64) -> io::Result<()> {
        while let Some(stretch) = self.current.filter(|stretch| stretch.end <= until) {
            self.charge(stretch.actor, stretch.end);
            self.path.by_actor[stretch.actor] += stretch.end - stretch.start;
            self.path.stretch_count += 1;
            if stretch.end - stretch.start > self.least_kept {
                self.path.stretches.push(stretch);
                if self.path.stretches.len() == 2 * STRETCHES_KEPT {
                    self.keep_longest();
                }
            }
            self.current = self.coming.next()?;
        }
        Ok(())
    }

    fn keep_longest(&mut self) {
        let stretches = &mut self.path.stretches;
        if stretches.len() > STRETCHES_KEPT {
            let key = |stretch: &Stretch| time_key(stretch.start - stretch.end);
            let (_, longest_dropped, _) = stretches.select_nth_unstable_by_key(STRETCHES_KEPT, key);
            self.least_kept = longest_dropped.end - longest_dropped.start;
            stretches.truncate(STRETCHES_KEPT);
        }
    }
}
