//! Splits the messages that are too large for SimGrid, whose sizes would wrap without a word.

use std::collections::{HashMap, VecDeque};

use anyhow::ensure;
use instr_trace::model::Direction;

use super::action::Action;
use super::datatype::DefaultType;

pub const MAX_BYTES: u64 = i32::MAX as u64;
/// No real message is larger, and each 2 GiB of one takes a line.
const MAX_MESSAGE_BYTES: u64 = 1 << 48;

/// The sizes of the equal parts of a message.
pub fn parts(bytes: u64) -> impl ExactSizeIterator<Item = u64> {
    let count = bytes.div_ceil(MAX_BYTES).max(1);
    (0..count as usize).map(move |part| bytes.saturating_add(part as u64) / count)
}

/// What SimGrid pairs messages and waits by.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Channel {
    pub from: i64,
    pub to: i64,
    pub tag: i64,
}

/// A send or a receive of more than [`MAX_BYTES`].
pub struct LargeEnd {
    pub channel: Channel,
    pub direction: Direction,
    pub bytes: u64,
}

impl LargeEnd {
    pub fn of(action: &Action<'_>, default_type: DefaultType) -> Option<Self> {
        let direction = match action.name {
            "send" | "isend" => Direction::Send,
            "recv" | "irecv" => Direction::Receive,
            _ => return None,
        };
        let mut words = action.arguments();
        let (peer, tag, count) = (words.next()?, words.next()?, words.next()?);
        let bytes = default_type.bytes(count, words.next()).filter(|&bytes| bytes > MAX_BYTES)?;
        let (own, peer) = (action.rank.into(), peer.parse().ok()?);
        let (from, to) = if direction == Direction::Send { (own, peer) } else { (peer, own) };
        Some(Self { channel: Channel { from, to, tag: tag.parse().ok()? }, direction, bytes })
    }
}

/// The large messages of a trace, whose receives must be split as their sends are.
#[derive(Clone, Default)]
pub struct LargeMessages {
    /// The sizes of the sends whose receives are still to be written.
    sent: HashMap<Channel, VecDeque<u64>>,
    /// How many more waits than the trace has are needed, by rank.
    extra_waits: HashMap<(u32, Channel), usize>,
}

impl LargeMessages {
    /// Takes note of an end, in the first pass over the trace.
    pub fn add(&mut self, end: &LargeEnd) -> anyhow::Result<()> {
        if end.direction == Direction::Send {
            ensure!(end.bytes <= MAX_MESSAGE_BYTES, "the message is larger than 2^48 bytes");
            self.sent.entry(end.channel).or_default().push_back(end.bytes);
        }
        Ok(())
    }

    /// The sizes to write in place of `action`.
    pub fn split(&mut self, action: &Action<'_>, end: &LargeEnd) -> Vec<u64> {
        let sent = match end.direction {
            Direction::Send => Some(end.bytes),
            Direction::Receive => self.sent.get_mut(&end.channel).and_then(VecDeque::pop_front),
        };
        // Without a large send, it is only the receive's buffer that is large.
        let sizes = Vec::from_iter(parts(sent.unwrap_or(MAX_BYTES)));
        if matches!(action.name, "isend" | "irecv") {
            *self.extra_waits.entry((action.rank, end.channel)).or_default() += sizes.len() - 1;
        }
        sizes
    }

    /// How often to write `action`: a wait is repeated for each part of its message.
    pub fn repeats(&mut self, action: &Action<'_>) -> usize {
        if self.extra_waits.is_empty() {
            return 1;
        }
        let numbers = Vec::from_iter(action.arguments().take(3).map_while(|it| it.parse().ok()));
        match (action.name, &numbers[..]) {
            ("wait", &[from, to, tag]) => {
                1 + self.extra_waits.remove(&(action.rank, Channel { from, to, tag })).unwrap_or(0)
            }
            ("waitall", _) => {
                self.extra_waits.retain(|&(rank, _), _| rank != action.rank);
                1
            }
            _ => 1,
        }
    }

    /// Fails if a send was split, and no receive with it.
    pub fn finish(self) -> anyhow::Result<()> {
        let left = self.sent.iter().filter_map(|(channel, sizes)| Some((channel, sizes.front()?)));
        left.min().map_or(Ok(()), |(Channel { from, to, tag }, bytes)| {
            anyhow::bail!(
                "rank {from} sends {bytes} bytes with tag {tag}, which SimGrid can only take in \
                 parts; for that, rank {to} needs a receive with that source, tag and size"
            )
        })
    }
}
