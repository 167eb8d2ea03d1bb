//! A run as lists of steps, which spill to a temporary file.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::Mutex;

use instr_trace::collectives::{Blocks, Plan};
use instr_trace::model::{Collective, ContainerId, IdVec, WorldRank};
use rustc_hash::FxHashMap;

use super::call_times::CallTimes;
use super::{GateId, Participation, Step};

/// The memory for all flows' unwritten steps, and again for what each replay has read.
const BUFFER_BYTES: usize = 2 << 20;
const CHUNK_BYTES: [usize; 2] = [1 << 10, 32 << 10];

/// What a replay needs of a run.
pub struct Program {
    pub flows: IdVec<ContainerId, Flow>,
    pub steps: StepLists,
    pub groups: Vec<Group>,
    /// For the collectives whose members give different sizes, each one's block, or a single one for all.
    pub uneven_blocks: FxHashMap<GateId, Vec<u64>>,
    pub call_times: CallTimes,
    /// For the row of a task, the threads that ran it, each from a time on. Only for a timeline.
    pub hosts: FxHashMap<ContainerId, Vec<(f64, ContainerId)>>,
    /// Whether a thread is taken to wait for threads that it never waited for in the run.
    pub infers_joins: bool,
    pub has_locks: bool,
    /// Where locks are taken in a new order, the measured time over that of an unchanged replay.
    pub correction: f64,
    pub is_real_mpi: bool,
    pub keeps_timeline: bool,
    pub start: f64,
    pub end: f64,
    /// The time from the end of the last flow to the end of the run.
    pub tail: f64,
}

/// What is known of a row besides its steps.
#[derive(Clone, Copy, Default)]
pub struct Flow {
    /// The rank or the other container that the row counts for.
    pub actor: ContainerId,
    pub rank: Option<WorldRank>,
    /// Whether the run ends without waiting for it.
    pub is_background: bool,
    /// Whether that is because it seems only to display what other rows do.
    pub is_follower: bool,
    /// The tracer's own work after each of its MPI calls.
    pub overhead: f64,
}

/// The members of a communicator.
#[derive(Default)]
pub struct Group {
    pub members: Vec<ContainerId>,
    /// The collectives that they call.
    pub kinds: Vec<Collective>,
}

impl Program {
    /// The bytes that one member of a collective has for another.
    pub fn block(&self, part: &Participation, from: usize, to: usize) -> u64 {
        let kind = self.groups[part.group as usize].kinds[usize::from(part.kind)];
        let owner = if kind == Collective::Scatterv { to } else { from };
        let blocks = self.uneven_blocks.get(&part.collective);
        blocks.map_or(part.bytes, |blocks| blocks[owner.min(blocks.len() - 1)])
    }

    /// The collective that `part` belongs to, whose sizes `block` gives as [`Self::block`] does.
    pub fn plan<'a>(
        &self,
        part: &Participation,
        block: &'a dyn Fn(usize, usize) -> u64,
    ) -> Plan<'a> {
        let group = &self.groups[part.group as usize];
        let is_uneven = self.uneven_blocks.get(&part.collective).is_some_and(|it| it.len() > 1);
        Plan {
            kind: group.kinds[usize::from(part.kind)],
            size: group.members.len(),
            root: part.root as usize,
            blocks: if is_uneven { Blocks::Between(block) } else { Blocks::Even(block(0, 0)) },
        }
    }
}

#[derive(Default)]
struct List {
    /// The offset and the length of each part that is in the file.
    chunks: Vec<(u64, u32)>,
    rest: Vec<u8>,
}

/// The steps of all flows.
pub struct StepLists {
    lists: IdVec<ContainerId, List>,
    chunk_bytes: usize,
    file: Mutex<Option<File>>,
}

impl StepLists {
    pub fn new(flows: usize) -> Self {
        let lists = (0..flows).map(|_| List::default()).collect();
        let chunk_bytes = (BUFFER_BYTES / flows.max(1)).clamp(CHUNK_BYTES[0], CHUNK_BYTES[1]);
        Self { lists, chunk_bytes, file: Mutex::new(None) }
    }

    #[inline]
    pub fn push(&mut self, flow: ContainerId, step: Step) -> io::Result<()> {
        let list = &mut self.lists[flow];
        let mut bytes = [0; 96];
        list.rest.extend_from_slice(postcard::to_slice(&step, &mut bytes).expect("a step fits"));
        if list.rest.len() < self.chunk_bytes {
            return Ok(());
        }
        let file = match self.file.get_mut().expect("no reader has run") {
            Some(file) => file,
            none => none.insert(tempfile::tempfile()?),
        };
        list.chunks.push((file.stream_position()?, list.rest.len() as u32));
        file.write_all(&list.rest)?;
        list.rest.clear();
        Ok(())
    }

    pub fn has_any(&self, flow: ContainerId) -> bool {
        !self.lists[flow].rest.is_empty() || !self.lists[flow].chunks.is_empty()
    }

    pub fn of(&self, flow: ContainerId) -> StepReader<'_> {
        let list = &self.lists[flow];
        let chunks = list.chunks.iter();
        StepReader { file: &self.file, chunks, chunk: Vec::new(), position: 0, rest: &list.rest }
    }
}

/// Reads one flow's steps.
pub struct StepReader<'a> {
    file: &'a Mutex<Option<File>>,
    chunks: std::slice::Iter<'a, (u64, u32)>,
    chunk: Vec<u8>,
    position: usize,
    rest: &'a [u8],
}

impl StepReader<'_> {
    #[inline]
    pub fn next(&mut self) -> io::Result<Option<Step>> {
        if self.position == self.chunk.len()
            && let Some(&(offset, length)) = self.chunks.next()
        {
            self.read_chunk(offset, length)?;
        }
        let is_in_chunk = self.position < self.chunk.len();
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

    fn read_chunk(&mut self, offset: u64, length: u32) -> io::Result<()> {
        let mut file = self.file.lock().expect("reading doesn't panic");
        let file = file.as_mut().expect("a chunk was written");
        self.position = 0;
        self.chunk.resize(length as usize, 0);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut self.chunk)
    }
}
