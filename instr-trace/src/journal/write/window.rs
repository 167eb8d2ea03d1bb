//! The mapped window that a thread appends its records to.

use crate::journal::format::block::{Header, Stream};
use crate::journal::format::record::{self, Context, Epoch, Flag, Head, ShortHead, Stamp};
use crate::model::Time;
use crate::os::counter::Reading;
use crate::os::shared_buffer::{Appender, Mapping};

/// Where one thread appends. It goes back to the pool as it is, and the next thread carries on.
pub struct Window {
    pub(super) appender: Appender,
    pub(super) stream: Stream,
    /// The context of its last record. No record has the default one.
    pub(super) context: Context,
    /// The epoch of its short records.
    pub(super) epoch: Epoch,
    /// The given time of the last of those.
    time: Time,
    pub(super) is_cut: bool,
    /// Taken when it was made.
    pub(super) reading: Reading,
    /// The ticks at which it last went back to the pool.
    pub(super) returned_at: u64,
    /// In a bounded journal, the memory of its previous block, which is used again for the next.
    pub(super) spare: Option<Mapping>,
}

impl Window {
    pub(super) fn new(appender: Appender, stream: Stream, reading: Reading) -> Self {
        let (context, epoch) = (Context::default(), Epoch::NONE);
        Self {
            appender,
            stream,
            context,
            epoch,
            time: Time::ZERO,
            is_cut: false,
            reading,
            returned_at: 0,
            spare: None,
        }
    }

    /// Whether `words` are sure to fit once it is sealed.
    pub(super) fn can_hold(&self, words: usize) -> bool {
        let spare = self.spare.as_ref().map_or(usize::MAX, Mapping::len);
        Header::WORDS + words <= self.appender.capacity().min(spare)
    }

    /// Forgets what its records have said, now that it is empty: each block is read on its own.
    pub(super) fn restart(&mut self) {
        (self.context, self.epoch, self.time) = (Context::default(), Epoch::NONE, Time::ZERO);
    }

    /// Takes no more records, now that one is lost. Smaller ones might fit, but would follow a gap.
    pub(super) fn cut(&mut self) {
        (self.is_cut, self.context) = (true, Context::default());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.context == Context::default()
    }

    /// Whether another thread may have left records here that are later than `stamp`. A thread reads
    /// the time before it borrows a window, and may lose its core in between.
    pub(super) fn may_be_ahead_of(&self, stamp: Stamp) -> bool {
        matches!(stamp, Stamp::Ticks(ticks) if ticks < self.returned_at) && !self.is_empty()
    }

    pub(super) fn has_room(&self, words: usize) -> bool {
        !self.is_cut && self.appender.has_room(words)
    }

    /// Makes `context` that of the next record, if there is room to say so.
    #[inline(always)]
    pub fn try_switch_to(&mut self, context: Context) -> bool {
        if self.context != context && !self.is_cut && self.appender.append(&context.words(), &[]) {
            self.context = context;
        }
        self.context == context
    }

    /// Appends a short record in the last one's context, if it fits. This is the hot path.
    #[inline(always)]
    pub fn try_append_short(&mut self, head: ShortHead, ticks: u64, payload: &[[u8; 8]]) -> bool {
        if Epoch::of_ticks(ticks) != self.epoch {
            // The record at hand takes the slow path, and the next is short again.
            self.begin_epoch(Epoch::of_ticks(ticks));
            return false;
        }
        let (first, word) = (head.word(ticks, payload.len()), u64::from_le_bytes);
        match *payload {
            [] => self.appender.append(&[first], &[]),
            [a] => self.appender.append(&[first, word(a)], &[]),
            [a, b] => self.appender.append(&[first, word(a), word(b)], &[]),
            [a, b, c] => self.appender.append(&[first, word(a), word(b), word(c)], &[]),
            _ => false,
        }
    }

    /// Like `try_append_short`, for a time that the program gives. `stamp` also says whether that was
    /// clamped. It runs the user's clock and counts the record, so it is only called if that fits.
    #[inline(always)]
    pub fn try_append_given(
        &mut self,
        head: ShortHead,
        stamp: impl FnOnce() -> (Stamp, bool),
        payload: &[[u8; 8]],
    ) -> bool {
        if !self.appender.has_room(record::MAX_FRAME + ShortHead::MAX_PAYLOAD) {
            return false;
        }
        match stamp() {
            (Stamp::Given(time, sequence), false) if payload.len() <= ShortHead::MAX_PAYLOAD => {
                if Epoch::of_sequence(sequence) != self.epoch {
                    self.begin_epoch(Epoch::of_sequence(sequence));
                }
                let word = |mark| head.word(sequence % ShortHead::HAS_TIME + mark, payload.len());
                let fields = payload.as_flattened();
                match std::mem::replace(&mut self.time, time) == time {
                    true => self.appender.append(&[word(0)], fields),
                    false => {
                        self.appender.append(&[word(ShortHead::HAS_TIME), time.bits()], fields)
                    }
                }
            }
            (stamp, clamped) => {
                self.append_long(head.widened().with(Flag::Clamped, clamped), stamp, payload)
            }
        }
    }

    #[cold]
    fn append_long(&mut self, head: Head, stamp: Stamp, payload: &[[u8; 8]]) -> bool {
        self.try_append(self.context, head, stamp, payload.as_flattened())
    }

    #[cold]
    #[inline(never)]
    fn begin_epoch(&mut self, epoch: Epoch) {
        if self.appender.append(&[epoch.word()], &[]) {
            self.epoch = epoch;
        }
    }

    /// Moves the last record from `old` to `new`. It must be a long one without fields. Returns false
    /// if that can't be done any more.
    pub fn try_postpone(&mut self, old: Stamp, new: Stamp) -> bool {
        let (Stamp::Ticks(old), Stamp::Ticks(new)) = (old, new) else { return false };
        !self.is_cut && self.appender.replace_last(old, new)
    }

    /// Appends a record if it fits.
    #[inline(always)]
    pub fn try_append(
        &mut self,
        context: Context,
        head: Head,
        stamp: Stamp,
        payload: &[u8],
    ) -> bool {
        self.try_switch_to(context)
            && record::frame(
                head,
                stamp,
                payload.len(),
                #[inline(always)]
                |words| self.appender.append(words, payload),
            )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::format::block::Header;
    use crate::journal::format::record::{Kind, RecordCursor};
    use crate::journal::{Journal, Reader, Store};
    use crate::model::{ContainerId, SiteId, TaskId, ValueId};
    use crate::os::counter::TickSource;

    const CONTEXT: Context =
        Context { container: ContainerId(1), task_id: TaskId::NONE, parent: TaskId::NONE };

    fn start() -> (Journal, ShortHead) {
        let journal = Journal::start(Store::in_memory(), TickSource::OsClock, &Default::default());
        (journal.unwrap(), ShortHead::new(SiteId(1), ValueId(1)).unwrap())
    }

    /// The stamps in each block, and the bytes of all blocks.
    fn close(journal: &Journal) -> (Vec<Vec<Stamp>>, u64) {
        let (snapshot, store) = (journal.close(), journal.store());
        let (reader, _) = Reader::open(&store, snapshot).unwrap();
        let stamps = reader.blocks.iter().map(|block| {
            let mut bytes = vec![0; block.header.bytes() as usize];
            store.read_at(&mut bytes, block.offset).unwrap();
            let mut cursor = RecordCursor::default();
            let records = std::iter::from_fn(|| cursor.next(&bytes[Header::BYTES..]));
            records
                .inspect(|record| assert_eq!((record.kind, record.context), (Kind::Enter, CONTEXT)))
                .map(|record| record.stamp)
                .collect()
        });
        (stamps.collect(), reader.blocks.iter().map(|block| block.header.bytes()).sum())
    }

    #[test]
    fn short_records_keep_their_ticks_across_epochs_and_blocks() {
        let (journal, head) = start();
        // An epoch lasts longer than a block, so that blocks begin in the middle of one.
        let written: Vec<u64> = (0..120_000).map(|step| (7 << 32) + step * 100_003).collect();
        let mut window: Option<Window> = None;
        for &ticks in &written {
            if !window.as_mut().is_some_and(|window| window.try_append_short(head, ticks, &[])) {
                journal.append(&mut window, CONTEXT, head.widened(), Stamp::Ticks(ticks), &[]);
            }
        }
        let (blocks, bytes) = close(&journal);
        assert!(bytes < 120_000 * 8 + 2000, "nearly all records take one word");
        assert!(blocks.concat().into_iter().eq(written.into_iter().map(Stamp::Ticks)));
    }

    #[test]
    fn short_records_keep_their_given_times_across_epochs_and_blocks() {
        let (journal, head) = start();
        let stamp = |step: u64| {
            Stamp::Given(Time::from_seconds((step / 2) as f64).unwrap(), step * 100_003)
        };
        let mut window: Option<Window> = None;
        for stamp in (0..120_000).map(stamp) {
            if !window.as_mut().is_some_and(|it| it.try_append_given(head, || (stamp, false), &[]))
            {
                journal.append(&mut window, CONTEXT, head.widened(), stamp, &[]);
            }
        }
        let (blocks, bytes) = close(&journal);
        assert!(bytes < 120_000 * 12 + 3000, "a time that stays the same takes no word");
        assert!(blocks.concat().into_iter().eq((0..120_000).map(stamp)));
    }

    #[test]
    fn a_thread_that_read_the_time_before_a_window_came_back_starts_a_block() {
        let (journal, head) = start();
        let now = || Stamp::Ticks(TickSource::OsClock.ticks());
        let borrow_for = |stamp| {
            let mut window = None;
            journal.append(&mut window, CONTEXT, head.widened(), stamp, &[]);
            journal.give_back(window.unwrap());
            stamp
        };
        let early = Stamp::Ticks(TickSource::OsClock.ticks() - 1);
        let in_order = vec![borrow_for(now()), borrow_for(now())];
        borrow_for(early);
        assert_eq!(close(&journal).0, [in_order, vec![early]]);
    }
}
