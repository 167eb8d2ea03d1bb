//! Builds lines from tokens that both readers split in the same way.

use std::io::Write;

use crate::model::{Color, FieldValue, Time};

/// ViTE refuses lines of more than 4,095 bytes. This leaves room for all numbers on a line.
pub(super) const TEXT_BYTES: usize = 3000;

/// A number, rendered once with the blank before it.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Token {
    bytes: [u8; 15],
    length: u8,
}

impl Token {
    pub fn new(number: u32) -> Self {
        let mut digits = itoa::Buffer::new();
        let (digits, mut bytes) = (digits.format(number), [b' '; 15]);
        bytes[1..=digits.len()].copy_from_slice(digits.as_bytes());
        Self { bytes, length: digits.len() as u8 + 1 }
    }

    pub fn digits(&self) -> &str {
        str::from_utf8(&self.bytes[1..usize::from(self.length)]).unwrap_or_default()
    }

    pub fn is_unset(self) -> bool {
        self.length == 0
    }
}

/// A time as it is printed.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Printed {
    seconds: f64,
    fraction: u64,
}

/// The text that is not yet in the file.
pub(super) struct Lines {
    pub bytes: Vec<u8>,
    decimals: usize,
    /// Ten to the power of `decimals`.
    scale: u64,
    /// How many texts were changed, and the first of them.
    pub altered: Option<(u64, String)>,
}

impl Lines {
    pub fn new(decimals: u32) -> Self {
        Self {
            bytes: Vec::new(),
            decimals: decimals as usize,
            scale: 10u64.pow(decimals),
            altered: None,
        }
    }

    pub fn raw(&mut self, text: &str) -> &mut Self {
        self.bytes.extend_from_slice(text.as_bytes());
        self
    }

    /// Starts a record of the layout `id`.
    #[inline]
    pub fn start(&mut self, id: u32) -> &mut Self {
        match id {
            0..10 => self.bytes.push(b'0' + id as u8),
            10..100 => self.bytes.extend_from_slice(&TRIPLES[id as usize][1..]),
            _ => _ = self.digits(id),
        }
        self
    }

    #[inline]
    pub fn end(&mut self) {
        self.bytes.push(b'\n');
    }

    #[inline]
    pub fn token(&mut self, token: Token) -> &mut Self {
        // A copy of fixed size is much faster than one of the exact size.
        let end = self.bytes.len() + usize::from(token.length);
        self.bytes.extend_from_slice(&token.bytes);
        self.bytes.truncate(end);
        self
    }

    pub fn digits(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.raw(itoa::Buffer::new().format(number))
    }

    #[inline]
    pub fn round(&self, time: Time) -> Printed {
        let seconds = time.seconds();
        // Beyond this, a float has no fraction. Below it, casts are cheaper than `trunc`.
        let whole = if seconds < 1e16 { seconds as i64 as f64 } else { seconds };
        self.carry(whole, ((seconds - whole) * self.scale as i64 as f64 + 0.5) as i64 as u64)
    }

    /// A time that readers, who hold floats, take as just later than `time`.
    pub fn after(&self, time: Printed) -> Printed {
        let next = self.carry(time.seconds, time.fraction + 1);
        let read = |time: Printed| time.seconds + time.fraction as f64 / self.scale as f64;
        let distinct = read(time).next_up().next_up();
        if read(next) >= distinct {
            next
        } else {
            self.round(Time::from_seconds(distinct).unwrap_or(Time::MAX))
        }
    }

    #[inline]
    fn carry(&self, seconds: f64, fraction: u64) -> Printed {
        if fraction < self.scale {
            Printed { seconds, fraction }
        } else {
            Printed { seconds: seconds + 1.0, fraction: 0 }
        }
    }

    #[inline]
    pub fn time(&mut self, Printed { seconds, mut fraction }: Printed) -> &mut Self {
        if seconds < 10.0 {
            self.bytes.extend_from_slice(&[b' ', b'0' + seconds as u8]);
        } else if seconds < 1e18 {
            self.raw(" ").digits(seconds as i64);
        } else {
            return self.value(FieldValue::Double(seconds), 0);
        }
        if self.decimals > 0 {
            let start = self.bytes.len();
            self.bytes.extend_from_slice(&[b'.'; 19]);
            self.bytes.truncate(start + 1 + self.decimals);
            let (first, triples) = self.bytes[start + 1..].as_rchunks_mut::<3>();
            for triple in triples.iter_mut().rev() {
                *triple = TRIPLES[(fraction % 1000) as usize];
                fraction /= 1000;
            }
            for digit in first.iter_mut().rev() {
                *digit = b'0' + (fraction % 10) as u8;
                fraction /= 10;
            }
        }
        self
    }

    /// Writes a variable's value with as many decimals as times have.
    pub fn fixed(&mut self, number: f64) -> &mut Self {
        _ = write!(self.bytes, " {number:.*}", self.decimals);
        self
    }

    /// Writes whole lines of comment. ViTE refuses one that is too long or has an unpaired quote.
    pub fn comment(&mut self, text: &str) {
        for line in text.lines() {
            let mut start = self.bytes.len();
            self.raw("#");
            for letter in line.chars() {
                if self.bytes.len() - start >= TEXT_BYTES {
                    start = self.bytes.len();
                    self.raw("\n#");
                }
                let safe = match letter {
                    '"' => '”',
                    '\'' => '’',
                    _ if letter.is_control() => ' ',
                    _ => letter,
                };
                self.raw(safe.encode_utf8(&mut [0; 4]));
            }
            self.end();
        }
    }

    pub fn color(&mut self, color: Color) -> &mut Self {
        let [red, green, blue] = color.0.map(|part| (part * 1000.0).round() / 1000.0);
        _ = write!(self.bytes, " \"{red} {green} {blue}\"");
        self
    }

    /// Writes a field's value. Text is cut to `limit` bytes.
    pub fn value(&mut self, value: FieldValue<'_>, limit: usize) -> &mut Self {
        match value {
            FieldValue::Text(text) if !is_word(text) || text.len() > limit => {
                return self.quoted(text, limit);
            }
            FieldValue::Unsigned(number) => _ = self.raw(" ").digits(number),
            FieldValue::Signed(number) => _ = self.raw(" ").digits(number),
            _ => _ = write!(self.bytes, " {value}"),
        }
        self
    }

    pub fn name(&mut self, name: &str) -> &mut Self {
        self.value(FieldValue::Text(name), TEXT_BYTES)
    }

    /// The format has no escapes and no empty string, so what it can't hold is replaced.
    pub fn quoted(&mut self, text: &str, limit: usize) -> &mut Self {
        self.raw(" \"");
        let start = self.bytes.len();
        for letter in text.chars() {
            if self.bytes.len() - start + letter.len_utf8() > limit {
                self.raw("...");
                break;
            }
            let safe = if letter == '"' {
                '\''
            } else if letter.is_control() {
                ' '
            } else {
                letter
            };
            self.raw(safe.encode_utf8(&mut [0; 4]));
        }
        if text.is_empty() {
            self.raw("_");
        }
        if self.bytes[start..] != *text.as_bytes() {
            let shown = || format!("the text {:?}", text.chars().take(40).collect::<String>());
            self.note_altered(shown);
        }
        self.raw("\"")
    }

    pub fn note_altered(&mut self, what: impl FnOnce() -> String) {
        self.altered.get_or_insert_with(|| (0, what())).0 += 1;
    }
}

fn is_word(text: &str) -> bool {
    !text.is_empty()
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-+.:".contains(&byte))
}

static TRIPLES: [[u8; 3]; 1000] = {
    let (mut triples, mut number) = ([[0; 3]; 1000], 0);
    while number < 1000 {
        triples[number] = [
            b'0' + (number / 100) as u8,
            b'0' + (number / 10 % 10) as u8,
            b'0' + (number % 10) as u8,
        ];
        number += 1;
    }
    triples
};

#[cfg(test)]
mod tests {
    use super::*;

    fn printed(seconds: f64, decimals: u32) -> String {
        let mut lines = Lines::new(decimals);
        let time = lines.round(Time::from_seconds(seconds).unwrap());
        lines.time(time);
        String::from_utf8(lines.bytes).unwrap()
    }

    #[test]
    fn times_are_rounded_to_the_precision() {
        assert_eq!(printed(0.25, 9), " 0.250000000");
        assert_eq!(printed(1_234.000_056_7, 5), " 1234.00006");
        assert_eq!(printed(9.999_999_9, 4), " 10.0000");
        assert_eq!(printed(2.5, 0), " 3");
        assert_eq!(printed(0.5, 18), " 0.500000000000000000");
        assert_eq!(printed(1e300, 9), " 1e300");
    }
}
