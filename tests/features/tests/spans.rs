//! Spans of the `tracing` crate, as states.

use std::pin::pin;
use std::task::{Context, Poll, Waker};

use instr_core::captured::Trace;
use instr_core::{ContainerType, SimClock, Tracer, TracingLayer, capture, state};
use instr_tests::{PajeDump, Scratch, draw_with_vite};
use tracing::instrument::WithSubscriber;
use tracing::{Dispatch, Instrument, field, info_span};
use tracing_subscriber::layer::SubscriberExt;

#[derive(ContainerType)]
struct Server;

fn dispatch() -> Dispatch {
    tracing_subscriber::registry().with(TracingLayer::new()).into()
}

fn with_layer<R>(work: impl FnOnce() -> R) -> R {
    tracing::dispatcher::with_default(&dispatch(), work)
}

fn shape(trace: &Trace) -> Vec<(&str, &str, usize)> {
    trace
        .states()
        .iter()
        .map(|state| (state.container.as_str(), state.name.as_str(), state.depth))
        .collect()
}

#[state]
fn annotated(inside: impl FnOnce()) {
    inside();
}

#[test]
fn spans_and_annotated_calls_nest_in_each_other() {
    let inner = || info_span!("inner").in_scope(|| ());
    let ((), trace) =
        capture(|| with_layer(|| annotated(|| info_span!("outer").in_scope(|| annotated(inner)))));
    let expected = ["annotated", "outer", "annotated", "inner"].into_iter().zip(0..);
    assert_eq!(
        shape(&trace),
        expected.map(|(name, depth)| ("capture", name, depth)).collect::<Vec<_>>()
    );
    assert!(trace.report().problems().is_empty(), "{}", trace.report());
}

#[test]
fn fields_are_extra_data_even_if_recorded_late() {
    let scratch = Scratch::new();
    let tracer = Tracer::builder().paje(scratch.join("a.trace")).start().unwrap();
    tracer.create::<Server>("s").run(|| {
        with_layer(|| {
            let span = info_span!(
                "get page",
                http.path = "/a \"b\"",
                status = field::Empty,
                never = field::Empty
            );
            span.in_scope(|| _ = span.record("status", 200));
        });
    });
    tracer.finish().unwrap();
    draw_with_vite(scratch.join("a.trace"));
    let states = PajeDump::of(scratch.join("a.trace")).states();
    assert_eq!((states.len(), states[0].value.as_str()), (1, "get page"));
    assert_eq!(states[0].extra, ["/a 'b'", "200", "NA"]);
}

#[test]
fn an_instrumented_future_is_one_state_however_often_it_is_polled() {
    let clock = SimClock::new();
    let pending_thrice = || {
        let mut polls = 0..3;
        std::future::poll_fn(move |_| polls.next().map_or(Poll::Ready(()), |_| Poll::Pending))
    };
    let interleave = || {
        let mut first = pin!(pending_thrice().instrument(info_span!("first")));
        let mut second = pin!(pending_thrice().instrument(info_span!("second")));
        let mut context = Context::from_waker(Waker::noop());
        while first.as_mut().poll(&mut context).is_pending()
            | second.as_mut().poll(&mut context).is_pending()
        {
            clock.advance(1.0);
        }
    };
    let builder = Tracer::builder().clock(clock.clone());
    let ((), trace) = builder
        .capture(|tracer| tracer.create::<Server>("s").run(|| with_layer(interleave)))
        .unwrap();
    assert_eq!(shape(&trace), [("s", "first", 0), ("s lane 1", "second", 0)]);
    assert!(trace.states().iter().all(|state| (state.start, state.end) == (0.0, 3.0)));
}

#[test]
fn a_task_spawned_inside_a_span_is_in_that_spans_container() {
    let ((), trace) = capture(|| {
        let (runtime, dispatch) =
            (tokio::runtime::Builder::new_multi_thread().build().unwrap(), dispatch());
        tracing::dispatcher::with_default(&dispatch, || {
            let _request = info_span!("request").entered();
            let task = async { annotated(|| ()) }.instrument(info_span!("query"));
            runtime.block_on(runtime.spawn(task.with_subscriber(dispatch.clone()))).unwrap();
            // A worker may still be dropping the task, and with it the span.
            drop(runtime);
        });
    });
    assert_eq!(shape(&trace)[..2], [("capture", "request", 0), ("capture lane 1", "query", 0)]);
}

#[test]
fn spans_may_be_left_in_any_order() {
    let ((), trace) = capture(|| {
        with_layer(|| {
            let (outer, inner) = (info_span!("outer"), info_span!("inner"));
            let (first, second) = (outer.enter(), inner.enter());
            drop(first);
            drop(second);
            drop((inner, outer));
            annotated(|| annotated(|| ()));
        });
    });
    let after = [("capture", "annotated", 0), ("capture", "annotated", 1)];
    assert_eq!(shape(&trace), [[("capture", "outer", 0), ("capture", "inner", 1)], after].concat());
}

#[test]
fn filters_go_by_target_and_name_and_a_pause_hides_spans() {
    let builder = Tracer::builder().filter("db=off,commit=on");
    let record = |tracer: &Tracer| {
        info_span!(target: "db::pool", "connect").in_scope(|| ());
        info_span!(target: "db::pool", "commit").in_scope(|| ());
        info_span!(target: "web", "serve").in_scope(|| ());
        let _never_entered = info_span!("idle");
        tracer.pause();
        info_span!(target: "web", "paused").in_scope(|| ());
    };
    let ((), trace) = builder
        .capture(|tracer| tracer.create::<Server>("s").run(|| with_layer(|| record(tracer))))
        .unwrap();
    assert_eq!(trace.state_names(), ["commit", "serve"]);
}

/// Reads the current span's extensions, as a `SpanTrace` of `tracing-error` does when it is shown.
fn look_at_current_span() {
    tracing::Span::with_subscriber(&tracing::Span::current(), |(id, dispatch)| {
        let registry = dispatch.downcast_ref::<tracing_subscriber::Registry>().unwrap();
        drop(tracing_subscriber::registry::LookupSpan::span(registry, id).unwrap().extensions());
    });
}

#[test]
fn a_value_and_a_clock_may_look_at_the_span_that_is_being_recorded() {
    struct Curious;

    impl std::fmt::Debug for Curious {
        fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            look_at_current_span();
            formatter.write_str("curious")
        }
    }

    let clock = || {
        look_at_current_span();
        0.0
    };
    let load = || {
        let span = info_span!("load", rows = 3, why = field::Empty);
        span.in_scope(|| _ = span.record("why", field::debug(Curious)));
    };
    let scratch = Scratch::new();
    let tracer = Tracer::builder().paje(scratch.join("a.trace")).clock_fn(clock).start().unwrap();
    tracer.create::<Server>("server").run(|| with_layer(load));
    tracer.finish().unwrap();
    assert_eq!(PajeDump::of(scratch.join("a.trace")).states()[0].extra, ["3", "curious"]);
}

#[test]
fn a_span_outside_any_container_is_noted() {
    let outside = |_: &Tracer| with_layer(|| info_span!("load").in_scope(|| {}));
    let ((), trace) = Tracer::builder().capture(outside).unwrap();
    let report = trace.report().to_string();
    assert!(report.contains("note: a span of `tracing` was entered outside any"), "{report}");
}
