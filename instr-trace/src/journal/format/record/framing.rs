//! Records as little-endian 64-bit words, and back.
//!
//! A record is a [`Head`], a [`Stamp`] of one or two words, and a payload padded to whole words.
//! The head holds the payload's length; a long payload has it in a word of its own before it.
//! A two-word [`Context`] record says whose the following records are, and starts every block.

use super::{Context, Epoch, Flag, Head, Kind, ShortHead, Stamp};
use crate::model::{ContainerId, TaskId, Time, ValueId};

impl Context {
    /// The two words of the record that switches to this context.
    #[inline(always)]
    pub(crate) fn words(self) -> [u64; 2] {
        let ids = u64::from(self.task_id.0) << 32 | u64::from(self.container.0);
        [(Kind::Context as u64) << 1 | u64::from(self.parent.0) << 32, ids]
    }

    #[inline(always)]
    pub(in crate::journal) fn from_words([first, ids]: [u64; 2]) -> Self {
        Self {
            container: ContainerId(ids as u32),
            task_id: TaskId((ids >> 32) as u32),
            parent: TaskId((first >> 32) as u32),
        }
    }
}

/// The most words that come before a payload.
pub(crate) const MAX_FRAME: usize = 4;

/// Calls `write` with the words that come before a payload of `payload_bytes`.
#[inline(always)]
pub(crate) fn frame<R>(
    head: Head,
    stamp: Stamp,
    payload_bytes: usize,
    write: impl FnOnce(&[u64]) -> R,
) -> R {
    let words = payload_bytes.div_ceil(8);
    let is_long = words >= Head::LONG_PAYLOAD;
    let head = head.0 & !Head::LENGTH | (words.min(Head::LONG_PAYLOAD) as u64) << 11;
    let given = head | Flag::Given as u64;
    match (stamp, is_long) {
        (Stamp::Ticks(ticks), false) => write(&[head, ticks]),
        (Stamp::Ticks(ticks), true) => write(&[head, ticks, words as u64]),
        (Stamp::Given(time, place), false) => write(&[given, time.bits(), place]),
        (Stamp::Given(time, place), true) => write(&[given, time.bits(), place, words as u64]),
    }
}

/// A record as it is stored in a block, before its time is converted.
#[derive(Clone)]
pub(crate) struct RawRecord {
    pub kind: Kind,
    pub head: Head,
    pub stamp: Stamp,
    pub context: Context,
    pub payload: std::ops::Range<usize>,
}

/// Reads the records of a block, one after the other.
#[derive(Clone, Copy, Default)]
pub(crate) struct RecordCursor {
    /// The offset of the next record, in words.
    next: usize,
    context: Context,
    epoch: Epoch,
    /// The given time of the last short record.
    time: Time,
    /// How many records were skipped because their kind is unknown.
    pub skipped: u32,
}

impl RecordCursor {
    /// The next record in `bytes`, or `None` at their end or at a malformed record. Records of
    /// unknown kinds are skipped.
    #[inline(always)]
    pub fn next(&mut self, bytes: &[u8]) -> Option<RawRecord> {
        let (words, _) = bytes.as_chunks::<8>();
        loop {
            let first = self.word(words)?;
            if first & 1 == 1 {
                let (short, is_given) = (ShortHead::in_word(first), self.epoch.is_given());
                let stamp = match is_given {
                    true => {
                        Stamp::Given(self.short_time(first, words)?, self.epoch.sequence(first))
                    }
                    false => Stamp::Ticks(self.epoch.ticks(first)),
                };
                let payload = self.payload(first as usize >> 3 & ShortHead::MAX_PAYLOAD, words)?;
                let (kind, head) = (short.kind(), short.widened().with(Flag::Given, is_given));
                return Some(RawRecord { kind, head, stamp, context: self.context, payload });
            }
            let head = Head(first);
            if head.is(Kind::Epoch) {
                self.epoch = Epoch::in_word(first);
                continue;
            }
            let second = self.word(words)?;
            if head.is(Kind::Context) {
                self.context = Context::from_words([first, second]);
                continue;
            }
            let stamp = match head.has(Flag::Given) {
                true => Stamp::Given(Time::from_bits(second)?, self.word(words)?),
                false => Stamp::Ticks(second),
            };
            let length = match ((first & Head::LENGTH) >> 11) as usize {
                Head::LONG_PAYLOAD => self.word(words)?.try_into().ok()?,
                length => length,
            };
            let payload = self.payload(length, words)?;
            match Kind::from_code(head.kind_code()) {
                Some(Kind::Context | Kind::Epoch) => return None,
                Some(kind) => {
                    return Some(RawRecord { kind, head, stamp, context: self.context, payload });
                }
                None if head.kind_code() == 0 => return None,
                None => self.skipped += 1,
            }
        }
    }

    /// Whether `next` gave `None` because nothing was left of `bytes`.
    pub fn is_at_end(&self, bytes: &[u8]) -> bool {
        self.next == bytes.len() / 8
    }

    /// The offset of the next record, in bytes.
    pub fn offset(&self) -> usize {
        self.next * 8
    }

    /// The same cursor, for a copy of the block in which its next record is at `offset`.
    pub fn at(self, offset: usize) -> Self {
        Self { next: offset / 8, ..self }
    }

    /// That of the short records that follow.
    pub fn epoch(&self) -> Epoch {
        self.epoch
    }

    /// Skips the short entries and exits without fields that come next, as long as they nest and
    /// `is_plain` accepts their values. Returns the entries whose exits have yet to come, as words.
    #[inline(always)]
    pub fn skip_nested_calls<'a>(
        &mut self,
        bytes: &[u8],
        stack: &'a mut [u64; 64],
        is_plain: impl Fn(ValueId) -> bool,
    ) -> &'a [u64] {
        if self.epoch.is_given() {
            return &[];
        }
        let words = bytes.as_chunks::<8>().0;
        let (mut rest, mut depth) = (&words[self.next..], 0);
        let ends = |entry: u64, exit: u64| entry as u32 ^ exit as u32 == ShortHead::EXIT as u32;
        while let [first, second, after @ ..] = rest {
            let (first, second) = (u64::from_le_bytes(*first), u64::from_le_bytes(*second));
            if first & 0x1f == 1 && is_plain(ShortHead::in_word(first).widened().value()) {
                if ends(first, second) {
                    rest = after;
                    continue;
                }
                let Some(top) = stack.get_mut(depth) else { break };
                (*top, depth) = (first, depth + 1);
            } else if stack.get(depth.wrapping_sub(1)).is_some_and(|&top| ends(top, first)) {
                depth -= 1;
            } else {
                break;
            }
            rest = &rest[1..];
        }
        self.next = words.len() - rest.len();
        &stack[..depth]
    }

    /// The record of a word that `skip_nested_calls` has just returned.
    pub fn skipped_entry(&self, word: u64) -> RawRecord {
        let (head, stamp) = (ShortHead::in_word(word).widened(), self.epoch.ticks(word));
        let (kind, context) = (Kind::Enter, self.context);
        RawRecord { kind, head, stamp: Stamp::Ticks(stamp), context, payload: 0..0 }
    }

    pub fn context(&self) -> Context {
        self.context
    }

    /// Consumes the short entries and exits of plain states that come next, while `take` returns
    /// true for their heads and ticks.
    #[inline(always)]
    pub fn take_short_states(&mut self, bytes: &[u8], mut take: impl FnMut(Head, u64) -> bool) {
        let (words, epoch, mut next) = (bytes.as_chunks::<8>().0, self.epoch, self.next);
        while let Some(&word) = words.get(next)
            && let word = u64::from_le_bytes(word)
            && is_short_state(word)
            && !epoch.is_given()
            && take(ShortHead::in_word(word).widened(), epoch.ticks(word))
        {
            next += 1;
        }
        self.next = next;
    }

    /// Like `take_short_states`, for plain states whose time the program gave.
    #[inline(always)]
    pub fn take_given_states(
        &mut self,
        bytes: &[u8],
        mut take: impl FnMut(Head, Time, u64) -> bool,
    ) {
        let bare = [Kind::Enter, Kind::Exit].map(|kind| (kind as u16) << 1 | Flag::Given as u16);
        let (words, mut ahead) = (bytes.as_chunks::<8>().0, *self);
        let mut take_next = || {
            let first = ahead.word(words)?;
            let (head, time, sequence) = if is_short_state(first) && ahead.epoch.is_given() {
                let head = ShortHead::in_word(first).widened();
                (head, ahead.short_time(first, words)?, ahead.epoch.sequence(first))
            } else if bare.contains(&(first as u16)) {
                (Head(first), Time::from_bits(ahead.word(words)?)?, ahead.word(words)?)
            } else {
                return None;
            };
            take(head, time, sequence).then_some((ahead.next, ahead.time))
        };
        let mut taken = (self.next, self.time);
        while let Some(further) = take_next() {
            taken = further;
        }
        (self.next, self.time) = taken;
    }

    /// The given time of the short record whose first word has just been read.
    #[inline(always)]
    fn short_time(&mut self, first: u64, words: &[[u8; 8]]) -> Option<Time> {
        if first >> 32 & ShortHead::HAS_TIME != 0 {
            self.time = Time::from_bits(self.word(words)?)?;
        }
        Some(self.time)
    }

    #[inline(always)]
    fn word(&mut self, words: &[[u8; 8]]) -> Option<u64> {
        let word = words.get(self.next)?;
        self.next += 1;
        Some(u64::from_le_bytes(*word))
    }

    /// Skips `length` words, and returns their range in bytes.
    #[inline(always)]
    fn payload(&mut self, length: usize, words: &[[u8; 8]]) -> Option<std::ops::Range<usize>> {
        let start = self.next;
        self.next = start.checked_add(length).filter(|&end| end <= words.len())?;
        Some(start * 8..self.next * 8)
    }
}

/// Whether `word` starts a short record that has no operation and no fields.
#[inline(always)]
fn is_short_state(word: u64) -> bool {
    word & 0x1f & !ShortHead::EXIT == 1
}

/// What follows the contexts and epochs that `bytes` start with.
pub(crate) fn without_context(mut bytes: &[u8]) -> &[u8] {
    while let Some(first) =
        bytes.first_chunk().map(|it| u64::from_le_bytes(*it)).filter(|it| it & 1 == 0)
    {
        bytes = match Head(first) {
            head if head.is(Kind::Epoch) => &bytes[8..],
            head if head.is(Kind::Context) => bytes.get(16..).unwrap_or_default(),
            _ => break,
        };
    }
    bytes
}

/// Appends `words` and the padded `payload` to `bytes`, as a window would.
pub(crate) fn append_to(bytes: &mut Vec<u8>, words: &[u64], payload: &[u8]) {
    bytes.extend(words.iter().flat_map(|word| word.to_le_bytes()));
    bytes.extend_from_slice(payload);
    bytes.resize(bytes.len().next_multiple_of(8), 0);
}

#[cfg(test)]
mod tests {
    use super::super::Nesting;
    use super::*;
    use crate::model::{SiteId, ValueId};

    #[test]
    fn short_records_come_back_in_full() {
        let (site, value, ticks) = (SiteId((1 << 14) - 1), ValueId((1 << 13) - 1), u64::MAX - 5);
        let state = ShortHead::new(site, value).unwrap();
        let mut bytes = Vec::new();
        append_to(&mut bytes, &[Epoch::of_ticks(ticks).word(), state.word(ticks, 0)], &[]);
        append_to(&mut bytes, &[state.of_operation().of_exit().word(ticks + 1, 3)], &[7; 24]);
        let mut cursor = RecordCursor::default();
        let read = std::iter::from_fn(|| cursor.next(&bytes));
        let read: Vec<_> = read.map(|it| (it.head, it.stamp, it.payload)).collect();
        let exit = Head::new(Kind::Exit, site, value.0).with_nesting(Nesting::Outermost);
        let enter = Head::new(Kind::Enter, site, value.0);
        assert_eq!(
            read,
            [(enter, Stamp::Ticks(ticks), 16..16), (exit, Stamp::Ticks(ticks + 1), 24..48)]
        );
    }

    #[test]
    fn high_ids_get_no_short_head() {
        assert_eq!(ShortHead::new(SiteId(1 << 14), ValueId(0)), None);
        assert_eq!(ShortHead::new(SiteId(0), ValueId(1 << 13)), None);
    }
}
