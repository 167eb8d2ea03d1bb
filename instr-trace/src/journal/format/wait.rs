//! The records of waits between threads and tasks.

use super::fields::{Key, Payload, fields_in};
use super::record::{Head, Kind, Record};
use crate::model::{SiteId, ValueId};

/// What a wait and the wake-up that ends it have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum WaitObject {
    /// The address of a futex.
    Address(u64),
    /// The start or the end of a thread.
    Thread(u64),
    /// The descriptor of an `epoll` instance.
    Poller(u64),
    /// An asynchronous task.
    Task(u64),
    /// A key that the program gives.
    Declared(u64),
}

/// How a wait has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitOutcome {
    /// A wake-up has ended it.
    Woken,
    /// It has timed out, or was interrupted or cancelled.
    NotWoken,
    /// It has not blocked after all, and isn't shown.
    Skipped,
}

/// One record of a wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WaitRecord {
    /// The record's task begins to wait.
    Begin {
        /// A value of the state type `WAIT`.
        value: ValueId,
        /// `None` if no wake-up can end it.
        object: Option<WaitObject>,
    },
    /// The last wait that the record's task began on the record's container ends.
    End {
        /// How it ends.
        outcome: WaitOutcome,
    },
    /// The record's task ends the oldest waits on an object.
    Wake {
        /// The object.
        object: WaitObject,
        /// The most waits that it ends.
        count: u32,
    },
}

impl WaitObject {
    #[inline(always)]
    fn field(self) -> (Key, u64) {
        match self {
            Self::Address(number) => (Key::WaitAddress, number),
            Self::Thread(number) => (Key::WaitThread, number),
            Self::Poller(number) => (Key::WaitPoller, number),
            Self::Task(number) => (Key::WaitTask, number),
            Self::Declared(number) => (Key::WaitKey, number),
        }
    }
}

impl WaitRecord {
    /// Its head and its fields.
    #[inline(always)]
    pub fn encode(self, site: SiteId) -> (Head, Payload) {
        let (kind, subject, object, detail) = match self {
            Self::Begin { value, object } => (Kind::BeginWait, value.0, object, None),
            Self::End { outcome } => {
                let detail = match outcome {
                    WaitOutcome::Woken => None,
                    WaitOutcome::NotWoken => Some((Key::Cancelled, 1)),
                    WaitOutcome::Skipped => Some((Key::Skipped, 1)),
                };
                (Kind::EndWait, 0, None, detail)
            }
            Self::Wake { object, count } => (
                Kind::Wake,
                0,
                Some(object),
                (count != 1).then_some((Key::WakeCount, count.into())),
            ),
        };
        let mut payload = Payload::default();
        object.map(WaitObject::field).inspect(|&(key, number)| payload.put_unsigned(key, number));
        detail.inspect(|&(key, number)| payload.put_unsigned(key, number));
        (Head::new(kind, site, subject), payload)
    }

    /// `None` for any other record.
    pub(crate) fn decode(record: &Record<'_>) -> Option<Self> {
        Self::from_parts(record.kind, record.head, record.payload)
    }

    pub(crate) fn from_parts(kind: Kind, head: Head, payload: &[u8]) -> Option<Self> {
        if !kind.is_about_waits() {
            return None;
        }
        let (mut object, mut count, mut outcome) = (None, 1, WaitOutcome::Woken);
        for field in fields_in(payload) {
            let Some(number) = field.value.unsigned() else { continue };
            match field.key {
                Key::WaitAddress => object = Some(WaitObject::Address(number)),
                Key::WaitThread => object = Some(WaitObject::Thread(number)),
                Key::WaitPoller => object = Some(WaitObject::Poller(number)),
                Key::WaitTask => object = Some(WaitObject::Task(number)),
                Key::WaitKey => object = Some(WaitObject::Declared(number)),
                Key::WakeCount => count = number.try_into().unwrap_or(u32::MAX),
                Key::Cancelled => outcome = WaitOutcome::NotWoken,
                Key::Skipped => outcome = WaitOutcome::Skipped,
                _ => {}
            }
        }
        Some(match kind {
            Kind::BeginWait => Self::Begin { value: head.value(), object },
            Kind::EndWait => Self::End { outcome },
            _ => Self::Wake { object: object?, count },
        })
    }
}
