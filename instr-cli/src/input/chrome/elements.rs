//! Cuts a JSON trace into the text of its events, so that only one is in memory at a time and a
//! damaged one doesn't cost the others.

use std::io::{self, BufRead};

use crate::input::repair::Log;
use crate::input::{ReadError, RepairKind};

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";
/// Screenshots and heap dumps are the largest events.
const MAX_EVENT_BYTES: usize = 64 << 20;

/// Whether a file that starts with `head` is a JSON array of objects, or an object. A Paje file may
/// start with lines of a log, such as `[0.000] started`.
pub fn is_json(head: &[u8]) -> bool {
    let text = head.strip_prefix(BYTE_ORDER_MARK).unwrap_or(head);
    let mut marks = text.iter().filter(|byte| !byte.is_ascii_whitespace());
    matches!(
        (marks.next(), marks.next()),
        (Some(b'['), Some(b'{' | b']') | None) | (Some(b'{'), Some(b'"' | b'}') | None)
    )
}

pub struct Elements<R> {
    input: R,
    line: u64,
    element: Vec<u8>,
    /// Whether the events are the `traceEvents` of an object. A bare array need not be closed.
    is_in_object: bool,
    is_closed: bool,
    /// Whether the text was cut in its gzip data.
    is_cut: bool,
    /// After damage, brackets no longer tell where the array ends.
    has_lost_track: bool,
}

/// How far a value has been scanned.
#[derive(Default)]
struct Scan {
    depth: usize,
    is_in_string: bool,
    is_escaped: bool,
    /// Whether a string ran into the end of its line.
    is_broken: bool,
}

impl Scan {
    /// How many of `bytes` belong to the value, if it ends among them.
    fn end_in(&mut self, bytes: &[u8]) -> Option<usize> {
        for (index, &byte) in bytes.iter().enumerate() {
            match byte {
                b'\n' if self.is_in_string => {
                    self.is_broken = true;
                    return Some(index);
                }
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' if self.is_in_string => self.is_escaped = true,
                b'"' if self.is_in_string && self.depth == 0 => return Some(index + 1),
                b'"' => self.is_in_string = !self.is_in_string,
                _ if self.is_in_string => {}
                b'{' | b'[' => self.depth += 1,
                b',' | b'}' | b']' if self.depth == 0 => return Some(index),
                b'}' | b']' if self.depth == 1 => return Some(index + 1),
                b'}' | b']' => self.depth -= 1,
                _ => {}
            }
        }
        None
    }
}

impl<R: BufRead> Elements<R> {
    /// Goes to the first event.
    pub fn open(mut input: R) -> Result<Self, ReadError> {
        if input.fill_buf()?.starts_with(BYTE_ORDER_MARK) {
            input.consume(BYTE_ORDER_MARK.len());
        }
        let (element, is_in_object, is_closed, is_cut, has_lost_track) = Default::default();
        let mut elements =
            Self { input, line: 1, element, is_in_object, is_closed, is_cut, has_lost_track };
        if elements.enter_array()? { Ok(elements) } else { Err(ReadError::NoTraceEvents) }
    }

    /// Whether the array of events had its last bracket.
    pub fn is_closed(&self) -> bool {
        self.is_closed
    }

    /// Passes on the bytes up to where `end_in` says, and tells whether that was before the end.
    fn advance(
        &mut self,
        keeps: bool,
        mut end_in: impl FnMut(&[u8]) -> Option<usize>,
    ) -> io::Result<bool> {
        while !self.is_cut {
            let bytes = match self.input.fill_buf() {
                Ok([]) => break,
                Ok(bytes) => bytes,
                Err(error) if error.kind() == io::ErrorKind::UnexpectedEof => {
                    self.is_cut = true;
                    break;
                }
                Err(error) => return Err(error),
            };
            let end = end_in(bytes);
            let passed = &bytes[..end.unwrap_or(bytes.len())];
            self.line += memchr::memchr_iter(b'\n', passed).count() as u64;
            if keeps && self.element.len() <= MAX_EVENT_BYTES {
                self.element.extend_from_slice(passed);
            }
            let count = passed.len();
            self.input.consume(count);
            if end.is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Goes to the next byte that is `wanted`, and returns it.
    fn find(&mut self, wanted: impl Fn(u8) -> bool) -> io::Result<Option<u8>> {
        let mut found = None;
        self.advance(false, |bytes| {
            let index = bytes.iter().position(|&byte| wanted(byte))?;
            found = Some(bytes[index]);
            Some(index)
        })?;
        Ok(found)
    }

    /// The first byte of the next value or bracket.
    fn peek(&mut self) -> io::Result<Option<u8>> {
        self.find(|byte| !(byte.is_ascii_whitespace() || byte == b',' || byte == b':'))
    }

    /// Passes a value, and tells whether it is whole.
    fn value(&mut self, keeps: bool) -> io::Result<bool> {
        let mut scan = Scan::default();
        self.element.clear();
        let is_whole = self.advance(keeps, |bytes| scan.end_in(bytes))?;
        self.has_lost_track |= scan.is_broken;
        Ok(is_whole)
    }

    /// Goes into the array that comes next, or into the `traceEvents` of the object that does.
    fn enter_array(&mut self) -> io::Result<bool> {
        let Some(first @ (b'[' | b'{')) = self.peek()? else { return Ok(false) };
        self.input.consume(1);
        self.is_in_object = first == b'{';
        if !self.is_in_object {
            return Ok(true);
        }
        while self.peek()? == Some(b'"') && self.value(true)? {
            if self.peek()? == Some(b'[') && self.element == b"\"traceEvents\"" {
                self.input.consume(1);
                return Ok(true);
            }
            self.value(false)?;
        }
        Ok(false)
    }

    /// Passes what follows the array, and tells whether another trace does, as after `cat`.
    fn leave_array(&mut self, log: &mut Log<'_>) -> io::Result<bool> {
        self.input.consume(1);
        if self.is_in_object {
            let mut rest = Scan { depth: 1, ..Scan::default() };
            self.advance(false, |bytes| rest.end_in(bytes))?;
        }
        if self.peek()?.is_some() {
            log.line = self.line;
            if self.enter_array()? {
                return Ok(true);
            }
            log.add(
                RepairKind::BadEvent,
                format_args!("other text follows the trace; it is skipped"),
            );
        }
        self.is_closed = true;
        Ok(false)
    }

    /// The text of the next event, whose line `log` is told.
    pub fn next(&mut self, log: &mut Log<'_>) -> io::Result<Option<&[u8]>> {
        let cut = loop {
            let first = if self.has_lost_track { self.find(|it| it == b'{') } else { self.peek() }?;
            log.line = self.line;
            match first {
                None if self.is_cut => break "the gzip data stops here",
                None if self.is_in_object && !self.has_lost_track => break "the file stops here",
                None => return Ok(None),
                Some(b']') if self.leave_array(log)? => {}
                Some(b']') => return Ok(None),
                Some(b'{') if !self.value(true)? => break "this event never ends",
                Some(b'{') if self.element.len() <= MAX_EVENT_BYTES => {
                    return Ok(Some(&self.element));
                }
                Some(b'{') => log.add(
                    RepairKind::BadEvent,
                    format_args!("it has more than {MAX_EVENT_BYTES} bytes, and is skipped"),
                ),
                Some(_) => {
                    self.has_lost_track = true;
                    log.add(RepairKind::BadEvent, format_args!("text that is no event is skipped"));
                }
            }
        };
        log.add(RepairKind::CutShort, format_args!("{cut}; what came before is kept"));
        Ok(None)
    }
}
