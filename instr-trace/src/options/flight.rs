//! The values of the flight recorder's options.

use std::num::NonZeroU32;
use std::time::Duration;

use super::values::FromText;

pub(super) const DEFAULT_SNAPSHOTS: NonZeroU32 = NonZeroU32::new(10).unwrap();

/// The most bytes that a journal takes.
#[derive(Clone, Copy, Debug)]
pub struct JournalSize(pub u64);

/// A state that must not last longer than a limit.
#[derive(Clone, Debug)]
pub struct SnapshotRule {
    /// The name of the state.
    pub state: String,
    /// Its longest time that causes no snapshot.
    pub limit: Duration,
}

/// When to write a snapshot.
#[derive(Clone, Debug, Default)]
pub struct SnapshotRules(pub Vec<SnapshotRule>);

/// Reads a number that is followed by one of `units`, in capitals or not.
fn quantity(text: &str, units: &[(&str, f64)]) -> Option<f64> {
    let (number, unit) = text.split_at(text.trim_end_matches(char::is_alphabetic).len());
    let (_, factor) = units.iter().find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
    Some(number.trim().parse::<f64>().ok()? * factor)
}

impl FromText for JournalSize {
    const VALUES: &str = "a size from 128kB up, such as 64MB or 1GiB";

    fn parse(text: &str) -> Option<Self> {
        let decimal = [("", 1.0), ("B", 1.0), ("kB", 1e3), ("MB", 1e6), ("GB", 1e9), ("TB", 1e12)];
        let short = [("k", 1e3), ("M", 1e6), ("G", 1e9)];
        let binary = [("KiB", 1024.0), ("MiB", 1_048_576.0), ("GiB", 1_073_741_824.0)];
        let bytes = quantity(text.trim(), &[&decimal[..], &short, &binary].concat())?;
        (128e3..1e18).contains(&bytes).then_some(Self(bytes as u64))
    }
}

impl FromText for SnapshotRules {
    const VALUES: &str =
        "states with their limits in ns, us, ms or s, such as request>50ms,query>2s";

    fn parse(text: &str) -> Option<Self> {
        let units = [("ns", 1e-9), ("us", 1e-6), ("\u{b5}s", 1e-6), ("ms", 1e-3), ("s", 1.0)];
        let rule = |text: &str| {
            let (state, limit) = text.rsplit_once('>')?;
            let limit = Duration::try_from_secs_f64(quantity(limit.trim(), &units)?).ok()?;
            (!state.trim().is_empty()).then(|| SnapshotRule { state: state.trim().into(), limit })
        };
        let rules = text.split(',').filter(|rule| !rule.trim().is_empty());
        rules.map(rule).collect::<Option<_>>().map(Self)
    }
}

impl FromText for NonZeroU32 {
    const VALUES: &str = "a whole number above 0";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok()
    }
}
