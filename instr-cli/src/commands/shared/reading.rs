//! Reads a trace for a subcommand, and tells the user what it needed.

use std::path::Path;

use anyhow::Context;
use instr_trace::report::Counts;
use serde::{Serialize, Serializer};

use crate::analysis::{Analysis, Summary};
use crate::input::{self, ReadOptions, Reading, Repairs};
use crate::terminal;
use crate::units::Count;

/// What was read, besides what was learned from it.
#[derive(Serialize)]
pub struct Input {
    pub file: String,
    #[serde(serialize_with = "as_rows_of_pj_dump")]
    pub counts: Counts,
    #[serde(skip)]
    pub own_counts: Counts,
    pub repairs: u64,
    #[serde(skip)]
    pub is_closed: bool,
}

fn as_rows_of_pj_dump<S: Serializer>(counts: &Counts, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_map([
        ("containers", counts.containers + 1),
        ("states", counts.states),
        ("links", counts.links),
        ("variables", counts.variables),
        ("events", counts.events),
    ])
}

impl Input {
    pub fn repairs_note(&self) -> Option<String> {
        let (file, repairs) = (&self.file, Count(self.repairs, "repair"));
        (self.repairs > 0).then(|| {
            format!(
                "{file} needed {repairs}, which may change the figures. `instr check` lists all."
            )
        })
    }
}

pub fn analyse(path: &Path, options: ReadOptions) -> anyhow::Result<(Input, Summary)> {
    let (mut analysis, file) = (Analysis::default(), input::name_of(path));
    let reading = input::read(path, options, &mut analysis)?;
    warn_of(&reading.repairs, path);
    let finish = || analysis.finish(&reading);
    let summary =
        terminal::while_busy(format_args!("Analysing {file}"), finish).context(file.clone())?;
    let Reading { counts, own_counts, repairs, is_closed, .. } = reading;
    Ok((Input { file, counts, own_counts, repairs: repairs.total(), is_closed }, summary))
}

pub fn warn_of(repairs: &Repairs, path: &Path) {
    let name = input::name_of(path);
    repairs.iter().for_each(|repair| terminal::warn(format_args!("{name}: {repair}")));
    let more = repairs.total() - repairs.iter().count() as u64;
    if more > 0 {
        terminal::warn(format_args!("{name}: and {more} more, which `instr check` lists"));
    }
}
