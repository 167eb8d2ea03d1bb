//! A kept journal is an input like any other.

use std::fs;
use std::path::Path;

use instr_core::{Tracer, mpi_call, scope};
use instr_tests::{PajeDump, Replay, Scratch, Tool, Traced};

use crate::support::{assert_fails, assert_misuse, counts, counts_of, instr, read, rows, shell};

#[mpi_call(state = "MPI_SEND")]
fn send(dst: usize, tag: i32, buf: &[f64]) {
    _ = (dst, tag, buf);
}

#[mpi_call(state = "MPI_RECV")]
fn recv(src: usize, tag: i32, buf: &mut [f64]) {
    _ = (src, tag, buf);
}

/// A finished run, whose journal is called `kept`.
fn run() -> Traced {
    let builder = Tracer::builder().option("tracing/keep-journal", "yes");
    let builder = builder.option("tracing/smpi/display-sizes", "yes");
    let traced = Traced::in_turn(builder, 2, |rank, clock| {
        let _step = scope!("step");
        clock.set(1.0 + rank as f64);
        if rank == 0 {
            send(1, 7, &[0.0; 16])
        } else {
            recv(0, 7, &mut [0.0; 16])
        }
        clock.set(3.0);
    });
    let journal = traced.scratch.entries().into_iter().find(|name| name.ends_with(".journal"));
    fs::rename(traced.scratch.join(journal.unwrap()), traced.scratch.join("kept")).unwrap();
    traced
}

#[test]
fn a_journal_reads_like_its_paje_file() {
    let traced = run();
    let reading = read(fs::read(traced.scratch.join("kept")).unwrap()).unwrap();
    assert_eq!(counts(reading.counts), [3, 4, 1, 0, 0]);
    assert_eq!(counts(reading.counts), counts_of(&traced.paje()));
    let all = "$INSTR convert run.trace a.csv && $INSTR convert kept b.csv && \
               gzip -c kept | $INSTR convert - c.csv && $INSTR check kept";
    assert!(shell(&traced.scratch, all).stdout.contains("kept is valid"));
    assert_eq!(traced.scratch.read("b.csv"), traced.scratch.read("a.csv"));
    assert_eq!(traced.scratch.read("c.csv"), traced.scratch.read("a.csv"));
}

#[test]
fn a_journal_converts_to_what_the_program_wrote() {
    let traced = run();
    let convert = |more: &[&str]| instr(&traced.scratch, ["convert", "kept"]).args(more);
    convert(&["again.trace"]).succeed();
    assert_eq!(traced.scratch.read("again.trace"), traced.paje_text());
    convert(&["part.trace", "--from", "0"]).succeed();
    assert_eq!(rows(traced.scratch.join("part.trace")), rows(traced.paje_file()));
    convert(&["short.trace", "--cfg", "tracing/precision:2"]).succeed();
    assert!(traced.scratch.read("short.trace").contains(" 3.00 "));
    convert(&["again.ti"]).succeed();
    assert_eq!(Replay::of(traced.scratch.join("again.ti")).seconds(), traced.replay().seconds());
    assert_misuse(&convert(&["part.ti", "--to", "1"]).run(), "would not replay");
}

#[test]
fn recover_writes_the_outputs_and_keeps_the_journal() {
    let traced = run();
    let expected = traced.paje_text();
    fs::remove_file(traced.paje_file()).unwrap();
    let printed = instr(&traced.scratch, ["recover", "kept"]).succeed().stdout;
    assert!(printed.contains("4 states"), "{printed}");
    assert_eq!(traced.paje_text(), expected);
    instr(&traced.scratch, ["recover", "kept", "--into", "rescued"]).succeed();
    assert_eq!(traced.scratch.read("rescued/run.trace"), expected);
    assert_fails(&instr(&traced.scratch, ["recover", "run.trace"]).run(), "journal");
}

#[test]
fn a_folder_of_one_run_reads_like_its_journal() {
    let traced = run();
    let run = |line: &str| shell(&traced.scratch, line);
    let all = "mkdir run.journals && cp kept run.journals/0.journal && \
               $INSTR convert run.journals again.trace && $INSTR convert run.journals/ a.csv && \
               $INSTR convert kept b.csv && $INSTR view run.journals/ && $INSTR summary run.journals";
    assert!(run(all).stdout.contains("2 containers, 4 states, 1 link"));
    assert_eq!(traced.scratch.read("again.trace"), traced.paje_text());
    assert_eq!(traced.scratch.read("a.csv"), traced.scratch.read("b.csv"));
    assert!(traced.scratch.join("run.html").exists());
    assert_fails(&run("cp kept run.journals/1.journal; $INSTR check run.journals"), "2 runs");
}

#[test]
fn a_command_that_needs_something_else_says_how_to_get_it_from_the_journal() {
    let traced = run();
    let run = |line: &str| shell(&traced.scratch, line);
    assert_fails(&run("gzip -k kept; $INSTR recover kept.gz"), "gunzip");
    let dead = run("rm run.trace; mv kept run.trace.7-0.journal; $INSTR summary run.trace");
    assert_fails(&dead, "`instr recover run.trace.7-0.journal`");
}

#[test]
fn a_journal_whose_gzip_data_is_cut_keeps_what_came_before() {
    let output = shell(&run().scratch, "gzip -c kept | head -c -4 | $INSTR check -");
    assert!(output.stdout.contains("4 states") && output.stderr.contains("gzip"), "{output:?}");
}

/// A folder `run.journals` with one of the journals that every release must open.
fn unpacked(fixture: &str) -> Scratch {
    let (scratch, tests) = (Scratch::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests"));
    let folder = tests.join("survival/version-1").join(fixture);
    Tool::new("cp").arg("-r").arg(folder).arg(scratch.join("run.journals")).succeed();
    assert!(shell(&scratch, "gunzip run.journals/*.gz").status.success());
    scratch
}

#[test]
fn the_journals_of_several_ranks_are_one_trace_and_stay() {
    let scratch = unpacked("any_source_waitall");
    let all = "$INSTR convert run.journals a.trace && $INSTR convert run.journals b.trace --from 0 \
               && $INSTR convert run.journals a.ti && ls run.journals/*.journal";
    assert_eq!(shell(&scratch, all).stdout.lines().count(), 4);
    let dump = PajeDump::of(scratch.join("a.trace"));
    assert_eq!(dump.containers().len(), 4);
    assert_eq!(counts_of(&PajeDump::of(scratch.join("b.trace"))), counts_of(&dump));
    let verdict = instr(&scratch, ["check", "run.journals"]).succeed().stdout;
    let expected = format!("{} states, {} links", dump.states().len(), dump.links().len());
    assert!(verdict.contains(&expected), "{verdict}");
}

#[test]
fn a_killed_runs_journal_says_so_with_its_problems() {
    let scratch = unpacked("killed");
    for line in ["summary run.journals/0.journal", "convert run.journals out.trace"] {
        let told = instr(&scratch, line.split(' ')).succeed().stderr;
        assert!(told.contains("ended without finishing") && told.contains("cure: "), "{told}");
        assert!(!told.contains(r"\n"), "{told}");
    }
}
