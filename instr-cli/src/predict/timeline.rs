//! Gives the states of SimGrid's Paje trace the names of their MPI functions.
//!
//! A replay calls most of them `kernel`. But it can write a source location on each, and that is
//! whatever the last `location` action said: `trace` puts the name there, and a [`Piece`] as the line.

use std::collections::{HashMap, HashSet};
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Context;

use super::collective::TAG;
use super::lines::for_each_line;
use super::work_dir::WorkDir;

const RAW: &str = "simgrid.trace";
const RENAMED: &str = "predicted.trace";

// The ids of SimGrid's records.
const DEFINE_VALUE: &str = "5";
const SET_STATE: &str = "11";
const PUSH_STATE: &str = "12";
const POP_STATE: &str = "13";
const START_LINK: &str = "15";
const END_LINK: &str = "16";

/// Which part of a state an action is. A collective that became messages is still one state.
#[derive(Clone, Copy)]
pub enum Piece {
    Whole,
    First,
    Middle,
    Last,
}

impl Piece {
    pub fn at(place: usize, count: usize) -> Self {
        match (place == 0, place + 1 == count) {
            (true, true) => Self::Whole,
            (true, false) => Self::First,
            (false, false) => Self::Middle,
            (false, true) => Self::Last,
        }
    }

    fn of_line(line: &str) -> Self {
        let mut pieces = [Self::First, Self::Middle, Self::Last].into_iter();
        pieces.find(|&piece| line.parse() == Ok(piece as u8)).unwrap_or(Self::Whole)
    }
}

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
    let mut renamer = Renamer {
        out: BufWriter::new(work_dir.create(RENAMED)?),
        values: HashMap::new(),
        unfinished: HashSet::new(),
    };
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
    /// The containers whose state goes on after its next pop.
    unfinished: HashSet<String>,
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
            [PUSH_STATE, time, kind, container, value, size, location, line] => {
                let (name, piece) = match self.values.get(value) {
                    Some(Naming::Fixed(name)) => (*name, Piece::Whole),
                    Some(Naming::Location) => (location, Piece::of_line(line)),
                    None => (value, Piece::Whole),
                };
                if matches!(piece, Piece::First | Piece::Middle) {
                    self.unfinished.insert(container.into());
                }
                let size = match piece {
                    // With decimals, it is flops, seconds or a number of requests.
                    Piece::Whole if !size.contains('.') => size,
                    Piece::Whole | Piece::First => "NA",
                    Piece::Middle | Piece::Last => return Ok(()),
                };
                writeln!(self.out, "{PUSH_STATE} {time} {kind} {container} {name} {size}")
            }
            [POP_STATE, _, _, container, ..] if self.unfinished.remove(container) => Ok(()),
            [START_LINK | END_LINK, _, _, _, _, _, key, ..]
                if key.contains(&format!("_{TAG}_")) =>
            {
                Ok(())
            }
            [SET_STATE | POP_STATE, .., location, _] if location.starts_with('"') => {
                writeln!(self.out, "{}", words[..words.len() - 2].join(" "))
            }
            _ => writeln!(self.out, "{line}"),
        }
    }
}
