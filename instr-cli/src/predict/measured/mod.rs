//! Writes the TI trace of a measured trace, from the steps that the built-in replay would take.
//!
//! `partners` finds the other end of each dependency between ranks, and `rank` writes one rank's
//! actions.

mod partners;
mod rank;

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use instr_trace::model::Omission;

use super::work_dir::WorkDir;
use crate::analysis::{Analysis, Wanted};
use crate::input::{self, ReadOptions};
use partners::Partners;

const INDEX: &str = "measured.ti";

/// A measured trace, as a TI trace in the private folder.
pub struct Measured {
    pub index: PathBuf,
    pub seconds: f64,
    pub omissions: Vec<Omission>,
}

pub fn write_ti_trace(trace: &Path, work_dir: &WorkDir) -> anyhow::Result<Measured> {
    let mut analysis = Analysis::for_replay(0);
    let reading = input::read(trace, ReadOptions::for_analysis(), &mut analysis)?;
    let wanted = Wanted { faster: &[], reorders: false, keeps_timeline: false };
    let (summary, program) = analysis.program(&reading, &wanted)?;
    let mut ranks: Vec<Vec<_>> = Vec::new();
    for (row, flow) in program.flows.iter() {
        if let Some(rank) = flow.rank.map(|rank| rank.0 as usize) {
            ensure!(
                rank < program.flows.len(),
                "rank {rank} is far beyond the trace's other ranks"
            );
            ranks.resize(ranks.len().max(rank + 1), Vec::new());
            ranks[rank].push(row);
        }
    }
    ensure!(
        !ranks.is_empty(),
        "{} has no ranks for SimGrid to replay; without --platform and --cfg, the built-in replay takes it",
        input::name_of(trace)
    );
    let partners = Partners::find(&program, &ranks)?;
    let mut index = String::new();
    for (rank, rows) in (0..).zip(&ranks) {
        work_dir.check_interrupt()?;
        let name = format!("measured-{rank}.txt");
        let mut out = BufWriter::new(work_dir.create(&name)?);
        let written = rank::write(&program, &partners, (rank, rows), &mut out);
        written.and_then(|()| out.flush()).with_context(|| work_dir.failure())?;
        index += &(name + "\n");
    }
    work_dir.write(INDEX, &index)?;
    let omission =
        |it: crate::analysis::Omission| Omission { kind: it.kind, sentence: it.sentence };
    let omissions = summary.omissions.into_iter().map(omission).collect();
    Ok(Measured { index: work_dir.path().join(INDEX), seconds: summary.seconds, omissions })
}
