//! Of what begins at a file's last instant, `pj_dump` lists only the first of each track. Our counts
//! are those of its rows, so they leave the others out. Sinks get them all.

use instr_trace::model::{TypeKind, built_in};
use instr_trace::report::Counts;

use super::Tracks;

/// The latest time at which something began in a track, and how much did.
#[derive(Clone, Copy, Default)]
pub(super) struct Begun {
    time: f64,
    count: u64,
    /// How much of the track is in the counts.
    counted: u64,
}

impl Begun {
    pub fn time(self) -> Option<f64> {
        (self.count > 0).then_some(self.time)
    }

    #[inline]
    pub fn add(&mut self, time: f64) {
        self.counted += 1;
        if time > self.time || self.count == 0 {
            (self.time, self.count) = (time, 1);
        } else if time == self.time {
            self.count += 1;
        }
    }
}

impl Tracks<'_, '_> {
    /// The counts without the waits and polls that instr adds to a program's own states and links.
    pub(super) fn own_counts(&self) -> Counts {
        let mut counts = self.counts;
        for track in self.tracks.iter() {
            let count = match self.catalog.types[track.kind].name.as_str() {
                built_in::WAIT | built_in::POLL => &mut counts.states,
                built_in::WAIT_LINK => &mut counts.links,
                _ => continue,
            };
            *count = count.saturating_sub(track.begun.counted);
        }
        counts
    }

    /// To be called once, after the last record.
    pub fn count_as_pj_dump(&mut self) {
        let mut total = 0;
        for track in self.tracks.iter_mut().filter(|track| track.begun.time == self.end) {
            let unlisted = track.begun.count.saturating_sub(1);
            total += unlisted;
            track.begun.counted -= unlisted;
            *match self.catalog.types[track.kind].kind {
                TypeKind::State => &mut self.counts.states,
                TypeKind::Link => &mut self.counts.links,
                _ => &mut self.counts.events,
            } -= unlisted;
        }
        if total > 0 {
            self.log.remark(&format!(
                "pj_dump leaves out {total} of the states, links and events that begin at the last \
                 instant, and so do the counts; they are analysed, drawn and converted"
            ));
        }
    }
}
