//! Parquet tables: they give the answers of the Paje file, and DuckDB, pandas and polars read them.

mod answers;
mod damage;
mod folders;
mod parts;
mod queries;
mod version_1;

use std::path::{Path, PathBuf};

use instr_core::{Builder, Extra, Tracer, state};
use instr_tests::calls::{self, Group};
use instr_tests::{Scratch, Tool, Traced, assert_same_summary};
use serde_json::Value;

fn in_package(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// `words` are separated by blanks.
fn instr(scratch: &Scratch, words: &str) -> Tool {
    Tool::new(env!("CARGO_BIN_EXE_instr")).args(words.split(' ')).in_folder(scratch.path())
}

#[track_caller]
fn summary(scratch: &Scratch, words: &str) -> Value {
    serde_json::from_str(&instr(scratch, &format!("summary --json {words}")).succeed().stdout)
        .unwrap()
}

/// Compares the summaries of two traces, whole and in a window.
#[track_caller]
fn assert_same_answers(scratch: &Scratch, paje: &str, tables: &str) {
    let whole = summary(scratch, paje);
    assert_same_summary(&whole, &summary(scratch, tables));
    let [start, seconds] = ["start", "seconds"].map(|key| whole[key].as_f64().unwrap());
    let window = format!("--from={} --to={}", start + 0.3 * seconds, start + 0.6 * seconds);
    let [expected, found] = [paje, tables].map(|it| summary(scratch, &format!("{it} {window}")));
    assert_same_summary(&expected, &found);
}

/// A folder whose `run.trace` has the readers' header and these records, with `;` between them.
fn with_records(records: &str) -> Scratch {
    let (scratch, header) = (Scratch::new(), include_str!("../reading/header.trace"));
    scratch.write("run.trace", &format!("{header}{}\n", records.replace("; ", "\n")));
    scratch
}

#[derive(Extra)]
struct Step<'a> {
    number: u32,
    label: &'a str,
}

#[state("step", extra = Step { number, label: "a \\ 'b', é" })]
fn step(number: u32, work: impl FnOnce()) {
    work()
}

/// Writes `run.trace` and `run.parquet`. In each of 3 steps, rank 0 works for 2 s and sends 1000 bytes
/// to rank 1, which has waited for them since the step's start. Then both meet.
fn late_sender(builder: Builder) -> Scratch {
    let tables = Scratch::new();
    let traced = Traced::in_turn(builder.parquet(tables.join("run.parquet")), 2, |rank, clock| {
        for number in 0..3 {
            let start = f64::from(number) * 4.0;
            step(number, || {
                if rank == 0 {
                    clock.set(start + 2.0);
                    calls::send(1, 7, 1000);
                } else {
                    receive(0, 7, || clock.set(start + 2.5));
                }
                clock.set(start + 4.0);
                calls::barrier(&Group::world(2));
            });
        }
    });
    std::fs::copy(traced.paje_file(), tables.join("run.trace")).unwrap();
    tables
}

#[instr_core::mpi_call(state = "MPI_Recv")]
fn receive(src: usize, tag: i32, wait: impl FnOnce()) {
    wait()
}

fn small_run() -> Scratch {
    late_sender(Tracer::builder())
}
