//! How time and memory grow: each case at a tenth of its size and at all of it, in a fresh process
//! that may open 1,024 files. Arguments choose cases by name, or `flush` the table of flushes.

mod cases;
mod flushes;

use std::process::Command;
use std::time::Instant;

use cases::{CASES, Case};
use instr_benches::peak_megabytes;
use instr_core::Tracer;

struct Measured {
    seconds: f64,
    megabytes: f64,
}

fn main() {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    let find = |name: &String| {
        let names = CASES.map(|case| case.name);
        let found = CASES.iter().find(|case| case.name == name);
        found.unwrap_or_else(|| panic!("there is no case `{name}`, only {names:?}"))
    };
    match arguments.as_slice() {
        [flag, name, size] if flag == "--one" => run_one(find(name), size.parse().expect("a size")),
        [name] if name == "flush" => flushes::print_table(),
        [] => {
            print_table(CASES.iter());
            println!();
            flushes::print_table();
        }
        names => print_table(names.iter().map(find)),
    }
}

fn print_table<'a>(cases: impl Iterator<Item = &'a Case>) {
    println!("| Case | Size | Seconds at a tenth, and in full | Peak MB at a tenth, and in full |");
    println!("|---|--:|--:|--:|");
    for case in cases {
        let [small, large] = [case.size / 10, case.size].map(|size| measure(case, size));
        println!(
            "| {} | {} | {:.2}, {:.2} | {:.0}, {:.0} |",
            case.what, case.size, small.seconds, large.seconds, small.megabytes, large.megabytes
        );
    }
}

fn measure(case: &Case, size: u64) -> Measured {
    let mut command = Command::new("sh");
    command.args(["-c", r#"ulimit -n 1024 && exec "$@""#, "sh"]);
    command.arg(std::env::current_exe().expect("this program's path"));
    let output = command.args(["--one", case.name, &size.to_string()]).output().expect("a shell");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8_lossy(&output.stdout);
    let mut numbers = text.split_whitespace().map(|number| number.parse().expect("a number"));
    let mut next = || numbers.next().expect("two numbers");
    Measured { seconds: next(), megabytes: next() }
}

/// From the tracer's start until its files are complete.
fn run_one(case: &Case, size: u64) {
    let folder = tempfile::tempdir().expect("a folder for the trace");
    let mut builder = Tracer::builder().paje(folder.path().join("scale.trace"));
    if case.has_ti {
        builder = builder.ti(folder.path().join("scale.ti"));
    }
    let start = Instant::now();
    let (tracer, expected) = (case.run)(builder, size);
    let report = tracer.finish().expect("the trace is written");
    let seconds = start.elapsed().as_secs_f64();
    assert_eq!((report.counts().states, report.counts().links), (expected.states, expected.links));
    assert!(report.problems().is_empty() && report.replays() == case.has_ti, "{report}");
    println!("{seconds} {}", peak_megabytes());
}
