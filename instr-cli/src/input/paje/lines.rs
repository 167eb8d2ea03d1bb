//! Cuts a stream into lines, and lines into tokens, as `pj_dump` does.

use std::io::{self, Read};

use crate::input::Limit;

const READ_BYTES: usize = 128 * 1024;
/// The bytes after a block, so that its last line can be scanned in whole words.
const PADDING: usize = 8;

/// Hands out a stream in blocks of whole lines.
pub(super) struct Blocks<R> {
    source: R,
    buffer: Vec<u8>,
    /// The bytes that have been read but not handed out.
    rest: std::ops::Range<usize>,
    has_ended: bool,
}

pub(super) enum Block<'a> {
    /// Lines that fill the first `length` of the bytes.
    Lines {
        bytes: &'a [u8],
        length: usize,
    },
    /// A last line that had no line break, and was given one.
    Unended {
        bytes: &'a [u8],
        length: usize,
    },
    /// Compressed data stops in the middle.
    Cut,
    TooLong,
    End,
}

impl<R: Read> Blocks<R> {
    pub fn new(source: R) -> Self {
        Self { source, buffer: Vec::new(), rest: 0..0, has_ended: false }
    }

    pub fn next(&mut self) -> io::Result<Block<'_>> {
        self.buffer.copy_within(self.rest.clone(), 0);
        let mut filled = self.rest.len();
        while !self.has_ended {
            if self.buffer.len() < filled + READ_BYTES + PADDING {
                self.buffer.resize(filled + READ_BYTES + PADDING, 0);
            }
            let fresh = match self.source.read(&mut self.buffer[filled..filled + READ_BYTES]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    return Ok(Block::Cut);
                }
                count => filled..filled + count?,
            };
            let new = &self.buffer[fresh.clone()];
            if filled + memchr::memchr(b'\n', new).unwrap_or(new.len()) > Limit::LineBytes.most() {
                return Ok(Block::TooLong);
            }
            if let Some(last) = memchr::memrchr(b'\n', new) {
                let length = filled + last + 1;
                self.rest = length..fresh.end;
                return Ok(Block::Lines { bytes: &self.buffer, length });
            }
            (filled, self.has_ended) = (fresh.end, fresh.is_empty());
        }
        self.rest = 0..0;
        if filled == 0 {
            return Ok(Block::End);
        }
        self.buffer[filled] = b'\n';
        Ok(Block::Unended { bytes: &self.buffer, length: filled + 1 })
    }
}

/// Where a token is in its block, without its quotes.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }
}

/// A token, and the bytes that follow it in its block.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    padded: &'a [u8],
    length: usize,
}

impl<'a> Token<'a> {
    #[inline]
    pub fn at(block: &'a [u8], Span { start, end }: Span) -> Self {
        Self { padded: &block[start as usize..], length: (end - start) as usize }
    }

    /// Lends `take` the tokens of a text that is in no block.
    pub fn with_all<R>(text: &[u8], take: impl FnOnce(&[Token<'_>]) -> R) -> R {
        let (block, mut split) = ([text, &[b'\n'; PADDING + 1]].concat(), Split::default());
        split.line(&block, 0);
        take(&split.spans.iter().map(|&span| Token::at(&block, span)).collect::<Vec<_>>())
    }

    #[inline]
    pub fn bytes(self) -> &'a [u8] {
        &self.padded[..self.length]
    }

    pub fn text(self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }

    /// A token of fewer than eight bytes as a number that no other has.
    #[inline]
    pub fn packed(self) -> Option<u64> {
        let end = 1 << (8 * Some(self.length).filter(|&length| length < 8)?);
        Some(word_at(self.padded, 0) & (end - 1) | end)
    }
}

impl AsRef<[u8]> for Token<'_> {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

#[inline]
fn word_at(bytes: &[u8], index: usize) -> u64 {
    u64::from_le_bytes(*bytes[index..].first_chunk().expect("blocks are padded"))
}

/// The tokens of one line.
#[derive(Default)]
pub(super) struct Split {
    pub spans: Vec<Span>,
    pub has_open_quote: bool,
    /// What follows a `#`.
    pub comment: Option<Span>,
}

impl Split {
    /// Splits the line at `start`, and returns where the next one starts.
    #[inline]
    pub fn line(&mut self, block: &[u8], start: usize) -> usize {
        const ONES: u64 = u64::MAX / 0xff;
        self.spans.clear();
        (self.has_open_quote, self.comment) = (false, None);
        let (mut token, mut index) = (start, start);
        loop {
            // All that can end a token sorts before `$`. Mark such bytes, eight at a time.
            let word = word_at(block, index);
            let mut marks =
                !((word | (ONES * 0x80)) - ONES * u64::from(b'$')) & !word & (ONES * 0x80);
            while marks != 0 {
                let shift = marks.trailing_zeros() - 7;
                let (at, byte) = (index + shift as usize / 8, (word >> shift) as u8);
                if !matches!(byte, b' ' | b'\n' | b'\t' | b'\r') {
                    return self.rest_of_line(block, token);
                }
                if at > token {
                    self.spans.push(Span::new(token, at));
                }
                token = at + 1;
                if byte == b'\n' {
                    return token;
                }
                marks &= marks - 1;
            }
            index += 8;
        }
    }

    /// Goes on byte by byte, which handles quotes and comments too.
    fn rest_of_line(&mut self, block: &[u8], mut index: usize) -> usize {
        let end = index + memchr::memchr(b'\n', &block[index..]).expect("blocks end with a line");
        let line = block[..end].strip_suffix(b"\r").unwrap_or(&block[..end]);
        while let Some(&first) = line.get(index) {
            let rest = &line[index + 1..];
            match first {
                b' ' | b'\t' | b'\r' => index += 1,
                b'#' => {
                    self.comment = Some(Span::new(index + 1, line.len()));
                    break;
                }
                b'"' => {
                    let length = memchr::memchr(b'"', rest);
                    self.has_open_quote = length.is_none();
                    let close = index + 1 + length.unwrap_or(rest.len());
                    self.spans.push(Span::new(index + 1, close));
                    index = close + 1;
                }
                _ => {
                    let more = rest.iter().take_while(|byte| !b" \t\r#".contains(byte)).count();
                    self.spans.push(Span::new(index, index + 1 + more));
                    index += 1 + more;
                }
            }
        }
        end + 1
    }
}
