//! Opens an input, and tells from its first bytes what it is.

use std::fs::File;
use std::io::{self, BufReader, Cursor, IsTerminal, Read};
use std::path::{Path, PathBuf};

use instr_trace::formats::parquet;
use instr_trace::formats::perfetto::reader::is_own_file;
use instr_trace::recovery::JournalFile;

use super::ReadError;
use super::chrome::is_json;
use super::gzip::{self, Gunzip};
use super::journal::{self, Journal};
use super::otf2::anchor_in;
use super::tables::Tables;
use crate::otf2::is_anchor;
use crate::terminal;

const HEAD_BYTES: u64 = 512;

/// How files start that are taken for traces, and what to tell their user.
const OTHER_FORMATS: [(&[u8], &str); 8] = [
    (b"\xff\xfe", "it is UTF-16; save it as UTF-8"),
    (b"\xfe\xff", "it is UTF-16; save it as UTF-8"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with zstd; pipe `zstd -dc` into `-`"),
    (b"\xfd7zXZ", "it is compressed with xz; pipe `xz -dc` into `-`"),
    (b"PAR1", "it is one Parquet file; give the folder of all of instr's tables"),
    (b"BZh", "it is compressed with bzip2; pipe `bzip2 -dc` into `-`"),
    (b"PK\x03\x04", "it is a zip archive; unpack it"),
    (gzip::MAGIC, "it is gzipped twice"),
];

/// An input that is open, and not yet read.
pub enum Source<'a> {
    Text(Box<dyn Read + 'a>),
    Chrome(Box<dyn Read + 'a>),
    Perfetto(Box<dyn Read + 'a>),
    Tables(Tables),
    /// The anchor file of an archive.
    Otf2(PathBuf),
    Journal(Journal),
}

/// Whether the path is `-`, which stands for standard input or output.
pub fn is_standard_stream(path: &Path) -> bool {
    path == Path::new("-")
}

/// What messages call the input at `path`.
pub fn name_of(path: &Path) -> String {
    if is_standard_stream(path) { "standard input".into() } else { path.display().to_string() }
}

impl<'a> Source<'a> {
    /// Opens the file or the folder at `path`, or standard input for `-`.
    pub fn open(path: &Path) -> Result<Self, ReadError> {
        let doing = format!("Reading {}", name_of(path));
        if is_standard_stream(path) {
            if io::stdin().is_terminal() {
                return Err(io::Error::other("it is a terminal; pipe a trace into it").into());
            }
            return Self::of(terminal::progress(doing, None).wrap_read(io::stdin().lock()));
        }
        if parquet::Tables::recognizes(path) {
            return Tables::open(path).map(Self::Tables);
        }
        if let Some(anchor) = anchor_in(path) {
            return Ok(Self::Otf2(anchor));
        }
        if path.is_dir() {
            return Journal::in_folder(path).map(Self::Journal);
        }
        let mut file = File::open(path).map_err(|error| {
            let left =
                journal::left_beside(path).filter(|_| error.kind() == io::ErrorKind::NotFound);
            left.map_or(error.into(), ReadError::NotWritten)
        })?;
        let (metadata, head) = (file.metadata()?, read_head(&mut file)?);
        let size = metadata.is_file().then_some(metadata.len());
        if size.is_some() && is_anchor(&head) {
            return Ok(Self::Otf2(path.into()));
        }
        if size.is_some() && JournalFile::recognizes(&head) {
            return Journal::in_file(path).map(Self::Journal);
        }
        Self::of(terminal::progress(doing, size).wrap_read(Cursor::new(head).chain(file)))
    }

    pub fn of(mut bytes: impl Read + 'a) -> Result<Self, ReadError> {
        let mut head = read_head(&mut bytes)?;
        let mut rest: Box<dyn Read + 'a> = Box::new(bytes);
        if head.starts_with(gzip::MAGIC) {
            rest = Box::new(Gunzip::new(BufReader::with_capacity(
                32 << 10,
                Cursor::new(head).chain(rest),
            )));
            head = read_head(&mut rest).map_err(|error| {
                io::Error::new(error.kind(), format!("its gzip data is damaged: {error}"))
            })?;
        }
        if JournalFile::recognizes(&head) {
            return Journal::in_stream(Cursor::new(head).chain(rest)).map(Self::Journal);
        }
        let format = match other_format(&head) {
            _ if is_own_file(&head) => Self::Perfetto,
            _ if is_json(&head) => Self::Chrome,
            Some(what) => return Err(ReadError::NotPaje(what.into())),
            None => Self::Text,
        };
        Ok(format(Box::new(Cursor::new(head).chain(rest))))
    }
}

/// The first bytes of a regular file. Whoever reads the rest tells why there are none.
pub fn head_of(path: &Path) -> Vec<u8> {
    let file = path.is_file().then(|| File::open(path).ok()).flatten();
    file.and_then(|mut file| read_head(&mut file).ok()).unwrap_or_default()
}

fn read_head(bytes: &mut impl Read) -> io::Result<Vec<u8>> {
    let mut head = Vec::new();
    bytes.take(HEAD_BYTES).read_to_end(&mut head)?;
    Ok(head)
}

fn other_format(head: &[u8]) -> Option<&'static str> {
    if let Some((_, what)) = OTHER_FORMATS.iter().find(|(start, _)| head.starts_with(start)) {
        Some(what)
    } else if is_anchor(head) {
        Some("it is the anchor of an OTF2 archive, which has more files; give its path, unpacked")
    } else if head.contains(&b'\r') && !head.contains(&b'\n') && !head.ends_with(b"\r") {
        Some("its lines end in a lone CR; save it with LF or CRLF")
    } else if head.iter().any(|byte| matches!(byte, 0..=6))
        && !head.starts_with(b"#")
        && !head.starts_with(b"%Event")
    {
        // Each packet of a Perfetto trace starts with this byte.
        Some(if head[0] == b'\n' {
            "it looks like a Perfetto trace of another writer, which `traceconv json` converts"
        } else {
            "it is binary data"
        })
    } else {
        None
    }
}
