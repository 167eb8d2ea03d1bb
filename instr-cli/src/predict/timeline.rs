//! Gives the states of SimGrid's Paje trace the names of their MPI functions.
//!
//! A replay calls most of them `kernel`. But it can write a source location on each, and that is
//! whatever the last `location` action said: `trace` puts the name there.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Context;

use super::lines::for_each_line;
use super::work_dir::WorkDir;

const RAW: &str = "simgrid.trace";
const RENAMED: &str = "predicted.trace";

// The ids of SimGrid's records.
const DEFINE_VALUE: &str = "5";
const SET_STATE: &str = "11";
const PUSH_STATE: &str = "12";
const POP_STATE: &str = "13";

pub fn settings() -> impl Iterator<Item = String> {
    let switches = [
        "tracing",
        "tracing/smpi",
        "tracing/smpi/computing",
        "tracing/smpi/sleeping",
        "tracing/smpi/display-sizes",
        "smpi/trace-call-location",
    ];
    // With `tracing/smpi/group` and its like, SimGrid 3.32 aborts on the topology of a cluster.
    let others = ["tracing/precision:9", "tracing/platform/topology:no"].map(String::from);
    let switches = switches.into_iter().map(|name| format!("{name}:yes"));
    switches.chain(others).chain([format!("tracing/filename:{RAW}")])
}

pub fn rewrite(work_dir: &WorkDir) -> anyhow::Result<PathBuf> {
    let mut renamer =
        Renamer { out: BufWriter::new(work_dir.create(RENAMED)?), values: HashMap::new() };
    for_each_line(&work_dir.path().join(RAW), |line| {
        work_dir.check_interrupt()?;
        renamer.line(line).with_context(|| work_dir.failure())?;
        Ok(ControlFlow::Continue(()))
    })?;
    renamer.out.flush().with_context(|| work_dir.failure())?;
    Ok(work_dir.path().join(RENAMED))
}

/// How the states of one of SimGrid's values are written.
#[derive(Clone, Copy)]
enum Naming {
    Fixed(&'static str),
    Location,
}

impl Naming {
    /// `None` for a value that keeps its name.
    fn of(value: &str) -> Option<Self> {
        match value {
            "smpi_replay_run_init" => Some(Self::Fixed("MPI_Init")),
            "smpi_replay_run_finalize" => Some(Self::Fixed("MPI_Finalize")),
            "kernel" | "gather" | "allgather" | "gatherv" | "allgatherv" => Some(Self::Location),
            _ => value.starts_with("action_").then_some(Self::Location),
        }
    }
}

struct Renamer<W> {
    out: W,
    /// By alias.
    values: HashMap<String, Naming>,
}

impl<W: Write> Renamer<W> {
    fn line(&mut self, line: &str) -> io::Result<()> {
        let words: Vec<&str> = line.split_whitespace().collect();
        match words[..] {
            ["%", "Fname" | "Lnumber", _] => Ok(()),
            [DEFINE_VALUE, alias, _, name, ..] if Naming::of(name).is_some() => {
                self.values.extend(Naming::of(name).map(|naming| (alias.into(), naming)));
                Ok(())
            }
            [PUSH_STATE, time, kind, container, value, size, location, _] => {
                let name = match self.values.get(value) {
                    Some(Naming::Fixed(name)) => name,
                    Some(Naming::Location) => location,
                    None => value,
                };
                // With decimals, it is flops, seconds or a number of requests.
                let size = if size.contains('.') { "NA" } else { size };
                writeln!(self.out, "{PUSH_STATE} {time} {kind} {container} {name} {size}")
            }
            [SET_STATE | POP_STATE, .., location, _] if location.starts_with('"') => {
                writeln!(self.out, "{}", words[..words.len() - 2].join(" "))
            }
            _ => writeln!(self.out, "{line}"),
        }
    }
}
