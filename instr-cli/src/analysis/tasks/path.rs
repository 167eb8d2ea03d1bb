//! The critical path of a program that has tasks. It follows a task through its suspensions, and
//! crosses at each wake-up to the task or the thread that caused it.

use std::io;

use instr_trace::model::{ContainerId, IdVec};
use instr_trace::spill::{Sorter, Spilled, Tape, Words, pair, put, time_key, unpair};

use super::Followed;
use super::follower::Follower;
use crate::analysis::critical_path::{Path, PathFollower};
use crate::analysis::intake::{Actors, Crossing, StateId, holds_tasks};

const SORT_BYTES: usize = 256 << 10;

/// A row has another innermost state.
#[derive(Clone, Copy)]
struct Change {
    time: f64,
    row: ContainerId,
    state: Option<StateId>,
}

impl Spilled for Change {
    fn write(&self, block: &mut Vec<u8>) {
        put(block, [self.time.to_bits(), pair(self.row.0, self.state.map_or(0, |it| it.0 + 1))]);
    }

    fn read(words: &mut Words<'_>) -> Self {
        let (time, (row, state)) = (words.float(), unpair(words.word()));
        Self { time, row: ContainerId(row), state: state.checked_sub(1).map(StateId) }
    }
}

/// What the path is made from, in time order.
#[derive(Default)]
pub(super) struct PathRecords {
    changes: Tape<Change>,
    crossings: Tape<Crossing>,
    /// Whether any task on the rows of threads is polled a second time.
    pub has_resumed: bool,
}

impl Follower<'_, '_> {
    /// Notes the innermost state of a task's lane, or the one that any other row runs.
    pub(super) fn note_innermost(&mut self, time: f64, row: ContainerId) -> io::Result<()> {
        let at = &self.rows[row];
        let frame =
            if self.is_shared(row) { at.frames.last() } else { at.running.last().map(|it| &it.1) };
        let state = frame.map(|frame| frame.state);
        self.result.path.changes.push(&Change { time, row, state })
    }

    /// Notes that what `row` does from `time` on has had to wait for `cause`.
    pub(super) fn cross(
        &mut self,
        time: f64,
        row: ContainerId,
        cause: ContainerId,
    ) -> io::Result<()> {
        if !self.is_shared(row) && !self.is_shared(cause) {
            return Ok(());
        }
        self.result.path.crossings.push(&Crossing { time, row, cause })
    }
}

impl Followed {
    /// Whether the path has to go through tasks.
    pub fn has_own_path(&self) -> bool {
        self.path.has_resumed
    }

    /// The path that ends with the last thread to run. `of_threads` are the ends of threads' waits.
    pub fn critical_path(
        &self,
        of_threads: &Tape<Crossing>,
        actors: &Actors<'_>,
    ) -> io::Result<Option<Path>> {
        let ends = actors.active().map(|actor| (actor, actors.spans[actor].last_run));
        let Some(last) = ends.min_by(|a, b| b.1.total_cmp(&a.1)) else { return Ok(None) };
        let mut crossings = Sorter::new(SORT_BYTES, |it: &Crossing| time_key(it.time));
        for tape in [of_threads, &self.path.crossings] {
            tape.for_each(|crossing| crossings.push(crossing))?;
        }
        // Each lane of tasks is an actor of its own.
        let actor_of: IdVec<ContainerId, ContainerId> = (actors.spans.ids())
            .map(
                |row| {
                    if holds_tasks(actors.of(row), actors.catalog) { row } else { actors.of(row) }
                },
            )
            .collect();
        let mut follower =
            PathFollower::among(crossings.finish()?, last, actors, |row| actor_of[row])?;

        let (mut innermost, mut counted) = (actors.spans.map(|_| None), follower.path.start);
        let mut count_until = |time: f64, innermost: &IdVec<ContainerId, Option<StateId>>| {
            while let Some(stretch) = follower.current.filter(|_| counted < time) {
                let until = stretch.end.min(time);
                follower.path.by_state[innermost[stretch.actor]] += until - counted;
                counted = until;
                if stretch.end <= time {
                    follower.advance()?;
                }
            }
            io::Result::Ok(())
        };
        self.path.changes.for_each(|Change { time, row, state }| {
            count_until(time, &innermost)?;
            innermost[actor_of[row]] = state;
            Ok(())
        })?;
        count_until(f64::INFINITY, &innermost)?;

        let mut path = follower.finish();
        for row in actors.spans.ids() {
            let seconds = std::mem::take(&mut path.by_actor[row]);
            path.by_actor[actors.of(row)] += seconds;
        }
        Ok(Some(path))
    }
}
