//! The channel that a call's fields name.

use super::topic::{Channel, Direction};
use crate::journal::format::record::StampedRecord;
use crate::journal::{Context, Head, Key, Kind, Nesting, Payload, Stamp, Value, fields_in};
use crate::model::{Behavior, ContainerId, FieldValue, SiteId};

/// The fields of a call that decide what it is matched with. The exit's replace the entry's.
#[derive(Clone, Copy, Default)]
pub(super) struct Arguments {
    pub dst: Option<Number>,
    pub src: Option<Number>,
    pub tag: Option<Number>,
    pub recv_tag: Option<Number>,
    pub communicator: u32,
    pub first_peer: i64,
    pub request: Option<u64>,
    pub message: Option<u64>,
    pub message_id: Option<u64>,
    pub ordinal: Option<u64>,
    pub is_void: bool,
    pub has_parts: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Number {
    Exactly(i64),
    Any,
    None,
}

impl Number {
    pub fn of(value: Value<'_>) -> Self {
        value
            .signed()
            .map_or(if value == Value::Any { Self::Any } else { Self::None }, Self::Exactly)
    }

    pub fn exactly(self) -> Option<i64> {
        if let Self::Exactly(number) = self { Some(number) } else { None }
    }
}

impl Arguments {
    pub fn read(&mut self, payload: &[u8]) {
        for field in fields_in(payload) {
            let (number, unsigned) = (Some(Number::of(field.value)), field.value.unsigned());
            match field.key {
                key if field.value == Value::Missing => {
                    self.is_void |= matches!(key, Key::Dst | Key::Src);
                }
                Key::Dst => self.dst = number,
                Key::Src => self.src = number,
                Key::Tag => self.tag = number,
                Key::RecvTag => self.recv_tag = number,
                Key::Comm => self.communicator = unsigned.unwrap_or_default() as u32,
                Key::FirstPeer => self.first_peer = unsigned.unwrap_or_default() as i64,
                Key::Request => self.request = unsigned.or(self.request),
                Key::Message => self.message = unsigned,
                Key::MessageId => self.message_id = unsigned,
                Key::Ordinal => self.ordinal = unsigned,
                Key::Skipped | Key::LeftOut => self.is_void = true,
                Key::HasParts => self.has_parts = true,
                _ => {}
            }
        }
    }

    /// `None` if the call has no peer.
    pub fn channel(&self, direction: Direction, is_inner: bool) -> Option<Channel> {
        let tag = self.tag.map_or(Some(0), Number::exactly);
        let (peer, tag) = match direction {
            Direction::Collective if is_inner || self.has_parts => return None,
            Direction::Collective => (None, None),
            Direction::Send => (Some(self.dst?.exactly()?), Some(tag.unwrap_or(0))),
            Direction::Receive => (
                self.src.filter(|&src| src != Number::None)?.exactly(),
                self.recv_tag.map_or(tag, Number::exactly),
            ),
        };
        let peer = peer.map(u32::try_from).transpose().ok()?;
        Some(Channel { direction, is_inner, communicator: self.communicator, peer, tag })
    }
}

impl Channel {
    pub(super) fn is_wildcard(&self) -> bool {
        self.direction == Direction::Receive && (self.peer.is_none() || self.tag.is_none())
    }

    pub(super) const MAX_RECORD_BYTES: usize = 96;

    /// Appends the record that tells of earlier calls of `rank`: their number, or the id of one.
    pub(super) fn append_count(
        &self,
        rank: ContainerId,
        (key, count): (Key, u64),
        out: &mut Vec<u8>,
    ) {
        let number = |number: Option<i64>| {
            number.map_or(Value::Any, |it| Value::Given(FieldValue::Signed(it)))
        };
        let mut payload = Payload::default();
        payload.put_unsigned(key, count);
        payload.put_unsigned(Key::Comm, self.communicator.into());
        if self.direction != Direction::Collective {
            let key = if self.direction == Direction::Send { Key::Dst } else { Key::Src };
            payload.put(key, number(self.peer.map(i64::from)));
            payload.put(Key::Tag, number(self.tag));
        }
        let nesting = if self.is_inner { Nesting::InsideOther } else { Nesting::Outermost };
        let kind = Kind::Checkpoint;
        let head = Head::new(kind, SiteId::UNKNOWN, 0).with_nesting(nesting);
        let context = Context { container: rank, ..Context::default() };
        // A reader gives it the time of the checkpoint.
        let record =
            StampedRecord { kind, head, stamp: Stamp::Ticks(0), context, payload: payload.bytes() };
        record.append_to(out, &[]);
    }
}

pub(super) fn direction_of(behavior: Behavior) -> Option<Direction> {
    match behavior {
        Behavior::Send(_) | Behavior::Sendrecv => Some(Direction::Send),
        Behavior::Recv => Some(Direction::Receive),
        Behavior::Collective(_) | Behavior::NewCommunicator | Behavior::SplitCommunicator => {
            Some(Direction::Collective)
        }
        _ => None,
    }
}
