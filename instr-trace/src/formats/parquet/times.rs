//! Times as whole nanoseconds, and as text where those would lose something.

use super::cell::Text;

/// Differences of smaller times fit a column.
const LIMIT_NS: i64 = 1 << 61;

#[inline]
pub(super) fn nanos(seconds: f64) -> i64 {
    let nanos = seconds * 1e9;
    ((nanos + 0.5_f64.copysign(nanos)) as i64).clamp(-LIMIT_NS, LIMIT_NS)
}

#[inline]
pub(super) fn seconds(nanos: i64) -> f64 {
    nanos as f64 / 1e9
}

/// A row's times in nanoseconds, and its `exact_seconds` if they need it.
#[inline]
pub(super) fn store<const N: usize>(times: [f64; N]) -> ([i64; N], Option<Text>) {
    let stored = times.map(nanos);
    (stored, (stored.map(seconds) != times).then(|| format!("{times:?}").into()))
}

/// The inverse of [`store`]. The text may list fewer times than the row can have.
#[inline]
pub(super) fn load<const N: usize>(stored: [i64; N], exact: &Option<Text>) -> Option<[f64; N]> {
    let mut times = stored.map(seconds);
    if let Some(list) = exact {
        for (time, text) in times.iter_mut().zip(list.trim_matches(['[', ']']).split(',')) {
            *time = checked(text.trim().parse().ok()?)?;
        }
    }
    Some(times)
}

/// `None` for a time that no trace has, and whose sums could overflow.
pub(super) fn checked(seconds: f64) -> Option<f64> {
    (seconds.abs() <= 1e30).then_some(seconds)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_time_comes_back_and_the_usual_ones_need_no_text() {
        let usual = [0.0, 1e-9, -0.25, 0.123456789, 86400.000000001];
        let unusual = [1e-12, 0.1 + 0.2, 1e29, -1e29];
        for time in usual.into_iter().chain(unusual) {
            let (stored, exact) = store([1.5, time]);
            assert_eq!(exact.is_none(), usual.contains(&time), "{time}");
            assert_eq!(load(stored, &exact), Some([1.5, time]));
        }
    }
}
