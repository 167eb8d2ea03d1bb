//! The payload of a record: a list of fields, each a key and a value.
//!
//! A field starts with a byte that holds its key (low five bits) and the form of its value. A zero
//! byte is padding, and ends the list. Keys from 31 up don't fit five bits: those hold 31, and the
//! key follows in a byte of its own.

use smallvec::SmallVec;

use super::codec::{Decoder, Encoder, coded, zigzag};
use crate::model::{FieldValue, LayoutId};

/// In a field's first byte, this says that the key is in the next byte.
const EXTENDED_KEY: u8 = 31;

coded! {
    /// What a field says. A new key takes any unused number up to 255.
    pub enum Key {
        /// The destination of a send.
        Dst = 1,
        /// The source of a receive.
        Src = 2,
        /// The tag of a message.
        Tag = 3,
        /// The tag of the receive in a `Sendrecv`.
        RecvTag = 4,
        /// The root of a collective.
        Root = 5,
        /// The size of a message or a link.
        Bytes = 6,
        /// One for each member of the communicator.
        BytesTo = 7,
        /// The communicator.
        Comm = 8,
        /// The communicator that the call creates.
        NewComm = 9,
        /// One for each request. A call that names requests has at least one, which may be empty.
        Request = 10,
        /// An amount of work.
        Flops = 11,
        /// The length of a pause.
        Seconds = 12,
        /// The call's `when` was false.
        Skipped = 13,
        /// The nanoseconds for which the thread has worked for the rank since the last such field.
        CpuTime = 14,
        /// The layout of the `Data` fields that follow.
        Layout = 15,
        /// One field of the call's extra data.
        Data = 16,
        /// The layout of the `ActionData` fields that follow.
        ActionLayout = 17,
        /// One argument of a user's own TI line.
        ActionData = 18,
        /// The key that pairs the start and the end of a link.
        LinkKey = 19,
        /// The number that a variable is set to or changed by.
        Amount = 20,
        /// Where a container migrates to.
        Container = 21,
        /// The source in the status of the last `Request`.
        StatusSrc = 22,
        /// The tag in that status.
        StatusTag = 23,
        /// That status says that the request was cancelled.
        Cancelled = 24,
        /// The handle of the message that a matched probe takes, or that a receive is given.
        Message = 25,
        /// The call communicates in a way that a replay has no action for. If it is no operation, its
        /// name only suggests so.
        LeftOut = 26,
        /// The member that a wildcard receive's status calls rank 0, on an inter-communicator.
        FirstPeer = 27,
        /// How many failed polls the thread's last state stands for.
        Calls = 40,
        /// The operation is part of the real MPI call around it, which gets its wait. On a creation:
        /// the container shows the calls that this record's task makes on the parent.
        Part = 50,
        /// The call's communication is in its parts.
        HasParts = 51,
        /// What pairs the start of a state with its end, where states may end in any order.
        StateKey = 120,
        /// The id that pairs a send with its receive.
        MessageId = 121,
        /// A `run` of a simulated rank begins.
        RunBegins = 41,
        /// That `run` ends.
        RunEnds = 42,
        /// The nanoseconds for which the thread was blocked in that time.
        BlockedTime = 28,
        /// The nanoseconds for which it ran inside its last real MPI call.
        CallTime = 29,
        /// The thread begins to work for the rank. It has existed for this many nanoseconds.
        ThreadBegins = 140,
        /// It stops working for the rank.
        ThreadEnds = 141,
        /// It arrives at the point of this number, at which other threads of the rank wait for it.
        Arrives = 142,
        /// It leaves the point of this number, at which it has waited for those that have arrived.
        Departs = 143,
        /// The nanoseconds that the tracer adds to the state of a real MPI call, on average.
        OverheadInside = 144,
        /// Those that it adds to the time between two such states.
        OverheadOutside = 145,
        /// The address of the futex that is waited on or woken.
        WaitAddress = 70,
        /// The thread whose start or end is waited for.
        WaitThread = 71,
        /// The `epoll` instance that is waited on or woken.
        WaitPoller = 72,
        /// The asynchronous task that waits or is woken.
        WaitTask = 73,
        /// The program's own key for a wait.
        WaitKey = 74,
        /// The most waits that a wake-up ends, if that isn't 1.
        WakeCount = 75,
        /// How many calls of the rank came before on the same channel, in a checkpoint.
        Ordinal = 90,
        /// How many threads the process has. A wait only says so if it has no timeout.
        Threads = 91,
        /// The number by which other threads join the one that waits.
        OwnThread = 92,
        /// The name of a mark's value that a bounded journal doesn't define. The record's own value
        /// only gives the type.
        ValueName = 93,
    }
}

coded! {
    pub(super) enum Form {
        Unsigned = 0,
        Signed = 1,
        Single = 2,
        Double = 3,
        Text = 4,
        None = 5,
        Any = 6,
        Missing = 7,
    }
}

/// The value of a field in a record.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// A number, a text, or none.
    Given(FieldValue<'a>),
    /// A wildcard.
    Any,
    /// The function has no parameter that can give this field.
    Missing,
}

/// A key with its value.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Field<'a> {
    pub key: Key,
    pub value: Value<'a>,
}

/// The fields of a record that is being made.
#[derive(Default)]
pub struct Payload(Encoder);

impl Payload {
    /// Whether a field has this key.
    pub fn has(&self, key: Key) -> bool {
        fields_in(self.bytes()).any(|field| field.key == key)
    }

    /// The payload of a change to a variable.
    pub fn of_amount(amount: f64) -> Self {
        let mut payload = Self::default();
        payload.put_float(Key::Amount, amount);
        payload
    }

    /// The payload of the start or the end of a link.
    pub fn of_link(key: u64) -> Self {
        let mut payload = Self::default();
        payload.put_unsigned(Key::LinkKey, key);
        payload
    }

    /// The payload of the start or the end of a state that has a key.
    pub fn of_state(key: u64) -> Self {
        let mut payload = Self::default();
        payload.put_unsigned(Key::StateKey, key);
        payload
    }

    /// The encoded fields.
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        self.0.bytes()
    }

    /// The bytes, if they fit `most` words.
    #[inline(always)]
    pub fn words(&self, most: usize) -> Option<&[[u8; 8]]> {
        self.0.words(most)
    }

    /// Appends a field.
    #[inline(always)]
    pub fn put(&mut self, key: Key, value: Value<'_>) {
        self.put_coded(key as u8, value);
    }

    #[inline(always)]
    pub(super) fn put_coded(&mut self, key: u8, value: Value<'_>) {
        match value {
            Value::Given(FieldValue::Unsigned(number)) => self.integer(key, Form::Unsigned, number),
            Value::Given(FieldValue::Signed(number)) => {
                self.integer(key, Form::Signed, zigzag(number));
            }
            Value::Given(FieldValue::Single(number)) => {
                self.integer(key, Form::Single, number.to_bits().into());
            }
            Value::Given(FieldValue::Double(number)) => {
                self.start(key, Form::Double);
                self.0.float(number);
            }
            Value::Given(FieldValue::Text(text)) => {
                self.start(key, Form::Text);
                self.0.text(text);
            }
            Value::Given(FieldValue::None) => self.start(key, Form::None),
            Value::Any => self.start(key, Form::Any),
            Value::Missing => self.start(key, Form::Missing),
        }
    }

    /// Writes a field's key and form.
    #[inline(always)]
    fn start(&mut self, key: u8, form: Form) {
        self.0.byte(key.min(EXTENDED_KEY) | (form as u8) << 5);
        if key >= EXTENDED_KEY {
            self.0.byte(key);
        }
    }

    #[inline(always)]
    fn integer(&mut self, key: u8, form: Form, number: u64) {
        if key < EXTENDED_KEY {
            self.0.byte_and_unsigned(key | (form as u8) << 5, number);
        } else {
            self.start(key, form);
            self.0.unsigned(number);
        }
    }

    /// Appends a field that holds an unsigned integer.
    #[inline(always)]
    pub fn put_unsigned(&mut self, key: Key, number: u64) {
        self.put(key, Value::Given(FieldValue::Unsigned(number)));
    }

    /// Appends a field that holds a signed integer.
    #[inline(always)]
    pub fn put_signed(&mut self, key: Key, number: i64) {
        self.put(key, Value::Given(FieldValue::Signed(number)));
    }

    /// Appends a field that holds a float.
    #[inline(always)]
    pub fn put_float(&mut self, key: Key, number: f64) {
        self.put(key, Value::Given(FieldValue::Double(number)));
    }
}

impl Value<'_> {
    #[inline]
    pub(crate) fn unsigned(self) -> Option<u64> {
        match self {
            Self::Given(FieldValue::Unsigned(number)) => Some(number),
            Self::Given(FieldValue::Signed(number)) => number.try_into().ok(),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn signed(self) -> Option<i64> {
        match self {
            Self::Given(FieldValue::Signed(number)) => Some(number),
            _ => None,
        }
    }

    pub(crate) fn float(self) -> Option<f64> {
        match self {
            Self::Given(FieldValue::Double(number)) => Some(number),
            _ => None,
        }
    }
}

/// The fields in `payload`, without those that only a later release knows.
#[inline(always)]
pub(crate) fn fields_in(payload: &[u8]) -> impl Iterator<Item = Field<'_>> {
    let mut decoder = Decoder(payload);
    std::iter::from_fn(
        #[inline(always)]
        move || loop {
            let (key, value) = next_field(&mut decoder)?;
            if let Some(key) = Key::from_code(key) {
                return Some(Field { key, value });
            }
        },
    )
}

/// The value of the first field in `payload` that has this key, if it is an unsigned integer.
#[inline]
pub(crate) fn number_in(payload: &[u8], key: Key) -> Option<u64> {
    fields_in(payload).find(|field| field.key == key)?.value.unsigned()
}

/// `payload` without its padding, so that more fields can follow.
pub(crate) fn unpadded(payload: &[u8]) -> &[u8] {
    let (mut decoder, mut rest) = (Decoder(payload), payload.len());
    while next_field(&mut decoder).is_some() {
        rest = decoder.0.len();
    }
    &payload[..payload.len() - rest]
}

/// How many fields [`fields_in`] skips.
pub(crate) fn count_unknown_fields(payload: &[u8]) -> u64 {
    let mut decoder = Decoder(payload);
    let fields = std::iter::from_fn(|| next_field(&mut decoder));
    fields.filter(|&(key, _)| Key::from_code(key).is_none()).count() as u64
}

#[inline(always)]
fn next_field<'a>(decoder: &mut Decoder<'a>) -> Option<(u8, Value<'a>)> {
    let start = decoder.byte()?;
    let key = match start & 0x1f {
        0 => return None,
        EXTENDED_KEY => decoder.byte()?,
        key => key,
    };
    let given = match Form::from_code(start >> 5)? {
        Form::Unsigned => FieldValue::Unsigned(decoder.unsigned()?),
        Form::Signed => FieldValue::Signed(decoder.signed()?),
        Form::Single => FieldValue::Single(f32::from_bits(decoder.small()?)),
        Form::Double => FieldValue::Double(decoder.float()?),
        Form::Text => FieldValue::Text(decoder.text()?),
        Form::None => FieldValue::None,
        Form::Any => return Some((key, Value::Any)),
        Form::Missing => return Some((key, Value::Missing)),
    };
    Some((key, Value::Given(given)))
}

/// The struct that `payload` holds under the keys `layout` and `data`, if it has one.
#[inline(always)]
pub(crate) fn extra_in(
    payload: &[u8],
    layout: Key,
    data: Key,
) -> Option<(LayoutId, SmallVec<[FieldValue<'_>; 8]>)> {
    // Most payloads have no byte that could be this key, which is faster to see than their fields.
    let (words, rest) = payload.as_chunks::<8>();
    let has_key = |word: &[u8; 8]| {
        const ONES: u64 = u64::MAX / 0xff;
        let differences = (u64::from_le_bytes(*word) ^ (ONES * layout as u64)) & (ONES * 0x1f);
        differences.wrapping_sub(ONES) & (ONES * 0x80) != 0
    };
    if rest.is_empty() && !words.iter().any(has_key) {
        None
    } else {
        read_extra(payload, layout, data)
    }
}

#[inline(never)]
fn read_extra(
    payload: &[u8],
    layout: Key,
    data: Key,
) -> Option<(LayoutId, SmallVec<[FieldValue<'_>; 8]>)> {
    let mut fields = fields_in(payload);
    let layout = fields.find(|field| field.key == layout)?.value.unsigned()?;
    let values = fields.map_while(|field| match field.value {
        Value::Given(value) if field.key == data => Some(value),
        _ => None,
    });
    Some((LayoutId(layout.try_into().ok()?), values.collect()))
}
