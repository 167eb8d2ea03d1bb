//! What the reference cases don't do, in C programs under both MPIs.

use instr_tests::{PajeDump, Scratch, Tool};

use crate::harness::{Mpi, Run};
use crate::rows::{arrows, names, sizes};

/// Traces a program of `tests/programs` under each MPI, and checks that the trace is sound.
fn under_both(program: &str, ranks: usize, check: impl Fn(Mpi, &Run, &PajeDump)) {
    for mpi in Mpi::all() {
        let run = mpi.trace(format!("tests/programs/{program}.c"), ranks, &[]);
        run.assert_sound();
        check(mpi, &run, &run.paje());
    }
}

#[test]
fn a_matched_receive_takes_its_turn_at_the_probe() {
    under_both("probes_reversed", 2, |_, _, paje| {
        assert_eq!(sizes(paje, "rank-1", "MPI_Recv"), ["30"]);
        assert_eq!(sizes(paje, "rank-1", "MPI_Mrecv")[..2], ["20", "10"]);
        assert_eq!(paje.messages().len(), 3);
    });
}

#[test]
fn the_status_says_whether_a_request_was_cancelled() {
    under_both("cancels", 2, |_, _, paje| assert_eq!(arrows(paje), [(0, 1, 10), (0, 1, 20)]));
}

#[test]
fn errors_come_back_unchanged() {
    under_both("errors", 2, |mpi, run, paje| {
        let folder = Scratch::new();
        let untraced = mpi.mpirun(2, &folder).arg(run.folder.join("errors")).succeed().stdout;
        assert_eq!(run.output.stdout, untraced);
        // Open MPI 5 drops the error of a request whose status is ignored.
        let errors = if mpi == Mpi::OpenMpi5 { 6 } else { 7 };
        assert_eq!(untraced.lines().filter(|class| *class != "0").count(), errors);
        assert_eq!(arrows(paje), [(0, 1, 5), (0, 1, 100), (0, 1, 200)]);
        assert_eq!(sizes(paje, "rank-1", "MPI_Recv"), ["100", "5"]);
        assert_eq!(names(paje, "rank-1")[2..6], ["MPI_Send", "MPI_Send", "MPI_Isend", "MPI_Bcast"]);
    });
}

#[test]
fn an_inter_communicator_has_its_messages_and_its_collectives() {
    under_both("inter", 3, |_, run, paje| {
        assert_eq!(arrows(paje), [(1, 0, 20), (1, 2, 30), (2, 1, 10)]);
        assert_eq!(run.reported("note"), [""; 0]);
    });
}

#[test]
fn messages_to_a_spawned_process_are_reported() {
    let folder = Scratch::new();
    let program = Mpi::OpenMpi.compile("tests/programs/spawn.c", &folder);
    // Only TCP connects two runs.
    let words = Mpi::OpenMpi.mpirun_words(1).into_iter().map(|word| word.replace("vader", "tcp"));
    let preload = format!("LD_PRELOAD={}", crate::harness::library().display());
    let mpirun = Tool::new("env")
        .args(words)
        .args(["--mca", "btl_tcp_if_include", "lo", "-x", &preload])
        .arg(program)
        .in_folder(folder.path());
    let run = Run::of(mpirun, folder);
    run.assert_sound();
    let note = "the TI trace leaves out calls of MPI_Comm_spawn, MPI_Sendrecv";
    assert!(run.reported("note").contains(&note), "{}", run.output.stderr);
    assert_eq!(arrows(&run.paje()), []);
}

#[test]
fn communicators_of_the_same_members_stay_apart() {
    under_both("namesakes", 2, |_, _, paje| {
        assert_eq!(sizes(paje, "rank-1", "MPI_Recv"), ["7", "6", "5", "4", "3", "2", "1"]);
    });
}

#[test]
fn collectives_take_their_sizes_from_the_arguments_that_count() {
    under_both("started_collectives", 2, |_, _, paje| {
        let sent = |rank| -> Vec<String> {
            paje.states_on(rank)[1..10].iter().map(|state| state.extra[0].clone()).collect()
        };
        assert_eq!(sent("rank-0"), ["4", "4", "4", "24", "24", "12", "40", "28", "36"]);
        assert_eq!(sent("rank-1"), ["8", "12", "8", "24", "24", "12", "40", "28", "36"]);
    });
}

#[test]
fn threads_of_a_rank_call_at_once() {
    under_both("threads", 2, |_, run, paje| {
        let each = |from| (1..=4).flat_map(move |bytes| [(from, 1 - from, bytes); 25]);
        assert_eq!(arrows(paje), Vec::from_iter(each(0).chain(each(1))));
        assert_eq!(paje.states().iter().filter(|state| state.value == "MPI_Waitall").count(), 200);
        assert!(run.reported("note").is_empty(), "{}", run.output.stderr);
    });
}

#[test]
fn pcontrol_hides_calls_and_keeps_the_replay_whole() {
    under_both("pcontrol", 2, |_, run, paje| {
        assert_eq!(arrows(paje), [(0, 1, 10), (0, 1, 30)]);
        assert_eq!(names(paje, "rank-0"), ["MPI_Init", "MPI_Send", "MPI_Send", "MPI_Finalize"]);
        assert_eq!(run.ti().paired_messages().len(), 3);
    });
}

#[test]
fn failed_polls_are_one_state_unless_there_is_work_between_them() {
    under_both("polls", 2, |_, run, paje| {
        let (states, names) = (paje.states_on("rank-1"), names(paje, "rank-1"));
        assert_eq!(names[1..21], ["MPI_Iprobe"; 20]);
        assert_eq!(names[21..23], ["MPI_Irecv", "MPI_Test"]);
        let barrier = names.iter().position(|name| name == "MPI_Barrier").unwrap();
        // An interrupt may split the thousand polls.
        assert!(barrier < 40, "{names:?}");
        assert_eq!(paje.links()[0].end, states[states.len() - 2].end);

        assert!(states[1..22].windows(2).all(|pair| pair[1].start - pair[0].end >= 0.001));
        let ti = run.ti();
        let work = &ti.actions(1)[1];
        assert_eq!(work.name, "compute");
        assert!(work.args[0].parse::<f64>().unwrap() >= 19e6, "{work:?}");
    });
}

#[test]
fn a_run_of_failed_polls_ends_with_the_last_though_its_thread_records_no_more() {
    under_both("last_polls", 1, |_, _, paje| {
        let [_, barrier, _] = &paje.states_on("rank-0")[..] else { panic!("{paje:?}") };
        let [polls] = &paje.states_on("thread-0.1")[..] else { panic!("{paje:?}") };
        assert!(polls.end - polls.start >= 0.019 && polls.end <= barrier.start, "{polls:?}");
    });
}

#[test]
fn a_receive_whose_request_is_freed_has_its_arrow() {
    under_both("freed", 2, |_, _, paje| {
        assert_eq!(arrows(paje), [(0, 1, 10), (0, 1, 20)]);
        let end_of = |name| paje.states().into_iter().find(|it| it.value == name).unwrap().end;
        let ends: Vec<f64> = paje.links().iter().map(|link| link.end).collect();
        assert_eq!(ends, ["MPI_Request_free", "MPI_Ssend"].map(end_of));
    });
}

#[test]
fn a_threads_work_before_its_first_call_and_after_its_last_is_kept() {
    under_both("worker", 1, |_, run, _| {
        let ti = run.ti();
        let work = ti.actions(0).iter().filter(|action| action.name == "compute");
        let flops = work.map(|action| action.args[0].parse::<f64>().unwrap());
        assert_eq!(flops.filter(|&flops| flops >= 49e6).count(), 2, "{:?}", ti.actions(0));
    });
}

#[test]
fn the_calls_that_a_library_makes_for_windows_and_files_get_no_states() {
    under_both("window_and_file", 2, |_, run, paje| {
        let window =
            ["MPI_Win_allocate", "MPI_Win_fence", "MPI_Put", "MPI_Win_fence", "MPI_Win_free"];
        let file = ["MPI_File_open", "MPI_File_write_at_all", "MPI_File_iread_at"];
        let end = ["MPI_Wait", "MPI_File_close", "MPI_Finalize"];
        assert_eq!(names(paje, "rank-0")[1..], [&window[..], &file, &end].concat());
        assert_eq!(run.reported("note"), [""; 0]);
        assert!(!run.folder.read("run.trace").contains("MPI_Bcast"), "an unused state is defined");
    });
}
