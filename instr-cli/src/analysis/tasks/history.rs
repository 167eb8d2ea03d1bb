//! What a task or a thread has spent its recent time on, which is what those that it wakes have
//! waited for.

use std::collections::BTreeMap;

use super::Party;
use crate::analysis::intake::StateId;

/// Beyond this many parts, the older half is merged, and loses its order.
const MAX_PARTS: usize = 64;

/// Who spent some time, and in which state.
pub(super) type Cause = (Party, Option<StateId>);

/// Stretches of time, the oldest first.
#[derive(Default)]
pub(super) struct History(Vec<(Cause, f64)>);

impl History {
    pub fn add(&mut self, cause: Cause, seconds: f64) {
        match self.0.last_mut() {
            Some((last, sum)) if *last == cause => *sum += seconds,
            _ => self.0.push((cause, seconds)),
        }
        if self.0.len() > MAX_PARTS {
            self.merge_oldest();
        }
    }

    /// Keeps the greatest causes of the older half.
    fn merge_oldest(&mut self) {
        let mut sums: BTreeMap<Cause, f64> = BTreeMap::new();
        self.0
            .drain(..MAX_PARTS / 2)
            .for_each(|(it, seconds)| *sums.entry(it).or_default() += seconds);
        let mut sums = Vec::from_iter(sums);
        sums.sort_by(|a, b| b.1.total_cmp(&a.1));
        sums.truncate(MAX_PARTS / 4);
        self.0.splice(..0, sums);
    }

    /// Its last `seconds`, or all of it if it is shorter. The oldest part comes first.
    pub fn last(&self, mut seconds: f64) -> Vec<(Cause, f64)> {
        let take = |&(cause, length): &(Cause, f64)| {
            let taken = length.min(seconds);
            seconds -= taken;
            (taken > 0.0).then_some((cause, taken))
        };
        let mut parts: Vec<_> = self.0.iter().rev().map_while(take).collect();
        parts.reverse();
        parts
    }

    /// Puts `parts` in the place of as much of its latest time.
    pub fn replace_last(&mut self, parts: &[(Cause, f64)]) {
        let mut seconds: f64 = parts.iter().map(|part| part.1).sum();
        while let Some((_, length)) = self.0.pop_if(|last| last.1 <= seconds) {
            seconds -= length;
        }
        self.0.last_mut().into_iter().for_each(|last| last.1 -= seconds);
        parts.iter().for_each(|&(cause, seconds)| self.add(cause, seconds));
    }
}
