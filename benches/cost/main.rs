//! What instr costs, beside the machine's floor and other tracers, and whether it meets its goals.

mod builds;
mod calls;
mod completeness;
mod contenders;
mod elsewhere;
mod goals;
mod instructions;
mod series;
mod threads;
mod tools;
mod workloads;

use std::path::Path;
use std::time::Instant;

use anyhow::{Context, bail, ensure};
use instr_benches::scenarios::Scenario;

use goals::Row;
use series::Effort;
use workloads::Workload;

/// It prints what it measures, and returns what that means for the goals.
type Part = fn(Effort) -> anyhow::Result<Vec<Row>>;

const PARTS: [(&str, Part); 11] = [
    ("state", calls::state),
    ("paje", calls::paje),
    ("others", calls::others),
    ("async", threads::calls),
    ("locks", threads::locks),
    ("echo", threads::echo),
    ("memory", calls::memory),
    ("off", builds::off),
    ("builds", builds::build_times),
    ("summary", elsewhere::summary),
    ("mpi", elsewhere::mpi),
];

fn main() -> anyhow::Result<()> {
    // Cargo adds `--bench`.
    let arguments: Vec<String> = std::env::args().skip(1).filter(|it| it != "--bench").collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--one", workload, calls] => run_one(workload, calls, tempfile::tempdir()?.path()),
        ["--one", workload, calls, folder] => run_one(workload, calls, folder.as_ref()),
        ref words => run_parts(words),
    }
}

fn usage() -> String {
    let [parts, workloads, scenarios] = [
        PARTS.map(|(name, _)| name).join(" "),
        Workload::ALL.map(|workload| format!("{workload:?}")).join(" "),
        Scenario::ALL.map(|scenario| format!("{scenario:?}")).join(" "),
    ];
    format!(
        "usage: cargo bench -p instr-benches --bench cost -- [--quick] [PART]...\n       \
         cargo bench -p instr-benches --bench cost -- --one WORKLOAD CALLS [FOLDER]\n\
         parts: {parts}\nworkloads: {workloads}\n\
         and after `untraced:` or `main:`: {scenarios}\n\
         `--one` prints ns a call of recording and of finish, peak MB, and ns a call of thread CPU"
    )
}

fn run_one(name: &str, calls: &str, folder: &Path) -> anyhow::Result<()> {
    let calls = calls.parse().with_context(usage)?;
    let workload = Workload::ALL.into_iter().find(|workload| format!("{workload:?}") == name);
    let scenario = name.split_once(':').and_then(|(how, name)| Some((how, Scenario::named(name)?)));
    let run = match (workload, scenario) {
        (Some(workload), _) => workloads::run(workload, calls, folder),
        (_, Some(("untraced", scenario))) => threads::run_untraced(scenario, calls),
        (_, Some(("main", scenario))) => threads::run_under_main(scenario, calls, folder),
        _ => bail!(usage()),
    };
    println!("{run}");
    Ok(())
}

/// A part that fails, for want of a tool or with an incomplete trace, doesn't stop the others.
fn run_parts(words: &[&str]) -> anyhow::Result<()> {
    let effort = if words.contains(&"--quick") { Effort::Quick } else { Effort::Full };
    let chosen: Vec<&str> = words.iter().copied().filter(|&word| word != "--quick").collect();
    ensure!(chosen.iter().all(|word| PARTS.iter().any(|(name, _)| name == word)), usage());
    let (mut rows, mut failed) = (Vec::new(), Vec::new());
    for (name, part) in PARTS.iter().filter(|(name, _)| chosen.is_empty() || chosen.contains(name))
    {
        println!("== {name}");
        let start = Instant::now();
        match part(effort) {
            Ok(more) => rows.extend(more),
            Err(error) => {
                println!("failed: {error:#}");
                failed.push(*name);
            }
        }
        println!("({:.0} s)\n", start.elapsed().as_secs_f64());
    }
    goals::print(&rows);
    if effort == Effort::Quick || cfg!(debug_assertions) {
        println!("\nA quick or unoptimised run like this only shows that the benchmark works.");
    }
    ensure!(failed.is_empty(), "these parts failed: {}", failed.join(", "));
    Ok(())
}
