//! Makes annotated calls that are easy to lose, in the way that the first argument names.

use std::thread;

use instr_core::{SimClock, Tracer, mpi_call, state};

#[state]
fn item() {}

#[state]
fn spread() {
    thread::scope(|threads| (0..3).for_each(|_| _ = threads.spawn(|| (0..5).for_each(|_| item()))));
}

#[state]
fn clean_up() {
    item();
}

struct Pool;

impl Drop for Pool {
    fn drop(&mut self) {
        clean_up();
    }
}

thread_local!(static POOL: Pool = const { Pool });

#[mpi_call(state = "send")]
fn send_bare(_to: usize) {}

#[mpi_call(state = "MPI_SNED")]
fn send_misspelt(_to: usize) {}

#[mpi_call]
fn fetch(src: usize) -> usize {
    src
}

#[mpi_call]
fn exchange_halos() {}

fn start(path: &str) -> Tracer {
    Tracer::builder().paje(path).start().unwrap()
}

fn simulate() -> Tracer {
    Tracer::builder().clock(SimClock::new()).paje("run.trace").start().unwrap()
}

#[instr_core::main(paje = "run.trace")]
fn end_threads(tracer: &Tracer) {
    let rank = tracer.rank(0);
    let run = |name: &str, work: Box<dyn FnOnce() + Send>| {
        let thread = thread::Builder::new().name(name.into()).spawn(|| POOL.with(|_| work()));
        thread.unwrap().join().unwrap();
    };
    run("with a row", Box::new(item));
    run("in a rank", Box::new(move || rank.run(item)));
    run("idle", Box::new(|| ()));
}

#[cfg(unix)]
#[allow(unsafe_code)]
#[instr_core::main(paje = "run.trace")]
fn daemon() {
    item();
    // SAFETY: the process has one thread.
    assert_eq!(unsafe { libc::daemon(1, 1) }, 0);
    spread();
}

fn main() {
    match &*std::env::args().nth(1).expect("the name of a case") {
        "pool" => {
            let tracer = start("run.trace");
            item();
            tracer.rank(0).run(spread);
        }
        "one after another" => {
            for path in ["first.trace", "run.trace"] {
                let _tracer = start(path);
                spread();
            }
        }
        "two tracers" => {
            let tracers = [start("run.trace"), start("other.trace")];
            tracers.iter().for_each(|tracer| tracer.rank(0).run(spread));
        }
        "capture" => assert_eq!(instr_core::capture(spread).1.state_names(), ["spread"]),
        "simulation dropped" => simulate().rank(0).run(spread),
        "simulation finished" => {
            let tracer = simulate();
            tracer.rank(0).run(spread);
            tracer.finish().unwrap();
        }
        case @ ("report printed" | "notes printed" | "report kept until the exit") => {
            let tracer = simulate();
            tracer.rank(0).run(spread);
            let report = tracer.finish().unwrap();
            match case {
                "report printed" => eprintln!("{report}"),
                "notes printed" => report.notes().iter().for_each(|note| eprintln!("{note}")),
                _ => std::process::exit(0),
            }
        }
        "simulation exits" => {
            let tracer = simulate();
            tracer.rank(0).run(spread);
            std::process::exit(0);
        }
        "simulation aborts" => {
            let tracer = simulate();
            tracer.rank(0).run(spread);
            exchange_halos();
            tracer.category("work", "no colour");
            std::process::abort();
        }
        "simulation keeps its journal" => {
            let builder = Tracer::builder().clock(SimClock::new()).paje("run.trace");
            builder.option("tracing/keep-journal", "yes").start().unwrap().rank(0).run(spread);
        }
        "guard moves" => {
            let tracer = start("run.trace");
            let (first, second) = (tracer.rank(0), tracer.rank(1));
            first.run(|| {
                let job = instr_core::scope!("job", container = second);
                item();
                let end_job = || second.run(|| (drop(job), clean_up()));
                thread::scope(|threads| _ = threads.spawn(end_job));
                item();
            });
        }
        "thread ends" => end_threads(),
        #[cfg(unix)]
        "daemon" => daemon(),
        "no operations" => start("run.trace").rank(0).run(|| {
            send_bare(1);
            send_misspelt(1);
            fetch(1);
            exchange_halos();
        }),
        other => panic!("there is no case `{other}`"),
    }
}
