//! States, which nest and never go back in time.

use instr_trace::model::{
    CallEnd, ContainerId, Data, Dependency, Event, IdVec, SiteDef, SiteId, Time, TypeKind, ValueId,
};

use super::{Track, TrackId, Tracks};
use crate::input::{ReadError, RepairKind};

/// What a pop says about its call.
pub(in crate::input) struct Ending {
    /// How many calls the state stands for.
    pub calls: u64,
    pub dependency: Option<Dependency>,
    /// The place that a real MPI call comes from.
    pub site: Option<SiteId>,
}

impl Tracks<'_, '_> {
    /// Takes the place that the trace gives this number.
    pub fn define_site(&mut self, number: u32, site: SiteDef) -> SiteId {
        // A rank has a site for each kind of request that one call starts.
        let place = (site.caller.clone(), site.file.to_string(), site.line);
        let id = *self.places.entry(place).or_insert_with(|| self.catalog.sites.push(site));
        self.sites.insert(number, id);
        id
    }

    pub fn site_numbered(&self, number: u32) -> Option<SiteId> {
        self.sites.get(&number).copied()
    }

    #[inline]
    pub fn push(
        &mut self,
        time: f64,
        id: TrackId,
        value: ValueId,
        extra: Option<Data<'_>>,
    ) -> Result<(), ReadError> {
        let time = self.advance(time, id);
        let track = self.track(id);
        track.stack.push((value, time));
        track.begun.add(time);
        let container = track.container;
        self.counts.states += 1;
        let meaning = self.meanings.of(value, &mut self.catalog);
        let is_call = meaning.call_kind.is_some() || meaning.role.communicates();
        let operation = self.meanings.collective(extra.filter(|_| is_call), &self.catalog);
        if let Some((kind, inference)) = meaning.call_kind.zip(self.inference.as_mut()) {
            inference.enter((time, container), (value, kind), operation, &self.catalog)?;
        }
        self.emit(time, &Event::Push { container, value, set: false, operation, data: extra })
    }

    #[inline]
    pub fn pop(
        &mut self,
        time: f64,
        id: TrackId,
        extra: Option<Data<'_>>,
    ) -> Result<(), ReadError> {
        self.pop_call(time, id, extra, Ending { calls: 1, dependency: None, site: None })
    }

    /// Pops a state that stands for a number of calls, and may have waited. The times of the
    /// dependency are as the file has them, and its `since` may be any time after the push.
    #[inline]
    pub fn pop_call(
        &mut self,
        time: f64,
        id: TrackId,
        data: Option<Data<'_>>,
        Ending { calls, dependency, site }: Ending,
    ) -> Result<(), ReadError> {
        let Track { container, kind: state_type, .. } = *self.track(id);
        let Some((value, entered)) = self.track(id).stack.pop() else {
            let name = self.describe(id);
            self.log.add(
                RepairKind::PopWithoutPush,
                format_args!("no state is open in {name}; the record is skipped"),
            );
            return Ok(());
        };
        let time = self.advance(time, id);
        if let Some(inference) = &mut self.inference
            && self.meanings.of(value, &mut self.catalog).call_kind.is_some()
        {
            inference.exit((time, container), value)?;
        }
        let dependency = dependency.map(|dependency| {
            let since = self.seconds(dependency.since.seconds()).max(self.start).min(entered);
            let until = self.seconds(dependency.until.seconds()).clamp(since, time);
            Dependency {
                since: Time::from_finite(since),
                until: Time::from_finite(until),
                ..dependency
            }
        });
        let call = (calls != 1 || dependency.is_some() || site.is_some()).then(|| CallEnd {
            value,
            entered: Time::from_finite(entered),
            calls,
            dependency,
        });
        let site = site.unwrap_or(SiteId::UNKNOWN);
        self.emit(time, &Event::Pop { container, state_type, site, data, call: call.as_ref() })
    }

    /// When the last state of each container began.
    pub(super) fn last_pushes(&self) -> IdVec<ContainerId, Option<f64>> {
        let mut times = self.catalog.containers.map(|_| None::<f64>);
        let of_states = |track: &&Track| self.catalog.types[track.kind].kind == TypeKind::State;
        for track in self.tracks.iter().filter(of_states) {
            let time = &mut times[track.container];
            *time = time.iter().copied().chain(track.begun.time()).reduce(f64::max);
        }
        times
    }

    /// Pops every state, and returns the time at which it did.
    pub fn reset(&mut self, time: f64, id: TrackId) -> Result<f64, ReadError> {
        let time = self.advance(time, id);
        self.cover(time);
        while !self.track(id).stack.is_empty() {
            self.pop(time, id, None)?;
        }
        Ok(time)
    }
}
