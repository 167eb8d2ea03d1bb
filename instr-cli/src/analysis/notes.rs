//! Says what the analysis had to guess or leave out.

use instr_trace::model::{Behavior, Role, TypeId};

use super::profile::MOST_PATHS;
use super::summary::{Note, NoteKind};
use crate::input::Reading;
use crate::units::Count;

/// The state types that are `apart` don't nest with the others.
pub fn of(
    reading: &Reading,
    (has_messages, backward_messages): (bool, u64),
    apart: &[TypeId],
    has_whole_tree: bool,
) -> Vec<Note> {
    let Reading { catalog, guesses, .. } = reading;
    let counted = [
        (
            NoteKind::MissingLinks,
            "Waits may be missing, and the critical path wrong, as messages lack an end",
            Count(guesses.incomplete_links, "link"),
        ),
        (
            NoteKind::BackwardMessages,
            "Clocks disagree, so waits are uncertain. Received before being sent",
            Count(backward_messages, "message"),
        ),
        (
            NoteKind::UnmatchedCollectives,
            "Waits are left out of collectives whose members don't make the same calls",
            Count(guesses.unmatched_collectives, "call"),
        ),
        (
            NoteKind::InferredCollectives,
            "Where a collective names no communicator, its members and root are inferred",
            Count(guesses.inferred_collectives, "call"),
        ),
    ];
    let counted = counted.into_iter().filter(|(.., count)| count.0 > 0);
    let counted = counted.map(|(kind, text, count)| (kind, format!("{text}: {count}.")));
    let overlapping = apart.iter().map(|&kind| {
        let sentence = format!(
            "States of the type `{}` overlap others without nesting. They have their own branches \
             of the call tree, and their own self time.",
            catalog.types[kind].name
        );
        (NoteKind::OverlappingStates, sentence)
    });
    let partial = (!has_whole_tree).then(|| {
        let paths = Count(MOST_PATHS as u64, "path");
        (NoteKind::PartialCallTree, format!("The call tree has only the first {paths}."))
    });
    let unit = guesses.unit_of.map(|writer| {
        let sentence = format!(
            "Times are read as milliseconds, as {writer} writes them. `--time-unit` overrides that."
        );
        (NoteKind::TimeUnit, sentence)
    });
    let receives = catalog.roles.iter().any(|(_, role)| {
        matches!(role, Role::InferredOperation(it) if matches!(it.behavior, Behavior::Recv))
    });
    let unlinked = (receives && !has_messages).then(|| {
        let sentence = "No link joins a send to a receive, so the waits of receives are unknown.";
        (NoteKind::MissingLinks, sentence.into())
    });
    let all = counted.chain(unlinked).chain(overlapping).chain(partial).chain(unit);
    all.map(|(kind, sentence)| Note { kind, sentence }).collect()
}
