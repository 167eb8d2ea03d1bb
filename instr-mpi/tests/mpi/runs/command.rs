//! `instr record` stands in for its command.

use std::fs;
use std::io::{self, Write};
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use instr_core::{scope, state};
use instr_tests::{Replay, TiTrace};

use super::support::{Bench, assert_clean, assert_ended, text, this_test, words};
use crate::harness::{self, Mpi, is_rank};
use crate::rows::names;

#[state]
fn work() {}

#[state]
fn wait_for_a_signal() {
    println!("ready");
    io::stdout().flush().unwrap();
    std::thread::sleep(Duration::from_secs(300));
}

fn shell(script: &str) -> Vec<String> {
    words(&["sh", "-c", script])
}

/// The states of a program that has one thread.
fn states(bench: &Bench, trace: &str) -> Vec<String> {
    bench.paje(trace).states().into_iter().map(|state| state.value).collect()
}

#[test]
fn an_unchanged_program_gives_all_three_outputs_under_either_mpi() {
    for bench in Mpi::BOTH.map(Bench::new) {
        let flags = ["--paje", "a.trace", "--ti", "a.ti", "--perfetto", "a.pftrace"];
        let output = bench.run(&bench.recording(&flags, bench.mpirun(3, "ring 4")));
        assert_clean(&output);
        assert_eq!(output.stdout, "");
        assert!(!output.stderr.contains("clock"), "one host has one clock: {}", output.stderr);
        assert_eq!(bench.folder.entries(), ["a.pftrace", "a.ti", "a.ti_files", "a.trace"]);

        let messages = bench.paje("a.trace").messages();
        assert_eq!(messages.len(), 12);
        assert_eq!(TiTrace::read(bench.folder.join("a.ti")).paired_messages(), messages);
        assert!(Replay::of(bench.folder.join("a.ti")).seconds() > 0.0);
        let perfetto = fs::read(bench.folder.join("a.pftrace")).unwrap();
        assert!(
            ["rank-2", "MPI_Sendrecv"]
                .iter()
                .all(|name| { perfetto.windows(name.len()).any(|bytes| bytes == name.as_bytes()) })
        );
    }
}

#[test]
fn a_program_with_main_is_turned_on_and_keeps_its_streams_and_status() {
    #[instr_core::main]
    fn program() {
        work();
        let line = io::stdin().lines().next().unwrap().unwrap();
        println!("out {line}");
        eprintln!("err {line}");
        std::process::exit(42);
    }
    if is_rank() {
        return program();
    }
    let bench = Bench::new(Mpi::OpenMpi);
    let piped = [shell(r#"echo hello | "$@""#), words(&["sh"]), bench.recording(&[], this_test())];
    let output = bench.run(&piped.concat());
    assert_ended(&output, 42, &["err hello\n", "wrote instr.trace"]);
    assert!(output.stdout.ends_with("out hello\n"), "{}", output.stdout);
    assert_eq!(bench.folder.entries(), ["instr.trace"]);
    assert_eq!(states(&bench, "instr.trace"), ["work"]);
}

#[test]
fn flags_replace_the_outputs_of_the_code_and_the_options() {
    #[instr_core::main(paje = "own.trace")]
    fn program() {
        work();
    }
    if is_rank() {
        return program();
    }
    let cases: [(&[&str], &str, &str); 3] = [
        (&[], "", "own.trace"),
        (&[], "tracing/filename:option.trace", "option.trace"),
        (&["--paje", "flag.trace"], "tracing/filename:option.trace", "flag.trace"),
    ];
    for (flags, options, written) in cases {
        let bench = Bench::new(Mpi::OpenMpi);
        let options = words(&["env", &format!("INSTR_CFG={options} tracing/precision:3")]);
        assert_clean(&bench.run(&[options, bench.recording(flags, this_test())].concat()));
        assert_eq!(bench.folder.entries(), [written]);
        let milliseconds = bench.paje(written).states()[0].start * 1e3;
        assert!((milliseconds - milliseconds.round()).abs() < 1e-9, "{milliseconds}");
    }
}

#[test]
fn signals_reach_the_program_and_its_trace_is_written() {
    #[instr_core::main]
    fn program() {
        work();
        wait_for_a_signal();
    }
    if is_rank() {
        return program();
    }
    let bench = Bench::new(Mpi::OpenMpi);
    // The tests may have been started with some signals ignored.
    let command = [words(&["env", "--default-signal"]), bench.recording(&[], this_test())].concat();
    for (name, number) in [("HUP", 1), ("INT", 2), ("USR1", 10), ("TERM", 15)] {
        let mut record = bench.start(&command);
        record.wait_for("ready");
        record.signal(name);
        assert_eq!(record.end().0.signal(), Some(number));
        assert_eq!(bench.folder.entries(), ["instr.trace"]);
        assert_eq!(states(&bench, "instr.trace"), ["work", "wait_for_a_signal"]);
        fs::remove_file(bench.folder.join("instr.trace")).unwrap();
    }
}

#[test]
fn a_program_that_aborts_has_its_trace() {
    #[instr_core::main]
    fn program() {
        let _open = scope!("doomed");
        std::process::abort();
    }
    if is_rank() {
        return program();
    }
    let bench = Bench::new(Mpi::OpenMpi);
    let no_core = [shell(r#"ulimit -c 0; exec "$@""#), words(&["sh"])].concat();
    let (status, _) = bench.start(&[no_core, bench.recording(&[], this_test())].concat()).end();
    assert_eq!(status.signal(), Some(6));
    assert_eq!(states(&bench, "instr.trace"), ["doomed"]);
}

#[test]
fn a_signal_that_the_program_handles_or_ignores_ends_nothing() {
    let bench = Bench::new(Mpi::OpenMpi);
    let script = "trap 'echo handled; exit 5' USR2; echo ready; while :; do sleep 0.05; done";
    let ignoring = words(&["env", "--ignore-signal=HUP"]);
    let mut record = bench.start(&[ignoring, bench.recording(&[], shell(script))].concat());
    record.wait_for("ready");
    record.signal("HUP");
    record.signal("USR2");
    let (status, rest) = record.end();
    assert!(status.code() == Some(5) && rest.contains("handled"), "{status}: {rest}");
}

#[test]
fn paths_may_hold_blanks_commas_colons_and_quotes() {
    for bench in Mpi::BOTH.map(Bench::new) {
        let folder = "it's a, b: \"c\"; tracing:no";
        fs::create_dir(bench.folder.join(folder)).unwrap();
        let trace = format!("{folder}/x y,z:1.trace");
        assert_clean(&bench.run(&bench.recording(&["--paje", &trace], bench.mpirun(2, "ring 1"))));
        assert_eq!(bench.paje(&trace).messages().len(), 2);
        assert_eq!(fs::read_dir(bench.folder.join(folder)).unwrap().count(), 1);
    }
}

#[test]
fn each_run_of_a_script_gets_a_trace() {
    let bench = Bench::new(Mpi::OpenMpi);
    let script = [bench.mpirun(2, "ring 1").join(" "), bench.mpirun(3, "ring 1").join(" ")];
    assert_clean(&bench.run(&bench.recording(&["--paje", "a.trace"], shell(&script.join("; ")))));
    assert_eq!(bench.folder.entries(), ["a.2.trace", "a.trace"]);
    assert_eq!(["a.trace", "a.2.trace"].map(|it| bench.paje(it).containers().len()), [2, 3]);
    assert!(names(&bench.paje("a.2.trace"), "rank-2").contains(&"MPI_Sendrecv".into()));
}

#[test]
fn mistakes_stop_it_before_the_command_runs() {
    let bench = Bench::new(Mpi::OpenMpi);
    let record = |flags: &[&str]| bench.recording(flags, words(&["touch", "ran"]));
    assert_ended(&bench.run(&record(&["--paje", "no/a.trace"])), 1, &["cannot write no/a.trace"]);
    assert_ended(&bench.run(&record(&["--paje", "a", "--ti", "a"])), 2, &["both name a"]);
    let misspelt = [words(&["env", "INSTR_CFG=tracing/precison:3"]), record(&[])].concat();
    assert_ended(&bench.run(&misspelt), 1, &["tracing/precision"]);
    assert_ended(&bench.instr(&["record"]).run(), 2, &["COMMAND"]);

    let (status, said) = bench.start(&bench.recording(&[], words(&["./absent"]))).end();
    assert!(status.code() == Some(127) && said.contains("cannot run ./absent"), "{said}");
    let folder = bench.recording(&[], words(&[&text(bench.aside.path())]));
    assert_ended(&bench.run(&folder), 126, &["cannot run"]);
    assert_eq!(bench.folder.entries(), [""; 0]);
}

#[test]
fn behind_the_launcher_it_leaves_one_trace() {
    for bench in Mpi::all().into_iter().map(Bench::new) {
        let behind = |scenario| {
            let record = bench.recording(&["--paje", "a b.trace"], bench.scenario(scenario));
            bench.run(&[bench.mpi.mpirun_words(2), record].concat())
        };
        let output = behind("ring 3");
        assert_clean(&output);
        assert_eq!(output.stderr.lines().count(), 1, "{}", output.stderr);
        assert_eq!(bench.folder.entries(), ["a b.trace"]);
        assert_eq!(bench.paje("a b.trace").messages().len(), 6);
        assert!(behind("fail exit").stderr.contains("instr recover"));
    }
}

#[test]
fn a_run_that_records_nothing_is_given_its_true_cause() {
    let bench = Bench::new(Mpi::OpenMpi);
    let behind = |words_before: &[&str]| {
        [bench.mpi.mpirun_words(2), words(words_before), bench.scenario("ring 1")].concat()
    };
    let source = bench.aside.write(
        "static.c",
        "int PMPI_Comm_rank(void) { return 0; }\nint main(void) { return PMPI_Comm_rank(); }\n",
    );
    let whole = text(&bench.aside.join("static"));
    bench.tool("cc").arg(source).args(["-o", &whole]).succeed();
    for (command, status, cause) in [
        (behind(&["env", "INSTR_CFG=tracing:no"]), 1, "tracing is turned off"),
        (behind(&["env", "INSTR_CFG=tracing/precison:3"]), 1, "`tracing/precision`"),
        (behind(&["env", "-u", "LD_PRELOAD"]), 1, "LD_PRELOAD did not reach it"),
        (words(&[&whole]), 1, "linked in statically"),
        (shell("exit 3"), 3, "before any process had finished MPI_Init"),
    ] {
        let output = bench.run(&bench.recording(&[], command));
        assert_ended(&output, status, &["nothing was recorded"]);
        let (_, said) = output.stderr.split_once("nothing was recorded").unwrap();
        assert!(said.contains(cause), "{}", output.stderr);
    }
    assert_eq!(bench.folder.entries(), [""; 0]);
}

#[test]
fn a_run_that_records_nothing_says_so_and_leaves_an_earlier_trace() {
    let bench = Bench::new(Mpi::OpenMpi);
    bench.folder.write("instr.trace", "%EventDef");
    let off = [words(&["env", "INSTR_CFG=tracing:no"]), bench.mpirun(2, "ring 1")].concat();
    for (command, status) in [(words(&["true"]), 1), (shell("exit 3"), 3), (off, 1)] {
        assert_ended(&bench.run(&bench.recording(&[], command)), status, &["nothing was recorded"]);
    }
    assert_eq!(bench.folder.entries(), ["instr.trace"]);
    assert_eq!(bench.folder.read("instr.trace"), "%EventDef");
}

#[test]
fn an_output_that_fails_at_the_end_keeps_the_records() {
    let bench = Bench::new(Mpi::OpenMpi);
    let script = format!("{}; mkdir a.trace", bench.mpirun(2, "ring 1").join(" "));
    let output = bench.run(&bench.recording(&["--paje", "a.trace"], shell(&script)));
    assert_ended(&output, 1, &["cannot write a.trace", "instr recover", &bench.journals()]);

    fs::remove_dir(bench.folder.join("a.trace")).unwrap();
    bench.tool(harness::instr()).args(["recover", &bench.journals()]).succeed();
    assert_eq!(bench.paje("a.trace").messages().len(), 2);
}
