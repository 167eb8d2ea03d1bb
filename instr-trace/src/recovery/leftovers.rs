//! Tells the user of journals that earlier runs have left behind.

use std::path::Path;

use crate::journal::{FileHeader, Store};
use crate::model::SiteId;
use crate::os::files;
use crate::report::{Findings, ProblemKind};

/// So that a thousand processes with one output don't each open the journals of all.
const MAX_OPENED: usize = 32;

/// Notes the namesakes of `journal` whose processes have ended without writing their outputs.
pub fn note(journal: &Path, findings: &mut Findings) {
    let stem = journal.with_extension("").with_extension("");
    let namesakes = files::find_unique(&stem, "journal").map(|(path, _)| path);
    let mut others: Vec<_> = namesakes.filter(|path| path != journal).take(MAX_OPENED).collect();
    others.sort();
    for path in others.iter().filter(|path| awaits_recovery(path)) {
        findings.add(ProblemKind::LeftoverJournal, SiteId::UNKNOWN, || {
            format!("an earlier run has left the journal {}", path.display())
        });
    }
}

fn awaits_recovery(path: &Path) -> bool {
    // A tracer that is just starting takes its lock before it writes anything, and must get it.
    let has_begun = path.metadata().is_ok_and(|found| found.len() > 0);
    let header = || Store::open(path).and_then(|store| FileHeader::read(&store, store.len()?));
    has_begun && matches!(header(), Ok(Some(header)) if !header.is_delivered)
}
