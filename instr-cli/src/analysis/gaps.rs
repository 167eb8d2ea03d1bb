//! Names a rank's time outside all states by the calls around it, where their places are known.
//!
//! Each such gap becomes a state like `work from halo.c:12 to main.c:40`. A call's place is only known
//! at its end, so one pass finds the gaps, and a second one inserts them.

use std::io;
use std::path::Path;

use instr_trace::model::{Caller, Catalog, ContainerId, IdVec, SiteId, TypeId};
use instr_trace::spill::{Sorter, Spilled, Tape, Words, put};
use rustc_hash::FxHashMap;

use super::intake::{Actors, Record, StateId, States, Step};
use super::statistics::Calls;

const SORT_BYTES: usize = 1 << 20;

/// The type of these states in a summary.
const STATE_TYPE: &str = "WORK";
/// No state of a trace has the root type.
const KIND: TypeId = TypeId::ROOT;

/// A call's state and its place.
type Call = (StateId, SiteId);

/// A record, and how many of the trace's records come before it.
#[derive(Clone, Copy)]
struct Insertion(u64, Record);

impl Spilled for Insertion {
    fn write(&self, block: &mut Vec<u8>) {
        put(block, [self.0]);
        self.1.write(block);
    }

    fn read(words: &mut Words<'_>) -> Self {
        Self(words.word(), Record::read(words))
    }
}

/// A position between two records, and its time.
type Mark = (u64, f64);

#[derive(Default)]
struct Actor {
    /// How many states are open on its rows.
    open: u32,
    /// The call after which none was open, and its end.
    before: Option<(Call, Mark)>,
    /// The state that has ended the gap since: its row, and its start.
    after: Option<(ContainerId, StateId, Mark)>,
}

#[derive(Default)]
struct Row {
    /// The open states. Those of different types are taken to nest.
    open: Vec<StateId>,
    /// The place of the innermost, which is about to end, and whether a wait leads up to it.
    ending: Option<(SiteId, bool)>,
}

/// `records` with the states of the gaps.
pub fn insert(
    records: &Tape<Record>,
    states: &mut States,
    durations: &mut Calls,
    actors: &Actors<'_>,
) -> io::Result<Tape<Record>> {
    let mut insertions = find(records, states, durations, actors)?.forward();
    let (mut all, mut position, mut next) = (Tape::default(), 0, insertions.next()?);
    records.for_each(|record| {
        while let Some(Insertion(_, inserted)) = next.filter(|next| next.0 == position) {
            all.push(&inserted)?;
            next = insertions.next()?;
        }
        position += 1;
        if matches!(record.step, Step::Place { .. }) { Ok(()) } else { all.push(&record) }
    })?;
    Ok(all)
}

fn find(
    records: &Tape<Record>,
    states: &mut States,
    durations: &mut Calls,
    actors: &Actors<'_>,
) -> io::Result<Tape<Insertion>> {
    // At one position, the push of a gap follows a record, and a pop leads up to the next.
    let order = |it: &Insertion| (it.0, matches!(it.1.step, Step::Pop(_)));
    let mut found = Sorter::new(SORT_BYTES, order);
    let mut at: IdVec<ContainerId, Actor> = actors.spans.map(|_| Actor::default());
    let mut rows: IdVec<ContainerId, Row> = actors.spans.map(|_| Row::default());
    let (mut named, mut position) = (FxHashMap::<[Call; 2], StateId>::default(), 0);
    records.for_each(|Record { time, row: row_id, step }| {
        position += 1;
        let id = actors.of(row_id);
        let (actor, row) = (&mut at[id], &mut rows[row_id]);
        match step {
            // A gap stays one although its thread is blocked or loses its core.
            Step::Push(state) if states.is_wait_type(states.defs[state].kind) => {}
            Step::Pop(kind) if states.is_wait_type(kind) => {}
            Step::Push(state) | Step::Join(state, _) => {
                if actor.open == 0 {
                    actor.after = Some((row_id, state, (position - 1, time)));
                }
                actor.open += 1;
                row.open.push(state);
            }
            Step::Place { site, ends_wait } => row.ending = Some((site, ends_wait)),
            Step::Repeat(..) | Step::Poll { .. } | Step::PollEnd => {}
            Step::Pop(_) => {
                let (Some(state), ending) = (row.open.pop(), row.ending.take()) else {
                    return Ok(());
                };
                // The time between the polls of a loop that waits is no work.
                if let Some((_, next, end)) =
                    actor.after.take_if(|it| it.0 == row_id && row.open.is_empty())
                    && let Some((previous, start)) =
                        actor.before.filter(|(_, start)| start.1 < end.1)
                    && let Some((site, false)) = ending
                {
                    let calls = [previous, (next, site)];
                    let gap = *named.entry(calls).or_insert_with(|| {
                        let [from, to] = calls.map(|call| place_name(call, states, actors.catalog));
                        states.add_own(&format!("work from {from} to {to}"), STATE_TYPE, KIND)
                    });
                    durations.add(gap, id, (start.1, end.1), Default::default);
                    for ((position, time), step) in
                        [(start, Step::Push(gap)), (end, Step::Pop(KIND))]
                    {
                        found.push(Insertion(position, Record { time, row: id, step }))?;
                    }
                }
                actor.open -= 1;
                if actor.open == 0 {
                    actor.before = ending.map(|(site, _)| ((state, site), (position, time)));
                }
            }
        }
        Ok(())
    })?;
    found.finish()
}

/// `halo.c:12`, or without debug information, `MPI_Send in exchange`.
fn place_name((state, site): Call, states: &States, catalog: &Catalog) -> String {
    let (state, site) = (&states.defs[state].state.name, &catalog.sites[site]);
    match (Path::new(&*site.file).file_name(), &site.caller) {
        // The state of an OpenMP region has its function's name already.
        (None, Caller::Function(function)) if state.ends_with(&format!(" in {function}")) => {
            state.to_string()
        }
        (None, Caller::Function(function)) => {
            // C++ names end in their parameters.
            let name =
                function.split_once('(').map(|(name, _)| name).filter(|name| !name.is_empty());
            format!("{state} in {}", name.unwrap_or(function))
        }
        (file, _) => format!("{}:{}", file.unwrap_or_default().display(), site.line),
    }
}
