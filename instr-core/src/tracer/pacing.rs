//! Decides when a slow state gets its snapshot.

use std::time::{Duration, Instant};

use instr_trace::journal::SlowState;

/// After a snapshot, the next waits for this long, and for this many times as long as it took.
const PAUSE: (Duration, u32) = (Duration::from_secs(1), 4);
/// A state that is this many times as slow as the cause of the last snapshot ends the pause.
const WORSE: f64 = 1.5;
/// Once this part of a bounded journal was written after a slow state, only the second part of the
/// pause holds. After `GONE_LAPS`, the state is taken to be overwritten.
const URGENT_LAPS: f64 = 0.25;
const GONE_LAPS: f64 = 0.8;

#[derive(Debug)]
pub(super) enum Due {
    Snapshot(SlowState),
    /// It is only told once in each pause.
    Overwritten(SlowState),
}

pub(super) struct Pacing {
    /// The slowest state that waits for its snapshot, and the journal's laps when it was found.
    waiting: Option<(SlowState, f64)>,
    earliest: Instant,
    earliest_if_urgent: Instant,
    last_seconds: f64,
    has_told_of_loss: bool,
}

impl Pacing {
    pub fn new(now: Instant) -> Self {
        Self {
            waiting: None,
            earliest: now,
            earliest_if_urgent: now,
            last_seconds: 0.0,
            has_told_of_loss: false,
        }
    }

    /// Takes what one look has `found`. There is no pause if the look `is_last`.
    pub fn next(
        &mut self,
        found: Option<SlowState>,
        (now, laps): (Instant, f64),
        is_last: bool,
    ) -> Option<Due> {
        let gone = self.waiting.take_if(|(slow, then)| !slow.is_open && laps - *then > GONE_LAPS);
        let candidates = self.waiting.into_iter().chain(found.map(|slow| (slow, laps)));
        self.waiting = candidates.max_by(|one, other| one.0.seconds.total_cmp(&other.0.seconds));
        let due = self.waiting.take_if(|(slow, then)| {
            let is_urgent = laps - *then > URGENT_LAPS;
            let earliest = if is_urgent { self.earliest_if_urgent } else { self.earliest };
            is_last || now >= earliest || slow.seconds > WORSE * self.last_seconds
        });
        if let Some((slow, _)) = due {
            self.last_seconds = slow.seconds;
            return Some(Due::Snapshot(slow));
        }
        let (slow, _) = gone?;
        (!std::mem::replace(&mut self.has_told_of_loss, true)).then_some(Due::Overwritten(slow))
    }

    /// Begins the pause after a snapshot that `took` that long.
    pub fn pause(&mut self, now: Instant, took: Duration) {
        self.earliest_if_urgent = now + took * PAUSE.1;
        self.earliest = self.earliest_if_urgent.max(now + PAUSE.0);
        self.has_told_of_loss = false;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SLOW: SlowState = SlowState { rule: 0, seconds: 0.06, is_open: false };

    /// What is due 500 ms and `laps` after a snapshot, during whose pause a second state has ended.
    fn due_after(took_millis: u64, laps: f64) -> Option<Due> {
        let start = Instant::now();
        let mut pacing = Pacing::new(start);
        assert!(pacing.next(Some(SLOW), (start, 3.0), false).is_some());
        pacing.pause(start, Duration::from_millis(took_millis));
        assert!(pacing.next(Some(SLOW), (start, 3.0), false).is_none());
        pacing.next(None, (start + Duration::from_millis(500), 3.0 + laps), false)
    }

    #[test]
    fn a_state_gets_its_snapshot_before_it_is_overwritten_or_none_at_all() {
        assert!(due_after(10, 0.1).is_none());
        assert!(matches!(due_after(10, 0.3), Some(Due::Snapshot(_))));
        assert!(due_after(200, 0.3).is_none());
        assert!(matches!(due_after(200, 1.0), Some(Due::Overwritten(_))));
    }
}
