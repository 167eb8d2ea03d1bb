//! The manual's queries, run by the real DuckDB, pandas and polars.

use std::fs;
use std::path::Path;

use instr_tests::{Scratch, Tool};

use crate::{assert_same_answers, in_package, small_run};

/// The Python that `scripts/test` makes, with the three packages.
fn python(scratch: &Scratch) -> Tool {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    Tool::new(target.join("python/bin/python")).in_folder(scratch.path())
}

fn blocks_of_the_manual(language: &str) -> Vec<String> {
    let manual = fs::read_to_string(in_package("../docs/tables.md")).unwrap();
    let blocks = manual.split("```").filter_map(|it| it.strip_prefix(language)?.strip_prefix('\n'));
    blocks.map(String::from).collect()
}

#[test]
fn the_manuals_sql_gives_the_planted_figures() {
    let scratch = small_run();
    let queries = blocks_of_the_manual("sql");
    let output = python(&scratch).arg(in_package("tests/tables/query.py")).args(queries).succeed();
    let expected = [
        "[('step', 6, 24.0), ('MPI_Recv', 3, 7.5), ('MPI_Barrier', 6, 0.0), ('MPI_Send', 3, 0.0)]",
        "[('rank-1', 'rank-0', 'late_sender', 6.0)]",
        "[('rank-0', 'rank-1', 3, 3000, 0.5)]",
        "[(0, 4.0), (1, 4.0), (2, 4.0)]",
    ];
    assert_eq!(output.stdout.lines().collect::<Vec<_>>(), expected);
}

#[test]
fn the_manuals_python_gives_the_planted_figures() {
    let (scratch, programs) = (small_run(), blocks_of_the_manual("python"));
    let printed = programs.iter().map(|code| python(&scratch).args(["-c", code]).succeed().stdout);
    let [pandas, polars] = &printed.collect::<Vec<_>>()[..] else { panic!("{programs:?}") };
    assert!(pandas.contains("MPI_Recv") && pandas.contains("7500000000"), "{pandas}");
    assert!(polars.contains("rank-0") && polars.contains("6000000000"), "{polars}");
}

#[test]
fn all_three_read_every_table_alike_and_the_manual_has_every_column() {
    let (scratch, manual) =
        (small_run(), fs::read_to_string(in_package("../docs/tables.md")).unwrap());
    let output = python(&scratch).arg(in_package("tests/tables/columns.py")).succeed().stdout;
    expect_test::expect_file!["../surface/tables.txt"].assert_eq(&output);
    for name in output.lines().flat_map(|line| line.split(' ').take(2)) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

/// They were written by the first release that had tables, and never change.
#[test]
fn tables_of_format_1_give_the_answers_of_their_paje_file() {
    let scratch = Scratch::new();
    let archive = in_package("tests/tables/version-1.tar.gz");
    Tool::new("tar").arg("xzf").arg(archive).in_folder(scratch.path()).succeed();
    for name in ["ranks", "everything", "hung", "simgrid"] {
        assert_same_answers(&scratch, &format!("{name}.trace"), &format!("{name}.parquet"));
    }
}

#[test]
fn forged_tables_with_right_checksums_crash_no_command() {
    let scratch = small_run();
    let forge = python(&scratch).arg(in_package("tests/tables/forge.py"));
    let output = forge.args([env!("CARGO_BIN_EXE_instr"), "run.parquet", "0", "40"]).succeed();
    let accepted: u32 = output.stdout.trim().parse().unwrap();
    assert!(accepted > 20, "only {accepted} cases got past the checksums");
}
