//! What comes before the first `%EventDef`, which decides whether the file is Paje at all.

use super::header::Header;
use super::lines::Token;
use crate::input::repair::Log;
use crate::input::text::Quoted;
use crate::input::tracks::Tracks;
use crate::input::{ReadError, RepairKind};

/// How many lines of other text, such as a program's own output, may come before the header.
const MAX_SKIPPED_LINES: u64 = 100;

#[derive(Default)]
pub(super) struct Preamble {
    /// The first line that is neither blank nor a comment, and its number.
    first: Option<(Vec<u8>, u64)>,
    skipped: u64,
    has_comments: bool,
    /// What follows the `%` of an `%EventDef` in the latest comment, and its line.
    hidden: Option<(Vec<u8>, u64)>,
}

impl Preamble {
    pub fn skip(&mut self, text: &[u8], line: u64) -> Result<(), ReadError> {
        self.first.get_or_insert_with(|| (text.trim_ascii().to_vec(), line));
        self.skipped += 1;
        if self.skipped > MAX_SKIPPED_LINES { Err(self.failure()) } else { Ok(()) }
    }

    pub fn note_comment(&mut self, text: &[u8], line: u64) {
        self.has_comments = true;
        let start = memchr::memmem::rfind(text, b"%EventDef");
        self.hidden = start.map(|start| (text[start + 1..].to_vec(), line));
    }

    /// SimGrid's `comment-file` leaves the first `%EventDef` at the end of a comment. Starts the
    /// header there, if that has happened.
    pub fn start_from_comment(
        &mut self,
        header: &mut Header,
        tracks: &mut Tracks<'_, '_>,
    ) -> Result<bool, ReadError> {
        if let Some((text, line)) = self.hidden.take() {
            self.report(&mut tracks.log);
            tracks.log.add_at(
                line,
                RepairKind::BrokenHeader,
                format_args!("an `%EventDef` is inside a comment; it is read all the same"),
            );
            Token::with_all(&text, |words| header.line(words, tracks))?;
        }
        Ok(header.has_started())
    }

    /// Names what was skipped, now that the header has come.
    pub fn report(&mut self, log: &mut Log<'_>) {
        if let Some((text, line)) = self.first.take() {
            let text = Quoted(text);
            log.add_at(
                line,
                RepairKind::UnknownRecord,
                format_args!("{text} is not Paje; all before the header is skipped"),
            );
        }
    }

    /// Why a file without a header is refused.
    pub fn failure(&self) -> ReadError {
        let Some((text, line)) = &self.first else {
            let comments = || ReadError::NotPaje("it holds nothing but comments".into());
            return if self.has_comments { comments() } else { ReadError::Empty };
        };
        let is_ti = text.ends_with(b".txt") || text.ends_with(b" init");
        let hint = if is_ti { ". If it is a TI trace, `instr predict` replays it" } else { "" };
        let text = Quoted(text);
        ReadError::NotPaje(format!("it has no `%EventDef` header, and line {line} is {text}{hint}"))
    }
}
