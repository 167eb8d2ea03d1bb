//! Reads the catalog stream.

use std::collections::BTreeSet;
use std::io;
use std::ops::Range;

use super::source::{Extent, Source};
use super::stand_ins::StandIns;
use crate::journal::format::block::Header;
use crate::journal::format::entry::Unreadable;
use crate::journal::format::entry_frame::{self, Numbered, Numbering};
use crate::journal::{Alignment, Entry, FileHeader, FileIdentity, Member, Output};
use crate::model::{Catalog, SiteId, Time};
use crate::options::Options;
use crate::os::counter;
use crate::report::{Findings, ProblemKind, counted};

/// What a journal says about its trace as a whole.
#[derive(Default)]
pub(crate) struct Manifest {
    pub catalog: Catalog,
    pub options: Options,
    pub outputs: Vec<Output>,
    pub simulated: bool,
    /// The tracer's time at `finish`, or the last that is known. Records may be later.
    pub end: Time,
    pub header: FileHeader,
    pub file_identity: Option<FileIdentity>,
    /// The first and the last reading of the clocks.
    pub readings: [counter::Reading; 2],
    pub member: Option<Member>,
    pub alignments: Vec<Alignment>,
    /// Whether the records were copied from several journals. Their real times are then stored like
    /// times that the program gave.
    pub is_combined: bool,
    /// What is wrong with the journal itself.
    pub findings: Findings,
    /// What went wrong in calls that leave no record, if the tracer was finished.
    pub findings_at_finish: Findings,
}

impl Manifest {
    /// `window` is searched last, for entries that the blocks lack. `length` is that of the file.
    pub(super) fn read(
        source: &Source<'_>,
        blocks: &[Extent],
        window: Option<Range<u64>>,
        length: u64,
    ) -> io::Result<Self> {
        let mut reader = CatalogReader {
            manifest: Self::default(),
            numbering: Numbering::default(),
            stand_ins: StandIns::for_file_of(length),
            damaged: 0,
            missing: 0,
            unknown: BTreeSet::new(),
        };
        let mut bytes = Vec::new();
        for block in blocks {
            block.read(source, &mut bytes)?;
            for entry in entry_frame::entries_in(&bytes[Header::BYTES..]) {
                match entry {
                    Some(entry) => reader.take(&entry),
                    None => reader.damaged += 1,
                }
            }
        }
        if let Some(window) = window.filter(|window| !window.is_empty()) {
            bytes.resize((window.end - window.start) as usize, 0);
            source.journal.read_at(&mut bytes, window.start)?;
            // After the window's used part come zeros and stale entries, which aren't damage.
            entry_frame::entries_in(&bytes).flatten().for_each(|entry| reader.take(&entry));
        }
        Ok(reader.finish())
    }
}

struct CatalogReader {
    manifest: Manifest,
    numbering: Numbering,
    stand_ins: StandIns,
    /// The number of byte ranges that hold no intact entry.
    damaged: u64,
    /// Entries that the numbers of later ones show to be missing.
    missing: u64,
    /// What only a later release can read.
    unknown: BTreeSet<String>,
}

impl CatalogReader {
    fn take(&mut self, numbered: &Numbered<'_>) {
        let Some(gap) = self.numbering.gap_before(numbered) else { return };
        self.missing += u64::from(gap);
        let (manifest, unknown) = (&mut self.manifest, &mut self.unknown);
        match Entry::decode(numbered.bytes, |what| _ = unknown.insert(what)) {
            Ok(Entry::Definition(definition)) => {
                self.stand_ins.define(&mut manifest.catalog, numbered.number, definition);
            }
            Ok(Entry::Setting { name, value }) => {
                if manifest.options.set(&name, &value).is_err() {
                    unknown.insert(format!("the option {:?}", format!("{name}:{value}")));
                }
            }
            Ok(Entry::Output(output)) => manifest.outputs.push(output),
            Ok(Entry::Simulated) => manifest.simulated = true,
            Ok(Entry::End(time)) => manifest.end = time,
            Ok(Entry::FileIdentity(file_identity)) => manifest.file_identity = Some(file_identity),
            Ok(Entry::Member(member)) => manifest.member = Some(member),
            Ok(Entry::Alignment(alignment)) => manifest.alignments.push(alignment),
            Ok(Entry::Finding { kind, site, count, description }) => {
                manifest.findings_at_finish.add_many(kind, site, count, || description);
            }
            Err(Unreadable::Unknown(what)) => _ = unknown.insert(what),
            Err(Unreadable::Malformed) => self.damaged += 1,
        }
    }

    fn finish(self) -> Manifest {
        let Self { mut manifest, stand_ins, damaged, missing, unknown, .. } = self;
        let replaced = stand_ins.finish(&mut manifest.catalog);
        if damaged + missing + replaced > 0 {
            manifest.findings.add(ProblemKind::LostDefinitions, SiteId::UNKNOWN, || {
                let lost = counted(missing.max(damaged).max(1), "item");
                let replaced = counted(replaced, "stand-in");
                format!("the journal's catalog lacks at least {lost}, and has {replaced}")
            });
        }
        if !unknown.is_empty() {
            manifest.findings.add(ProblemKind::NewerJournal, SiteId::UNKNOWN, || {
                let named: Vec<_> = unknown.into_iter().take(8).collect();
                format!("this release passes over what it doesn't know: {}", named.join(", "))
            });
        }
        manifest
    }
}
