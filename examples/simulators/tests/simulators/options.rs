//! Each program takes options from `INSTR_CFG` and from `--cfg=` arguments.

use instr_tests::{Scratch, Tool};

use crate::run::{PROGRAMS, Run};

#[test]
fn arguments_win_over_the_environment() {
    for program in PROGRAMS {
        let options = "tracing/filename:environment.trace tracing/comment:nightly";
        let run = Run::with_options(program, &["--cfg=tracing/filename:mine.trace", "7"], options);
        assert_eq!(run.scratch.entries(), ["mine.trace"]);
        assert!(run.text().lines().any(|line| line.starts_with('#') && line.contains("nightly")));
        assert_eq!(run.paje().states(), Run::of(program, &["7"]).paje().states());
    }
}

#[test]
fn tracing_changes_nothing_in_the_simulation() {
    for program in PROGRAMS {
        let untraced = Run::of(program, &["7", "--cfg=tracing:no"]);
        assert_eq!(untraced.scratch.entries(), [""; 0]);
        assert_eq!(untraced.output.stdout, Run::of(program, &["7"]).output.stdout);
    }
}

#[test]
fn a_bad_argument_stops_the_program_before_it_simulates() {
    let mistakes = [("--cfg=tracing/precison:3", "tracing/precision"), ("seven", "usage: ")];
    for program in PROGRAMS {
        for (argument, help) in mistakes {
            let scratch = Scratch::new();
            let output = Tool::new(program).arg(argument).in_folder(scratch.path()).run();
            assert!(!output.status.success() && output.stderr.contains(help), "{output:?}");
            assert!(output.stdout.is_empty() && scratch.entries().is_empty());
        }
    }
}
