//! The tables hold the whole model.

use std::fs::{self, File};
use std::io;

use instr_tests::{PajeDump, Scratch};

use crate::{assert_same_answers, in_package, instr, small_run, summary, with_records};

#[test]
fn a_tracer_writes_the_waits_that_were_planted() {
    let scratch = small_run();
    assert_same_answers(&scratch, "run.trace", "run.parquet");
    let wait = &summary(&scratch, "run.parquet")["waits"][0];
    assert_eq!([&wait["container"], &wait["cause"]], ["rank-1", "rank-0"]);
    assert_eq!(wait["seconds"], 6.0);
}

#[test]
fn other_writers_traces_keep_their_summaries() {
    let scratch = Scratch::new();
    for name in ["actors", "invalid-sendrecv", "mpi-grouped", "mpi-internals", "platform"] {
        println!("{name}");
        fs::copy(in_package(&format!("tests/samples/{name}.trace")), scratch.join("run.trace"))
            .unwrap();
        instr(&scratch, "convert run.trace run.parquet").succeed();
        assert_same_answers(&scratch, "run.trace", "run.parquet");
    }
}

#[test]
fn journals_of_runs_that_hung_died_or_waited_keep_their_summaries() {
    for name in ["1/hung", "1/killed", "1/inter", "2/killed", "2/polls", "2/waits"] {
        println!("{name}");
        let scratch = Scratch::new();
        fs::create_dir(scratch.join("journals")).unwrap();
        for entry in in_package(&format!("tests/survival/version-{name}")).read_dir().unwrap() {
            let path = entry.unwrap().path();
            if path.extension().is_some_and(|it| it == "gz") {
                let mut copy =
                    File::create(scratch.join("journals").join(path.file_stem().unwrap()));
                let mut packed = flate2::read::GzDecoder::new(File::open(path).unwrap());
                io::copy(&mut packed, copy.as_mut().unwrap()).unwrap();
            }
        }
        for words in ["journals run.trace", "journals run.parquet", "run.trace again.parquet"] {
            instr(&scratch, &format!("convert {words}")).succeed();
        }
        assert_same_answers(&scratch, "journals", "run.parquet");
        assert_same_answers(&scratch, "run.trace", "again.parquet");
    }
}

fn rows_of_pj_dump(scratch: &Scratch, name: &str) -> Vec<String> {
    let mut rows = PajeDump::with_flags(scratch.join(name), &["-u", "-l", "12"]).lines().to_vec();
    rows.sort();
    rows
}

#[test]
fn a_paje_file_comes_back_with_its_odd_times_names_and_order() {
    let scratch = with_records(
        "6 0 c P 0 alpha; 6 0 t T a \"a b\"; 8 0 V a 1.5; 12 0.000000000001 S a x; 12 1 S a x; \
         13 1 S a; 12 1 S a other; 17 1 E b ping; 15 1 L 0 m a k1; 9 2 V a 2; 13 2 S a; \
         16 0.5 L 0 m c k1; 12 2 S c x; 12 2 W t x; 13 3 W t; 13 4 S c; 13 5 S a",
    );
    for words in ["run.trace run.parquet", "run.parquet back.trace", "run.trace direct.trace"] {
        instr(&scratch, &format!("convert {words}")).succeed();
    }
    assert_eq!(rows_of_pj_dump(&scratch, "back.trace"), rows_of_pj_dump(&scratch, "direct.trace"));
    assert_same_answers(&scratch, "run.trace", "run.parquet");
}

#[test]
fn messages_come_back_with_their_sizes_and_the_times_of_their_receives() {
    let scratch = small_run();
    for words in ["run.parquet back.trace", "run.trace direct.trace"] {
        instr(&scratch, &format!("convert {words}")).succeed();
    }
    // The key of a message ends in a serial number, which the tables don't keep.
    let rows = |name| {
        let is_key = |cell: &&str| cell.starts_with("1_2_7_");
        let without_key = |row: &String| {
            let cells = row.split(", ").map(|cell| if is_key(&cell) { "key" } else { cell });
            cells.collect::<Vec<_>>().join(", ")
        };
        rows_of_pj_dump(&scratch, name).iter().map(without_key).collect::<Vec<_>>()
    };
    assert_eq!(rows("back.trace"), rows("direct.trace"));
    assert_eq!(rows("back.trace").iter().filter(|row| row.contains("key, 1000, ")).count(), 3);
}

#[test]
fn every_command_reads_tables() {
    let scratch = small_run();
    assert!(instr(&scratch, "check run.parquet/").succeed().stdout.contains("is valid"));
    instr(&scratch, "diff run.trace run.parquet").succeed();
    instr(&scratch, "view run.parquet").succeed();
    assert!(scratch.read("run.html").contains("<html"));
    for input in ["trace", "parquet"] {
        instr(&scratch, &format!("convert run.{input} {input}.folded")).succeed();
    }
    assert_eq!(scratch.read("parquet.folded"), scratch.read("trace.folded"));
    let scaled = summary(&scratch, "run.parquet --time-unit ms");
    instr_tests::assert_same_summary(&summary(&scratch, "run.trace --time-unit ms"), &scaled);
}

#[test]
fn a_selection_can_be_written_as_tables() {
    let scratch = small_run();
    for output in ["part.trace", "part.parquet"] {
        instr(&scratch, &format!("convert run.parquet {output} --from 3 --to 11")).succeed();
    }
    assert_eq!(summary(&scratch, "part.parquet")["counts"]["links"], 2);
    assert_same_answers(&scratch, "part.trace", "part.parquet");
}
