//! The longest chain of work that holds no waiting.
//!
//! It is found backward: from the end of the run, and at each wait over to whoever caused it.
//! `activity` then follows it forward, to see what it is made of.

use std::io;

use instr_trace::model::{ContainerId, IdVec};
use instr_trace::spill::{Cursor, Spilled, Tape, Words, put, time_key};

use super::by_state::ByState;
use super::intake::{Actors, Crossing};
use super::summary::STRETCHES_KEPT;

/// The path that ends on `actor` at `end`, from its last stretch to its first.
fn walk(
    crossings: Tape<Crossing>,
    (mut actor, mut end): (ContainerId, f64),
    actors: &Actors<'_>,
    actor_of: impl Fn(ContainerId) -> ContainerId,
) -> io::Result<Tape<Stretch>> {
    let (mut stretches, mut crossings) = (Tape::default(), crossings.backward());
    // The waits of one instant come in any order, and may lead from one to the next.
    let (mut instant, mut causes) = (Vec::new(), actors.spans.map(|_| None));
    let mut next = crossings.next()?;
    while let Some(Crossing { time, .. }) = next {
        while let Some(crossing) = next.filter(|crossing| crossing.time == time) {
            let [waiter, cause] = [crossing.row, crossing.cause].map(&actor_of);
            // Waiting for another thread of the same rank leads nowhere.
            if waiter != cause {
                causes[waiter] = Some(cause);
                instant.push(waiter);
            }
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
    pub by_state: ByState,
    pub by_actor: IdVec<ContainerId, f64>,
    pub stretch_count: u64,
    /// The longest.
    pub stretches: Vec<Stretch>,
}

/// Goes through the stretches in time order.
pub struct PathFollower {
    pub path: Path,
    pub current: Option<Stretch>,
    coming: Cursor<Stretch>,
    /// No shorter stretch is among the longest.
    least_kept: f64,
}

impl PathFollower {
    /// Finds the path that ends on an actor at a time.
    pub fn new(
        crossings: Tape<Crossing>,
        last: (ContainerId, f64),
        actors: &Actors<'_>,
    ) -> io::Result<Self> {
        Self::among(crossings, last, actors, |row| actors.of(row))
    }

    /// Like `new`, where `actor_of` says whose each row is.
    pub fn among(
        crossings: Tape<Crossing>,
        last: (ContainerId, f64),
        actors: &Actors<'_>,
        actor_of: impl Fn(ContainerId) -> ContainerId,
    ) -> io::Result<Self> {
        let mut coming = walk(crossings, last, actors, actor_of)?.backward();
        let current = coming.next()?;
        let path = Path {
            start: current.map_or(last.1, |first| first.start),
            end: last.1,
            by_state: ByState::default(),
            by_actor: actors.spans.map(|_| 0.0),
            stretch_count: 0,
            stretches: Vec::new(),
        };
        Ok(Self { path, current, coming, least_kept: 0.0 })
    }

    /// Counts the current stretch, and moves on to the next.
    pub fn advance(&mut self) -> io::Result<()> {
        if let Some(stretch) = std::mem::replace(&mut self.current, self.coming.next()?) {
            self.path.by_actor[stretch.actor] += stretch.end - stretch.start;
            self.path.stretch_count += 1;
            if stretch.end - stretch.start > self.least_kept {
                self.path.stretches.push(stretch);
            }
            if self.path.stretches.len() == 2 * STRETCHES_KEPT {
                self.keep_longest();
            }
        }
        Ok(())
    }

    pub fn finish(mut self) -> Path {
        self.keep_longest();
        self.path.stretches.sort_by(|a, b| a.start.total_cmp(&b.start));
        self.path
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
