//! `container`, `time`, `end_time`, `when` and `crate`.

use std::cell::Cell;
use std::num::ParseFloatError;
use std::time::Duration;

use instr_core::{
    Container, ContainerType, Current, Extra, ProblemKind, StateType, capture, state,
};

use crate::{problems, simulated, timeline};

#[derive(ContainerType)]
struct Site;

#[derive(ContainerType)]
#[instr(parent = Site)]
struct Worker;

#[derive(Clone, Copy, StateType)]
#[instr(on = Site)]
enum Phase {
    Open,
    Close,
}

#[state]
fn inner() {}

#[test]
fn a_container_holds_the_call_and_those_inside_it() {
    #[state(phase, container = site)]
    fn outer(site: &Container<Site>, phase: Phase) {
        inner();
    }
    let trace = simulated(|tracer, clock| {
        let (a, b) = (tracer.create::<Site>("a"), tracer.create::<Site>("b"));
        a.run(|| {
            outer(&b, Phase::Close);
            clock.set(1.0);
            inner();
        });
    });
    let expected = [("Close", "b", 0.0, 0.0), ("inner", "b", 0.0, 0.0), ("inner", "a", 1.0, 1.0)];
    assert_eq!(timeline(&trace), expected);
}

#[test]
fn a_container_may_be_untyped_or_absent() {
    #[state(Phase::Open, container = place)]
    fn open(place: Option<&Current>) {}
    let trace = simulated(|tracer, _| {
        let (a, b) = (tracer.create::<Site>("a"), tracer.create::<Site>("b"));
        a.run(|| [None, Some(&b.into())].map(open));
    });
    assert_eq!(timeline(&trace), [("Open", "a", 0.0, 0.0), ("Open", "b", 0.0, 0.0)]);
}

#[test]
fn a_typed_state_finds_the_nearest_container_of_its_type_or_is_reported() {
    #[state(Phase::Open)]
    fn open() {}
    let trace = simulated(|tracer, _| {
        tracer.create::<Site>("site").create::<Worker>("worker").run(open);
        tracer.rank(0).run(open);
    });
    assert_eq!(timeline(&trace), [("Open", "site", 0.0, 0.0)]);
    assert_eq!(problems(&trace), [ProblemKind::NoContainer]);
}

#[test]
fn time_is_read_at_entry_and_at_every_exit() {
    #[state(time = *now)]
    fn advance(now: &mut f64, text: &str) -> Result<(), ParseFloatError> {
        *now += 1.0;
        *now += text.parse::<f64>()?;
        Ok(())
    }
    let mut now = 1.0;
    let trace = simulated(|tracer, _| {
        tracer.rank(0).run(|| ["x", "2"].map(|text| advance(&mut now, text).is_ok()));
    });
    assert_eq!(
        timeline(&trace),
        [("advance", "rank-0", 1.0, 2.0), ("advance", "rank-0", 2.0, 5.0)]
    );
}

#[test]
fn end_time_overrides_the_exit() {
    #[state(time = start, end_time = start + Duration::from_secs(2))]
    fn fixed(start: Duration) {}
    #[state(time = start, end_time = ret)]
    fn planned(start: u32) -> Option<u32> {
        (start < 7).then_some(start + 1)
    }
    #[state(end_time = 10)]
    fn from_the_clock() {}
    let trace = simulated(|tracer, clock| {
        tracer.rank(0).run(|| {
            fixed(Duration::from_secs(1));
            assert_eq!([4, 7].map(planned), [Some(5), None]);
            clock.set(8.0);
            from_the_clock();
        });
    });
    let times: Vec<_> = trace.states().iter().map(|state| (state.start, state.end)).collect();
    assert_eq!(
        (times, problems(&trace)),
        (vec![(1.0, 3.0), (4.0, 5.0), (7.0, 7.0), (8.0, 10.0)], vec![])
    );
}

#[derive(Extra)]
struct Count(u32);

#[state(when = wanted, extra = Count(evaluated.replace(evaluated.get() + 1)))]
fn counted(wanted: bool, evaluated: &Cell<u32>) {
    inner();
}

#[test]
fn when_decides_whether_there_is_a_state() {
    let evaluated = Cell::new(0);
    let (_, trace) = capture(|| [false, true].map(|wanted| counted(wanted, &evaluated)));
    assert_eq!((trace.state_names(), evaluated.get()), (vec!["inner", "counted", "inner"], 1));
}

#[test]
fn an_expression_may_call_annotated_functions() {
    #[state]
    fn measure() -> u32 {
        1
    }
    #[state(extra = Count(measure()))]
    fn measured() {}
    assert_eq!(capture(measured).1.state_names(), ["measure", "measured"]);
}

mod facade {
    pub use instr_core as tracer;
}

#[test]
fn crate_names_a_re_export() {
    #[derive(facade::tracer::StateType)]
    #[instr(crate = facade::tracer)]
    struct Busy;
    #[facade::tracer::state(Busy, crate = self::facade::tracer)]
    fn work() {}
    assert_eq!(capture(work).1.state_names(), ["Busy"]);
}

#[test]
fn arguments_may_be_fragments_of_a_macro() {
    macro_rules! function {
        ($name:literal, $color:literal, $count:expr, $home:path) => {
            #[state($name, color = $color, extra = Count($count * 2), crate = $home)]
            fn work() {}
        };
    }
    function!("given", "#d62728", 1 + 2, facade::tracer);
    let ((), trace) = capture(work);
    assert_eq!((trace.state_names(), &*trace.states()[0].extra[0].1), (vec!["given"], "6"));
}
