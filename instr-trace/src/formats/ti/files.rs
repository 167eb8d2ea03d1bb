//! The index file and the ranks' files. Lines are buffered, and only one file is open at a time.

use std::io::{self, Write};

use crate::formats::staged::{RankFolder, Staged, Target};
use crate::model::{FieldValue, SiteId, WorldRank};
use crate::report::{Counts, Findings, ProblemKind};

/// Above this many ranks, all share one file. Otherwise SimGrid runs out of file descriptors.
const MAX_FILES: u32 = 1000;
const BUFFERED_BYTES: usize = 2 << 20;

pub(super) struct Files {
    index: Staged,
    folder: RankFolder,
    /// Whether `smpirun` would split the index's name.
    has_awkward_name: bool,
    ranks: u32,
    /// Whether all ranks share one file, or `None` to decide by the number of ranks.
    one_file: Option<bool>,
    /// A buffer for each file.
    buffers: Vec<Vec<u8>>,
    buffered: usize,
    lines: u64,
}

impl Files {
    pub fn check(target: &Target) -> io::Result<()> {
        let Self { folder, .. } = Self::create(target, 0, None)?;
        folder.index(target, 1)?;
        RankFolder::check_earlier(target)
    }

    pub fn create(target: &Target, ranks: u32, one_file: Option<bool>) -> io::Result<Self> {
        let index = Staged::create(target)?;
        let folder = RankFolder::create(target, ranks, one_file.unwrap_or(ranks > MAX_FILES))?;
        let name = target.name().file_name().unwrap_or_default().to_string_lossy();
        Ok(Self {
            index,
            buffers: vec![Vec::new(); folder.file_count()],
            folder,
            has_awkward_name: name.contains([' ', ',']),
            ranks,
            one_file,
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

    /// Starts a line of `rank`, which ends when it is dropped.
    pub fn line(&mut self, rank: WorldRank) -> Line<'_> {
        self.lines += 1;
        let file = if self.is_shared() { 0 } else { rank.0 as usize };
        let bytes = &mut self.buffers[file];
        let start = bytes.len();
        bytes.extend_from_slice(itoa::Buffer::new().format(rank.0).as_bytes());
        Line { bytes, start, buffered: &mut self.buffered }
    }

    /// Adds a line to the first file that a replay skips.
    pub fn comment(&mut self, text: &str) {
        if let Some(bytes) = self.buffers.first_mut() {
            _ = writeln!(bytes, "# {}", text.replace(char::is_control, " "));
        }
    }

    pub fn flush_if_full(&mut self) -> io::Result<()> {
        if self.buffered >= BUFFERED_BYTES { self.flush() } else { Ok(()) }
    }

    fn flush(&mut self) -> io::Result<()> {
        self.buffered = 0;
        for file in 0..self.buffers.len() {
            let bytes = std::mem::take(&mut self.buffers[file]);
            if !bytes.is_empty() {
                self.folder.append(file, &bytes)?;
            }
        }
        Ok(())
    }

    pub fn finish(mut self, counts: &mut Counts, findings: &mut Findings) -> io::Result<Staged> {
        self.flush()?;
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
        if self.has_awkward_name {
            let describe =
                || "`smpirun` can't take an index whose name has a blank or a comma".into();
            findings.add(ProblemKind::AwkwardIndex, SiteId::UNKNOWN, describe);
        }
        Ok(self.index.into_index_of(self.folder))
    }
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

    /// Writes the user's text as one word.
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
