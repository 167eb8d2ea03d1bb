//! Steps as bytes. Each replay decodes every step, so this is written to be inlined into the engine.
//! With serde and postcard, decoding takes a third of a replay.

use super::step::*;

/// No step takes more.
pub const MOST_STEP_BYTES: usize = 48;
/// No step starts with this byte.
pub const PADDING: u8 = 0xff;

pub trait Encoded: Sized {
    fn write(self, out: &mut Vec<u8>);
    /// Takes it off the front of `input`. `None` if that is empty, or starts with padding.
    fn read(input: &mut &[u8]) -> Option<Self>;
}

impl Encoded for u8 {
    #[inline(always)]
    fn write(self, out: &mut Vec<u8>) {
        out.push(self);
    }

    #[inline(always)]
    fn read(input: &mut &[u8]) -> Option<Self> {
        input.split_off_first().copied()
    }
}

/// Seven bits in each byte, the lowest first.
impl Encoded for u64 {
    #[inline(always)]
    fn write(mut self, out: &mut Vec<u8>) {
        while self >= 0x80 {
            out.push(self as u8 | 0x80);
            self >>= 7;
        }
        out.push(self as u8);
    }

    #[inline(always)]
    fn read(input: &mut &[u8]) -> Option<Self> {
        let mut byte = u8::read(input)?;
        let (mut number, mut shift) = (u64::from(byte & 0x7f), 0);
        while byte >= 0x80 {
            (byte, shift) = (u8::read(input)?, shift + 7);
            number |= u64::from(byte & 0x7f) << shift;
        }
        Some(number)
    }
}

impl Encoded for f64 {
    #[inline(always)]
    fn write(self, out: &mut Vec<u8>) {
        out.extend_from_slice(&self.to_le_bytes());
    }

    #[inline(always)]
    fn read(input: &mut &[u8]) -> Option<Self> {
        let bytes;
        (bytes, *input) = input.split_first_chunk()?;
        Some(Self::from_le_bytes(*bytes))
    }
}

impl<T: Encoded> Encoded for Option<T> {
    #[inline(always)]
    fn write(self, out: &mut Vec<u8>) {
        self.is_some().write(out);
        if let Some(value) = self {
            value.write(out);
        }
    }

    #[inline(always)]
    fn read(input: &mut &[u8]) -> Option<Self> {
        if bool::read(input)? { T::read(input).map(Some) } else { Some(None) }
    }
}

/// Encodes each type as the wider one that it converts to.
macro_rules! widened {
    ($($narrow:ty as $wide:ty: $narrowed:expr;)*) => {$(
        impl Encoded for $narrow {
            #[inline(always)]
            fn write(self, out: &mut Vec<u8>) {
                <$wide>::from(self).write(out);
            }

            #[inline(always)]
            fn read(input: &mut &[u8]) -> Option<Self> {
                <$wide>::read(input).map($narrowed)
            }
        }
    )*};
}

widened! {
    u32 as u64: |number| number as u32;
    bool as u8: |byte| byte != 0;
}

/// Encodes each struct as its fields.
macro_rules! structs {
    ($($name:ident { $($field:tt),* })*) => {$(
        impl Encoded for $name {
            #[inline(always)]
            fn write(self, out: &mut Vec<u8>) {
                $(self.$field.write(out);)*
            }

            #[inline(always)]
            fn read(input: &mut &[u8]) -> Option<Self> {
                Some(Self { $($field: Encoded::read(input)?),* })
            }
        }
    )*};
}

structs! {
    GateId { 0 }
    JobId { 0 }
    ClassId { 0 }
    StateSet { 0 }
    MessageId { number, pair }
    Edge { gate, arrivals, kind, hops, class, delay }
    Participation { collective, done, group, member, root, kind, bytes }
}

impl<A: Encoded, B: Encoded> Encoded for (A, B) {
    #[inline(always)]
    fn write(self, out: &mut Vec<u8>) {
        self.0.write(out);
        self.1.write(out);
    }

    #[inline(always)]
    fn read(input: &mut &[u8]) -> Option<Self> {
        Some((A::read(input)?, B::read(input)?))
    }
}

/// Encodes each enum as a byte for its variant, and then that variant's fields.
macro_rules! enums {
    ($($name:ident {
        $($tag:literal: $variant:ident $({ $($field:ident),* })? $(($only:ident))?,)*
    })*) => {$(
        impl Encoded for $name {
            #[inline(always)]
            fn write(self, out: &mut Vec<u8>) {
                match self {$(
                    Self::$variant $({ $($field),* })? $(($only))? => {
                        out.push($tag);
                        $($($field.write(out);)*)?
                        $($only.write(out);)?
                    }
                )*}
            }

            #[inline(always)]
            fn read(input: &mut &[u8]) -> Option<Self> {
                match u8::read(input)? {
                    $($tag => {
                        $($(let $field = Encoded::read(input)?;)*)?
                        $(let $only = Encoded::read(input)?;)?
                        Some(Self::$variant $({ $($field),* })? $(($only))?)
                    })*
                    _ => None,
                }
            }
        }
    )*};
}

enums! {
    Activity { 0: Running, 1: Blocked, 2: Ready, 3: Communicating, }
    StretchKind { 0: Network, 1: OneSided, 2: Copy, 3: Local, 4: Wait, }
    Blocks { 0: Never, 1: InModel, 2: BySize, 3: AsMeasured, }
    Step {
        0: Work { seconds, activity, states },
        1: Arrive { gate, time, offset, single },
        2: Await(edge),
        3: Close { gate, arrivals, readers },
        4: Send { message, to, bytes, offset, may_block, synchronous },
        5: Post { message, offset },
        6: Receive { message, sent, flight, class },
        7: Complete { message, posted, class, blocks },
        8: Transfer { to, bytes },
        9: Join(participation),
        10: Leave { done },
        11: End { time, seconds, kind, class, states },
        12: Acquire { lock, time },
        13: Release(lock),
        14: Time(time),
        15: Ask { server, job },
        16: BeginJob(job),
        17: EndJob,
    }
}
