//! The steps of all flows, which spill to a temporary file in chunks of one size.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Write};

use instr_trace::model::{ContainerId, IdVec};

use super::Step;
use super::encoding::{Encoded, MOST_STEP_BYTES, PADDING};
use crate::pipeline::Consumer;

/// The memory for all flows' unwritten steps, and again for what each replay has read.
const BUFFER_BYTES: usize = 24 << 20;
const CHUNK_BYTES: [usize; 2] = [1 << 10, 16 << 10];
/// How much is written to the file at a time.
const WRITE_BYTES: usize = 128 << 10;

#[derive(Default)]
struct List {
    /// The numbers of its full chunks.
    chunks: Vec<u32>,
    rest: Vec<u8>,
}

/// The full chunks of all flows.
struct Chunks {
    bytes_each: usize,
    file: Option<File>,
    file_bytes: u64,
    /// Those that follow the file's.
    unwritten: Vec<u8>,
}

impl Chunks {
    /// Returns the number of the new chunk.
    #[inline(never)]
    fn add(&mut self, steps: &[u8]) -> io::Result<u32> {
        let start = self.unwritten.len();
        let number = (self.file_bytes + start as u64) / self.bytes_each as u64;
        self.unwritten.extend_from_slice(steps);
        self.unwritten.resize(start + self.bytes_each, PADDING);
        if self.unwritten.len() >= WRITE_BYTES {
            let file = match &mut self.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile()?),
            };
            file.write_all(&self.unwritten)?;
            self.file_bytes += self.unwritten.len() as u64;
            self.unwritten.clear();
        }
        number.try_into().map_err(|_| io::Error::other("the run has too many steps to replay"))
    }

    /// Threads may do this at once.
    fn read(&self, number: u32, chunk: &mut Vec<u8>) -> io::Result<()> {
        let offset = u64::from(number) * self.bytes_each as u64;
        chunk.resize(self.bytes_each, 0);
        if let Some(file) = self.file.as_ref().filter(|_| offset < self.file_bytes) {
            return read_at(file, chunk, offset);
        }
        let start = (offset - self.file_bytes) as usize;
        chunk.copy_from_slice(&self.unwritten[start..start + self.bytes_each]);
        Ok(())
    }
}

#[cfg(unix)]
fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    std::os::unix::fs::FileExt::read_exact_at(file, bytes, offset)
}

#[cfg(not(unix))]
fn read_at(mut file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    use std::io::{Read, Seek, SeekFrom};
    use std::sync::{Mutex, PoisonError};

    static POSITION: Mutex<()> = Mutex::new(());
    let _held = POSITION.lock().unwrap_or_else(PoisonError::into_inner);
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(bytes)
}

/// The steps of all flows.
pub struct StepLists {
    lists: IdVec<ContainerId, List>,
    chunks: Chunks,
}

impl StepLists {
    pub fn new(flows: usize) -> Self {
        let lists = (0..flows).map(|_| List::default()).collect();
        let bytes_each = (BUFFER_BYTES / flows.max(1)).clamp(CHUNK_BYTES[0], CHUNK_BYTES[1]);
        // A list's memory grows in powers of two.
        let bytes_each = 1 << bytes_each.ilog2();
        Self {
            lists,
            chunks: Chunks { bytes_each, file: None, file_bytes: 0, unwritten: Vec::new() },
        }
    }

    pub fn has_any(&self, flow: ContainerId) -> bool {
        !self.lists[flow].rest.is_empty()
    }

    pub fn of(&self, flow: ContainerId) -> StepReader<'_> {
        StepReader { unread: Some((self, flow, 0)), ..StepReader::of_encoded(Vec::new()) }
    }
}

impl Consumer for StepLists {
    type Item = (ContainerId, Step);

    #[inline]
    fn take(&mut self, (flow, step): Self::Item) -> io::Result<()> {
        let list = &mut self.lists[flow];
        if list.rest.len() + MOST_STEP_BYTES > self.chunks.bytes_each {
            list.chunks.push(self.chunks.add(&list.rest)?);
            list.rest.clear();
        }
        step.write(&mut list.rest);
        Ok(())
    }
}

/// Reads one flow's steps.
pub struct StepReader<'a> {
    bytes: Cow<'a, [u8]>,
    /// Where the last step began, and where the next does.
    last: usize,
    position: usize,
    /// The flow, and how many of its chunks have been read, until `bytes` are its last.
    unread: Option<(&'a StepLists, ContainerId, u32)>,
}

impl StepReader<'_> {
    /// Reads steps that are in no list.
    pub(super) fn of_encoded(bytes: Vec<u8>) -> Self {
        Self { bytes: bytes.into(), last: 0, position: 0, unread: None }
    }

    #[inline(always)]
    pub fn next(&mut self) -> io::Result<Option<Step>> {
        if self.bytes.get(self.position).is_none_or(|&byte| byte == PADDING) {
            self.refill()?;
        }
        let mut input = &self.bytes[self.position..];
        let step = Step::read(&mut input);
        (self.last, self.position) = (self.position, self.bytes.len() - input.len());
        Ok(step)
    }

    /// Has [`next`](Self::next) give its last step again.
    #[inline]
    pub(super) fn put_back(&mut self) {
        self.position = self.last;
    }

    #[inline(never)]
    fn refill(&mut self) -> io::Result<()> {
        self.position = 0;
        let Some((all, flow, count)) = self.unread.take() else {
            self.bytes = Cow::Borrowed(&[]);
            return Ok(());
        };
        let list = &all.lists[flow];
        match list.chunks.get(count as usize) {
            Some(&number) => {
                self.unread = Some((all, flow, count + 1));
                all.chunks.read(number, self.bytes.to_mut())?;
            }
            None => self.bytes = Cow::Borrowed(&list.rest),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use instr_trace::model::WaitKind;

    use super::super::step::*;
    use super::*;

    /// The kinds of step that can be longest, and a short one.
    fn step(number: u64) -> Step {
        let (large, most) = (u64::MAX >> (number % 64), u32::MAX);
        let (gate, message) = (GateId(large), MessageId { number: large, pair: large });
        let (time, class) = (number as f64 / 3.0, ClassId(most));
        match number % 5 {
            0 => Step::Receive { message, sent: time, flight: Some(-time), class },
            1 => {
                let (may_block, synchronous) = (true, false);
                Step::Send { message, to: most, bytes: large, offset: time, may_block, synchronous }
            }
            2 => Step::Join(Participation {
                collective: gate,
                done: gate,
                group: most,
                member: most - 1,
                root: most - 2,
                kind: PADDING,
                bytes: large,
            }),
            3 => {
                let delay = (time, StateSet(large));
                Step::Await(Edge { class, delay, ..Edge::to_wake_up(gate, most, WaitKind::Task) })
            }
            _ => Step::Release(number as u8),
        }
    }

    #[test]
    fn steps_come_back_from_the_file_from_memory_and_after_being_put_back() {
        let (mut lists, counts) = (StepLists::new(3), [0, 1, 10_000]);
        for number in 0..counts[2] {
            let mut bytes = Vec::new();
            step(number).write(&mut bytes);
            assert!(bytes.len() <= MOST_STEP_BYTES);
            for (flow, _) in (0..).zip(counts).filter(|&(_, count)| number < count) {
                lists.take((ContainerId(flow), step(number))).unwrap();
            }
        }
        assert!(lists.chunks.file_bytes > 0 && !lists.chunks.unwritten.is_empty());
        for (flow, count) in (0..).map(ContainerId).zip(counts) {
            let mut reader = lists.of(flow);
            for number in 0..count {
                let first = reader.next().unwrap();
                reader.put_back();
                let expected = format!("{:?}", [Some(step(number)); 2]);
                assert_eq!(format!("{:?}", [first, reader.next().unwrap()]), expected);
            }
            assert!(reader.next().unwrap().is_none() && reader.next().unwrap().is_none());
            assert_eq!(lists.has_any(flow), count > 0);
        }
    }
}
