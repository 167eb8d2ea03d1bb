//! Reads Paje text, from any writer.
//!
//! `lines` makes tokens, and `header` says what they mean. `definitions`, `containers` and `records`
//! act on them.

mod containers;
mod definitions;
mod fields;
mod header;
mod lines;
mod model;
mod names;
mod numbers;
mod preamble;
mod records;
mod shortcuts;

use std::io::Read;

use super::repair::Log;
use super::text::Quoted;
use super::tracks::Tracks;
use super::{Limit, ReadError, Reading, RepairKind, Severity};
use fields::Fields;
use header::{Action, Field, Header, Layout};
use lines::{Block, Blocks, Span, Split, Token};
use preamble::Preamble;
use records::Records;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
const VITE_LINE_BYTES: usize = 4095;

pub(super) fn read(text: impl Read, tracks: Tracks<'_, '_>) -> Result<Reading, ReadError> {
    let mut reader = Reader {
        split: Split::new(),
        preamble: Preamble::default(),
        header: Header::default(),
        records: Records::new(tracks),
    };
    let mut blocks = Blocks::new(text);
    loop {
        match blocks.next()? {
            Block::Lines { bytes, length } => reader.lines(bytes, length)?,
            Block::Unended { bytes, length } => {
                reader.records.may_be_cut = true;
                reader.lines(bytes, length)?;
                reader.log().remark("ViTE loses a last line that has no line break");
            }
            Block::Cut => {
                reader.log().line += 1;
                reader.log().add(
                    RepairKind::CutShort,
                    format_args!("the gzip data stops here; what came before is kept"),
                );
                break;
            }
            Block::TooLong => {
                reader.log().line += 1;
                return Err(reader.log().past(Limit::LineBytes));
            }
            Block::End => break,
        }
    }
    reader.finish()
}

struct Reader<'a, 'log> {
    split: Split,
    preamble: Preamble,
    header: Header,
    records: Records<'a, 'log>,
}

impl<'log> Reader<'_, 'log> {
    fn log(&mut self) -> &mut Log<'log> {
        &mut self.records.tracks.log
    }

    fn lines(&mut self, block: &[u8], length: usize) -> Result<(), ReadError> {
        let has_mark = self.log().line == 0 && block.starts_with(BYTE_ORDER_MARK);
        let mut start = if has_mark { BYTE_ORDER_MARK.len() } else { 0 };
        loop {
            start = self.records.take_known(block, start, length)?;
            if start == length {
                return Ok(());
            }
            let end = self.split.line(block, start);
            self.log().line += 1;
            if end - start > VITE_LINE_BYTES + 1 {
                self.log().remark("ViTE refuses lines of more than 4,095 bytes");
            }
            let (spans, has_open_quote) = (self.split.spans(), self.split.has_open_quote);
            match spans.first().and_then(|&id| self.header.layout(Token::at(block, id))) {
                Some(layout)
                    if layout.tokens == spans.len()
                        && !has_open_quote
                        && !self.header.is_open() =>
                {
                    self.records.take(&Fields { layout, block, spans, intact_at: Some(start) })?;
                }
                _ => {
                    if has_mark {
                        self.log().remark("pj_dump and ViTE refuse a byte-order mark");
                    }
                    if block[start..end].ends_with(b"\r\n") {
                        self.log().remark("ViTE refuses lines that end in CRLF");
                    }
                    self.unusual_line(block, &block[start..end])?;
                }
            }
            start = end;
        }
    }

    /// Takes any line but a record with the right number of fields.
    #[inline(never)]
    fn unusual_line(&mut self, block: &[u8], line: &[u8]) -> Result<(), ReadError> {
        let mut spans = self.split.spans().to_vec();
        let Some(first) = spans.first_mut() else {
            self.comment(block);
            return Ok(());
        };
        let is_header = Token::at(block, *first).bytes().starts_with(b"%");
        first.start += u32::from(is_header);
        let words = spans.iter().map(|&span| Token::at(block, span));
        let words: Vec<_> = words.filter(|word| !word.bytes().is_empty()).take(3).collect();
        let tracks = &mut self.records.tracks;
        if !self.header.has_started() {
            if is_header && words.len() == 3 && words[0].bytes() == b"EventDef" {
                self.preamble.report(&mut tracks.log);
            } else if !(is_header && self.preamble.start_from_comment(&mut self.header, tracks)?) {
                return self.preamble.skip(line, tracks.log.line);
            }
        }
        if is_header {
            self.header.line(&words, tracks)?;
            self.records.forget_lookups();
            return Ok(());
        }
        self.header.close_unended(tracks);
        self.faulty_record(block, &mut spans)
    }

    fn comment(&mut self, block: &[u8]) {
        let Some(comment) = self.split.comment else { return };
        let text = Token::at(block, comment).bytes();
        if b"\"'".iter().any(|quote| memchr::memchr_iter(*quote, text).count() % 2 == 1) {
            self.log().remark("ViTE refuses a comment with an unpaired quote");
        }
        if !self.header.has_started() {
            // A trace that instr has converted keeps another writer's names, and is in seconds.
            if memchr::memmem::find(text, b"generated using instr-").is_some() {
                self.records.tracks.fix_unit();
            }
            self.preamble.note_comment(text, self.records.tracks.log.line);
        }
    }

    fn faulty_record(&mut self, block: &[u8], spans: &mut Vec<Span>) -> Result<(), ReadError> {
        let has_open_quote = self.split.has_open_quote;
        let (records, id) = (&mut self.records, Token::at(block, spans[0]));
        let Some(layout) = self.header.layout(id) else {
            records.skip(
                RepairKind::UnknownRecord,
                format_args!("no usable `%EventDef` has the id {}", Quoted(id)),
            );
            return Ok(());
        };
        let (found, declared) = (spans.len() - 1, layout.tokens - 1);
        let counts = format!("{found} instead of {declared}");
        if spans.len() < layout.needed || records.may_be_cut && found < declared {
            records.skip(RepairKind::TooFewFields, format_args!("{found} fields of {declared}"));
            return Ok(());
        }
        if records.may_be_cut && has_open_quote {
            records.skip(RepairKind::OpenQuote, format_args!("a quote is open"));
            return Ok(());
        }
        let log = &mut records.tracks.log;
        if has_open_quote {
            log.add(RepairKind::OpenQuote, format_args!("it is closed at the end of the line"));
        }
        if found < declared {
            log.add(RepairKind::TooFewFields, format_args!("{counts}; the others have no value"));
        } else if found > declared {
            let cure = absorb_surplus(layout, block, spans);
            log.add(RepairKind::TooManyFields, format_args!("{counts}; {cure}"));
        }
        records.take(&Fields { layout, block, spans, intact_at: None })
    }

    fn finish(mut self) -> Result<Reading, ReadError> {
        if !self.header.has_started() {
            return Err(self.preamble.failure());
        }
        self.header.close_unended(&mut self.records.tracks);
        let mut tracks = self.records.tracks;
        let repairs = &tracks.log.repairs;
        let names_files = repairs.counts().any(|(kind, _)| kind == RepairKind::OtherFile);
        if tracks.is_empty() && !names_files {
            let fault = repairs.iter().find(|repair| repair.kind.severity() == Severity::Fault);
            return Err(fault.map_or(ReadError::NoRecords, |fault| {
                ReadError::NoReadableRecords(fault.to_string())
            }));
        }
        tracks.count_as_pj_dump();
        tracks.finish()
    }
}

/// Leaves as many tokens as the layout has, and says how. In a definition the surplus comes from a
/// name with blanks and no quotes, or from a colour without them.
fn absorb_surplus(layout: &Layout, block: &[u8], spans: &mut Vec<Span>) -> String {
    let surplus = spans.len() - layout.tokens;
    if !matches!(layout.record, Action::DefineType(_) | Action::DefineValue | Action::Create) {
        spans.truncate(layout.tokens);
        return format!("the last {surplus} are ignored");
    }
    let joined = |place: usize| Span { start: spans[place].start, end: spans[place + surplus].end };
    let is_color = |&place: &usize| {
        place > 0 && numbers::color(&Token::at(block, joined(place)).text()).is_some()
    };
    let place = Some(layout.place(Field::Color)).filter(is_color);
    let place = place.unwrap_or(layout.place(Field::Name));
    spans[place] = joined(place);
    spans.drain(place + 1..=place + surplus);
    format!("{} is read as one", Quoted(Token::at(block, spans[place])))
}
