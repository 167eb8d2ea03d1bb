//! Numbers and text as compact bytes.

const INLINE_BYTES: usize = 48;

/// A buffer of encoded bytes. It allocates only when it outgrows 48 bytes, which few records do.
pub(crate) struct Encoder {
    inline: [u8; INLINE_BYTES],
    length: usize,
    /// All the bytes, once they outgrow `inline`.
    spilled: Vec<u8>,
}

impl Default for Encoder {
    #[inline(always)]
    fn default() -> Self {
        Self { inline: [0; INLINE_BYTES], length: 0, spilled: Vec::new() }
    }
}

impl Encoder {
    /// The bytes, perhaps padded with zeros to a whole word, which is faster to copy.
    #[inline(always)]
    pub fn bytes(&self) -> &[u8] {
        self.inline.get(..(self.length + 7) & !7).unwrap_or(&self.spilled)
    }

    /// The padded bytes, if they fit `most` words and are still on the stack.
    #[inline(always)]
    pub fn words(&self, most: usize) -> Option<&[[u8; 8]]> {
        self.inline.as_chunks().0.get(..most)?.get(..self.length.wrapping_add(7) / 8)
    }

    #[inline(always)]
    fn extend(&mut self, bytes: &[u8]) {
        let end = self.length + bytes.len();
        match self.inline.get_mut(self.length..end) {
            Some(free) => free.copy_from_slice(bytes),
            None => self.spill(bytes),
        }
        self.length = end;
    }

    #[cold]
    fn spill(&mut self, bytes: &[u8]) {
        self.spilled.extend_from_slice(self.inline.get(..self.length).unwrap_or_default());
        self.spilled.extend_from_slice(bytes);
    }

    #[inline(always)]
    pub fn byte(&mut self, byte: u8) {
        self.extend(&[byte]);
    }

    /// Writes `byte`, then `number` as `unsigned` does.
    ///
    /// The fields of most calls fit the first word. That is put together in a register: reading a
    /// word back from single bytes would stall the CPU for as long as a reading of the clock takes.
    #[inline(always)]
    pub fn byte_and_unsigned(&mut self, byte: u8, number: u64) {
        let spread = number & 0x7f | (number & 0x3f80) << 1 | (number & 0x1f_c000) << 2;
        let (bits, bytes) = match number {
            0..0x80 => (number, 2),
            0x80..0x4000 => (spread | 0x80, 3),
            0x4000..0x20_0000 => (spread | 0x8080, 4),
            _ => (0, 9),
        };
        match self.inline.first_chunk_mut() {
            Some(first) if self.length + bytes <= 8 => {
                let added = (bits << 8 | u64::from(byte)) << (8 * self.length);
                *first = (u64::from_le_bytes(*first) | added).to_le_bytes();
                self.length += bytes;
            }
            _ => self.byte_then_unsigned(byte, number),
        }
    }

    /// Like `byte_and_unsigned`, in any place. Up to eight bytes, which is enough for an address, are
    /// still added as whole words.
    #[inline(never)]
    fn byte_then_unsigned(&mut self, byte: u8, number: u64) {
        let words = self.inline.as_chunks_mut::<8>().0.get_mut(self.length / 8..);
        let (Some([low, high, ..]), 0..0x2_0000_0000_0000) = (words, number) else {
            self.byte(byte);
            return self.unsigned(number);
        };
        let halves = number & 0xfff_ffff | (number >> 28) << 32;
        let quarters = halves & 0x3fff_0000_3fff | (halves & 0x0fff_c000_0fff_c000) << 2;
        let spread = quarters & 0x007f_007f_007f_007f | (quarters & 0x3f80_3f80_3f80_3f80) << 1;
        let continued = (spread | 1).ilog2() / 8;
        let bits = spread | 0x8080_8080_8080_8080 & ((1 << (8 * continued)) - 1);
        let added = u128::from(bits << 8 | u64::from(byte)) << (8 * (self.length % 8));
        *low = (u64::from_le_bytes(*low) | added as u64).to_le_bytes();
        *high = ((added >> 64) as u64).to_le_bytes();
        self.length += 2 + continued as usize;
    }

    /// Writes `number` as LEB128: seven bits a byte, lowest first.
    #[inline(always)]
    pub fn unsigned(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.byte(number as u8 | 0x80);
            number >>= 7;
        }
        self.byte(number as u8);
    }

    #[inline]
    pub fn float(&mut self, number: f64) {
        self.extend(&number.to_le_bytes());
    }

    pub fn text(&mut self, text: &str) {
        self.unsigned(text.len() as u64);
        self.extend(text.as_bytes());
    }
}

/// Zigzag encoding: moves the sign to the lowest bit, so that small negative numbers are short too.
#[inline(always)]
pub(super) fn zigzag(number: i64) -> u64 {
    ((number << 1) ^ (number >> 63)) as u64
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
        let (number, rest) = match *self.0 {
            [byte @ ..0x80, ref rest @ ..] => (byte.into(), rest),
            _ => self.clone().long_unsigned()?,
        };
        self.0 = rest;
        Some(number)
    }

    /// Also returns the bytes after it, so that the caller's decoder can stay in registers.
    #[inline(never)]
    fn long_unsigned(mut self) -> Option<(u64, &'a [u8])> {
        let (mut number, mut shift) = (0, 0);
        while shift < 64 {
            let byte = self.byte()?;
            number |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Some((number, self.0));
            }
            shift += 7;
        }
        None
    }

    #[inline]
    pub fn small(&mut self) -> Option<u32> {
        self.unsigned()?.try_into().ok()
    }

    #[inline]
    pub fn signed(&mut self) -> Option<i64> {
        self.unsigned().map(|number| (number >> 1) as i64 ^ -((number & 1) as i64))
    }

    #[inline]
    pub fn float(&mut self) -> Option<f64> {
        Some(f64::from_le_bytes(self.0.split_off(..8)?.try_into().ok()?))
    }

    #[inline]
    pub fn text(&mut self) -> Option<&'a str> {
        let length = self.unsigned()?.try_into().ok()?;
        str::from_utf8(self.0.split_off(..length)?).ok()
    }

    /// Reads a count, and then that many items.
    pub fn list<T>(&mut self, item: impl Fn(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        (0..self.unsigned()?).map(|_| item(self)).collect()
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
            /// How many variants this release knows.
            #[allow(dead_code, reason = "only some of the enums need it")]
            pub(in crate::journal) const COUNT: usize = [$($code),*].len();

            #[inline(always)]
            pub(in crate::journal) fn from_code(code: u8) -> Option<Self> {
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
        encoder.unsigned(zigzag(i64::MIN));
        encoder.unsigned(zigzag(-1));
        encoder.text("né");
        let mut decoder = Decoder(encoder.bytes());
        assert_eq!(decoder.unsigned(), Some(u64::MAX));
        assert_eq!((decoder.signed(), decoder.signed()), (Some(i64::MIN), Some(-1)));
        assert_eq!(decoder.text(), Some("né"));
        assert!(decoder.0.iter().all(|&padding| padding == 0));
    }

    #[test]
    fn the_short_cut_writes_the_same_bytes() {
        let edges =
            (0..64).flat_map(|bits| [(1 << bits) - 1, 1 << bits, 0x9e37_79b9_7f4a_7c15 >> bits]);
        for (number, before) in
            edges.flat_map(|number| (0..=INLINE_BYTES).map(move |before| (number, before)))
        {
            let [mut short, mut long] = [(); 2].map(|()| Encoder::default());
            short.extend(&vec![0xff; before]);
            long.extend(&vec![0xff; before]);
            short.byte_and_unsigned(0x21, number);
            long.byte(0x21);
            long.unsigned(number);
            assert_eq!((short.bytes(), short.length), (long.bytes(), long.length));
        }
    }

    #[test]
    fn text_longer_than_the_bytes_is_refused() {
        assert_eq!(Decoder(&[5, b'a']).text(), None);
    }
}
