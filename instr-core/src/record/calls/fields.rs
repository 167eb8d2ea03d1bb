//! The fields that an attribute gathers at a call's entry or exit.
#![allow(missing_docs)]

use instr_trace::journal::{Key, Payload, ShortHead, Value};
use instr_trace::model::{CommunicatorDef, FieldValue, WorldRank};

use crate::mpi::{Communicator, Peer};
use crate::record::session::{CommunicatorKey, Session};
use crate::record::{Action, DataWriter, Extra, thread};
use crate::session_id::SessionId;

const NOTHING: Value<'_> = Value::Given(FieldValue::None);

pub struct Fields {
    session: SessionId,
    pub(super) payload: Payload,
    pub(super) time: Option<f64>,
    /// Whether `when` was false.
    pub(super) skipped: bool,
    /// Whether the call is a state only, because nothing gives its peer.
    pub(super) lacks_peer: bool,
}

impl Fields {
    #[inline(always)]
    pub(super) fn new(session: SessionId) -> Self {
        Self { session, payload: Payload::default(), time: None, skipped: false, lacks_peer: false }
    }

    /// The payload, if it is all that there is to say and a short record can hold it.
    #[inline(always)]
    pub(super) fn as_short(&self) -> Option<&[[u8; 8]]> {
        let is_all = self.time.is_none() && !self.skipped && !self.lacks_peer;
        self.payload.words(ShortHead::MAX_PAYLOAD).filter(|_| is_all)
    }

    /// Whether the operation's other fields are still wanted.
    #[inline]
    pub fn is_wanted(&self) -> bool {
        !self.skipped
    }

    #[inline]
    pub fn when(&mut self, condition: bool) {
        if !condition {
            self.skipped = true;
            self.payload.put(Key::Skipped, NOTHING);
        }
    }

    /// Adds a field that has no value.
    #[inline]
    pub fn flag(&mut self, key: Key) {
        self.payload.put(key, NOTHING);
    }

    #[inline]
    pub fn time(&mut self, seconds: f64) {
        self.time = Some(seconds);
    }

    /// Notes that no parameter gives `key`.
    #[cold]
    pub fn missing(&mut self, key: Key) {
        self.lacks_peer |= matches!(key, Key::Dst | Key::Src);
        self.payload.put(key, Value::Missing);
    }

    #[inline]
    pub fn peer(&mut self, key: Key, peer: Peer) {
        match peer {
            Peer::Rank(rank) => self.payload.put_signed(key, rank),
            Peer::Any => self.payload.put(key, Value::Any),
            _ => self.payload.put(key, NOTHING),
        }
    }

    #[inline]
    pub fn tag(&mut self, key: Key, tag: Option<i64>) {
        match tag {
            Some(tag) => self.payload.put_signed(key, tag),
            None => self.payload.put(key, Value::Any),
        }
    }

    /// `None` is a size that makes no sense, or a null request.
    #[inline]
    pub fn number(&mut self, key: Key, number: Option<u64>) {
        match number {
            Some(number) => self.payload.put_unsigned(key, number),
            None => self.payload.put(key, NOTHING),
        }
    }

    pub fn numbers(&mut self, key: Key, numbers: impl AsRef<[Option<u64>]>) {
        // An empty list must differ from none at all.
        self.payload.put(key, Value::Any);
        numbers.as_ref().iter().for_each(|&number| self.number(key, number));
    }

    #[inline]
    pub fn amount(&mut self, key: Key, amount: f64) {
        self.payload.put_float(key, amount);
    }

    #[inline]
    pub fn communicator(&mut self, key: Key, communicator: Option<&dyn Communicator>) {
        let Some(communicator) = communicator else { return self.payload.put(key, NOTHING) };
        let wanted @ CommunicatorKey { id, size, .. } = CommunicatorKey::of(communicator);
        let cached = thread::with_as_is(|thread| thread.cached_communicator(self.session, wanted));
        let found = cached.flatten().or_else(|| {
            let session = Session::find(self.session)?;
            let member = |local| communicator.world_rank(local).try_into().unwrap_or(u32::MAX);
            let found =
                session.declare(|declared| declared.known_communicator(wanted))?.or_else(|| {
                    // This runs the user's code, so no lock is held.
                    let members = (0..size).map(member).map(WorldRank).collect();
                    session.declare(|declared| {
                        declared.communicator(wanted, CommunicatorDef { id, members })
                    })
                })?;
            thread::with(|thread| thread.cache_communicator(&session, wanted, found));
            Some(found)
        });
        self.number(key, found.map(|found| found.0.into()));
    }

    pub fn extra(&mut self, extra: &impl Extra) {
        DataWriter::append(&mut self.payload, extra, Key::Layout, Key::Data);
    }

    pub fn action(&mut self, key: Key, action: &impl Action) {
        DataWriter::append(&mut self.payload, action, key, Key::ActionData);
    }
}
