//! The example's summary says what its comment promises.

use std::fs::File;

use instr_cli::__private::{Analysis, read_from};
use instr_tests::{Scratch, Tool};

#[test]
fn the_first_findings_name_both_faults() {
    let folder = Scratch::new();
    Tool::new(env!("CARGO_BIN_EXE_service")).in_folder(folder.path()).succeed();

    let mut analysis = Analysis::default();
    let trace = File::open(folder.join("service.trace")).unwrap();
    let reading = read_from(trace, &mut analysis).unwrap();
    let findings = analysis.finish(&reading).unwrap().findings;
    assert!(findings[0].sentence.starts_with("`write_log` blocks its executor"), "{findings:#?}");
    assert!(findings[1].sentence.contains("in `query_database`"), "{findings:#?}");
}
