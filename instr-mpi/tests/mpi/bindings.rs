//! The ways in which a program's calls reach MPI: from Fortran, through other tools, and from
//! libraries that are loaded at run time.

use std::path::{Path, PathBuf};

use instr_tests::{Scratch, Tool};

use crate::harness::{Mpi, Run, in_package, instr, library};
use crate::rows::{arrows, names, sizes};

const EXCHANGE: &str = "tests/programs/exchange.c";
const SHARED: [&str; 2] = ["-shared", "-fPIC"];

/// Checks the trace of `exchange.c` or `exchange.F90`.
#[track_caller]
fn assert_has_the_exchange(run: &Run) {
    run.assert_sound();
    let paje = run.paje();
    assert_eq!(arrows(&paje), [(0, 1, 40), (0, 1, 80), (1, 0, 84)]);
    let calls =
        ["Init", "Recv", "Comm_split", "Irecv", "Isend", "Waitall", "Allreduce", "Finalize"];
    assert_eq!(names(&paje, "rank-1"), calls.map(|name| format!("MPI_{name}")));
    assert_eq!(sizes(&paje, "rank-1", "MPI_Allreduce"), ["12"]);
}

/// `instr record`, which still needs its command.
fn record(folder: &Scratch) -> Tool {
    let tool = Tool::new(instr()).args(["record", "--library"]).arg(library()).arg("--");
    tool.env("TMPDIR", folder.path()).in_folder(folder.path())
}

/// Compiles a C file without any MPI.
fn compile_plain(source: &str, flags: &[&str], output: PathBuf) -> PathBuf {
    Tool::new("cc").arg(in_package(source)).args(flags).arg("-o").arg(&output).succeed();
    output
}

fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

#[test]
fn c_and_each_fortran_binding_give_the_same_trace() {
    for mpi in Mpi::all() {
        assert_has_the_exchange(&mpi.trace(EXCHANGE, 2, &[]));
        // The standard ABI comes with no Fortran binding.
        let bindings = if mpi == Mpi::StandardAbi { 0 } else { 3 };
        for binding in 1..=bindings {
            println!("binding {binding}");
            let folder = Scratch::new();
            let compiler = mpi.compiler("mpifort").arg(in_package("tests/programs/exchange.F90"));
            let flags =
                [&format!("-DBINDING={binding}"), "-fallow-argument-mismatch", "-o", "exchange"];
            compiler.args(flags).in_folder(folder.path()).succeed();
            assert_has_the_exchange(&Run::of(mpi.preloading(2, &folder).arg("./exchange"), folder));
        }
    }
}

#[test]
fn another_tool_works_too_wherever_it_stands() {
    let source = in_package("tests/programs/other_tool.c");
    for mpi in Mpi::all() {
        let built = Scratch::new();
        let tool = mpi.compile_with(&source, &SHARED, &built);
        let (tool, own) = (text(&tool), library().display().to_string());
        for (flags, preload) in [
            (None, format!("{tool}:{own}")),
            (None, format!("{own}:{tool}")),
            (Some(tool), own.clone()),
            (Some(text(&source)), own.clone()),
        ] {
            let folder = Scratch::new();
            let program = mpi.compile_with(EXCHANGE, flags.as_slice(), &folder);
            let mpirun = mpi.mpirun(2, &folder).args(["env", &format!("LD_PRELOAD={preload}")]);
            let run = Run::of(mpirun.arg(program), folder);
            assert_eq!(run.output.stdout, "sends: 1\n".repeat(2));
            assert_has_the_exchange(&run);
        }
    }
}

#[test]
fn an_mpi_that_is_loaded_with_local_scope_is_found() {
    for mpi in Mpi::all() {
        let built = Scratch::new();
        let loader = compile_plain("tests/programs/loader.c", &["-ldl"], built.join("loader"));
        let extension = mpi.compile_with(EXCHANGE, &SHARED, &built);
        let run = |arguments: &[&str]| {
            let folder = Scratch::new();
            Run::of(mpi.preloading(2, &folder).arg(&loader).arg(&extension).args(arguments), folder)
        };
        assert_has_the_exchange(&run(&[]));
        assert_eq!(names(&run(&["by-name"]).paje(), "rank-1"), ["MPI_Init", "MPI_Finalize"]);
    }
}

#[test]
fn a_program_that_asks_for_a_function_learns_whether_its_mpi_has_it() {
    for mpi in Mpi::all() {
        let folder = Scratch::new();
        let program =
            mpi.compile_with("tests/programs/any_version.c", &["-Wl,-z,now", "-ldl"], &folder);
        let run = Run::of(mpi.preloading(1, &folder).arg(program), folder);
        assert_eq!(run.output.stdout, if mpi.is_open_mpi() { "0 0\n" } else { "1 1\n" });
    }
}

#[test]
fn a_program_with_the_address_sanitizer_is_traced() {
    let (mpi, folder) = (Mpi::OpenMpi, Scratch::new());
    let program = mpi.compile_with(EXCHANGE, &["-fsanitize=address"], &folder);
    // Open MPI itself leaks.
    let command = record(&folder).env("ASAN_OPTIONS", "detect_leaks=0").args(mpi.mpirun_words(2));
    assert_has_the_exchange(&Run::of(command.arg(program), folder));
}

#[test]
fn an_unknown_mpi_runs_untraced_and_is_named_as_the_cause() {
    let (folder, source) = (Scratch::new(), "tests/programs/serial_mpi.c");
    let stubs = compile_plain(source, &["-DLIBRARY", "-shared", "-fPIC"], folder.join("stubs.so"));
    let program = compile_plain(source, &[text(&stubs)], folder.join("serial"));
    let said = Tool::new(&program).env("LD_PRELOAD", library()).succeed().stderr;
    assert!(said.contains("stubs.so has an unknown ABI") && said.lines().count() == 1, "{said}");
}
