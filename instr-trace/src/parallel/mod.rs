//! The ranks of a run write its Parquet tables together, each from its own journal.
//!
//! One of them, the collector, puts the clocks on one time line, and in the end describes the parts
//! and publishes the folder. If any rank fails, all do, and nothing is published. The journals then
//! give the same tables in one process, as those of a run that died do.

mod collector;
mod messages;

use std::io;
use std::path::Path;

use crate::combine::{Combined, Part, Shifts};
use crate::formats::parquet::{self, Rows, Source};
use crate::formats::{Registered, Staged};
use crate::journal::Reader;
use crate::model::{ContainerId, OmissionKind, Time, WorldRank};
use crate::output::{self, Destination, namesakes};
use crate::recovery::JournalFile;
use crate::report::{Findings, ProblemKind, Report};
use crate::resolve::{self, Orderings, Survey};
use crate::transport::{Transport, needs_all_journals};
use crate::{Error, order};
use collector::Collector;
use messages::{Assignment, Outcome};

/// How often the ranks shift their records at most. A shift reaches one rank further in each pass.
const MAX_PASSES: usize = 32;

/// Whether the ranks can write these outputs together. Any other needs all journals in one process.
pub fn is_possible(outputs: &[Destination]) -> bool {
    matches!(outputs, [only] if only.output.format == parquet::NAME)
        && matches!(Registered::find(parquet::NAME), Ok(Registered::Entry(_)))
}

/// Writes the part of the rank whose closed journal is at `journal`. All ranks must call it, and after
/// an error make the others' next exchange fail. The `collector` gives the `output`, and gets the report.
///
/// # Errors
///
/// `Unsupported` for a run whose trace takes all journals at once. Or the reason why the journal can't
/// be read, the folder written, or another rank reached.
pub fn write(
    journal: &Path,
    (collector, output): (WorldRank, Option<&Destination>),
    ranks: &mut dyn Transport,
) -> io::Result<Option<Report>> {
    let other = |error: Error| io::Error::other(error.to_string());
    let journal = JournalFile::open(journal).map_err(other)?;
    let contents = journal.contents().map_err(other)?;
    let (_, own, _) = &contents;
    let member = own.member.clone().ok_or_else(|| needs_all_journals("a journal is damaged"))?;
    if own.options.keep_last.is_some() {
        return Err(needs_all_journals("the journals have only the last records"));
    }
    let (alignments, readings) = (own.alignments.clone(), own.readings);
    let (path, lifetime) = (Path::new("").into(), Time::ZERO);
    let part = Part { path, member, alignments, readings, is_finished: true, lifetime };

    let mut collecting =
        output.map(|it| Staged::create(&it.target).map(Collector::new)).transpose()?;
    let assignment = ranks.ask(collector, messages::of_part(&part), |parts| {
        collecting.as_mut().map(|it| it.assign(parts)).ok_or(io::ErrorKind::NotFound.into())
    })?;
    let assignment = Assignment::read(&assignment);
    if !assignment.folder.is_dir() {
        let host = part.member.host.escape_debug();
        return Err(needs_all_journals(&format!("{host} doesn't share the output's folder")));
    }
    let combined = Combined::of_rank(&part, assignment.scale, &journal.store, contents)?;
    let outcome = write_part(combined, (part.member.rank, &assignment), ranks)?;

    let mut report = None;
    ranks.exchange(vec![(collector, outcome.to_bytes())], 0, &mut |_, bytes| {
        collecting.iter_mut().for_each(|it| it.add(Outcome::read(bytes)));
        Ok(())
    })?;
    if let Some(collecting) = collecting {
        report = Some(collecting.publish()?);
    }
    // A rank may only remove its journal once the tables have their name.
    ranks.greatest(0).map(|_| report)
}

fn write_part(
    mut combined: Combined,
    (rank, assignment): (WorldRank, &Assignment),
    ranks: &mut dyn Transport,
) -> io::Result<Outcome> {
    let earlier_findings = std::mem::take(&mut combined.manifest.findings);
    let (mut shifts, mut may_shift) = (Shifts::default(), assignment.has_several_clocks);
    for _ in 0..MAX_PASSES {
        let (store, manifest) = (combined.journal.store(), &mut combined.manifest);
        let (reader, _) = Reader::open(&store, combined.snapshot)?;
        let mut findings = earlier_findings.clone();
        let (timeline, mut survey) = output::survey_records(reader, manifest, &mut findings)?;
        admit_other_ranks(&mut survey, rank, manifest)?;
        let (resolved, is_backward) =
            resolve::resolve_rank((&timeline, &survey, manifest), ranks, &mut findings)?;
        if may_shift && ranks.greatest(is_backward.into())? != 0 {
            let causes = Orderings::new(resolved);
            let (copy, new) =
                crate::combine::shift_rank(&timeline, &manifest.catalog, causes, &store)?;
            may_shift = ranks.greatest(new.count)? > 0;
            (shifts.count, shifts.largest) =
                (shifts.count + new.count, shifts.largest.max(new.largest));
            drop(timeline);
            drop(store);
            (combined.journal, combined.snapshot) = copy;
            continue;
        }
        manifest.end =
            Time::from_bits(ranks.greatest(survey.end(manifest).bits())?).unwrap_or_default();
        namesakes::shorten_names_with_others(
            &mut manifest.catalog,
            survey.shown_values.take(),
            ranks,
        )?;
        let mut rows =
            Rows::new(&assignment.folder, Source::journal(&manifest.options), Some(rank), 0);
        let own = order::order(&timeline, &survey, resolved, manifest, &mut rows, &mut findings)?;
        check_is_alone(&rows, &findings)?;
        let (description, counts) = rows.finish(None)?;
        let outcome = Outcome::new((description, counts), shifts, findings, &manifest.catalog);
        return Ok(Outcome { own_states: own.states, ..outcome });
    }
    Err(needs_all_journals("the clocks disagree too much"))
}

/// Has the other ranks' containers exist from the start, so that calls can wait for them.
fn admit_other_ranks(
    survey: &mut Survey,
    own: WorldRank,
    manifest: &crate::journal::Manifest,
) -> io::Result<()> {
    let containers = manifest.catalog.containers.iter();
    for (id, _) in containers.filter(|(_, it)| it.rank.is_some_and(|rank| rank != own)) {
        if std::mem::replace(&mut survey.uses[id].first, Time::ZERO) != Time::MAX {
            return Err(needs_all_journals("a process records on another rank's container"));
        }
    }
    Ok(())
}

/// Fails if the part would be different beside the records of the other ranks.
fn check_is_alone(rows: &Rows, findings: &Findings) -> io::Result<()> {
    use OmissionKind::{HiddenWaits, UnmatchedCalls, UntracedCalls};
    let omissions = findings.omissions();
    if omissions.iter().any(|it| !matches!(it.kind, HiddenWaits | UnmatchedCalls | UntracedCalls)) {
        Err(needs_all_journals("records are missing"))
    } else if findings.iter().any(|(kind, ..)| kind == ProblemKind::HalfLink) {
        Err(needs_all_journals("a link may end in another process"))
    } else if rows.has_events_on(ContainerId::ROOT) {
        Err(needs_all_journals("a process records on the root container"))
    } else {
        Ok(())
    }
}
