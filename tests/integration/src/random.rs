//! Property tests with a fixed seed.

use proptest::strategy::Strategy;
use proptest::test_runner::{Config, RngSeed, TestCaseResult, TestRunner, contextualize_config};

/// Runs `check` on `cases` random values, the same on every run. For a longer or another search,
/// set `PROPTEST_CASES` or `PROPTEST_RNG_SEED`.
///
/// # Panics
///
/// With the simplest value found for which `check` fails.
#[track_caller]
pub fn for_random<S: Strategy>(cases: u32, values: &S, check: impl Fn(S::Value) -> TestCaseResult) {
    let config = contextualize_config(Config {
        cases,
        rng_seed: RngSeed::Fixed(2017),
        max_shrink_iters: 200,
        failure_persistence: None,
        ..Config::default()
    });
    if let Err(failure) = TestRunner::new(config).run(values, check) {
        panic!("{failure}");
    }
}
