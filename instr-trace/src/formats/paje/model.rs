//! How a Paje file carries what the format has no record for: waits, roles and omissions.
//!
//! A call's wait is a last field of its pop. A note is a value of the event type `INSTR_NOTE`, with
//! extra fields, which no event uses. So neither adds a row to what `pj_dump` lists.

use std::borrow::Cow;

use crate::model::{
    Caller, Catalog, ContainerId, Dependency, Mismatch, Need, Note, Omission, OmissionKind,
    Operation, Overhead, Role, SiteDef, SiteId, Stuck, Time, WaitKind,
};

/// The field of a pop that holds `kind/cause/until`, and then `/since` if that isn't the push.
pub const WAIT_FIELD: &str = "INSTR_Wait";
/// The field of a pop that holds how many calls the state stands for.
pub const CALLS_FIELD: &str = "INSTR_Calls";
/// The field of a pop that holds the number of the place that a real MPI call comes from.
pub const SITE_FIELD: &str = "INSTR_Site";
/// The alias and the name of the type that notes are values of.
pub const NOTE_TYPE: &str = "INSTR_NOTE";

/// For each of [`WaitKind::ALL`], what the cause had to do.
const WAIT_WORDS: [&str; 9] =
    ["send", "recv", "barrier", "join", "bcast", "reduce", "scan", "thread", "task"];
const NEEDS: [(Need, &str); 7] = [
    (Need::Send, "send"),
    (Need::Receive, "recv"),
    (Need::Join, "join"),
    (Need::Unlock, "unlock"),
    (Need::Exit, "exit"),
    (Need::Wake, "wake"),
    (Need::Unknown, ABSENT),
];
const ABSENT: &str = "NA";

// The first field tells the kinds of note apart.
const ROLE_FIELDS: &[&str] =
    &["INSTR_Operation", "INSTR_Inferred", "INSTR_StateType", "INSTR_State"];
const OMISSION_FIELDS: &[&str] = &["INSTR_Omission", "INSTR_Sentence"];
pub(in crate::formats) const SITE_FIELDS: &[&str] =
    &[SITE_FIELD, "INSTR_Line", "INSTR_File", "INSTR_Function"];
const MEASURED_FIELDS: &[&str] = &["INSTR_Measured"];
const KEPT_FIELDS: &[&str] = &["INSTR_KeptSince"];
const OVERHEAD_FIELDS: &[&str] = &["INSTR_Overhead", "INSTR_Inside", "INSTR_Outside"];
const STUCK_FIELDS: &[&str] = &[
    "INSTR_Stuck",
    "INSTR_State",
    "INSTR_Since",
    "INSTR_Need",
    "INSTR_Peer",
    "INSTR_Tag",
    "INSTR_Comm",
    "INSTR_Mismatch",
];

pub(in crate::formats) fn wait_word(kind: WaitKind) -> &'static str {
    WAIT_WORDS[kind as usize]
}

/// Reads a [`WAIT_FIELD`]. Where the wait began with its call, `since` is [`Time::MAX`].
pub fn parse_wait(
    text: &str,
    container: impl FnOnce(&str) -> Option<ContainerId>,
) -> Option<Dependency> {
    let mut parts = text.split('/');
    let word = parts.next()?;
    let kind = WaitKind::ALL[WAIT_WORDS.iter().position(|known| *known == word)?];
    let (cause, until) = (container(parts.next()?)?, parse_time(parts.next()?)?);
    let since = parts.next().map_or(Some(Time::MAX), parse_time)?;
    Some(Dependency { kind, cause, since, until })
}

fn parse_time(text: &str) -> Option<Time> {
    text.parse().ok().filter(|seconds: &f64| seconds.is_finite()).map(Time::from_finite)
}

/// The names and values of a note's fields. `None` for a role that readers infer from the names.
pub(in crate::formats) fn fields_of(
    note: &Note,
    catalog: &Catalog,
    alias: impl Fn(ContainerId) -> String,
) -> Option<(&'static [&'static str], Vec<String>)> {
    fn or_absent(value: Option<impl ToString>) -> String {
        value.map_or(ABSENT.into(), |value| value.to_string())
    }
    Some(match note {
        Note::Role(value, role) => {
            let (value, is_inferred) =
                (&catalog.values[*value], !matches!(role, Role::Operation(_)));
            let inferred = if is_inferred { "yes" } else { "no" };
            let texts =
                [role.operation()?.name, inferred, &catalog.types[value.owner].name, &value.name];
            (ROLE_FIELDS, texts.map(String::from).into())
        }
        Note::Omission(Omission { kind, sentence }) => {
            (OMISSION_FIELDS, vec![kind.name().into(), sentence.clone()])
        }
        Note::Measured(container) => (MEASURED_FIELDS, vec![alias(*container)]),
        Note::KeptSince(time) => (KEPT_FIELDS, vec![time.seconds().to_string()]),
        Note::Overhead(Overhead { container, inside, outside }) => {
            (OVERHEAD_FIELDS, vec![alias(*container), inside.to_string(), outside.to_string()])
        }
        Note::Stuck(stuck) => {
            let mismatch = stuck.mismatch.map(|mismatch| match mismatch {
                Mismatch::Tag(tag) => format!("tag:{tag}"),
                Mismatch::Communicator(number) => format!("comm:{number}"),
                Mismatch::Operation(operation) => format!("call:{}", operation.name),
                Mismatch::Root => "root:".into(),
            });
            let texts = [
                alias(stuck.container),
                stuck.state.clone(),
                stuck.since.seconds().to_string(),
                or_absent(NEEDS.iter().find(|(need, _)| *need == stuck.need).map(|it| it.1)),
                or_absent(stuck.peer.map(&alias)),
                or_absent(stuck.tag),
                or_absent(stuck.communicator),
                or_absent(mismatch),
            ];
            (STUCK_FIELDS, texts.into())
        }
    })
}

/// The values of the [`SITE_FIELDS`].
pub(in crate::formats) fn site_texts(id: SiteId, site: &SiteDef) -> Option<Vec<String>> {
    let Caller::Function(function) = &site.caller else { return None };
    let file = if site.file.is_empty() { ABSENT } else { &site.file };
    Some(vec![id.0.to_string(), site.line.to_string(), file.into(), function.clone()])
}

/// A note as a file has it.
pub enum ParsedNote {
    /// The role of the states that have these names.
    Role {
        /// The name of their type.
        state_type: String,
        /// The name of their value.
        state: String,
        /// Their role.
        role: Role,
    },
    /// The place that pops name by this number.
    Site(u32, SiteDef),
    /// Any other note.
    Other(Note),
}

/// Reads a note from its fields. `None` if it is damaged, or of a later release.
pub fn parse_note<'a>(
    field: impl Fn(&str) -> Option<Cow<'a, str>>,
    container: impl Fn(&str) -> Option<ContainerId>,
) -> Option<ParsedNote> {
    let all = |names: &[&str]| names.iter().map(|name| field(name)).collect::<Option<Vec<_>>>();
    if let Some([operation, inferred, state_type, state]) = all(ROLE_FIELDS).as_deref() {
        let role = if inferred == "yes" { Role::InferredOperation } else { Role::Operation };
        let role = Operation::find(operation).map_or(Role::Communication, role);
        return Some(ParsedNote::Role {
            state_type: state_type.to_string(),
            state: state.to_string(),
            role,
        });
    }
    if let Some([kind, sentence]) = all(OMISSION_FIELDS).as_deref() {
        let omission = Omission { kind: OmissionKind::named(kind), sentence: sentence.to_string() };
        return Some(ParsedNote::Other(Note::Omission(omission)));
    }
    if let Some([number, line, file, function]) = all(SITE_FIELDS).as_deref() {
        let (line, caller) = (line.parse().ok()?, Caller::Function(function.to_string()));
        let file = if file == ABSENT { "".into() } else { file.to_string().into() };
        let site = SiteDef { file, line, caller, ..SiteDef::default() };
        return Some(ParsedNote::Site(number.parse().ok()?, site));
    }
    if let Some([measured]) = all(MEASURED_FIELDS).as_deref() {
        return Some(ParsedNote::Other(Note::Measured(container(measured)?)));
    }
    if let Some([time]) = all(KEPT_FIELDS).as_deref() {
        return Some(ParsedNote::Other(Note::KeptSince(parse_time(time)?)));
    }
    if let Some([rank, inside, outside]) = all(OVERHEAD_FIELDS).as_deref() {
        let seconds = |text: &str| Some(Time::from_seconds(text.parse().ok()?)?.seconds());
        let (container, inside, outside) = (container(rank)?, seconds(inside)?, seconds(outside)?);
        return Some(ParsedNote::Other(Note::Overhead(Overhead { container, inside, outside })));
    }
    let fields = all(STUCK_FIELDS)?;
    let [own, state, since, need, peer, tag, communicator, mismatch] = &fields[..] else {
        return None;
    };
    let mismatch = mismatch.split_once(':').and_then(|(kind, value)| match kind {
        "tag" => value.parse().ok().map(Mismatch::Tag),
        "comm" => value.parse().ok().map(Mismatch::Communicator),
        "call" => Operation::find(value).map(Mismatch::Operation),
        "root" => Some(Mismatch::Root),
        _ => None,
    });
    Some(ParsedNote::Other(Note::Stuck(Stuck {
        container: container(own)?,
        state: state.to_string(),
        since: parse_time(since)?,
        need: NEEDS.iter().find(|(_, word)| word == need).map_or(Need::Unknown, |it| it.0),
        peer: container(peer).filter(|_| peer != ABSENT),
        tag: tag.parse().ok(),
        communicator: communicator.parse().ok(),
        mismatch,
    })))
}
