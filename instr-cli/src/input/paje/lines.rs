//! Cuts a stream into lines, and lines into tokens, as `pj_dump` does.

use std::io::{self, Read};

use wide::u8x16;

use crate::input::{Limit, decode};

const READ_BYTES: usize = 128 * 1024;
/// Lines are scanned in windows of this many bytes, so a block is followed by as many.
const WINDOW: usize = 64;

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
            if self.buffer.len() < filled + READ_BYTES + WINDOW {
                self.buffer.resize(filled + READ_BYTES + WINDOW, 0);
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

/// A token of a block.
#[derive(Clone, Copy)]
pub(super) struct Token<'a> {
    block: &'a [u8],
    span: Span,
}

impl<'a> Token<'a> {
    #[inline(always)]
    pub fn at(block: &'a [u8], span: Span) -> Self {
        Self { block, span }
    }

    /// Splits `text`, which is outside any block, and calls `take` with its tokens.
    pub fn with_all<R>(text: &[u8], take: impl FnOnce(&[Token<'_>]) -> R) -> R {
        let (block, mut split) = ([text, &[b'\n'; WINDOW + 1]].concat(), Split::new());
        split.line(&block, 0);
        take(&split.spans().iter().map(|&span| Token::at(&block, span)).collect::<Vec<_>>())
    }

    #[inline(always)]
    pub fn bytes(self) -> &'a [u8] {
        &self.block[self.span.start as usize..self.span.end as usize]
    }

    #[inline(always)]
    fn length(self) -> usize {
        (self.span.end - self.span.start) as usize
    }

    pub fn text(self) -> String {
        decode(self.bytes()).into_owned()
    }

    /// The first `N` bytes from the token's start, which may go past its end.
    #[inline(always)]
    fn head<const N: usize>(self) -> &'a [u8; N] {
        window_at(self.block, self.span.start as usize)
    }

    /// Packs a token of up to eight bytes into a unique number. XOR with line breaks, which no
    /// token contains, makes every byte non-zero, so the padding is unambiguous.
    #[inline(always)]
    pub fn packed(self) -> Option<u64> {
        const MASKS: [u64; 9] = {
            let (mut masks, mut length) = ([0; 9], 1);
            while length < masks.len() {
                masks[length] = masks[length - 1] << 8 | 0xff;
                length += 1;
            }
            masks
        };
        let bytes = u64::from_le_bytes(*self.head()) ^ u64::from_le_bytes([b'\n'; 8]);
        Some(bytes & MASKS.get(self.length())?)
    }
}

impl AsRef<[u8]> for Token<'_> {
    fn as_ref(&self) -> &[u8] {
        self.bytes()
    }
}

#[inline(always)]
pub(super) fn window_at<const N: usize>(block: &[u8], start: usize) -> &[u8; N] {
    block[start..start + N].try_into().expect("it has that length")
}

/// The tokens of one line.
pub(super) struct Split {
    /// The spans, with spare capacity for those of one more window.
    room: Vec<Span>,
    count: usize,
    pub has_open_quote: bool,
    /// What follows a `#`.
    pub comment: Option<Span>,
}

/// Returns a bit mask of the window's blanks, and the index of its first other byte below `$`. Line
/// breaks, quotes and `#` are all such bytes. Without one, the index is that of the last byte.
#[inline(always)]
fn scan(window: &[u8; WINDOW]) -> (u64, u32) {
    let mut blanks = 0;
    for (index, bytes) in window.as_chunks().0.iter().enumerate() {
        let (bytes, all) = (u8x16::new(*bytes), u8x16::splat);
        let blank = bytes.cmp_eq(all(b' ')) | bytes.cmp_eq(all(b'\t')) | bytes.cmp_eq(all(b'\r'));
        let stops = (bytes.min(all(b'#')).cmp_eq(bytes) ^ blank).move_mask();
        blanks |= (blank.move_mask() as u64) << (16 * index);
        if stops != 0 {
            return (blanks, 16 * index as u32 + stops.trailing_zeros());
        }
    }
    (blanks, WINDOW as u32 - 1)
}

impl Split {
    pub fn new() -> Self {
        Self { room: vec![Span::default(); WINDOW], count: 0, has_open_quote: false, comment: None }
    }

    #[inline]
    pub fn spans(&self) -> &[Span] {
        &self.room[..self.count]
    }

    /// Splits the line at `start`, and returns where the next one starts.
    #[inline(always)]
    pub fn line(&mut self, block: &[u8], start: usize) -> usize {
        (self.count, self.has_open_quote, self.comment) = (0, false, None);
        let window = window_at(block, start);
        let (blanks, stop) = scan(window);
        if window[stop as usize] != b'\n' {
            return self.long_line(block, start);
        }
        self.add_tokens(start, blanks, stop);
        start + stop as usize + 1
    }

    /// Adds the tokens in the first `length` bytes of the window at `start`.
    #[inline(always)]
    fn add_tokens(&mut self, start: usize, blanks: u64, length: u32) {
        let solid = !blanks & ((1 << length) - 1);
        let mut edges = solid ^ (solid << 1);
        let mut next = || {
            let edge = start as u32 + edges.trailing_zeros();
            (edges != 0).then(|| edges &= edges - 1).map(|()| edge)
        };
        for span in &mut self.room[self.count..][..WINDOW / 2] {
            let Some((start, end)) = next().zip(next()) else { break };
            *span = Span { start, end };
            self.count += 1;
        }
    }

    fn make_room(&mut self) {
        self.room.resize(self.room.len().max(self.count + WINDOW), Span::default());
    }

    fn add(&mut self, span: Span) {
        self.make_room();
        self.room[self.count] = span;
        self.count += 1;
    }

    /// Takes whole windows for as long as they hold only plain tokens.
    #[inline(never)]
    fn long_line(&mut self, block: &[u8], mut start: usize) -> usize {
        loop {
            let (blanks, stop) = scan(window_at(block, start));
            let after = start + stop as usize;
            self.make_room();
            if block[after] == b'\n' {
                self.add_tokens(start, blanks, stop);
                return after + 1;
            }
            let Some(last_blank) = (blanks & ((1 << stop) - 1)).checked_ilog2() else {
                return self.rest_of_line(block, start);
            };
            self.add_tokens(start, blanks, last_blank);
            start += last_blank as usize + 1;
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
                    self.add(Span::new(index + 1, close));
                    index = close + 1;
                }
                _ => {
                    let more = rest.iter().take_while(|byte| !b" \t\r#".contains(byte)).count();
                    self.add(Span::new(index, index + 1 + more));
                    index += 1 + more;
                }
            }
        }
        end + 1
    }
}
