//! The use of hosts, links and routes, in all and by category.

use std::collections::BTreeMap;

use instr_core::platform::{Route, UsageGuard};
use instr_core::{ProblemKind, Tracer};
use instr_tests::{Traced, for_random};
use proptest::collection::vec;
use proptest::prop_assert_eq;

use crate::rows::{Rows, defines, two_hosts};

#[test]
fn categorized_work_counts_once_in_the_total_and_once_in_its_category() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let (a, _) = two_hosts(tracer);
        let wire = tracer.zone("net").link("wire", 50.0, 0.0);
        let job = tracer.category("job", "1 0.5 0");
        let (plain, mut shared) = (a.usage(10.0, None), a.usage(100.0, &job));
        wire.usage(50.0, &job).end_at(1.5);
        clock.set(1.0);
        shared.set_rate(40.0);
        clock.set(2.0);
        drop(shared);
        plain.end_at(3.0);
        clock.set(4.0);
    });
    let rows = Rows::read(&traced, &[]);
    assert_eq!(rows.steps("a", "speed_used"), [(0.0, 110.0), (1.0, 50.0), (2.0, 10.0), (3.0, 0.0)]);
    assert_eq!(rows.steps("a", "pjob"), [(0.0, 100.0), (1.0, 40.0), (2.0, 0.0)]);
    assert_eq!(rows.steps("wire", "bandwidth_used"), [(0.0, 50.0), (1.5, 0.0)]);
    assert_eq!(rows.steps("wire", "bjob"), [(0.0, 50.0), (1.5, 0.0)]);
    assert!(defines(&traced, "pjob", "1 0.5 0") && defines(&traced, "bjob", "1 0.5 0"));
}

#[test]
fn uses_are_told_in_any_order() {
    let rows = Rows::of(|tracer, clock| {
        let (a, _) = two_hosts(tracer);
        let mut late = a.at(2.0).usage(10.0, None);
        late.set_rate_at(4.0, 20.0);
        late.end_at(5.0);
        a.at(1.0).usage(1.0, None).end_at(3.0);
        clock.set(6.0);
    });
    let steps = [(1.0, 1.0), (2.0, 11.0), (3.0, 10.0), (4.0, 20.0), (5.0, 0.0)];
    assert_eq!(rows.steps("a", "speed_used"), steps);
}

#[test]
fn a_use_that_ends_before_it_begins_is_reported_and_never_negative() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let later = two_hosts(tracer).0.at(2.0);
        later.usage(1.0, None).end();
        later.usage(1.0, None).end_at(1.0);
        later.usage(1.0, None).end_at(f64::NAN);
        later.run(|| drop(tracer.category("job", "").charge()));
        let mut shared = later.usage(1.0, None);
        shared.set_rate(5.0);
        shared.end_at(3.0);
        clock.set(4.0);
    });
    let rows = Rows::read(&traced, &[ProblemKind::BackwardTime]);
    assert_eq!(traced.report.problems().len(), 5);
    assert_eq!(rows.steps("a", "speed_used"), [(2.0, 5.0), (3.0, 0.0)]);
}

#[test]
fn a_subcategory_counts_once_in_all_that_it_is_part_of() {
    let rows = Rows::of(|tracer, clock| {
        let (a, _) = two_hosts(tracer);
        let io = tracer.category("render", "#f00").subcategory("io", "#0f0");
        let _uses = [
            a.usage(1.0, &io.subcategory("read", "#00f")),
            a.usage(10.0, &tracer.category("io", "")),
            a.usage(100.0, &io.subcategory("render", "")),
            a.usage(1000.0, &tracer.category("solve", "").subcategory("io", "")),
        ];
        assert_eq!(tracer.categories(), ["render", "io", "read", "solve"]);
        clock.set(1.0);
    });
    let used = ["pread", "pio", "prender", "psolve", "speed_used"].map(|it| rows.integral("a", it));
    assert_eq!(used, [1.0, 1111.0, 111.0, 1000.0, 1111.0]);
}

#[test]
fn a_category_is_apart_from_a_variable_of_its_name() {
    let rows = Rows::of(|tracer, clock| {
        let wire = tracer.zone("net").link("wire", 50.0, 0.0);
        let _use = wire.usage(3.0, &tracer.category("andwidth", ""));
        clock.set(1.0);
    });
    let mut steps = rows.steps("wire", "bandwidth");
    steps.sort_by(|a, b| a.1.total_cmp(&b.1));
    assert_eq!(steps, [(1.0, 0.0), (0.0, 3.0), (0.0, 50.0)]);
}

#[test]
fn a_rate_that_is_no_number_is_reported_and_spoils_no_other() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let (a, _) = two_hosts(tracer);
        let _uses = [f64::NAN, 5.0, f64::INFINITY].map(|rate| a.usage(rate, None));
        clock.set(1.0);
    });
    let rows = Rows::read(&traced, &[ProblemKind::NonFiniteValue]);
    assert_eq!(rows.steps("a", "speed_used"), [(0.0, 5.0), (1.0, 0.0)]);
    assert_eq!(traced.finding(ProblemKind::NonFiniteValue).site().unwrap().file(), file!());
}

/// The containers that a use is on, and the categories that it counts in.
const PLACES: [&[&str]; 4] = [&["a"], &["b"], &["one"], &["one", "two"]];
const LINEAGES: [&[&str]; 4] = [&[], &["solve"], &["render"], &["io", "render"]];

/// Each container and variable that a use counts in.
fn counted_in(place: usize, category: usize) -> Vec<(&'static str, String)> {
    let (total, prefix) = if place < 2 { ("speed_used", 'p') } else { ("bandwidth_used", 'b') };
    let parts = LINEAGES[category].iter().map(|name| format!("{prefix}{name}"));
    let variables = parts.chain([total.into()]);
    variables.flat_map(|name| PLACES[place].iter().map(move |&on| (on, name.clone()))).collect()
}

#[test]
fn usage_adds_up_to_the_work_done() {
    // Eighths and whole numbers are exact in the floats of `pj_dump`.
    let step = (0..4u8, 0..4usize, 0..4usize, 1..1000u16, 0..3u8);
    for_random(24, &vec(step, 1..80), |steps| {
        let mut work: BTreeMap<(&str, String), f64> = BTreeMap::new();
        let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
            let ((a, b), net) = (two_hosts(tracer), tracer.zone("net"));
            let route: Route = ["one", "two"].iter().map(|it| net.link(it, 1.0, 0.0)).collect();
            let (solve, render) = (tracer.category("solve", ""), tracer.category("render", ""));
            let io = render.subcategory("io", "");
            let categories = [None, Some(&solve), Some(&render), Some(&io)];
            let mut open: Vec<(UsageGuard, f64, usize, usize)> = Vec::new();
            for &(action, place, kind, rate, eighths) in &steps {
                let (chosen, rate) = (usize::from(rate) % open.len().max(1), f64::from(rate));
                match action {
                    0 if !open.is_empty() => open.remove(chosen).0.end(),
                    1 if !open.is_empty() => {
                        open[chosen].0.set_rate(rate);
                        open[chosen].1 = rate;
                    }
                    _ => {
                        let guard = match place {
                            0 | 1 => [&a, &b][place].usage(rate, categories[kind]),
                            2 => route.links()[0].usage(rate, categories[kind]),
                            _ => route.usage(rate, categories[kind]),
                        };
                        open.push((guard, rate, place, kind));
                    }
                }
                let seconds = f64::from(eighths) / 8.0;
                clock.advance(seconds);
                for &(_, rate, place, kind) in &open {
                    for variable in counted_in(place, kind) {
                        *work.entry(variable).or_default() += rate * seconds;
                    }
                }
            }
            drop(open);
            clock.advance(1.0);
        });
        let rows = Rows(traced.paje());
        for (container, variable) in (0..16).flat_map(|it| counted_in(it / 4, it % 4)) {
            let done = work.get(&(container, variable.clone())).copied().unwrap_or_default();
            prop_assert_eq!(
                rows.integral(container, &variable),
                done,
                "{} {}",
                container,
                variable
            );
        }
        Ok(())
    });
}
