//! Annotated functions in a program that has `instr-mpi` linked in.

use std::ffi::CStr;
use std::sync::Barrier;
use std::{env, mem, ptr, thread};

use instr_core::mpi::Rank;
use instr_core::plugin::Hooks;
use instr_core::{ContainerType, EventType, Extra, Tracer, state};
use mpi::traits::{Communicator, CommunicatorCollectives, Destination, Source};

use super::support::{Bench, assert_clean, this_test, words};
use crate::harness::{Mpi, is_rank};
use crate::rows::names;

#[state]
fn before() {}

#[state]
fn after() {}

#[state]
fn helper(both_inside: &Barrier) {
    both_inside.wait();
    both_inside.wait();
}

#[state]
fn solve() {
    let universe = mpi::initialize().unwrap();
    universe.world().barrier();
    thread::spawn(|| helper(&Barrier::new(1))).join().unwrap();
}

#[test]
fn without_main_they_land_on_the_rank_between_init_and_finalize() {
    if is_rank() {
        before();
        let universe = mpi::initialize().unwrap();
        let both_inside = Barrier::new(2);
        thread::scope(|threads| {
            threads.spawn(|| helper(&both_inside));
            helper(&both_inside);
        });
        thread::spawn(|| helper(&Barrier::new(1))).join().unwrap();
        drop(universe);
        return after();
    }
    let bench = Bench::new(Mpi::OpenMpi);
    let output = bench.run(&[bench.mpi.mpirun_words(2), this_test()].concat());
    assert_clean(&output);
    assert_eq!(output.stderr.matches("calls before MPI_Init").count(), 1, "{}", output.stderr);
    assert_eq!(output.stderr.matches("ends in MPI_Finalize").count(), 2, "{}", output.stderr);
    assert_eq!(bench.folder.entries(), ["instr.trace"]);
    let dump = bench.paje("instr.trace");
    for rank in ["rank-0", "rank-1"] {
        assert_eq!(names(&dump, rank), ["MPI_Init_thread", "helper", "helper", "MPI_Finalize"]);
        let lanes = dump.containers().into_iter().filter(|lane| lane.parent == rank);
        assert_eq!(lanes.map(|lane| lane.type_name).collect::<Vec<_>>(), ["LANE"]);
    }
    assert_eq!(dump.states().iter().filter(|state| state.value == "helper").count(), 6);
}

#[test]
fn with_main_the_rank_takes_over_its_records_and_its_outputs() {
    #[instr_core::main(paje = "own.trace")]
    fn program() {
        before();
        solve();
        after();
    }
    if is_rank() {
        return program();
    }
    for is_recorded in [false, true] {
        let bench = Bench::new(Mpi::OpenMpi);
        let mpirun = [bench.mpi.mpirun_words(2), this_test()].concat();
        let output = bench.run(&if is_recorded { bench.recording(&[], mpirun) } else { mpirun });
        assert_clean(&output);
        assert!(!output.stderr.contains("calls before MPI_Init"), "{}", output.stderr);
        assert_eq!(output.stderr.matches("ends in MPI_Finalize").count(), 2, "{}", output.stderr);
        assert_eq!(bench.folder.entries(), ["own.trace"]);
        let dump = bench.paje("own.trace");
        assert!(dump.containers().iter().all(|row| ["MPI", "LANE"].contains(&&*row.type_name)));
        for rank in ["rank-0", "rank-1"] {
            let own = ["before", "solve", "MPI_Init_thread", "MPI_Barrier"];
            assert_eq!(names(&dump, rank)[..4], own);
        }
        let count = |name| dump.states().iter().filter(|state| state.value == name).count();
        assert_eq!(["helper", "after"].map(count), [2, 0]);
    }
}

#[test]
fn ranks_agree_on_the_names_of_functions_that_only_one_of_them_calls() {
    struct Disk;
    struct Cache;

    #[state]
    impl Disk {
        fn fetch() {}
    }
    #[state]
    impl Cache {
        fn fetch() {}
    }
    if is_rank() {
        let universe = mpi::initialize().unwrap();
        return [Disk::fetch, Cache::fetch][universe.world().rank() as usize]();
    }
    let bench = Bench::new(Mpi::OpenMpi);
    assert_clean(&bench.run(&[bench.mpi.mpirun_words(2), this_test()].concat()));
    let dump = bench.paje("instr.trace");
    assert_eq!(names(&dump, "rank-0")[1], "Disk::fetch");
    assert_eq!(names(&dump, "rank-1")[1], "Cache::fetch");
}

#[derive(ContainerType)]
struct Device;

#[derive(EventType)]
#[instr(on = Device)]
enum Power {
    On,
}

#[derive(Extra)]
struct Turn {
    number: i32,
}

#[state(extra = Turn { number })]
fn turn(number: i32) {}

/// It names the variables that a process declares as it starts, and its device.
const DECLARED: &str = "INSTR_TEST_DECLARED";

fn declare(tracer: &Tracer) {
    let Ok(names) = env::var(DECLARED) else { return };
    let rank = tracer.rank(env::var("OMPI_COMM_WORLD_RANK").unwrap().parse().unwrap());
    for name in names.split(',') {
        rank.set(&tracer.variable::<Rank>(name, "#808080"), name.len() as f64);
    }
    tracer.create::<Device>(&names).event(Power::On);
}

instr_core::plugin::submit!(Hooks::new("declare").on_start(declare));

#[test]
fn ranks_may_be_different_programs_with_types_and_containers_of_their_own() {
    if is_rank() {
        let universe = mpi::initialize().unwrap();
        let (world, own) = (universe.world(), universe.world().rank());
        turn(own);
        world.process_at_rank((own + 1) % 3).send(&0.5);
        world.process_at_rank((own + 2) % 3).receive::<f64>();
        return;
    }
    let bench = Bench::new(Mpi::OpenMpi);
    let declaring = |names| words(&[":", "-n", "1", "env", &format!("{DECLARED}={names}")]);
    let parts = [
        bench.mpirun(1, "ring 1"),
        declaring("x,yy"),
        this_test(),
        declaring("zzz,x"),
        this_test(),
    ];
    assert_clean(&bench.run(&bench.recording(&[], parts.concat())));

    let dump = bench.paje("instr.trace");
    assert_eq!(dump.messages().len(), 3);
    assert_eq!(names(&dump, "rank-0"), ["MPI_Init", "MPI_Sendrecv", "MPI_Finalize"]);
    let turns = dump.states().into_iter().filter(|state| state.value == "turn");
    let turns: Vec<_> =
        turns.map(|state| format!("{} {}", state.container, state.extra[0])).collect();
    assert_eq!(turns, ["rank-1 1", "rank-2 2"]);
    let variables = dump.variables().into_iter();
    let mut variables: Vec<_> =
        variables.map(|row| format!("{} {}={}", row.container, row.type_name, row.value)).collect();
    variables.sort();
    assert_eq!(variables, ["rank-1 x=1", "rank-1 yy=2", "rank-2 x=1", "rank-2 zzz=3"]);
    let events: Vec<_> = dump.events().into_iter().map(|event| event.container).collect();
    assert_eq!(events, ["x,yy", "zzz,x"]);
}

#[test]
#[allow(unsafe_code)]
fn with_main_and_only_the_preloaded_library_both_land_on_the_rank() {
    /// Calls the preloaded library's function, as a program without `instr-mpi` would.
    fn call(name: &CStr) {
        type Function = unsafe extern "C" fn(*const (), *const ()) -> i32;
        // SAFETY: `MPI_Init` takes two null pointers, and `MPI_Finalize` ignores them.
        unsafe {
            let function: Function = mem::transmute(libc::dlsym(libc::RTLD_NEXT, name.as_ptr()));
            assert_eq!(function(ptr::null(), ptr::null()), 0);
        }
    }

    #[instr_core::main]
    fn program() {
        before();
        call(c"MPI_Init");
        turn(0);
        call(c"MPI_Finalize");
        after();
    }
    if is_rank() {
        return program();
    }
    let bench = Bench::new(Mpi::OpenMpi);
    assert_clean(
        &bench.run(&bench.recording(&[], [bench.mpi.mpirun_words(2), this_test()].concat())),
    );
    assert_eq!(bench.folder.entries(), ["instr.trace"]);
    let states = names(&bench.paje("instr.trace"), "rank-1");
    assert_eq!(states, ["before", "MPI_Init", "turn", "MPI_Finalize", "after"]);
}
