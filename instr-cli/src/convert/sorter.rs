//! Sorts entries of bytes in bounded memory: runs go to one nameless file, and are merged.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::terminal;

/// Orders entries by time, and then by their place in the input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Key([u64; 2]);

impl Key {
    pub fn new(time: f64, place: u64) -> Self {
        let (bits, sign) = (time.to_bits(), 1 << 63);
        Self([if bits & sign == 0 { bits | sign } else { !bits }, place])
    }
}

pub(super) struct Sorter {
    budget: usize,
    folder: PathBuf,
    bytes: Vec<u8>,
    entries: Vec<(Key, Range<u32>)>,
    count: u64,
    file: Option<File>,
    runs: Vec<Range<u64>>,
}

impl Sorter {
    /// Holds about `budget` bytes, and puts the rest in `folder`.
    pub fn new(budget: usize, folder: &Path) -> Self {
        let (bytes, entries, runs) = Default::default();
        Self { budget, folder: folder.into(), bytes, entries, count: 0, file: None, runs }
    }

    pub fn add(&mut self, key: Key, encode: impl FnOnce(&mut Vec<u8>)) -> io::Result<()> {
        let start = self.bytes.len() as u32;
        encode(&mut self.bytes);
        self.entries.push((key, start..self.bytes.len() as u32));
        self.count += 1;
        if self.bytes.len() + size_of_val(&self.entries[..]) < self.budget {
            return Ok(());
        }
        self.spill().map_err(|error| {
            io::Error::new(
                error.kind(),
                format!("cannot sort in {}: {error}", self.folder.display()),
            )
        })
    }

    fn spill(&mut self) -> io::Result<()> {
        let file = match self.file.take() {
            Some(file) => file,
            None => tempfile::tempfile_in(&self.folder)?,
        };
        let mut out = BufWriter::with_capacity(1 << 18, self.file.insert(file));
        self.entries.sort_by_key(|(key, _)| *key);
        for (Key(key), range) in self.entries.drain(..) {
            out.write_all(key.map(u64::to_le_bytes).as_flattened())?;
            out.write_all(&(range.len() as u32).to_le_bytes())?;
            out.write_all(&self.bytes[range.start as usize..range.end as usize])?;
        }
        self.bytes.clear();
        self.runs.push(self.runs.last().map_or(0, |run| run.end)..out.stream_position()?);
        Ok(())
    }

    /// Hands over every entry, in order, and shows the progress on a terminal.
    pub fn drain(mut self, mut take: impl FnMut(&[u8]) -> io::Result<()>) -> io::Result<()> {
        let (progress, mut done) = (terminal::progress("Writing", Some(self.count)), 0);
        let mut take = |bytes: &[u8]| {
            done += 1;
            if done % 65_536 == 0 {
                progress.set_position(done);
            }
            take(bytes)
        };
        if self.file.is_some() {
            self.spill()?;
        }
        let Some(file) = &self.file else {
            self.entries.sort_by_key(|(key, _)| *key);
            let entry = |range: &Range<u32>| &self.bytes[range.start as usize..range.end as usize];
            return self.entries.iter().try_for_each(|(_, range)| take(entry(range)));
        };
        (self.bytes, self.entries) = Default::default();
        let share = (self.budget / self.runs.len()).clamp(1 << 12, 1 << 18);
        let open = |rest| BufReader::with_capacity(share, Run { file, rest });
        merge(self.runs.into_iter().map(open).collect(), take)
    }
}

fn merge(
    mut runs: Vec<impl BufRead>,
    mut take: impl FnMut(&[u8]) -> io::Result<()>,
) -> io::Result<()> {
    let (mut heads, mut bytes) = (BinaryHeap::new(), Vec::new());
    for (index, run) in runs.iter_mut().enumerate() {
        heads.extend(next_key(run)?.map(|key| Reverse((key, index))));
    }
    while let Some(mut head) = heads.peek_mut() {
        let Reverse((_, index)) = *head;
        let run = &mut runs[index];
        bytes.resize(u32::from_le_bytes(array(run)?) as usize, 0);
        run.read_exact(&mut bytes)?;
        take(&bytes)?;
        match next_key(run)? {
            Some(key) => *head = Reverse((key, index)),
            None => _ = PeekMut::pop(head),
        }
    }
    Ok(())
}

fn next_key(run: &mut impl BufRead) -> io::Result<Option<Key>> {
    if run.fill_buf()?.is_empty() {
        return Ok(None);
    }
    Ok(Some(Key([array(run)?, array(run)?].map(u64::from_le_bytes))))
}

fn array<const N: usize>(run: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    run.read_exact(&mut bytes).map(|()| bytes)
}

/// What is left of one run in the file that all share.
struct Run<'a> {
    file: &'a File,
    rest: Range<u64>,
}

impl Read for Run<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.rest.start))?;
        let count = self.file.take(self.rest.end - self.rest.start).read(buffer)?;
        self.rest.start += count as u64;
        Ok(count)
    }
}

#[cfg(test)]
mod tests {
    use instr_tests::{Scratch, for_random};
    use proptest::collection::vec;
    use proptest::prop_assert_eq;

    use super::*;

    #[test]
    fn any_budget_gives_a_stable_sort() {
        let scratch = Scratch::new();
        let entries = vec((-20..20, vec(0..=255u8, 0..40)), 0..200);
        for_random(200, &(entries, 1..8_000usize), |(mut entries, budget)| {
            let (mut sorter, mut sorted) = (Sorter::new(budget, scratch.path()), Vec::new());
            for (place, (time, bytes)) in (0..).zip(&entries) {
                sorter.add(Key::new(f64::from(*time) / 3.0, place), |all| all.extend(bytes))?;
            }
            sorter.drain(|bytes| {
                sorted.push(bytes.to_vec());
                Ok(())
            })?;
            entries.sort_by_key(|(time, _)| *time);
            prop_assert_eq!(
                sorted,
                entries.into_iter().map(|(_, bytes)| bytes).collect::<Vec<_>>()
            );
            Ok(())
        });
    }
}
