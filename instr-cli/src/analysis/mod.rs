//! Learns from a trace where its time goes. It knows states by their roles, and calls by their
//! dependencies.
//!
//! ```text
//! events -> intake -+-> states in time order -+-> profile ----------------+-> tables -> findings
//!                   |                         +-> statistics -------------+
//!                   |                         +-> activity -> delays -----+
//!                   +-> waits -> critical_path ---^
//! ```
//!
//! `summary` has the types of the result.

mod activity;
mod by_state;
mod critical_path;
mod delays;
mod findings;
mod gaps;
mod intake;
mod longest;
mod notes;
mod profile;
mod statistics;
mod stuck;
mod summary;
mod tables;
mod threads;

use std::io;

use instr_trace::spill::{Tape, time_key};

use crate::input::Reading;
use activity::Activity;
use critical_path::PathFollower;
pub use intake::Analysis;
use intake::{Actors, Record, States, Step};
use profile::Profile;
pub use summary::*;
use tables::Tables;

impl Analysis {
    /// Makes the summary, once the trace has been read.
    pub fn finish(mut self, reading: &Reading) -> io::Result<Summary> {
        let &Reading { ref catalog, start, end, .. } = reading;
        self.states.take_roles(catalog);
        let actors = &Actors::new(reading, &self.lives);
        let mut records = self.timeline.in_time_order(|record| time_key(record.time))?;
        if !self.sites.is_empty() {
            records = gaps::insert(&records, &mut self.states, &mut self.calls, actors)?;
        }
        let states = &self.states;

        let mut profile = Profile::new(actors, &[]);
        add_up(&records, states, &mut profile)?;
        let apart = profile.types_to_set_apart();
        if !apart.is_empty() {
            profile = Profile::new(actors, &apart);
            add_up(&records, states, &mut profile)?;
        }
        let (sums, outside) = profile.finish();

        let (communication, waits) = self.communication.finish(actors, states, &sums)?;
        let path = communication.last_to_end(actors);
        let path = path.map(|last| PathFollower::new(waits.by_end, last, actors)).transpose()?;
        let activity = Activity::of(&records, waits.by_start, path, (states, actors, &apart))?;

        let tables = Tables::new((states, actors), (sums, outside), &communication, &activity);
        let (variables, resources) = self.variables.finish(actors, &self.lives, end);
        let (slowest, utilisation) = statistics::slowest_and_utilisation(
            &records,
            &self.calls,
            &self.lives,
            (states, actors, &apart),
        )?;
        let mut summary = Summary {
            start,
            end,
            seconds: end - start,
            complete: !reading.omissions.iter().any(|it| it.kind.makes_incomplete()),
            findings: Vec::new(),
            omissions: reading.omissions.iter().map(Omission::from).collect(),
            notes: notes::of(
                reading,
                communication.backward_messages,
                &apart,
                tables.has_whole_call_tree(),
            ),
            stuck: stuck::rows(reading, actors),
            states: tables.states(&self.calls),
            sites: self.sites.rows(states, catalog),
            call_tree: tables.call_tree(),
            containers: tables.containers(),
            imbalance: tables.imbalance(),
            traffic: tables.traffic(),
            waits: tables.waits(),
            delays: tables.delays(),
            critical_path: tables.critical_path(),
            slowest,
            links: self.links.rows(),
            utilisation,
            resources,
            variables,
            events: tables.events(&self.events),
        };
        summary.findings = findings::of(&summary, catalog.containers.len() - 1);
        Ok(summary)
    }
}

#[inline(never)]
fn add_up(records: &Tape<Record>, states: &States, profile: &mut Profile<'_>) -> io::Result<()> {
    records.for_each(|Record { time, row, step }| {
        match step {
            Step::Push(state) if states.is_wait_type(states.defs[state].kind) => {}
            Step::Pop(kind) if states.is_wait_type(kind) => {}
            Step::Push(state) | Step::Join(state, _) => {
                profile.push(time, row, state, states.defs[state].kind);
            }
            Step::Pop(kind) => profile.pop(time, row, kind),
            Step::Repeat(kind, calls) => profile.repeat(row, kind, calls),
            Step::Place { .. } => {}
        }
        Ok(())
    })
}
