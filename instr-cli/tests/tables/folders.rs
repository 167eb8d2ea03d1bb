//! What a folder of tables may replace.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::{instr, small_run, summary, with_records};

#[test]
fn it_replaces_earlier_tables_whole_and_keeps_them_private() {
    let scratch = small_run();
    fs::set_permissions(scratch.join("run.parquet"), fs::Permissions::from_mode(0o700)).unwrap();
    fs::copy(with_records("12 1 S a x; 13 2 S a").join("run.trace"), scratch.join("run.trace"))
        .unwrap();
    instr(&scratch, "convert run.trace run.parquet/").succeed();
    assert_eq!(scratch.entries(), ["run.parquet", "run.trace"]);
    assert_eq!(summary(&scratch, "run.parquet")["counts"]["links"], 0);
    assert!(!scratch.join("run.parquet/links/part-00000.parquet").exists());
    assert_eq!(scratch.join("run.parquet").metadata().unwrap().permissions().mode() & 0o777, 0o700);
}

#[test]
fn it_never_replaces_anything_else() {
    for own in ["notes.txt", "states/mine.parquet", "mine/part-0.parquet"] {
        let scratch = small_run();
        let path = scratch.join("run.parquet").join(own);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, "mine").unwrap();
        let output = instr(&scratch, "convert run.trace run.parquet").run();
        assert!(output.stderr.contains("it exists and is not a folder with only"), "{output:?}");
        assert_eq!(fs::read_to_string(path).unwrap(), "mine");
        assert_eq!(scratch.entries(), ["run.parquet", "run.trace"]);
    }
    let scratch = small_run();
    scratch.write("one.parquet", "PAR1");
    assert_eq!(instr(&scratch, "convert run.trace one.parquet").run().status.code(), Some(1));
    assert_eq!(scratch.read("one.parquet"), "PAR1");
}

#[test]
fn it_does_not_replace_its_own_input() {
    let scratch = small_run();
    let output = instr(&scratch, "convert run.parquet ./run.parquet --to 1").run();
    assert!(output.stderr.contains("is an input"), "{output:?}");
    assert_eq!(summary(&scratch, "run.parquet")["seconds"], 12.0);
}

#[test]
fn a_conversion_that_fails_leaves_nothing() {
    let scratch = with_records("");
    scratch.write("run.trace", "no trace\n");
    assert_eq!(instr(&scratch, "convert run.trace run.parquet").run().status.code(), Some(1));
    assert_eq!(scratch.entries(), ["run.trace"]);
}
