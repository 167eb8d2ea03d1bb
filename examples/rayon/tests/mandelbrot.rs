//! The example's summary says what its comment promises.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

use std::fs::File;

use instr_cli::__private::{Analysis, read_from};
use instr_tests::{Scratch, Tool};

#[test]
fn the_workers_are_idle_during_the_blur() {
    let folder = Scratch::new();
    let example = Tool::new(env!("CARGO_BIN_EXE_mandelbrot")).env("RAYON_NUM_THREADS", "2");
    example.in_folder(folder.path()).succeed();

    let mut analysis = Analysis::default();
    let trace = File::open(folder.join("mandelbrot.trace")).unwrap();
    let reading = read_from(trace, &mut analysis).unwrap();
    let summary = analysis.finish(&reading).unwrap();
    let mut sentences = summary.findings.iter().map(|finding| &finding.sentence);
    // On a busy machine, the workers may yield their cores for the whole blur and never park.
    let explains =
        |it: &String| it.contains("idle") && it.contains("`blur`") || it.contains("short of cores");
    assert!(sentences.any(explains), "{summary:#?}");
    assert_eq!(summary.containers.len(), 3);
    let path = summary.critical_path.unwrap();
    assert!(path.states.iter().flat_map(|row| &row.state).any(|state| &*state.name == "blur"));
}
