//! Numbers and text as compact bytes.

use smallvec::SmallVec;

/// Bytes being written. Those of a usual record stay on the stack.
#[derive(Default)]
pub(crate) struct Encoder(SmallVec<[u8; 64]>);

impl Encoder {
    #[inline]
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.0.push(byte);
    }

    /// Seven bits a byte, lowest first.
    #[inline]
    pub fn unsigned(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8);
    }

    /// With the sign in the lowest bit, so that small negative numbers are short too.
    #[inline]
    pub fn signed(&mut self, number: i64) {
        self.unsigned(((number << 1) ^ (number >> 63)) as u64);
    }

    #[inline]
    pub fn float(&mut self, number: f64) {
        self.0.extend_from_slice(&number.to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.unsigned(text.len() as u64);
        self.0.extend_from_slice(text.as_bytes());
    }
}

/// Reads what an [`Encoder`] wrote. Each method returns `None` on bytes that it can't have written.
#[derive(Clone)]
pub(crate) struct Decoder<'a>(pub &'a [u8]);

impl<'a> Decoder<'a> {
    #[inline]
    pub fn byte(&mut self) -> Option<u8> {
        self.0.split_off_first().copied()
    }

    #[inline]
    pub fn unsigned(&mut self) -> Option<u64> {
        let mut number = 0;
        for shift in (0..64).step_by(7) {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some(number);
            }
        }
        None
    }

    pub fn small(&mut self) -> Option<u32> {
        self.unsigned()?.try_into().ok()
    }

    #[inline]
    pub fn signed(&mut self) -> Option<i64> {
        self.unsigned().map(|number| (number >> 1) as i64 ^ -((number & 1) as i64))
    }

    pub fn float(&mut self) -> Option<f64> {
        Some(f64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?))
    }

    pub fn text(&mut self) -> Option<&'a str> {
        let length = self.unsigned()?.try_into().ok()?;
        str::from_utf8(self.0.split_off(..length)?).ok()
    }
}

/// Declares an enum that is stored as a number. The numbers are part of the journal's format.
macro_rules! coded {
    ($(#[$doc:meta])* $vis:vis enum $name:ident { $($(#[$inner:meta])* $variant:ident = $code:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        $vis enum $name {
            $($(#[$inner])* $variant = $code,)*
        }

        impl $name {
            #[inline]
            pub(super) fn from_code(code: u8) -> Option<Self> {
                match code {
                    $($code => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }
    };
}
pub(super) use coded;

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extremes_come_back() {
        let mut encoder = Encoder::default();
        encoder.unsigned(u64::MAX);
        encoder.signed(i64::MIN);
        encoder.signed(-1);
        encoder.text("né");
        let mut decoder = Decoder(encoder.bytes());
        assert_eq!(decoder.unsigned(), Some(u64::MAX));
        assert_eq!((decoder.signed(), decoder.signed()), (Some(i64::MIN), Some(-1)));
        assert_eq!(decoder.text(), Some("né"));
        assert_eq!(decoder.byte(), None);
    }

    #[test]
    fn text_longer_than_the_bytes_is_refused() {
        assert_eq!(Decoder(&[5, b'a']).text(), None);
    }
}
