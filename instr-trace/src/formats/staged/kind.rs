//! Tells an earlier output from the user's other files.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

/// How much of a file is read at most. Only a Paje file's comments come near it.
const MAX_HEAD_BYTES: u64 = 64 << 20;

/// The kind of file that an output is, and may replace.
#[derive(Clone, Copy, Debug)]
pub struct FileKind {
    /// For messages, with its article.
    pub name: &'static str,
    /// Whether these uncompressed bytes start such a file.
    pub recognizes: fn(&mut dyn BufRead) -> bool,
    /// Bytes that go before the contents.
    pub prefix: &'static [u8],
    /// Given if the output is a folder: whether the folder at this path holds nothing else.
    pub recognizes_folder: Option<fn(&Path) -> bool>,
}

impl FileKind {
    /// A kind without a prefix.
    pub const fn new(name: &'static str, recognizes: fn(&mut dyn BufRead) -> bool) -> Self {
        Self { name, recognizes, prefix: b"", recognizes_folder: None }
    }

    /// A kind of output that is a folder.
    pub(crate) const fn folder(name: &'static str, recognizes: fn(&Path) -> bool) -> Self {
        Self { recognizes_folder: Some(recognizes), ..Self::new(name, |_| false) }
    }

    /// Fails with `AlreadyExists` unless what is at `path` is empty or of this kind.
    pub(super) fn check(&self, path: &Path) -> io::Result<()> {
        let other = || refusal(&format!("it exists and is not {}", self.name));
        if let Some(recognizes) = self.recognizes_folder {
            return if recognizes(path) { Ok(()) } else { Err(other()) };
        }
        let mut file = BufReader::new(File::open(path)?);
        let mut bytes: Box<dyn Read> = match file.fill_buf()? {
            [] => return Ok(()),
            #[cfg(feature = "gzip")]
            [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(file)),
            _ => Box::new(file),
        };
        match (self.recognizes)(&mut BufReader::new(bytes.by_ref().take(MAX_HEAD_BYTES))) {
            true => Ok(()),
            false => Err(other()),
        }
    }
}

/// The error for a file that must not be replaced.
pub(super) fn refusal(reason: &str) -> io::Error {
    let message = format!("{reason}; choose another name, or remove it");
    io::Error::new(io::ErrorKind::AlreadyExists, message)
}

/// Whether `start` is what `bytes` yields next.
pub fn starts_with(bytes: &mut dyn BufRead, start: &[u8]) -> bool {
    bytes.bytes().map_while(Result::ok).take(start.len()).eq(start.iter().copied())
}
