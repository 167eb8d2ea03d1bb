//! Builds lines from tokens that both readers split in the same way.

use std::io::Write;

use super::text::{Room, Text};
use super::times::{Printed, Times};
use crate::model::{Color, FieldValue, Time};

/// ViTE refuses lines of more than 4,095 bytes. This leaves room for all numbers on a line.
pub(super) const TEXT_BYTES: usize = 3000;

/// A number, rendered once with the blank before it. The last byte is the length.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Token([u8; 16]);

impl Token {
    pub const ZERO: Self = Self(*b" 0             \x02");

    pub fn new(number: u32) -> Self {
        let mut digits = itoa::Buffer::new();
        let (digits, mut bytes) = (digits.format(number), [b' '; 16]);
        bytes[1..=digits.len()].copy_from_slice(digits.as_bytes());
        bytes[15] = digits.len() as u8 + 1;
        Self(bytes)
    }

    pub fn digits(&self) -> &str {
        str::from_utf8(&self.0[1..usize::from(self.0[15])]).unwrap_or_default()
    }

    #[inline]
    pub fn is_unset(&self) -> bool {
        self.0[15] == 0
    }

    #[inline(always)]
    fn write(&self, room: &mut Room<'_>) {
        room.put(&self.0, self.0[15]);
    }
}

/// The text that is not yet in the file.
#[derive(Clone)]
pub(super) struct Lines {
    pub text: Text,
    pub times: Times,
    /// How many texts were changed, and the first of them.
    pub altered: Option<(u64, String)>,
}

impl Lines {
    pub fn new(decimals: u8) -> Self {
        Self { text: Text::default(), times: Times::new(decimals), altered: None }
    }

    #[inline]
    pub fn raw(&mut self, text: &str) -> &mut Self {
        self.text.extend(text.as_bytes());
        self
    }

    /// Starts a definition of the layout `id`.
    pub fn start(&mut self, id: u32) -> &mut Self {
        self.text.with_room(|room| room.number(id.into()));
        self
    }

    /// Starts a record of the layout `id`, with its time and its first tokens.
    #[inline(always)]
    pub fn record<const N: usize>(
        &mut self,
        id: u32,
        time: Printed,
        tokens: [&Token; N],
    ) -> &mut Self {
        self.text.with_room(
            #[inline(always)]
            |room| {
                room.number(id.into());
                self.times.write(time, room);
                for token in tokens {
                    token.write(room);
                }
            },
        );
        self
    }

    #[inline(always)]
    pub fn end(&mut self) {
        self.text.with_room(|room| room.put(b"\n", 1));
    }

    pub fn token(&mut self, token: &Token) -> &mut Self {
        self.text.with_room(|room| token.write(room));
        self
    }

    /// Writes a blank and a number.
    #[inline]
    pub fn number(&mut self, number: u64) -> &mut Self {
        self.text.with_room(|room| {
            room.put(b" ", 1);
            room.number(number);
        });
        self
    }

    /// Writes a token's number after a slash, as part of the last token.
    pub fn slash_token(&mut self, token: &Token) -> &mut Self {
        let blank = self.text.len();
        self.token(token).text.set(blank, b'/');
        self
    }

    #[inline]
    pub fn time(&mut self, time: Printed) -> &mut Self {
        self.text.with_room(|room| self.times.write(time, room));
        self
    }

    /// Writes a slash and a time, as part of the last token.
    pub fn slash_time(&mut self, time: Time) -> &mut Self {
        let blank = self.text.len();
        self.time(self.times.round(time)).text.set(blank, b'/');
        self
    }

    /// Writes a variable's value with as many decimals as times have.
    pub fn fixed(&mut self, number: f64) -> &mut Self {
        _ = write!(self.text, " {number:.*}", usize::from(self.times.decimals));
        self
    }

    /// Writes whole lines of comment. ViTE refuses one that is too long or has an unpaired quote.
    pub fn comment(&mut self, text: &str) {
        for line in text.lines() {
            let mut start = self.text.len();
            self.raw("#");
            for letter in line.chars() {
                if self.text.len() - start >= TEXT_BYTES {
                    start = self.text.len();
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
        _ = write!(self.text, " \"{red} {green} {blue}\"");
        self
    }

    /// Writes a field's value. Text is cut to `limit` bytes.
    pub fn value(&mut self, value: FieldValue<'_>, limit: usize) -> &mut Self {
        match value {
            FieldValue::Text(text) if !is_word(text) || text.len() > limit => {
                return self.quoted(text, limit);
            }
            FieldValue::Unsigned(number) => _ = self.number(number),
            FieldValue::Signed(number) => self.raw(" ").text.with_room(|room| room.signed(number)),
            _ => _ = write!(self.text, " {value}"),
        }
        self
    }

    pub fn name(&mut self, name: &str) -> &mut Self {
        self.value(FieldValue::Text(name), TEXT_BYTES)
    }

    /// The format has no escapes and no empty string, so what it can't hold is replaced.
    pub fn quoted(&mut self, text: &str, limit: usize) -> &mut Self {
        self.raw(" \"");
        let start = self.text.len();
        for letter in text.chars() {
            if self.text.len() - start + letter.len_utf8() > limit {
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
        if self.text.as_bytes()[start..] != *text.as_bytes() {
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
