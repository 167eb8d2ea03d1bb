//! Copies a trace into the temporary folder, in the one form that SimGrid reads without surprises.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, bail, ensure};
use instr_trace::model::{Omission, OmissionKind};

use super::action::Action;
use super::index::files_of;
use super::lines::for_each_line;
use super::work_dir::WorkDir;
use crate::input::excerpt;
use crate::terminal;

pub const INDEX: &str = "index";
const SHARED_FILE: &str = "ranks";
/// SimGrid keeps each rank's file open.
const MOST_FILES: usize = 1000;

#[derive(Clone, Copy)]
pub struct Copying {
    /// Whether the replayer knows actions of the user's own.
    pub own_actions: bool,
    /// Whether each action is preceded by the name of its state, for `timeline`.
    pub names_states: bool,
}

/// What the actions say about the trace as a whole.
#[derive(Default)]
struct Seen {
    /// The highest rank that any action names, and that action.
    highest: Option<(u32, String)>,
    initialized: BTreeSet<u32>,
    finalized: BTreeSet<u32>,
    omissions: Vec<Omission>,
}

/// What a trace holds.
pub struct Contents {
    pub ranks: u32,
    pub omissions: Vec<Omission>,
}

impl Seen {
    /// Checks that a rank starts and ends once. SimGrid would replay two joined traces as one.
    fn follow(&mut self, Action { rank, name, .. }: &Action<'_>) -> anyhow::Result<()> {
        const JOINED: &str = "are two traces joined in one file?";
        ensure!(!self.finalized.contains(rank), "rank {rank} acts after its `finalize`; {JOINED}");
        match *name {
            "init" => ensure!(self.initialized.insert(*rank), "rank {rank} starts again; {JOINED}"),
            "finalize" => _ = self.finalized.insert(*rank),
            _ => {}
        }
        Ok(())
    }

    /// The omission of a trace in which some of `ranks` don't end. Traces that people write often
    /// have no `finalize` at all.
    fn missing_ends(&self, ranks: &BTreeSet<u32>) -> Option<Omission> {
        let rank = ranks.difference(&self.finalized).next()?;
        let (kind, sentence) = if self.finalized.is_empty() {
            (OmissionKind::Other, "No rank has a `finalize`, so the trace may be cut short.".into())
        } else {
            (OmissionKind::CutShort, format!("It is cut short: rank {rank} has no `finalize`."))
        };
        let is_explained = self.omissions.iter().any(|it| it.kind.makes_incomplete());
        (!is_explained).then_some(Omission { kind, sentence })
    }
}

/// The omission that instr has written as this comment.
fn omission_in(comment: &str) -> Option<Omission> {
    let (kind, sentence) = comment.strip_prefix("# INSTR_OMISSION ")?.split_once(' ')?;
    Some(Omission { kind: OmissionKind::named(kind), sentence: sentence.into() })
}

/// Writes [`INDEX`] and the files that it lists.
pub fn copy(trace: &Path, how: Copying, work_dir: &WorkDir) -> anyhow::Result<Contents> {
    let files = files_of(trace)?;
    let progress = terminal::progress("Reading the trace", Some(files.len() as u64));
    let (mut copies, mut seen) = (Vec::new(), Seen::default());
    for (number, file) in progress.wrap_iter(files.iter().enumerate()) {
        let name = number.to_string();
        let ranks = copy_file(file, work_dir.create(&name)?, how, &mut seen, work_dir)?;
        ensure!(!ranks.is_empty(), "{} holds no action", file.display());
        copies.push((ranks, name));
    }

    let ranks: BTreeSet<u32> = copies.iter().flat_map(|(ranks, _)| ranks).copied().collect();
    let count = (0..).zip(&ranks).take_while(|(expected, rank)| expected == *rank).count() as u32;
    if let Some((_, example)) = seen.highest.take().filter(|(rank, _)| *rank >= count) {
        bail!("{} has no action of rank {count}, but {example}", trace.display());
    }
    seen.omissions.extend(seen.missing_ends(&ranks));

    let is_one_each = copies.len() == ranks.len() && copies.iter().all(|copy| copy.0.len() == 1);
    let index = if copies.len() == 1 || is_one_each && copies.len() <= MOST_FILES {
        copies.sort();
        copies.iter().map(|(_, name)| format!("{name}\n")).collect()
    } else {
        join(copies.iter().map(|(_, name)| name), work_dir).with_context(|| work_dir.failure())?;
        format!("{SHARED_FILE}\n")
    };
    work_dir.write(INDEX, &index)?;
    Ok(Contents { ranks: count, omissions: seen.omissions })
}

/// Returns the ranks that have actions in the file.
fn copy_file(
    file: &Path,
    copy: File,
    how: Copying,
    seen: &mut Seen,
    work_dir: &WorkDir,
) -> anyhow::Result<BTreeSet<u32>> {
    let (mut copy, mut ranks) = (BufWriter::new(copy), BTreeSet::new());
    for_each_line(file, |line| {
        work_dir.check_interrupt()?;
        if line.starts_with('#') {
            seen.omissions.extend(omission_in(line));
            return Ok(ControlFlow::Continue(()));
        }
        let action = Action::parse(line)
            .with_context(|| format!("expected a rank and an action, found `{}`", excerpt(line)))?;
        let is_own = how.own_actions && action.known.is_none();
        let named = if is_own { action.rank } else { action.check()? };
        if seen.highest.as_ref().is_none_or(|(rank, _)| named > *rank) {
            seen.highest = Some((named, format!("{} has `{}`", file.display(), excerpt(line))));
        }
        ranks.insert(action.rank);
        seen.follow(&action)?;
        write(&mut copy, &action, how).with_context(|| work_dir.failure())?;
        Ok(ControlFlow::Continue(()))
    })?;
    copy.flush().with_context(|| work_dir.failure())?;
    Ok(ranks)
}

fn write(copy: &mut impl Write, action: &Action<'_>, how: Copying) -> io::Result<()> {
    let state = action.known.map_or(Some(action.name), |known| known.state);
    if let Some(state) = state.filter(|_| how.names_states) {
        writeln!(copy, "{} location {} 0", action.rank, state.replace('"', "'"))?;
    }
    writeln!(copy, "{} {}", action.rank, action.text)
}

fn join<'a>(names: impl Iterator<Item = &'a String>, work_dir: &WorkDir) -> io::Result<()> {
    let mut shared = File::create(work_dir.path().join(SHARED_FILE))?;
    for path in names.map(|name| work_dir.path().join(name)) {
        io::copy(&mut File::open(&path)?, &mut shared)?;
        fs::remove_file(path)?;
    }
    Ok(())
}
