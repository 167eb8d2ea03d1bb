//! What a call said about itself, at its entry and at its exit.

use std::time::Duration;

use super::polls::MeasuredGap;
use crate::journal::{Field, Key, Value, fields_in};
use crate::model::{Peer, SiteId};
use crate::report::{Findings, ProblemKind};

/// `None` is a field that the call didn't give. An inner `None` is a wildcard tag.
#[derive(Clone, Default)]
pub(super) struct Arguments {
    pub dst: Option<Peer>,
    pub src: Option<Peer>,
    pub root: Option<Peer>,
    pub tag: Option<Option<i64>>,
    pub recv_tag: Option<Option<i64>>,
    pub bytes: Option<u64>,
    pub bytes_to: Option<Vec<u64>>,
    pub communicator: u64,
    pub new_communicator: Option<u64>,
    /// Without the null requests.
    pub requests: Option<Vec<NamedRequest>>,
    pub message: Option<u64>,
    pub message_id: Option<u64>,
    pub first_peer: Option<u64>,
    /// How many calls came before it on its channel, if a checkpoint says.
    pub ordinal: Option<u64>,
    pub amount: Option<f64>,
    pub gap: MeasuredGap,
    pub skipped: bool,
    /// Whether nothing gives its peer, so that it is a state only.
    pub lacks_peer: bool,
    pub is_left_out: bool,
    pub is_part: bool,
    pub has_parts: bool,
    /// Whether a real MPI library made the call.
    pub is_real: bool,
    /// The fields that no parameter gives.
    missing: Vec<Key>,
}

/// A request that a call names, and what its own status says.
#[derive(Clone, Copy, Default)]
pub(super) struct NamedRequest {
    pub id: u64,
    pub src: Option<Peer>,
    pub tag: Option<i64>,
    pub message_id: Option<u64>,
    pub cancelled: bool,
}

impl Arguments {
    /// A real call completes only the requests that it names.
    #[inline]
    pub fn new(is_real: bool) -> Self {
        Self { is_real, requests: is_real.then(Vec::new), ..Self::default() }
    }

    /// The tag of a send or a receive. An end of a message that has an id needs none.
    pub fn message_tag(&self) -> Option<i64> {
        self.tag.unwrap_or(self.message_id.is_none().then_some(0))
    }

    /// Counts the call once, and names all that it lacks.
    #[inline]
    pub fn report_missing(&self, site: SiteId, findings: &mut Findings) {
        if !self.missing.is_empty() {
            self.report(site, findings);
        }
    }

    #[cold]
    fn report(&self, site: SiteId, findings: &mut Findings) {
        for kind in [ProblemKind::MissingField, ProblemKind::IgnoredParameter] {
            let all = self.missing.iter().map(|&key| without(key));
            let texts = all.filter_map(|(its_kind, text)| (its_kind == kind).then_some(text));
            if texts.clone().next().is_some() {
                findings.add(kind, site, || Vec::from_iter(texts).join("\n  and "));
            }
        }
    }

    fn read_status(&mut self, key: Key, value: Value<'_>) {
        let Some(request) = self.requests.as_mut().and_then(|all| all.last_mut()) else { return };
        match key {
            Key::StatusSrc => request.src = Some(peer(value)),
            Key::StatusTag => request.tag = value.signed(),
            _ => request.cancelled = true,
        }
    }

    pub fn read(&mut self, payload: &[u8], site: SiteId, findings: &mut Findings) {
        for Field { key, value } in fields_in(payload) {
            if let Value::Missing = value {
                self.lacks_peer |= matches!(key, Key::Dst | Key::Src);
                self.missing.extend((!self.missing.contains(&key)).then_some(key));
                continue;
            }
            let mut invalid = |what: &str| {
                findings
                    .add(ProblemKind::InvalidValue, site, || format!("{what}, and counts as 0"));
            };
            let mut size = || {
                value.unsigned().filter(|&bytes| bytes <= MAX_BYTES).unwrap_or_else(|| {
                    invalid("a size is negative or above 2^48 bytes");
                    0
                })
            };
            match key {
                Key::Dst => self.dst = Some(peer(value)),
                Key::Src => self.src = Some(peer(value)),
                Key::Root => self.root = Some(peer(value)),
                Key::Tag => self.tag = Some(value.signed()),
                Key::RecvTag => self.recv_tag = Some(value.signed()),
                Key::Bytes => self.bytes = Some(size()),
                Key::BytesTo if value == Value::Any => self.bytes_to = Some(Vec::new()),
                Key::BytesTo => self.bytes_to.get_or_insert_default().push(size()),
                Key::Comm => self.communicator = value.unsigned().unwrap_or_default(),
                Key::NewComm => self.new_communicator = value.unsigned(),
                Key::Request => {
                    let named = |id| NamedRequest { id, ..NamedRequest::default() };
                    self.requests.get_or_insert_default().extend(value.unsigned().map(named));
                }
                Key::StatusSrc | Key::StatusTag | Key::Cancelled => self.read_status(key, value),
                Key::Message => self.message = value.unsigned(),
                Key::MessageId => self.message_id = value.unsigned(),
                Key::FirstPeer => self.first_peer = value.unsigned(),
                Key::Ordinal => self.ordinal = value.unsigned(),
                Key::Part => self.is_part = true,
                Key::HasParts => self.has_parts = true,
                Key::LeftOut => self.is_left_out = true,
                Key::Flops | Key::Seconds => {
                    let amount = value.float().filter(|amount| (0.0..=f64::MAX).contains(amount));
                    if amount.is_none() {
                        invalid("an amount of flops or seconds is negative or not finite");
                    }
                    self.amount = Some(amount.unwrap_or(0.0));
                }
                Key::CpuTime => self.gap.running = value.unsigned().map(Duration::from_nanos),
                Key::BlockedTime => self.gap.blocked = value.unsigned().map(Duration::from_nanos),
                Key::Skipped => self.skipped = true,
                _ => {}
            }
        }
    }
}

/// No real message is larger, and a TI trace needs a line for every 2 GiB of one.
const MAX_BYTES: u64 = 1 << 48;

fn peer(value: Value<'_>) -> Peer {
    match value.signed() {
        Some(rank) => Peer::Rank(rank),
        None if matches!(value, Value::Any) => Peer::Any,
        None => Peer::Nobody,
    }
}

/// What comes of a field that no parameter gives.
fn without(key: Key) -> (ProblemKind, &'static str) {
    use ProblemKind::{IgnoredParameter, MissingField};
    match key {
        Key::Dst => (
            MissingField,
            "no parameter gives the destination, so the call is a state only; it needs `dst = …`",
        ),
        Key::Src => (
            MissingField,
            "no parameter gives the source, so the call is a state only; it needs `src = …`",
        ),
        Key::Bytes => {
            (MissingField, "no parameter gives the size; the call needs `buf = …` or `bytes = …`")
        }
        Key::BytesTo => {
            (MissingField, "no parameter gives the sizes; the call needs `bytes_to = …`")
        }
        Key::NewComm => (
            MissingField,
            "no parameter gives the new communicator; the call needs `new_comm = ret`",
        ),
        Key::Comm => (
            IgnoredParameter,
            "`comm` is no `Communicator`, so the call is taken to be on the world",
        ),
        Key::Tag | Key::RecvTag => {
            (IgnoredParameter, "the tag's type is no `ToTag`, so the tag is taken to be 0")
        }
        Key::Root => (IgnoredParameter, "`root` is no `ToPeer`, so the root is taken to be 0"),
        Key::Request => (
            IgnoredParameter,
            "the request's type is no `ToRequest`, so requests complete in order",
        ),
        _ => (IgnoredParameter, "`flops` or `seconds` is no number, so it is left out"),
    }
}
