//! A traced program runs on unharmed when its files can't grow.

use instr_core::{ProblemKind, Tracer, state};
use instr_tests::{PajeDump, Scratch, Tool};

const CHILD: &str = "INSTR_TEST_CALLS";

#[state]
fn work() {}

/// Runs `test` again in a process whose files may have `kibibytes`. Returns what it printed.
fn with_size_limit(test: &str, kibibytes: u32, calls: u32, scratch: &Scratch) -> String {
    let limited = Tool::new("bash").args(["-c", r#"ulimit -f "$1" && exec "${@:2}""#, "bash"]);
    let limited = limited.arg(kibibytes.to_string()).arg(std::env::current_exe().unwrap());
    let limited = limited.args([test, "--exact", "--nocapture"]).env(CHILD, calls.to_string());
    limited.in_folder(scratch.path()).succeed().stdout
}

/// In the child, traces the calls and prints how that ended.
fn is_child() -> bool {
    let Ok(calls) = std::env::var(CHILD) else { return false };
    let traced = || {
        let tracer = Tracer::builder().paje("a.trace").option("tracing/precision", "0").start()?;
        tracer.rank(0).run(|| (0..calls.parse().unwrap()).for_each(|_: u32| work()));
        tracer.finish()
    };
    match traced() {
        Ok(report) => {
            let kinds: Vec<ProblemKind> = report.problems().iter().map(|it| it.kind()).collect();
            println!("{kinds:?} {report}");
        }
        Err(error) => println!("{error}"),
    }
    true
}

#[test]
fn a_journal_that_cannot_grow_keeps_what_it_has_and_counts_the_rest() {
    if is_child() {
        return;
    }
    let (scratch, calls) = (Scratch::new(), 100_000);
    let test = "a_journal_that_cannot_grow_keeps_what_it_has_and_counts_the_rest";
    let printed = with_size_limit(test, 1024, calls, &scratch);
    assert!(printed.contains("[RecordsLost]") && printed.contains("File too large"), "{printed}");

    let lost = printed.split_once(" records were lost").unwrap().0.rsplit(' ').next().unwrap();
    let states = PajeDump::of(scratch.join("a.trace")).states().len();
    // A call is two records, and the last that was kept may have lost its exit.
    assert_eq!(states + lost.parse::<usize>().unwrap() / 2, calls as usize);
    assert!(states > 10_000);
    assert_eq!(scratch.entries(), ["a.trace"]);
}

#[test]
fn a_limit_below_one_window_fails_the_start() {
    if is_child() {
        return;
    }
    let scratch = Scratch::new();
    let printed = with_size_limit("a_limit_below_one_window_fails_the_start", 64, 1, &scratch);
    assert!(printed.contains("cannot write a.trace: File too large"), "{printed}");
    assert_eq!(scratch.entries(), [""; 0]);
}
