//! Learns from a trace where its time goes.
//!
//! ```text
//! items -> intake -> records in time order -+-> profile ---------------+-> tables -> findings, notes
//!                                           +-> waits -> critical_path +
//! ```
//!
//! `summary` has the types of the result.

mod critical_path;
mod findings;
mod intake;
mod longest;
mod notes;
mod profile;
mod summary;
mod tables;
mod waits;

use std::io;

use instr_trace::model::Catalog;

use critical_path::Path;
use instr_trace::spill::Tape;
use intake::{Actors, Record, StateDef, States, Step};
pub use intake::{Analysis, operation_named};
use profile::Profile;
pub use summary::*;
use tables::Tables;
use waits::Waits;

impl Analysis {
    /// `catalog` is that of the whole trace.
    pub fn finish(self, catalog: &Catalog) -> io::Result<Summary> {
        let (start, end) = if self.start <= self.end { (self.start, self.end) } else { (0.0, 0.0) };
        let (states, actors) = (&self.states, &Actors::new(catalog, &self.lives, start));
        let records = self.timeline.in_time_order()?;

        let mut profile = Profile::new(actors, &[]);
        let mut waits = Waits::new(states, actors, self.attendance);
        go_through(&records, states, &mut profile, &mut waits)?;
        let (communication, crossings) = waits.finish()?;
        let apart = profile.types_to_set_apart();
        if !apart.is_empty() {
            profile = Profile::new(actors, &apart);
            profile_again(&records, states, &mut profile)?;
        }
        let path = communication
            .last_to_end(actors)
            .map(|last| Path::find(crossings, last, &records, (states, actors, &apart)))
            .transpose()?;

        let tables = Tables::new(states, actors, profile, &communication);
        let (variables, resources) = self.variables.finish(actors, &self.lives, end);
        let mut summary = Summary {
            start,
            end,
            seconds: end - start,
            findings: Vec::new(),
            notes: notes::of(&communication.doubts, &apart, tables.has_whole_call_tree(), catalog),
            states: tables.states(),
            call_tree: tables.call_tree(),
            containers: tables.containers(),
            imbalance: tables.imbalance(),
            traffic: tables.traffic(),
            waits: tables.waits(),
            critical_path: path.map(|path| tables.critical_path(&path)),
            resources,
            variables,
            events: tables.events(&self.events),
        };
        summary.findings = findings::of(&summary, catalog.containers.len() - 1);
        Ok(summary)
    }
}

#[inline(never)]
fn go_through(
    records: &Tape<Record>,
    states: &States,
    profile: &mut Profile<'_>,
    waits: &mut Waits<'_>,
) -> io::Result<()> {
    let mut blocks = records.blocks();
    while let Some(block) = blocks.next()? {
        for Record { time, row, step } in block {
            let (state, communicator) = match step {
                Step::Push(state) => (state, None),
                Step::Join(state, communicator) => (state, Some(communicator)),
                Step::Pop(kind) => {
                    let ended = profile.pop(time, row, kind);
                    if ended.is_some_and(|state| states.defs[state].role.is_some()) {
                        waits.exit((time, row))?;
                    }
                    continue;
                }
                Step::Depart(link, departure) => {
                    waits.depart((time, row), link, departure)?;
                    continue;
                }
                Step::Arrive(link) => {
                    waits.arrive((time, row), link)?;
                    continue;
                }
            };
            let StateDef { kind, role, .. } = states.defs[state];
            profile.push(time, row, state, kind);
            if let Some(role) = role {
                waits.enter((time, row), (state, role), communicator)?;
            }
        }
    }
    Ok(())
}

fn profile_again(
    records: &Tape<Record>,
    states: &States,
    profile: &mut Profile<'_>,
) -> io::Result<()> {
    records.for_each(|Record { time, row, step }| {
        match step {
            Step::Push(state) | Step::Join(state, _) => {
                profile.push(time, row, state, states.defs[state].kind);
            }
            Step::Pop(kind) => _ = profile.pop(time, row, kind),
            Step::Depart(..) | Step::Arrive(_) => {}
        }
        Ok(())
    })
}
