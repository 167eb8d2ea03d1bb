//! The writer of time-independent traces, which SimGrid replays.
//!
//! `lower` turns each rank's moves into the few actions that always replay, with `patterns` for the
//! collectives that become messages. A dialect spells the actions, and `files` stores the lines.

mod current;
mod files;
mod lower;
mod of_2017;
mod patterns;

use std::io::{self, BufRead};

use super::{FileKind, Format, FormatEntry, Staged};
use crate::model::{Catalog, Collective, Event, IdVec, Note, ReplayOp, Time, WorldRank};
use crate::options::{FormatName, TiDialect};
use crate::order::Sink;
use crate::report::{Counts, Findings};
use files::{Files, Line};
use lower::{Action, Lowering};

inventory::submit! {
    FormatEntry {
        name: FormatName::Ti.as_str(),
        replays: true,
        kind: FileKind::new("the index of a TI trace", is_index),
        check: Files::check,
        open: |target, catalog, options| {
            let dialect: Box<dyn Dialect> = match options.ti_dialect {
                TiDialect::Current => Box::new(current::Current),
                TiDialect::Of2017 => Box::<of_2017::Of2017>::default(),
            };
            let files = Files::create(target, catalog.world_size(), options.ti_one_file)?;
            Ok(Box::new(Writer::open(files, dialect, Lowering::new(options.collectives))))
        },
    }
}

/// Whether each line names a file in a folder of ranks' files, as instr and SimGrid write them.
fn is_index(bytes: &mut dyn BufRead) -> bool {
    let names_file = |line: String| line.contains("_files/") && line.trim_end().ends_with(".txt");
    bytes.lines().all(|line| line.is_ok_and(names_file))
}

/// The syntax of actions in one version of SimGrid.
trait Dialect {
    /// Whether it has an action for this collective.
    fn has(&self, collective: Collective) -> bool;

    /// Whether its messages have tags. Otherwise those between two ranks pair up in order.
    fn has_tags(&self) -> bool;

    fn write(&mut self, rank: WorldRank, action: &Action<'_>, files: &mut Files);

    /// Reports what it could not express.
    fn report(&mut self, _findings: &mut Findings) {}
}

/// Writes the actions that are the same in all dialects.
fn write_common(action: &Action<'_>, line: Line<'_>) {
    match *action {
        Action::Compute { flops } => _ = line.word("compute").amount(flops),
        Action::Sleep { seconds } => _ = line.word("sleep").amount(seconds),
        Action::Custom(words) => _ = words.iter().fold(line, |line, word| line.text(word)),
        _ => {}
    }
}

struct Writer {
    files: Files,
    dialect: Box<dyn Dialect>,
    lowering: Lowering,
    /// False if the run hung, died or lost records.
    is_complete: bool,
    has_finalized: IdVec<WorldRank, bool>,
}

impl Writer {
    fn open(mut files: Files, dialect: Box<dyn Dialect>, lowering: Lowering) -> Self {
        for rank in files.ranks() {
            files.line(rank).word("init");
        }
        Self { files, dialect, lowering, is_complete: true, has_finalized: IdVec::default() }
    }
}

impl Sink for Writer {
    fn event(&mut self, _: &Catalog, _: Time, event: &Event<'_>) -> io::Result<()> {
        if let Event::Note(Note::Omission(omission)) = event {
            self.is_complete &= !omission.kind.makes_incomplete();
            self.files.comment(&format!(
                "INSTR_OMISSION {} {}",
                omission.kind.name(),
                omission.sentence
            ));
        }
        let Event::Replay(rank, next) = *event else { return Ok(()) };
        if let ReplayOp::Finalize = next {
            *self.has_finalized.grow_to(rank) = true;
        }
        for action in self.lowering.lower(rank, next, &*self.dialect) {
            self.dialect.write(rank, &action, &mut self.files);
        }
        self.files.flush_if_full()
    }
}

impl Format for Writer {
    fn finish(
        mut self: Box<Self>,
        counts: &mut Counts,
        findings: &mut Findings,
    ) -> io::Result<Staged> {
        for rank in self.files.ranks() {
            self.dialect.write(rank, &self.lowering.finish(rank), &mut self.files);
            if self.is_complete || *self.has_finalized.grow_to(rank) {
                self.files.line(rank).word("finalize");
            }
            self.files.flush_if_full()?;
        }
        self.dialect.report(findings);
        self.files.finish(counts, findings)
    }
}
