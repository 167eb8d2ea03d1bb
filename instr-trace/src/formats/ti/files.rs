//! The index and the ranks' files. Lines gather in memory, and one file is open at a time.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::formats::Staged;
use crate::model::{FieldValue, SiteId, WorldRank};
use crate::os::files;
use crate::report::{Counts, Findings, ProblemKind};

/// With a file for each of more ranks, SimGrid runs out of descriptors.
const MAX_FILES: u32 = 1000;
const BUFFERED_BYTES: usize = 2 << 20;
const SHARED_FILE: &str = "ranks.txt";

pub(super) struct Files {
    index: (Staged, File),
    folder: Staged,
    /// The folder's name, which the index's entries start with.
    prefix: String,
    ranks: u32,
    /// `None` where the number of ranks decides.
    one_file: Option<bool>,
    /// One for each file.
    buffers: Vec<Vec<u8>>,
    buffered: usize,
    lines: u64,
}

impl Files {
    pub fn check(index: &Path) -> io::Result<()> {
        Self::create(index, 0, None).map(drop)
    }

    pub fn create(index: &Path, ranks: u32, one_file: Option<bool>) -> io::Result<Self> {
        let folder = folder_of(index);
        let prefix = folder.file_name().and_then(|name| name.to_str());
        let prefix =
            prefix.filter(|name| !name.contains(char::is_control) && name.trim_start() == *name);
        let refusal =
            "an index can't list a name with a leading blank, a control character or invalid UTF-8";
        let prefix =
            prefix.ok_or_else(|| io::Error::new(io::ErrorKind::InvalidInput, refusal))?.to_owned();
        let files = if one_file.unwrap_or(ranks > MAX_FILES) { ranks.min(1) } else { ranks };
        Ok(Self {
            index: Staged::file(index)?,
            folder: Staged::folder(&folder, is_rank_file)?,
            prefix,
            ranks,
            one_file,
            buffers: vec![Vec::new(); files as usize],
            buffered: 0,
            lines: 0,
        })
    }

    pub fn ranks(&self) -> impl Iterator<Item = WorldRank> + use<> {
        (0..self.ranks).map(WorldRank)
    }

    fn is_shared(&self) -> bool {
        self.one_file.unwrap_or(self.ranks > MAX_FILES)
    }

    fn name(&self, file: usize) -> String {
        if self.is_shared() { SHARED_FILE.into() } else { format!("rank-{file}.txt") }
    }

    /// Starts a line of `rank`, which ends when it is dropped.
    pub fn line(&mut self, rank: WorldRank) -> Line<'_> {
        self.lines += 1;
        let file = if self.is_shared() { 0 } else { rank.0 as usize };
        let bytes = &mut self.buffers[file];
        let start = bytes.len();
        bytes.extend_from_slice(itoa::Buffer::new().format(rank.0).as_bytes());
        Line { bytes, start, buffered: &mut self.buffered }
    }

    pub fn flush_if_full(&mut self) -> io::Result<()> {
        if self.buffered >= BUFFERED_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.buffered = 0;
        for file in 0..self.buffers.len() {
            let bytes = std::mem::take(&mut self.buffers[file]);
            if !bytes.is_empty() {
                let path = self.folder.path().join(self.name(file));
                files::append(&File::options().create(true).append(true).open(path)?, &bytes)?;
            }
        }
        Ok(())
    }

    pub fn finish(
        mut self,
        counts: &mut Counts,
        findings: &mut Findings,
    ) -> io::Result<Vec<Staged>> {
        self.flush()?;
        let entries =
            (0..self.buffers.len()).map(|file| format!("{}/{}\n", self.prefix, self.name(file)));
        files::append(&self.index.1, entries.collect::<String>().as_bytes())?;
        counts.actions += self.lines;
        if self.ranks == 0 {
            let describe =
                || "the TI trace is empty, because `Tracer::rank` was never called".into();
            findings.add(ProblemKind::NoRank, SiteId::UNKNOWN, describe);
        } else if self.is_shared() && self.one_file.is_none() {
            findings.add(ProblemKind::OneTiFile, SiteId::UNKNOWN, || {
                format!(
                    "all {} ranks share one TI file, because SimGrid can't open so many",
                    self.ranks
                )
            });
        }
        if self.prefix.contains([' ', ',']) {
            let describe =
                || "`smpirun` can't take an index whose name has a blank or a comma".into();
            findings.add(ProblemKind::AwkwardIndex, SiteId::UNKNOWN, describe);
        }
        // The index comes last, so that it never lists a file that isn't there.
        Ok(vec![self.folder, self.index.0])
    }
}

pub(in crate::formats) fn folder_of(index: &Path) -> PathBuf {
    files::with_suffix(index, "_files")
}

pub(in crate::formats) fn is_rank_file(name: &str) -> bool {
    let rank = name.strip_prefix("rank-").and_then(|rest| rest.strip_suffix(".txt"));
    name == SHARED_FILE || rank.is_some_and(|rank| rank.parse::<u32>().is_ok())
}

/// A line that is being written.
pub(super) struct Line<'a> {
    bytes: &'a mut Vec<u8>,
    start: usize,
    buffered: &'a mut usize,
}

impl Line<'_> {
    pub fn word(self, word: &str) -> Self {
        self.bytes.push(b' ');
        self.bytes.extend_from_slice(word.as_bytes());
        self
    }

    /// The user's text, as one word.
    pub fn text(self, text: &str) -> Self {
        let word = text.replace(|letter: char| letter.is_whitespace() || letter.is_control(), "_");
        self.word(if word.is_empty() { "_" } else { &word })
    }

    pub fn number(self, number: impl itoa::Integer) -> Self {
        self.word(itoa::Buffer::new().format(number))
    }

    pub fn numbers(self, numbers: impl IntoIterator<Item = u64>) -> Self {
        numbers.into_iter().fold(self, Self::number)
    }

    pub fn amount(self, amount: f64) -> Self {
        _ = write!(self.bytes, " {}", FieldValue::Double(amount));
        self
    }
}

impl Drop for Line<'_> {
    fn drop(&mut self) {
        self.bytes.push(b'\n');
        *self.buffered += self.bytes.len() - self.start;
    }
}
