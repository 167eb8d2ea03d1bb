//! Notices the states that last longer than `tracing/snapshot-if` allows.

use crate::journal::Stamp;
use crate::model::ValueId;
use crate::options::SnapshotRule;

/// How many values the rules can name. Functions of one name are several.
const MAX_VALUES: usize = 256;

/// A state that has broken a rule of `tracing/snapshot-if`.
#[derive(Clone, Copy, Debug)]
pub struct SlowState {
    /// The index of the rule.
    pub rule: usize,
    /// How long the state has lasted.
    pub seconds: f64,
    /// Whether it has yet to end.
    pub is_open: bool,
}

pub(super) struct SlowStates {
    rules: Vec<SnapshotRule>,
    /// The values that the rules name, each with its rule.
    watched: Vec<(ValueId, usize)>,
    /// A bit for each of those values, modulo 64.
    mask: u64,
    pub seconds_per_tick: f64,
    /// The slowest since this was last taken.
    pub found: Option<SlowState>,
}

impl SlowStates {
    pub fn new(rules: &[SnapshotRule]) -> Self {
        let watched = Vec::with_capacity(MAX_VALUES);
        Self { rules: rules.into(), watched, mask: 0, seconds_per_tick: 0.0, found: None }
    }

    pub fn define(&mut self, value: ValueId, names: [Option<&str>; 2]) {
        for (index, rule) in self.rules.iter().enumerate() {
            if names.contains(&Some(&rule.state)) && self.watched.len() < MAX_VALUES {
                self.watched.push((value, index));
                self.mask |= 1 << (value.0 % u64::BITS);
            }
        }
    }

    pub fn watches_any(&self) -> bool {
        self.mask != 0
    }

    /// False for most values that no rule names.
    #[inline(always)]
    pub fn watches(&self, value: ValueId) -> bool {
        self.mask >> (value.0 % u64::BITS) & 1 == 1
    }

    /// Whether any value has the name that a rule gives.
    pub fn is_defined(&self, rule: usize) -> bool {
        self.watched.iter().any(|&(_, own)| own == rule)
    }

    /// The rule that a state breaks by more than `margin` seconds, and how long it has lasted.
    pub fn broken_rule(
        &self,
        value: ValueId,
        times: [Stamp; 2],
        margin: f64,
    ) -> Option<(usize, f64)> {
        let seconds = match times {
            [Stamp::Ticks(began), Stamp::Ticks(now)] => {
                now.saturating_sub(began) as f64 * self.seconds_per_tick
            }
            [Stamp::Given(began, _), Stamp::Given(now, _)] => now.since(began),
            _ => return None,
        };
        let mut rules = self.watched.iter().filter(|it| it.0 == value).map(|it| it.1);
        let rule = rules.find(|&rule| seconds > self.rules[rule].limit.as_secs_f64() + margin)?;
        Some((rule, seconds))
    }

    /// Takes the beginning and the end of a state.
    pub fn see_state(&mut self, value: ValueId, times: [Stamp; 2]) {
        if let Some((rule, seconds)) = self.broken_rule(value, times, 0.0)
            && self.found.is_none_or(|slowest| slowest.seconds < seconds)
        {
            self.found = Some(SlowState { rule, seconds, is_open: false });
        }
    }
}
