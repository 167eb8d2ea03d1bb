//! The steps of all flows, which spill to a temporary file in chunks of one size.

use std::fs::File;
use std::io::{self, Write};

use instr_trace::model::{ContainerId, IdVec};

use super::Step;

/// The memory for all flows' unwritten steps, and again for what each replay has read.
const BUFFER_BYTES: usize = 24 << 20;
const CHUNK_BYTES: [usize; 2] = [1 << 10, 16 << 10];
/// How much is written to the file at a time.
const WRITE_BYTES: usize = 128 << 10;
const MOST_STEP_BYTES: usize = 96;
/// What follows the last step of a chunk. No step starts with it.
const PADDING: u8 = 0xff;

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

    #[inline]
    pub fn push(&mut self, flow: ContainerId, step: Step) -> io::Result<()> {
        let (list, mut bytes) = (&mut self.lists[flow], [0; MOST_STEP_BYTES]);
        let bytes = postcard::to_slice(&step, &mut bytes).expect("a step fits");
        if list.rest.len() + bytes.len() > self.chunks.bytes_each {
            list.chunks.push(self.chunks.add(&list.rest)?);
            list.rest.clear();
        }
        if list.rest.len() + bytes.len() > list.rest.capacity() {
            let capacity = (list.rest.len() + bytes.len()).next_power_of_two();
            list.rest.reserve_exact(capacity - list.rest.len());
        }
        list.rest.extend_from_slice(bytes);
        Ok(())
    }

    pub fn has_any(&self, flow: ContainerId) -> bool {
        !self.lists[flow].rest.is_empty()
    }

    pub fn of(&self, flow: ContainerId) -> StepReader<'_> {
        let List { chunks, rest } = &self.lists[flow];
        StepReader {
            all: &self.chunks,
            chunks: chunks.iter(),
            chunk: Vec::new(),
            position: 0,
            rest,
        }
    }
}

/// Reads one flow's steps.
pub struct StepReader<'a> {
    all: &'a Chunks,
    chunks: std::slice::Iter<'a, u32>,
    chunk: Vec<u8>,
    position: usize,
    rest: &'a [u8],
}

impl StepReader<'_> {
    #[inline]
    pub fn next(&mut self) -> io::Result<Option<Step>> {
        let mut is_in_chunk = self.chunk.get(self.position).is_some_and(|&byte| byte != PADDING);
        if !is_in_chunk && let Some(&number) = self.chunks.next() {
            self.all.read(number, &mut self.chunk)?;
            (self.position, is_in_chunk) = (0, true);
        }
        let bytes = if is_in_chunk { &self.chunk[self.position..] } else { self.rest };
        if bytes.is_empty() {
            return Ok(None);
        }
        let (step, after) = postcard::take_from_bytes(bytes).map_err(io::Error::other)?;
        match bytes.len() - after.len() {
            used if is_in_chunk => self.position += used,
            used => self.rest = &self.rest[used..],
        }
        Ok(Some(step))
    }
}
