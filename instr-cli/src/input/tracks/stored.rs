//! Takes what tables store complete: links with both ends, values of variables, and inferred waits.

use instr_trace::model::{
    Arrow, CallEnd, Change, ContainerId, Dependency, Event, LinkRecords, Time,
};

use super::{Side, Track, TrackId, Tracks};
use crate::input::ReadError;
use crate::input::infer::LinkId;

impl Tracks<'_, '_> {
    /// To be called once the catalog and the roles are known. Returns whether waits will be inferred.
    pub fn begin_stored(&mut self, span: [f64; 2], are_waits_inferred: bool) -> bool {
        span.into_iter().for_each(|time| self.cover(self.seconds(time)));
        for value in self.catalog.values.ids() {
            self.meanings.of(value, &mut self.catalog);
        }
        let kinds = self.meanings.call_kinds(&mut self.catalog);
        if are_waits_inferred || kinds.iter().all(|(_, kind)| kind.is_none()) {
            self.inference = None;
        }
        self.inference.is_some()
    }

    fn scaled(&self, time: Time) -> Time {
        Time::from_finite(self.seconds(time.seconds()))
    }

    /// Takes an end of a link at its place among the events of its container.
    pub fn stored_link_end(
        &mut self,
        time: f64,
        side: Side,
        arrow: &Arrow,
    ) -> Result<(), ReadError> {
        let is_start = side == Side::Start;
        let posted = arrow.message.filter(|_| is_start).map(|it| self.scaled(it.posted).seconds());
        if self.may_explain_waits(arrow.value)
            && let Some(inference) = &mut self.inference
        {
            let container = if is_start { arrow.from } else { arrow.to };
            inference.link_end((time, container), (LinkId(arrow.number), is_start), posted)?;
        }
        Ok(())
    }

    pub fn stored_link(
        &mut self,
        arrow: &Arrow,
        records: &LinkRecords<'_>,
    ) -> Result<(), ReadError> {
        let [start, end] = records.data.map(|data| self.meanings.message(data, &self.catalog).0);
        let times = arrow.times.map(|time| self.scaled(time));
        let arrow = Arrow { times, volume: start.or(end), message: None, ..*arrow };
        let records = LinkRecords { positions: [self.emitted; 2], ..*records };
        self.counts.links += 1;
        self.emit(times[0].seconds(), &Event::LinkStart(&arrow, Some(&records)))?;
        self.emit(times[1].seconds(), &Event::LinkEnd(&arrow, Some(&records)))
    }

    pub fn stored_variable(
        &mut self,
        time: f64,
        id: TrackId,
        change: Change,
        value: f64,
    ) -> Result<(), ReadError> {
        let time = self.advance(time, id);
        let Track { container, kind: variable, variable: state, .. } = self.track(id);
        let before = state.get_or_insert_default().value.replace(value).unwrap_or(0.0);
        let amount = match change {
            Change::Set => value,
            Change::Add => value - before,
            Change::Sub => before - value,
        };
        let (container, variable) = (*container, *variable);
        self.counts.variables += 1;
        self.emit(time, &Event::Variable { container, variable, change, amount, value })
    }

    pub fn stored_wait(&mut self, container: ContainerId, call: &CallEnd) -> Result<(), ReadError> {
        let dependency = call.dependency.map(|it| Dependency {
            since: self.scaled(it.since),
            until: self.scaled(it.until),
            ..it
        });
        let call = &CallEnd { entered: self.scaled(call.entered), dependency, ..*call };
        let wait = Event::Wait { container, call, is_inferred: true };
        Ok(self.sink.event(&self.catalog, call.entered, &wait)?)
    }
}
