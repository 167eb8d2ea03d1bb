//! The places in the program that its calls come from.

use std::fs;

use instr_tests::Scratch;
use mpi::traits::{Communicator, Destination, Source};

use crate::harness::{Mpi, Run, in_package, is_rank, this_test};

const LAYERED: &str = "tests/programs/layered.c";
const WITH_PLACES: &str = "tracing/call-location:yes";

/// The file and the first line of `source` that holds `text`.
fn place_of(source: &str, text: &str) -> String {
    let code = fs::read_to_string(in_package(source)).unwrap();
    let line = code.lines().position(|line| line.contains(text)).unwrap() + 1;
    format!("{}:{line}", source.rsplit('/').next().unwrap())
}

/// The places of rank 0's calls of `name`.
fn places(run: &Run, name: &str) -> Vec<String> {
    let states = run.paje().states_on("rank-0").into_iter().filter(|state| state.value == name);
    let place = |extra: &[String]| {
        let file = extra.iter().position(|field| field.contains('/')).expect("it has a file");
        format!("{}:{}", extra[file].rsplit('/').next().unwrap(), extra[file + 1])
    };
    states.map(|state| place(&state.extra)).collect()
}

fn trace_layered(flags: &[&str], options: &str) -> Run {
    let (mpi, folder) = (Mpi::OpenMpi, Scratch::new());
    let program = mpi.compile_with(LAYERED, flags, &folder);
    Run::with_options(mpi.preloading(2, &folder).arg(program), folder, options)
}

#[test]
fn a_call_has_the_line_that_makes_it() {
    let run = trace_layered(&["-g"], WITH_PLACES);
    assert_eq!(
        places(&run, "MPI_Send"),
        [place_of(LAYERED, "/* send */"), place_of(LAYERED, "/* send */")]
    );
    assert_eq!(places(&run, "MPI_Barrier"), [place_of(LAYERED, "/* barrier */")]);
    assert_eq!(places(&run, "MPI_Finalize"), [place_of(LAYERED, "MPI_Finalize")]);
}

#[test]
fn the_summary_says_which_line_waits_and_which_work_is_the_cause() {
    let summary = trace_layered(&["-g"], "").summary();
    let mut sites = summary["sites"].as_array().unwrap().iter();
    let receive = sites.find(|site| site["state"] == "MPI_Recv").unwrap();
    assert_eq!((&receive["function"], &receive["calls"]), (&"transfer".into(), &2.into()));
    let place = format!("{}:{}", receive["file"].as_str().unwrap(), receive["line"]);
    assert!(place.ends_with(&place_of(LAYERED, "/* receive */")), "{receive}");
    assert!(receive["wait_seconds"].as_f64().unwrap() > 0.2, "{receive}");

    let [from, to] = ["/* barrier */", "/* send */"].map(|it| place_of(LAYERED, it));
    let work = format!("work from {from} to {to}");
    assert_eq!(
        [&summary["delays"][0]["state"], &summary["delays"][0]["container"]],
        [&*work, "rank-0"]
    );
    assert_eq!(summary["critical_path"]["states"][0]["state"], work);
}

#[test]
fn without_debug_information_a_place_is_a_function_or_an_offset() {
    for (flags, start) in [(&[][..], "transfer"), (&["-s"], "layered+0x")] {
        let summary = trace_layered(flags, "").summary();
        let mut sites = summary["sites"].as_array().unwrap().iter();
        let send = sites.find(|site| site["state"] == "MPI_Send").unwrap();
        assert!(send["function"].as_str().unwrap().starts_with(start), "{send}");
        assert!(send["file"].is_null() && send["line"].is_null(), "{send}");
        let cause = summary["delays"][0]["state"].as_str().unwrap();
        assert!(cause.contains(&format!(" to MPI_Send in {start}")), "{cause}");
    }
}

#[test]
fn a_deeper_call_path_looks_past_the_programs_own_layer() {
    let run = trace_layered(&["-g"], &format!("{WITH_PLACES} tracing/call-depth:2"));
    assert_eq!(
        places(&run, "MPI_Send"),
        ["/* first */", "/* second */"].map(|it| place_of(LAYERED, it))
    );
}

#[test]
fn the_line_is_the_programs_in_each_fortran_binding() {
    let source = "tests/programs/exchange.F90";
    for mpi in Mpi::all().into_iter().filter(|&mpi| mpi != Mpi::StandardAbi) {
        for binding in ["-DBINDING=1", "-DBINDING=3"] {
            let folder = Scratch::new();
            let flags = [binding, "-g", "-fallow-argument-mismatch", "-o", "exchange"];
            mpi.compiler("mpifort")
                .arg(in_package(source))
                .args(flags)
                .in_folder(folder.path())
                .succeed();
            let run = Run::with_options(
                mpi.preloading(2, &folder).arg("./exchange"),
                folder,
                WITH_PLACES,
            );
            for name in ["MPI_Send", "MPI_Waitall", "MPI_Allreduce"] {
                assert_eq!(
                    places(&run, name),
                    [place_of(source, &format!("call {name}"))],
                    "{mpi:?} {binding}"
                );
            }
        }
    }
}

/// CI builds the tests without debug information, so this program has no lines there.
#[test]
fn the_function_is_the_programs_behind_rsmpi() {
    #[inline(never)]
    fn never_received(world: &impl Communicator) {
        world.process_at_rank(0).send(&1);
        std::hint::black_box(());
    }
    if is_rank() {
        let universe = mpi::initialize().unwrap();
        let world = universe.world();
        match world.rank() {
            0 => _ = world.process_at_rank(1).receive_with_tag::<i32>(1),
            _ => {
                never_received(&world);
                world.process_at_rank(0).send_with_tag(&1, 1);
            }
        }
        return;
    }
    let folder = Scratch::new();
    let report = Run::of(this_test(Mpi::OpenMpi.mpirun(2, &folder)), folder).output.stderr;
    let function = "mpi::lines::the_function_is_the_programs_behind_rsmpi::never_received";
    assert!(report.contains(&format!("a call of `MPI_Send` in `{function}`")), "{report}");
}
