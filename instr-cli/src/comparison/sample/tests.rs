use fastrand::Rng;

use super::*;

const TRIALS: usize = 4000;

fn normal(random: &mut Rng) -> f64 {
    (-2.0 * (1.0 - random.f64()).ln()).sqrt() * (std::f64::consts::TAU * random.f64()).cos()
}

/// Skewed, as times are. Its mean is 1.
fn log_normal(random: &mut Rng) -> f64 {
    (0.25 * normal(random) - 0.25 * 0.25 / 2.0).exp()
}

fn sample(count: usize, draw: impl FnMut() -> f64) -> Sample {
    Sample::of(&std::iter::repeat_with(draw).take(count).collect::<Vec<_>>()).unwrap()
}

/// The share of seeded trials in which `happens` is true.
fn rate(trials: usize, mut happens: impl FnMut(&mut Rng) -> bool) -> f64 {
    let mut random = Rng::with_seed(16);
    (0..trials).filter(|_| happens(&mut random)).count() as f64 / trials as f64
}

/// The data are Student's, on two sleeping drugs, and the figures are those of R's `t.test`.
#[test]
fn the_figures_are_those_of_a_published_example() {
    let first = Sample::of(&[0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]).unwrap();
    let second = Sample::of(&[1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]).unwrap();
    let test = Test::of(second, first, 0.0).unwrap();
    let figures = format!("{:.5} {:.5} {:.5}", test.p_value, test.change_low, test.change_high);
    assert_eq!((&*figures, test.significant), ("0.07939 -3.36548 0.20548", false));
    let Estimate { low, high, .. } = first.estimate();
    assert_eq!(format!("{:.4} {:.4}", low.unwrap(), high.unwrap()), "-0.5298 2.0298");
}

#[test]
fn intervals_hold_the_true_mean_as_often_as_they_say() {
    for runs in [2, 3, 5, 30] {
        for (draw, mean) in [(normal as fn(&mut Rng) -> f64, 0.0), (log_normal, 1.0)] {
            let coverage = rate(TRIALS, |random| {
                let Estimate { low, high, .. } = sample(runs, || draw(random)).estimate();
                (low.unwrap()..high.unwrap()).contains(&mean)
            });
            assert!((0.93..0.965).contains(&coverage), "{coverage} with {runs} runs");
        }
    }
}

#[test]
fn noise_is_seldom_taken_for_change() {
    let cases = [(2, 2, 1.0), (5, 5, 1.0), (5, 5, 4.0), (10, 1, 1.0), (10, 2, 1.0), (20, 5, 4.0)];
    for (before, after, spread) in cases {
        let false_alarms = rate(TRIALS, |random| {
            let before = sample(before, || normal(random));
            Test::of(before, sample(after, || spread * normal(random)), 0.0).unwrap().significant
        });
        assert!(
            (0.01..0.065).contains(&false_alarms),
            "{false_alarms}: {before}, {after}, {spread}"
        );
    }
}

#[test]
fn the_false_alarm_rate_holds_for_many_figures_together() {
    let count = |random: &mut Rng| f64::from(random.u8(3..5));
    for (draw, step) in [(log_normal as fn(&mut Rng) -> f64, 0.0), (count, 1.0)] {
        for (before, after) in [(3, 3), (10, 2)] {
            let false_alarms = rate(500, |random| {
                let mut side = |runs| sample(runs, || draw(random));
                let test = |_| Test::of(side(before), side(after), step).unwrap();
                let mut tests: Vec<_> = (0..30).map(test).collect();
                correct_for_many(tests.iter_mut());
                tests.iter().any(|test| test.significant)
            });
            assert!(false_alarms < 0.075, "{false_alarms}: {before}, {after}, {step}");
        }
    }
}

#[test]
fn a_change_of_three_standard_deviations_shows_in_five_runs() {
    let power = rate(TRIALS, |random| {
        let before = sample(5, || normal(random));
        Test::of(before, sample(5, || 3.0 + normal(random)), 0.0).unwrap().significant
    });
    assert!(power > 0.95, "{power}");
}

#[test]
fn holms_correction_multiplies_by_the_tests_that_remain() {
    let any = Test::of(Sample::of(&[1.0, 2.0]).unwrap(), Sample::of(&[3.0]).unwrap(), 0.0).unwrap();
    let mut tests = [0.04, 0.01, 0.03, 0.005].map(|p_value| Test { p_value, ..any });
    correct_for_many(tests.iter_mut());
    let expected = [(0.06, false), (0.03, true), (0.06, false), (0.02, true)];
    assert_eq!(tests.map(|test| (test.p_value, test.significant)), expected);
}

#[test]
fn runs_without_noise_and_single_runs() {
    let [ones, twos] = [0.1, 0.2].map(|value| sample(3, || value));
    assert!(Test::of(ones, twos, 0.0).unwrap().significant);
    assert_eq!(Test::of(ones, ones, 0.0).unwrap().p_value, 1.0);
    assert_eq!((ones.estimate().low, ones.estimate().high), (Some(0.1), Some(0.1)));
    let single = sample(1, || 1.0);
    assert_eq!((Test::of(single, single, 0.0), single.estimate().low), (None, None));
}
