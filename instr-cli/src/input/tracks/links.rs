//! Pairs the ends of links by their keys. A key is forgotten once it is paired.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use instr_trace::model::{
    Arrow, ContainerId, Data, Event, LinkRecords, Role, Time, ValueId, built_in,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{TrackId, Tracks};
use crate::input::infer::LinkId;
use crate::input::owned::OwnedData;
use crate::input::text::Quoted;
use crate::input::{ReadError, RepairKind, UsedKeys, decode};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Start,
    End,
}

/// One end of a link, as a record gives it.
#[derive(Clone, Copy)]
pub struct Half<'a> {
    pub side: Side,
    pub container: ContainerId,
    pub value: ValueId,
    pub key: &'a [u8],
    pub extra: Option<Data<'a>>,
}

/// An end that waits for the other.
struct Waiting {
    link: LinkId,
    side: Side,
    value: ValueId,
    time: f64,
    line: u64,
    container: ContainerId,
    /// How many events came before it.
    position: u64,
    bytes: Option<u64>,
    data: OwnedData,
}

type Key = (TrackId, SmallVec<[u8; 32]>);

pub(super) struct Links {
    waiting: FxHashMap<Key, Waiting>,
    /// Ends that came while another of their side was waiting with the same key.
    queued: FxHashMap<Key, VecDeque<Waiting>>,
    used: Option<UsedKeys>,
    next: LinkId,
}

impl Links {
    pub fn new(remembers_keys: bool) -> Self {
        Self {
            waiting: FxHashMap::default(),
            queued: FxHashMap::default(),
            used: remembers_keys.then(UsedKeys::default),
            next: LinkId(0),
        }
    }
}

impl Tracks<'_, '_> {
    /// Takes an end of a link, in the track of its owner and type.
    pub fn link(&mut self, time: f64, id: TrackId, half: Half<'_>) -> Result<(), ReadError> {
        let Half { side, container, value, key, extra } = half;
        self.cover(time);
        let (bytes, posted) = self.meanings.message(extra, &self.catalog);
        let Links { waiting, queued, used, next } = &mut self.links;
        let (link, line, position) = (*next, self.log.line, self.emitted);
        let end = |data| Waiting {
            link,
            side,
            value,
            time,
            line,
            container,
            position,
            bytes,
            data: OwnedData::new(data),
        };
        let (mut other, mut is_reused) = (None, false);
        match waiting.entry((id, SmallVec::from_slice(key))) {
            Entry::Vacant(entry) => {
                entry.insert(end(extra));
                is_reused = used.as_mut().is_some_and(|used| used.repeats((id, key)));
            }
            Entry::Occupied(entry) if entry.get().side == side => {
                queued.entry(entry.key().clone()).or_default().push_back(end(extra));
                is_reused = true;
            }
            Entry::Occupied(entry) if queued.is_empty() => other = Some(entry.remove()),
            Entry::Occupied(mut entry) => {
                other = Some(match queued.get_mut(entry.key()).and_then(VecDeque::pop_front) {
                    Some(following) => entry.insert(following),
                    None => {
                        queued.remove(entry.key());
                        entry.remove()
                    }
                });
            }
        }
        next.0 += u64::from(other.is_none());
        if is_reused {
            self.log.add(
                RepairKind::KeyReused,
                format_args!("{}; its starts and ends are paired in order", Quoted(key)),
            );
        }
        let (link, value) = other.as_ref().map_or((link, value), |first| (first.link, first.value));
        if self.may_explain_waits(value) {
            let posted = posted.map(|posted| self.seconds(posted));
            if let Some(inference) = &mut self.inference {
                inference.link_end((time, container), (link, side == Side::Start), posted)?;
            }
        }
        let Some(first) = other else { return Ok(()) };
        let second = end(None);
        self.check_pair(id, &first, &second);
        self.emit_link(id, key, [&first, &second], extra)
    }

    /// Whether a link may be a message whose waits the file doesn't state.
    pub(super) fn may_explain_waits(&mut self, value: ValueId) -> bool {
        let role = self.meanings.of(value, &mut self.catalog).role;
        let kind = &self.catalog.types[self.catalog.values[value].owner];
        !(matches!(role, Role::Structure)
            || self.meanings.has_own_waits && kind.name == built_in::MPI_LINK)
    }

    /// `ends` are in the order of the file, and `data` is that of the second.
    fn emit_link(
        &mut self,
        id: TrackId,
        key: &[u8],
        mut ends: [&Waiting; 2],
        data: Option<Data<'_>>,
    ) -> Result<(), ReadError> {
        let (first, owner) = (ends[0], self.track(id).container);
        first.data.with(|first_data| {
            let mut data = [first_data, data];
            if first.side == Side::End {
                ends.reverse();
                data.reverse();
            }
            let [start, end] = ends;
            let arrow = Arrow {
                value: first.value,
                from: start.container,
                to: end.container,
                number: first.link.0,
                key: None,
                times: ends.map(|end| Time::from_finite(end.time)),
                volume: start.bytes.or(end.bytes),
                message: None,
            };
            let positions = ends.map(|end| end.position);
            let records = LinkRecords { owner, key: Some(&decode(key)), data, positions };
            self.emit(start.time, &Event::LinkStart(&arrow, Some(&records)))?;
            self.emit(end.time, &Event::LinkEnd(&arrow, Some(&records)))
        })
    }

    fn check_pair(&mut self, id: TrackId, first: &Waiting, second: &Waiting) {
        self.counts.links += 1;
        self.track(id).begun.add(if first.side == Side::Start { first.time } else { second.time });
        if first.value != second.value {
            let [kept, other] =
                [first, second].map(|end| Quoted(&self.catalog.values[end.value].name));
            self.log.add(
                RepairKind::LinkValuesDiffer,
                format_args!("{other} here, {kept} on line {}, which is kept", first.line),
            );
        }
        // This is the order that `pj_dump` wants.
        let latest = std::mem::replace(&mut self.track(id).latest, first.time.max(second.time));
        if second.time < latest {
            self.went_back(second.line, id, [latest, second.time], "the link keeps its times");
        }
    }

    pub(super) fn report_half_links(&mut self) {
        let Links { waiting, queued, .. } = &self.links;
        let queued = queued.iter().flat_map(|(key, ends)| ends.iter().map(move |end| (key, end)));
        let mut halves: Vec<_> = waiting.iter().chain(queued).collect();
        halves.sort_unstable_by_key(|(_, end)| end.link);
        self.guesses.incomplete_links = halves.len() as u64;
        for ((_, key), end) in halves {
            let missing = if end.side == Side::Start { "end" } else { "start" };
            self.log.add_at(
                end.line,
                RepairKind::HalfLink,
                format_args!("the link {} has no {missing}; it is left out", Quoted(key)),
            );
        }
    }
}
