//! A row of any table of events, with ids for its names.

use super::super::cell::{MaybeInteger, Name, Text};
use super::super::schema::{EventRow, InferredWaitRow, LinkRow, StateRow, VariableRow};
use super::super::{times, words};
use super::definitions::Definitions;
use crate::model::{ContainerId, Id, SiteId, TypeKind};
use crate::spill::{Spilled, Words, pair, put, put_bytes, time_key, unpair};

/// Events are played in the order of their times, then of their containers, and then as recorded.
pub(super) type Key = (i64, ContainerId, i64);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Kind {
    #[default]
    State,
    /// A link whose ends have their places among the events of their containers.
    Link,
    /// Any other link. It is played at its end.
    WholeLink,
    /// A link that ends with a state of its target. Until that is found, its end is its start.
    Message,
    Variable,
    Event,
    InferredWait,
}

impl Kind {
    const ALL: [Self; 7] = [
        Self::State,
        Self::Link,
        Self::WholeLink,
        Self::Message,
        Self::Variable,
        Self::Event,
        Self::InferredWait,
    ];
}

/// All kinds share one form, so that they are merged and spilled alike.
#[derive(Default)]
pub(super) struct Item {
    pub kind: Kind,
    /// For a wait, one more than its index in `WaitKind::ALL`. For a variable, the index of its change.
    pub variant: u8,
    /// For a link, where it starts.
    pub container: ContainerId,
    /// The cause of a wait, or where a link ends.
    pub other: ContainerId,
    /// A value, or the type of a variable.
    pub subject: u32,
    /// The site of a state, or the owner of a link.
    pub place: u32,
    /// The start and the end. Then a wait's `since` and `until`, or when a message's receive was
    /// posted, or the value of a variable.
    pub times: [f64; 4],
    pub orders: [i64; 2],
    /// Of a state: bytes, communicator, root, and calls unless it is one. Of a link: bytes, tag, any
    /// number if `times` says when it was posted, and the order of the state that posted it.
    pub numbers: [MaybeInteger; 4],
    /// The fields of the start and of the end, and the key of a link.
    pub texts: Option<Box<[Option<Text>; 3]>>,
}

impl Item {
    /// The keys of its start and of its end.
    #[inline]
    pub fn keys(&self) -> [Key; 2] {
        let end = if self.kind == Kind::State { self.container } else { self.other };
        [
            (time_key(self.times[0]), self.container, self.orders[0]),
            (time_key(self.times[1]), end, self.orders[1]),
        ]
    }

    /// When it is first needed.
    #[inline]
    pub fn key(&self) -> Key {
        let [start, end] = self.keys();
        match self.kind {
            Kind::Link => start.min(end),
            Kind::WholeLink => end,
            _ => start,
        }
    }

    /// The times for which a window needs it.
    pub fn span(&self) -> [f64; 2] {
        let [start, end, since, _] = self.times;
        match self.kind {
            Kind::State | Kind::InferredWait if self.variant > 0 => [start.min(since), end],
            _ if self.is_link() => [start; 2],
            _ => [start, end],
        }
    }

    pub fn is_link(&self) -> bool {
        matches!(self.kind, Kind::Link | Kind::WholeLink | Kind::Message)
    }

    pub fn text(&self, index: usize) -> Option<&str> {
        self.texts.as_ref()?[index].as_deref()
    }
}

#[inline]
fn boxed(texts: [Option<Text>; 3]) -> Option<Box<[Option<Text>; 3]>> {
    texts.iter().any(Option::is_some).then(|| Box::new(texts))
}

/// Each of these gives `None` for a row that makes no sense.
impl Definitions {
    fn wait(&self, wait: Name, cause: Name) -> Option<(u8, ContainerId)> {
        Some((self.meaning(wait).wait? as u8 + 1, self.meaning(cause).container?))
    }

    pub(super) fn state(&self, row: StateRow) -> Option<Item> {
        let since = row.start_ns.checked_sub(row.wait_before_ns.get().unwrap_or(0))?;
        let until = since.checked_add(row.wait_ns.get().unwrap_or(0))?;
        let end = row.start_ns.checked_add(row.duration_ns)?;
        let times = times::load([row.start_ns, end, since, until], &row.exact_seconds)?;
        let wait = row.wait.zip(row.cause).and_then(|(wait, cause)| self.wait(wait, cause));
        let (variant, other) = wait.unwrap_or_default();
        let calls = MaybeInteger::new(Some(row.calls).filter(|&calls| calls > 1));
        (times[0] <= times[1] && row.start_order < row.end_order).then_some(())?;
        Some(Item {
            kind: Kind::State,
            variant,
            container: self.meaning(row.container).container?,
            other,
            subject: self.value([row.r#type, row.state], TypeKind::State)?.0,
            place: row.site.map_or(Some(SiteId::UNKNOWN), |site| self.meaning(site).site)?.0,
            times,
            orders: [row.start_order, row.end_order],
            numbers: [row.bytes, row.communicator, row.root, calls],
            texts: boxed([row.fields, row.end_fields, None]),
        })
    }

    pub(super) fn link(&self, row: LinkRow) -> Option<Item> {
        let after = |column: MaybeInteger| row.start_ns.checked_add(column.get().unwrap_or(0));
        let stored = [row.start_ns, after(row.duration_ns)?, after(row.posted_after_ns)?, 0];
        let orders = [row.start_order, row.end_order].map(MaybeInteger::get::<i64>);
        let has_posted = MaybeInteger(row.posted_after_ns.0.min(1));
        Some(Item {
            kind: match (row.duration_ns.get::<i64>(), orders) {
                (None, [None, Some(_)]) => Kind::Message,
                (Some(_), [Some(_), Some(_)]) => Kind::Link,
                (Some(_), [None, None]) => Kind::WholeLink,
                _ => return None,
            },
            variant: 0,
            container: self.meaning(row.source).container?,
            other: self.meaning(row.target).container?,
            subject: self.value([row.r#type, row.link], TypeKind::Link)?.0,
            place: row.owner.map_or(Some(ContainerId::ROOT), |it| self.meaning(it).container)?.0,
            times: times::load(stored, &row.exact_seconds)?,
            orders: orders.map(Option::unwrap_or_default),
            numbers: [row.bytes, row.tag, has_posted, row.posted_order],
            texts: boxed([row.fields, row.end_fields, row.key]),
        })
    }

    pub(super) fn variable(&self, row: VariableRow) -> Option<Item> {
        let end = row.start_ns.checked_add(row.duration_ns)?;
        let [start, end] = times::load([row.start_ns, end], &row.exact_seconds)?;
        let variable = self.meaning(row.variable).kind?;
        (self.catalog.types[variable].kind == TypeKind::Variable).then_some(())?;
        let change = self.names.text(row.change);
        Some(Item {
            kind: Kind::Variable,
            variant: words::CHANGES.0.iter().position(|(_, word)| *word == change)? as u8,
            container: self.meaning(row.container).container?,
            subject: variable.0,
            times: [start, end, row.value, 0.0],
            orders: [row.start_order, 0],
            ..Item::default()
        })
    }

    pub(super) fn event(&self, row: EventRow) -> Option<Item> {
        let [time] = times::load([row.start_ns], &row.exact_seconds)?;
        Some(Item {
            kind: Kind::Event,
            container: self.meaning(row.container).container?,
            subject: self.value([row.r#type, row.event], TypeKind::Event)?.0,
            times: [time, time, 0.0, 0.0],
            orders: [row.start_order, 0],
            texts: boxed([row.fields, None, None]),
            ..Item::default()
        })
    }

    pub(super) fn inferred_wait(&self, row: InferredWaitRow) -> Option<Item> {
        let since = row.start_ns.checked_sub(row.wait_before_ns)?;
        let stored = [row.start_ns, since, since.checked_add(row.wait_ns)?];
        let [start, since, until] = times::load(stored, &row.exact_seconds)?;
        let (variant, other) = self.wait(row.wait, row.cause).filter(|_| since <= until)?;
        Some(Item {
            kind: Kind::InferredWait,
            variant,
            container: self.meaning(row.container).container?,
            other,
            subject: self.value([row.r#type, row.state], TypeKind::State)?.0,
            times: [start, start.max(until), since, until],
            ..Item::default()
        })
    }
}

/// Most words are 0. A mask says which aren't, and which texts follow them.
impl Spilled for Item {
    fn write(&self, block: &mut Vec<u8>) {
        let mut words = [0; 12];
        words[0] = pair(self.container.0, self.subject);
        words[1] = pair(self.other.0, self.place);
        words[2..6].copy_from_slice(&self.times.map(f64::to_bits));
        words[6..8].copy_from_slice(&self.orders.map(|order| order as u64));
        words[8..].copy_from_slice(&self.numbers.map(|number| number.0));
        if self.kind == Kind::State && self.variant == 0 {
            words[4..6].fill(0);
        }
        let texts = [0, 1, 2].map(|index| self.text(index));
        let present = words.iter().map(|&word| word != 0).chain(texts.map(|it| it.is_some()));
        let mask = present.rev().fold(0, |mask, is_present| mask << 1 | u32::from(is_present));
        put(block, [pair(mask, u32::from(self.variant) << 8 | self.kind as u32)]);
        words.into_iter().filter(|&word| word != 0).for_each(|word| put(block, [word]));
        texts.into_iter().flatten().for_each(|text| put_bytes(block, text.as_bytes()));
    }

    fn read(input: &mut Words<'_>) -> Self {
        let (mask, kinds) = unpair(input.word());
        let has = |index: usize| mask >> index & 1 != 0;
        let words: [u64; 12] = std::array::from_fn(|it| if has(it) { input.word() } else { 0 });
        let texts =
            [12, 13, 14].map(|it| has(it).then(|| String::from_utf8_lossy(input.bytes()).into()));
        let ((container, subject), (other, place)) = (unpair(words[0]), unpair(words[1]));
        Self {
            kind: Kind::ALL[usize::from(kinds as u8)],
            variant: (kinds >> 8) as u8,
            container: ContainerId::from_index(container as usize),
            other: ContainerId::from_index(other as usize),
            subject,
            place,
            times: std::array::from_fn(|index| f64::from_bits(words[2 + index])),
            orders: [words[6] as i64, words[7] as i64],
            numbers: std::array::from_fn(|index| MaybeInteger(words[8 + index])),
            texts: boxed(texts),
        }
    }

    fn heap_bytes(&self) -> usize {
        self.texts
            .as_ref()
            .map_or(0, |all| 48 + all.iter().flatten().map(|it| it.len()).sum::<usize>())
    }
}
