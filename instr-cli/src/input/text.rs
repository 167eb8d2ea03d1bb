//! A file's bytes as text.

use std::borrow::Cow;
use std::fmt;

use crate::terminal::Plain;

/// Spells out the bytes that aren't UTF-8, as in `caf\xe9`, so that different names stay different.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let spell = |part: std::str::Utf8Chunk<'_>| {
        format!("{}{}", part.valid(), part.invalid().escape_ascii())
    };
    str::from_utf8(bytes).map_or_else(|_| bytes.utf8_chunks().map(spell).collect(), Cow::from)
}

/// The start of `text`, for a message.
pub fn excerpt(text: &str) -> Cow<'_, str> {
    match text.char_indices().nth(120) {
        Some((end, _)) => format!("{}...", &text[..end]).into(),
        None => text.into(),
    }
}

/// A piece of the file in a message: in backquotes, and cut if it is long.
pub(super) struct Quoted<T>(pub T);

impl<T: AsRef<[u8]>> fmt::Display for Quoted<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "`{}`", Plain(excerpt(&decode(self.0.as_ref()))))
    }
}
