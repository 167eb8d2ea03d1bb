//! The words that the tables have for the model's enums.

use super::cell::Text;
use crate::model::{
    Change, Color, Mismatch, Need, Operation, Origin, Role, TypeKind, WaitKind, WaitRole,
};

pub(super) struct Words<T: 'static>(pub &'static [(T, &'static str)]);

impl<T: Copy + PartialEq> Words<T> {
    pub fn word(&self, value: T) -> Option<&'static str> {
        self.0.iter().find(|(known, _)| *known == value).map(|(_, word)| *word)
    }

    pub fn value(&self, word: &str) -> Option<T> {
        self.0.iter().find(|(_, known)| *known == word).map(|(value, _)| *value)
    }
}

/// In the order of [`WaitKind::ALL`].
pub(super) const WAITS: [&str; WaitKind::ALL.len()] = [
    "late_sender",
    "late_receiver",
    "wait_at_barrier",
    "wait_at_nxn",
    "late_broadcast",
    "early_reduce",
    "early_scan",
    "thread",
    "task",
];

pub(super) const CHANGES: Words<Change> =
    Words(&[(Change::Set, "set"), (Change::Add, "add"), (Change::Sub, "sub")]);

pub(super) const KINDS: Words<TypeKind> = Words(&[
    (TypeKind::Container, "container"),
    (TypeKind::State, "state"),
    (TypeKind::Event, "event"),
    (TypeKind::Variable, "variable"),
    (TypeKind::Link, "link"),
]);

pub(super) const ORIGINS: Words<Origin> = Words(&[
    (Origin::Derived, "declared"),
    (Origin::BuiltIn, "built_in"),
    (Origin::RunTime, "run_time"),
    (Origin::Category, "category"),
]);

pub(super) const NEEDS: Words<Need> = Words(&[
    (Need::Send, "send"),
    (Need::Receive, "receive"),
    (Need::Join, "join"),
    (Need::Unlock, "unlock"),
    (Need::Exit, "exit"),
    (Need::Wake, "wake"),
]);

pub(super) fn role_word(role: Role) -> &'static str {
    match role {
        Role::Ordinary => "ordinary",
        Role::Operation(_) => "operation",
        Role::InferredOperation(_) => "inferred_operation",
        Role::Communication => "communication",
        Role::Idle => "idle",
        Role::Wait(_) => "wait",
        Role::Poll => "poll",
        Role::Structure => "structure",
    }
}

/// The role of the value called `name`. An operation of a later release counts as communication.
pub(super) fn role(word: &str, operation: Option<&str>, name: &str) -> Option<Role> {
    let operation = operation.and_then(Operation::find);
    Some(match word {
        "ordinary" => Role::Ordinary,
        "operation" => operation.map_or(Role::Communication, Role::Operation),
        "inferred_operation" => operation.map_or(Role::Communication, Role::InferredOperation),
        "communication" => Role::Communication,
        "idle" => Role::Idle,
        "wait" => Role::Wait(WaitRole::of_value(name)),
        "poll" => Role::Poll,
        "structure" => Role::Structure,
        _ => return None,
    })
}

pub(super) fn mismatch_text(mismatch: Mismatch) -> Text {
    match mismatch {
        Mismatch::Tag(tag) => format!("tag {tag}").into(),
        Mismatch::Communicator(number) => format!("communicator {number}").into(),
        Mismatch::Operation(operation) => format!("call {}", operation.name).into(),
        Mismatch::Root => "root".into(),
    }
}

pub(super) fn mismatch(text: &str) -> Option<Mismatch> {
    match text.split_once(' ') {
        Some(("tag", tag)) => tag.parse().ok().map(Mismatch::Tag),
        Some(("communicator", number)) => number.parse().ok().map(Mismatch::Communicator),
        Some(("call", name)) => Operation::find(name).map(Mismatch::Operation),
        _ => (text == "root").then_some(Mismatch::Root),
    }
}

pub(super) fn color_text(Color([red, green, blue]): Color) -> Text {
    format!("{red} {green} {blue}").into()
}
