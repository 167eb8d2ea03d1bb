//! The tracer of `#[instr_core::main]`, in programs that end or go on in unusual ways.

use std::path::PathBuf;

use instr_core::{Tracer, current, state};
use instr_tests::{PajeDump, Scratch, in_own_process, in_own_process_until_exit};

#[state]
fn work(inside: impl FnOnce()) {
    inside();
}

#[instr_core::main(paje = "main.trace")]
fn program(body: impl FnOnce()) {
    body();
}

fn in_folder(scratch: &Scratch) -> String {
    format!("cd '{}'", scratch.path().display())
}

#[test]
fn an_exit_writes_the_trace_and_keeps_its_status() {
    let body = || program(|| work(|| work(|| std::process::exit(7))));
    let (scratch, status) = in_own_process_until_exit(body);
    assert_eq!(status, Some(7));
    assert_eq!(PajeDump::of(scratch.join("main.trace")).states().len(), 2);
    assert_eq!(scratch.entries(), ["main.trace"]);
}

#[test]
fn a_second_traced_run_gives_the_thread_a_new_row() {
    let scratch = Scratch::new();
    in_own_process(&in_folder(&scratch), || {
        program(|| work(|| ()));
        program(|| (0..3).for_each(|_| work(|| ())));
        assert_eq!(PajeDump::of("main.trace").states().len(), 3);
    });
}

#[test]
fn a_row_may_be_used_after_its_thread_has_ended() {
    let scratch = Scratch::new();
    let printed = in_own_process(&in_folder(&scratch), || {
        program(|| std::thread::spawn(current).join().unwrap().run(|| work(|| ())));
        assert_eq!(PajeDump::of("main.trace").states()[0].container, "thread-1");
    });
    assert_eq!(printed.unwrap_or_default(), "");
}

#[test]
fn main_lends_its_tracer_and_still_finishes_it_at_an_exit() {
    #[instr_core::mpi_call("MPI_BARRIER")]
    fn barrier() {}

    #[instr_core::main(paje = PathBuf::from("main.trace"), ti = String::from("main.ti"))]
    fn with_ranks(ranks: usize, tracer: &Tracer, status: i32) {
        tracer.rank(0).run(barrier);
        let counts = tracer.flush().unwrap().counts();
        assert_eq!((counts.containers, counts.states), (1, 1), "the idle main thread has no row");
        (1..ranks).for_each(|rank| tracer.rank(rank).run(barrier));
        std::process::exit(status);
    }

    let (scratch, status) = in_own_process_until_exit(|| with_ranks(3, 7));
    assert_eq!(status, Some(7));
    assert_eq!(PajeDump::of(scratch.join("main.trace")).states().len(), 3);
    assert_eq!(scratch.entries(), ["main.ti", "main.ti_files", "main.trace"]);
    let last = std::fs::read_to_string(scratch.join("main.ti_files/rank-2.txt")).unwrap();
    assert!(last.contains("2 barrier\n"), "{last}");
}
