//! Checks a trace before SimGrid sees it, and finds what it holds.

use std::collections::BTreeSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};
use instr_trace::model::{Omission, OmissionKind};

use super::action::Action;
use super::datatype::DefaultType;
use super::index::files_of;
use super::large::{LargeEnd, LargeMessages};
use super::lines::for_each_line;
use super::work_dir::WorkDir;
use crate::input::excerpt;
use crate::terminal;

/// What a trace holds.
pub struct Contents {
    pub ranks: u32,
    /// Each with the ranks that have actions in it.
    pub files: Vec<(BTreeSet<u32>, PathBuf)>,
    pub omissions: Vec<Omission>,
    pub large: LargeMessages,
}

/// What the actions say about the trace as a whole.
#[derive(Default)]
struct Seen {
    /// The highest rank that any action names, and that action.
    highest: Option<(u32, String)>,
    initialized: BTreeSet<u32>,
    finalized: BTreeSet<u32>,
    default_type: DefaultType,
    omissions: Vec<Omission>,
    large: LargeMessages,
}

/// `own_actions` says whether the replayer knows actions of the user's own.
pub fn survey(trace: &Path, own_actions: bool, work_dir: &WorkDir) -> anyhow::Result<Contents> {
    let paths = files_of(trace)?;
    let progress = terminal::progress("Reading the trace", Some(paths.len() as u64));
    let (mut files, mut seen) = (Vec::new(), Seen::default());
    for file in progress.wrap_iter(paths.into_iter()) {
        let ranks = seen.read(&file, own_actions, work_dir)?;
        ensure!(!ranks.is_empty(), "{} holds no action", file.display());
        files.push((ranks, file));
    }

    let ranks: BTreeSet<u32> = files.iter().flat_map(|(ranks, _)| ranks).copied().collect();
    let count = (0..).zip(&ranks).take_while(|(expected, rank)| expected == *rank).count() as u32;
    if let Some((_, example)) = seen.highest.take().filter(|(rank, _)| *rank >= count) {
        bail!("{} has no action of rank {count}, but {example}", trace.display());
    }
    seen.omissions.extend(seen.missing_ends(&ranks));
    Ok(Contents { ranks: count, files, omissions: seen.omissions, large: seen.large })
}

impl Seen {
    /// Returns the ranks that have actions in the file.
    fn read(
        &mut self,
        file: &Path,
        own_actions: bool,
        work_dir: &WorkDir,
    ) -> anyhow::Result<BTreeSet<u32>> {
        let mut ranks = BTreeSet::new();
        for_each_line(file, |line| {
            work_dir.check_interrupt()?;
            if line.starts_with('#') {
                self.omissions.extend(omission_in(line));
                return Ok(ControlFlow::Continue(()));
            }
            let action = Action::parse(line).with_context(|| {
                format!("expected a rank and an action, found `{}`", excerpt(line))
            })?;
            let is_own = own_actions && action.known.is_none();
            let named = if is_own { action.rank } else { action.check()? };
            if self.highest.as_ref().is_none_or(|(rank, _)| named > *rank) {
                self.highest = Some((named, format!("{} has `{}`", file.display(), excerpt(line))));
            }
            ranks.insert(action.rank);
            self.follow(&action)?;
            self.default_type.follow(&action);
            LargeEnd::of(&action, self.default_type).map_or(Ok(()), |end| self.large.add(&end))?;
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(ranks)
    }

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
