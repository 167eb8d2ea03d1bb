//! The plug-in's hooks `run`, among two of the program's own.

use std::cell::Cell;

use instr_core::plugin::{self, Hooks};
use instr_core::{Builder, SimClock, Tracer};
use instr_tests::{PajeDump, Scratch};

thread_local! {
    /// Hooks run on the thread that starts or finishes the tracer, so tests don't share this.
    static CALLS: Cell<u32> = const { Cell::new(0) };
}

fn mark(tracer: &Tracer, value: &str) {
    CALLS.set(CALLS.get() + 1);
    tracer.mark("run", value);
}

// Not in the order of their names, which is the one that counts.
plugin::submit!(
    Hooks::new("zone").on_start(|it| mark(it, "zone start")).on_end(|it| mark(it, "zone end"))
);
plugin::submit!(
    Hooks::new("audit").on_start(|it| mark(it, "audit start")).on_end(|it| mark(it, "audit end"))
);

fn builder(scratch: &Scratch, clock: &SimClock) -> Builder {
    Tracer::builder().clock(clock.clone()).paje(scratch.join("run.trace"))
}

#[test]
fn hooks_record_around_the_program_in_the_order_of_their_names() {
    let endings: [fn(Tracer); 2] = [|tracer| drop(tracer.finish().unwrap()), drop];
    for end in endings {
        let (scratch, clock) = (Scratch::new(), SimClock::new());
        let tracer = builder(&scratch, &clock).start().unwrap();
        tracer.mark("run", "program");
        // A flush is not the end.
        tracer.flush().unwrap();
        clock.set(2.0);
        end(tracer);

        let events = PajeDump::of(scratch.join("run.trace")).events();
        let marks: Vec<_> = events.iter().map(|it| (it.time, it.value.as_str())).collect();
        assert_eq!(
            marks[..4],
            ["audit start", "start", "zone start", "program"].map(|it| (0.0, it))
        );
        assert_eq!(marks[4..], ["zone end", "end", "audit end"].map(|it| (2.0, it)));
    }
}

#[test]
fn hooks_run_only_while_tracing_is_on() {
    for (tracing, calls) in [("no", 0), ("yes", 4)] {
        let scratch = Scratch::new();
        let tracer = builder(&scratch, &SimClock::new()).option("tracing", tracing).start();
        tracer.unwrap().finish().unwrap();
        assert_eq!(CALLS.take(), calls);
    }
}
