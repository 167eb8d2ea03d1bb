//! A first pass over the events, for what has to be known before any is written.

use std::io;

use instr_trace::model::{Omission, OmissionKind, Time, WorldRank};
use rustc_hash::FxHashMap;

use super::Archive;
use super::clocks::Samples;
use super::definitions::{Creator, Definitions};
use crate::otf2::records::{CommRef, Event, Location, Ticks};

/// A clock that has run for longer before the first event is taken to count from a date or a boot.
const MAX_LEAD_SECONDS: u64 = 86_400;

#[derive(Default)]
pub struct Survey {
    ticks_per_second: u64,
    /// The ticks that become time 0.
    origin: i128,
    /// By rank, what is added to its ticks.
    offsets: Vec<i128>,
    /// For each collective, how many of each rank's calls of it name no communicator.
    bare_collectives: FxHashMap<&'static str, FxHashMap<WorldRank, u64>>,
    world_size: usize,
    /// For each rank and communicator, the messages that are sent to it and that no event receives.
    unreceived: FxHashMap<WorldRank, FxHashMap<CommRef, i64>>,
}

/// The call that a location is in.
#[derive(Default)]
struct Call {
    entered: Ticks,
    names_communicator: bool,
}

impl Survey {
    /// `None` if the archive has no events.
    pub fn of(archive: &Archive<'_>) -> io::Result<Option<Self>> {
        let definitions = &archive.definitions;
        let (ticks_per_second, world_size) =
            (definitions.ticks_per_second, definitions.main_threads.len());
        let mut survey = Self { ticks_per_second, world_size, ..Self::default() };
        let mut samples = (definitions.creator == Creator::EzTrace).then(Samples::default);
        let (mut reader, mut starts) = (archive.open_events()?, Vec::new());
        for location in &definitions.locations {
            let (rank, mut call, mut first) =
                (definitions.rank_of(location), Call::default(), None);
            archive.read(&mut reader, location, |time, event, _| {
                first.get_or_insert(time);
                if let Some(rank) = rank {
                    survey.see((time, rank), event, &mut call, definitions);
                    if let Some(samples) = &mut samples {
                        samples.see(([call.entered, time], rank), event, definitions);
                    }
                }
                Ok(())
            })?;
            starts.extend(first.map(|first| (rank, first)));
        }
        survey.offsets =
            samples.map(|it| it.offsets(world_size, ticks_per_second)).unwrap_or_default();
        let Some(first) = starts.into_iter().map(|(rank, time)| survey.corrected(rank, time)).min()
        else {
            return Ok(None);
        };
        let lead = first - i128::from(definitions.start);
        let is_start =
            (0..i128::from(ticks_per_second) * i128::from(MAX_LEAD_SECONDS)).contains(&lead);
        let keeps_start = is_start || lead >= 0 && definitions.creator == Creator::Instr;
        survey.origin = if keeps_start { definitions.start.into() } else { first };
        Ok(Some(survey))
    }

    fn see(
        &mut self,
        (time, rank): (Ticks, WorldRank),
        event: Event,
        call: &mut Call,
        all: &Definitions,
    ) {
        let mut count_message = |to, communicator, change| {
            *self.unreceived.entry(to).or_default().entry(communicator).or_default() += change;
        };
        match event {
            Event::Enter(_) => *call = Call { entered: time, names_communicator: false },
            Event::Collective(..) | Event::CollectiveRequest(_) => call.names_communicator = true,
            Event::Leave(region) if !call.names_communicator => {
                let operation = all.regions.get(&region).and_then(|region| region.operation);
                if let Some(operation) = operation.filter(|operation| operation.is_collective()) {
                    *self
                        .bare_collectives
                        .entry(operation.name)
                        .or_default()
                        .entry(rank)
                        .or_default() += 1;
                }
            }
            Event::Send(message, _) if all.creator == Creator::EzTrace => {
                let communicator = all.communicators.get(&message.communicator);
                if let Some(to) = communicator.and_then(|it| it.world_rank(message.peer, rank)) {
                    count_message(to, message.communicator, 1);
                }
            }
            Event::Receive(message, _) if all.creator == Creator::EzTrace => {
                count_message(rank, message.communicator, -1);
            }
            _ => {}
        }
    }

    fn corrected(&self, rank: Option<WorldRank>, time: Ticks) -> i128 {
        i128::from(time) + rank.and_then(|rank| self.offsets.get(rank.0 as usize)).unwrap_or(&0)
    }

    /// The time in the trace of an event of `location`.
    pub fn time(&self, ticks: Ticks, location: &Location, all: &Definitions) -> Time {
        let rank = (!self.offsets.is_empty()).then(|| all.rank_of(location)).flatten();
        let ticks = (self.corrected(rank, ticks) - self.origin).max(0);
        // A thread's row is created just before its first event, so none is at 0 exactly.
        Time::from_finite((ticks as f64 / self.ticks_per_second as f64).max(f64::MIN_POSITIVE))
    }

    /// Whether all ranks make equally many calls of a collective that name no communicator.
    pub fn is_called_by_all(&self, operation: &str) -> bool {
        self.bare_collectives.get(operation).is_some_and(|counts| {
            counts.len() == self.world_size && counts.values().min() == counts.values().max()
        })
    }

    /// The communicator that a rank's receives are most likely on, where they don't say.
    pub fn likely_communicator(&self, rank: WorldRank) -> Option<CommRef> {
        let counts = self.unreceived.get(&rank)?.iter();
        counts.max_by_key(|&(communicator, count)| (count, communicator)).map(|(id, _)| *id)
    }

    pub fn clock_note(&self) -> Option<Omission> {
        let spread = self.offsets.iter().max()? - self.offsets.iter().min()?;
        let seconds = spread as f64 / self.ticks_per_second as f64;
        (spread > 0).then(|| Omission {
            kind: OmissionKind::Other,
            sentence: format!(
                "EZTrace doesn't say how the ranks' clocks differ. They were aligned by their \
                 collectives and messages, which moved them by up to {seconds:.6} s."
            ),
        })
    }
}
