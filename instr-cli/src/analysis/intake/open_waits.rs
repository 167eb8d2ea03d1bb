//! The waits that are under way when a snapshot is taken, or the run is killed.

use std::io;

use instr_trace::model::{Behavior, CallEnd, Dependency, Need, OmissionKind, Time, WaitKind};
use rustc_hash::FxHashMap;

use super::Analysis;
use crate::input::Reading;

impl Analysis {
    /// Counts a call as waiting up to the end if its peer has yet to do its part.
    pub(in crate::analysis) fn add_open_waits(&mut self, reading: &Reading) -> io::Result<()> {
        let &Reading { ref catalog, start, end, .. } = reading;
        let is_cut_off = |kind| [OmissionKind::Snapshot, OmissionKind::CutShort].contains(kind);
        if !reading.omissions.iter().map(|it| &it.kind).any(is_cut_off) {
            return Ok(());
        }
        let operations = FxHashMap::from_iter(catalog.values.iter().filter_map(|(id, value)| {
            Some((&*value.name, (id, catalog.role(id).operation().filter(|it| !it.is_poll())?)))
        }));
        for needs in reading.stuck.chunk_by(|a, b| (a.container, a.since) == (b.container, b.since))
        {
            let Some((call, cause)) = needs.iter().find_map(|it| Some((it, it.peer?))) else {
                continue;
            };
            let Some(&(value, operation)) = operations.get(&*call.state) else { continue };
            let kind = match (call.need, operation.behavior) {
                (Need::Send, _) => WaitKind::LateSender,
                (Need::Receive, _) => WaitKind::LateReceiver,
                (Need::Join, Behavior::Collective(kind)) => WaitKind::in_collective(kind),
                (Need::Join, _) => WaitKind::WaitAtNxn,
                _ => continue,
            };
            let [since, until] =
                [call.since.seconds().max(start).min(end), end].map(Time::from_finite);
            let dependency = Some(Dependency { kind, cause, since, until });
            let ended = CallEnd { value, entered: since, calls: 1, dependency };
            let state = self.states.id(value, catalog);
            self.communication.add_wait((call.container, state), &ended, false)?;
            // The peer is at work until the end, although it may have recorded nothing.
            self.lives.grow_to(cause).last_link = end;
        }
        Ok(())
    }
}
