//! The mapped window that a thread appends its records to.

use crate::journal::format::block::Stream;
use crate::journal::format::record::{self, Context, Epoch, Head, ShortHead, Stamp};
use crate::os::shared_buffer::Appender;

/// Where one thread appends. It goes back to the pool as it is, and the next thread carries on.
pub struct Window {
    pub(super) appender: Appender,
    pub(super) stream: Stream,
    /// The context of its last record. No record has the default one.
    pub(super) context: Context,
    /// That of its short records.
    pub(super) epoch: Epoch,
    pub(super) is_cut: bool,
}

impl Window {
    pub(super) fn new(appender: Appender, stream: Stream) -> Self {
        Self { appender, stream, context: Context::default(), epoch: Epoch::NONE, is_cut: false }
    }

    /// Forgets what its records have said, now that it is empty: each block is read on its own.
    pub(super) fn restart(&mut self) {
        (self.context, self.epoch) = (Context::default(), Epoch::NONE);
    }

    /// Takes no more records, now that one is lost. Smaller ones might fit, but would follow a gap.
    pub(super) fn cut(&mut self) {
        (self.is_cut, self.context) = (true, Context::default());
    }

    pub(super) fn is_empty(&self) -> bool {
        self.context == Context::default()
    }

    pub(super) fn has_room(&self, words: usize) -> bool {
        !self.is_cut && self.appender.has_room(words)
    }

    /// Makes `context` that of the next record, if there is room to say so.
    pub fn try_switch_to(&mut self, context: Context) -> bool {
        if self.context != context && !self.is_cut && self.appender.append(&context.words(), &[]) {
            self.context = context;
        }
        self.context == context
    }

    /// Appends a short record in the last one's context, if it fits. This is the hot path.
    #[inline(always)]
    pub fn try_append_short(&mut self, head: ShortHead, ticks: u64, payload: &[[u8; 8]]) -> bool {
        if Epoch::of(ticks) != self.epoch {
            return self.begin_epoch(ticks);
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

    /// Returns false: the record at hand takes the slow path, and the next is short again.
    #[cold]
    #[inline(never)]
    fn begin_epoch(&mut self, ticks: u64) -> bool {
        if self.appender.append(&[Epoch::of(ticks).word()], &[]) {
            self.epoch = Epoch::of(ticks);
        }
        false
    }

    /// Moves the last record from `old` to `new`. It must be a long one without fields. Returns false
    /// if that can't be done any more.
    pub fn try_postpone(&mut self, old: Stamp, new: Stamp) -> bool {
        let (Stamp::Ticks(old), Stamp::Ticks(new)) = (old, new) else { return false };
        !self.is_cut && self.appender.replace_last(old, new)
    }

    /// Appends a record if it fits and continues the last one's context.
    #[inline(always)]
    pub fn try_append(
        &mut self,
        context: Context,
        head: Head,
        stamp: Stamp,
        payload: &[u8],
    ) -> bool {
        self.context == context
            && record::frame(head, stamp, payload.len(), |words| {
                self.appender.append(words, payload)
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::format::block::Header;
    use crate::journal::format::record::{Kind, RecordCursor};
    use crate::journal::{Journal, Reader, Store};
    use crate::model::{ContainerId, SiteId, ValueId};
    use crate::os::counter::TickSource;

    #[test]
    fn short_records_keep_their_ticks_across_epochs_and_blocks() {
        let journal = Journal::start(Store::in_memory(), TickSource::OsClock).unwrap();
        let context = Context { container: ContainerId(1), ..Context::default() };
        let head = ShortHead::new(SiteId(1), ValueId(1)).unwrap();
        // An epoch lasts longer than a block, so that blocks begin in the middle of one.
        let written: Vec<u64> = (0..120_000).map(|step| (7 << 32) + step * 100_003).collect();
        let mut window: Option<Window> = None;
        for &ticks in &written {
            if !window.as_mut().is_some_and(|window| window.try_append_short(head, ticks, &[])) {
                journal.append(&mut window, context, head.widened(), Stamp::Ticks(ticks), &[]);
            }
        }

        let (snapshot, store) = (journal.close(), journal.store());
        let (blocks, mut read) = (Reader::open(&store, snapshot).unwrap().0.blocks, Vec::new());
        assert_eq!(blocks.len(), 4, "nearly all records take one word");
        for block in blocks {
            let (mut bytes, mut cursor) = (Vec::new(), RecordCursor::default());
            assert!(block.read_checked(&store, &mut bytes).unwrap());
            while let Some(record) = cursor.next(&bytes[Header::BYTES..]) {
                assert_eq!((record.kind, record.context), (Kind::Enter, context));
                read.push(record.stamp);
            }
        }
        assert!(read.into_iter().eq(written.into_iter().map(Stamp::Ticks)));
    }
}
