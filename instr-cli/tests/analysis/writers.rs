//! The Paje files of StarPU and EZTrace, and oddities of other writers.

use instr_cli::__private::{FindingKind, NoteKind};
use instr_tests::{Scratch, Tool};

use crate::{instr, summary_of, waits};

/// A trace with SimGrid's header and these records, with `;` for a line break.
fn trace(records: &str) -> String {
    let header = include_str!("../samples/mpi-ring.trace").lines().filter(|it| it.starts_with('%'));
    header.chain(records.split(';').map(str::trim)).flat_map(|line| [line, "\n"]).collect()
}

const STARPU: &str = r#"0 T 0 Thread; 0 W T Worker; 2 TS T "Thread State"; 2 WS W "Worker State";
    6 0 t T 0 thread; 6 0 w W t CPU0; 11 0 TS t Sleeping; 11 0 WS w Idle;
    11 3980 TS t Executing; 11 3980 WS w kernel; 7 4000 T t"#;

const EZTRACE: &str = r#"0 T 0 Thread; 2 S T State; 4 L 0 T T Message;
    5 STV_MPI_Send S Sending "1 0 0"; 5 STV_MPI_Recv S Receiving "0 0 1"; 6 0 a T 0 a; 6 0 b T 0 b;
    12 0 S b Working; 12 0 S a STV_MPI_Recv; 12 500 S b STV_MPI_Send; 15 500 L 0 m b k; 13 600 S b;
    16 750 L 0 m a k; 13 750 S a"#;

#[test]
fn starpu_counts_in_milliseconds_and_its_workers_apart_from_its_threads() {
    let summary = summary_of(&trace(STARPU));
    assert_eq!((summary.seconds, summary.notes[0].kind), (4.0, NoteKind::TimeUnit));
    let idle = summary.states.iter().find(|row| &*row.state.name == "Idle").unwrap();
    assert_eq!((idle.share, summary.containers[1].idle_seconds), (0.995, 3.98));
    assert_eq!(summary.findings[0].kind, FindingKind::Idle);
    assert!(
        summary.findings[0].sentence.starts_with("CPU0 is idle for 99.5%"),
        "{:?}",
        summary.findings
    );
}

#[test]
fn eztrace_names_its_calls_by_their_aliases() {
    let summary = summary_of(&trace(EZTRACE));
    assert_eq!(waits(&summary), ["late sender: a <- b 0.5"]);
    assert!(summary.waits[0].inferred);
    assert_eq!(&*summary.delays[0].state.as_ref().unwrap().name, "Working");
}

#[test]
fn a_conversion_keeps_what_was_recognised() {
    for records in [STARPU, EZTRACE] {
        let scratch = Scratch::new();
        scratch.write("own.trace", &trace(records));
        instr(scratch.path(), &["convert", "own.trace", "copy.trace"]).succeed();
        let [own, copy] = ["own.trace", "copy.trace"].map(|name| summary_of(&scratch.read(name)));
        assert_eq!((copy.seconds, waits(&copy)), (own.seconds, waits(&own)));
        assert_eq!(copy.findings[0].sentence, own.findings[0].sentence);
    }
}

#[test]
fn what_pj_dump_refuses_is_read_and_check_says_so() {
    let states = "0 T 0 Thread; 2 S T State; 6 0 a T 0 a; 12 0 S a task; 13 1 S a";
    let old_name = trace(states).replace(
        "PajePushState 12\n%       Time date\n%       Type",
        "PajePushState 12\n% Time date\n% EntityType",
    );
    let values =
        states.replace("6 0 a", r#"5 task S task "1 0 0"; 5 untied S task "0 0 1"; 6 0 a"#);
    for (text, remark) in
        [(old_name, "pj_dump refuses `EntityType`"), (trace(&values), "pj_dump refuses a value")]
    {
        let scratch = Scratch::new();
        let path = scratch.write("odd.trace", &text);
        assert!(!Tool::new("pj_dump").arg(path).run().status.success());
        let check = instr(scratch.path(), &["check", "odd.trace"]).succeed().stdout;
        assert!(
            check.contains(remark) && check.contains("valid, but not for every reader"),
            "{check}"
        );
        assert_eq!(summary_of(&text).states[0].total_seconds, 1.0);
    }
}
