//! The tracer's own messages, on a communicator that the program never sees.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::time::{Duration, Instant};
use std::{fmt, thread};

use instr_trace::model::WorldRank;
use mpi_sys::{MPI_Comm, MPI_Request, MPI_SUCCESS, RSMPI_COMM_WORLD, RSMPI_UINT8_T};

/// How long a wait polls eagerly before it sleeps, and leaves the core to ranks that still work.
const EAGER: Duration = Duration::from_millis(2);
const NAP: Duration = Duration::from_micros(500);

/// From when on an exchange takes long.
const DELAY: Duration = Duration::from_secs(3);

/// Why an exchange was given up. No other may follow it, since the ranks are out of step.
#[derive(Debug)]
pub enum Broken {
    Silence(Duration),
    Mpi(c_int),
}

impl fmt::Display for Broken {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Silence(time) => write!(formatter, "no answer came in {} s", time.as_secs_f64()),
            Self::Mpi(code) => write!(formatter, "MPI gave the error {code}"),
        }
    }
}

fn checked(code: c_int) -> Result<(), Broken> {
    if code == MPI_SUCCESS as c_int { Ok(()) } else { Err(Broken::Mpi(code)) }
}

/// This process's rank in the world, and the world's size. MPI must be initialized.
pub fn place_in_world() -> (WorldRank, u32) {
    let (mut rank, mut size) = (0, 0);
    // SAFETY: both numbers outlive the calls.
    unsafe {
        mpi_sys::PMPI_Comm_rank(RSMPI_COMM_WORLD, &mut rank);
        mpi_sys::PMPI_Comm_size(RSMPI_COMM_WORLD, &mut size);
    }
    (WorldRank(rank as u32), size as u32)
}

/// Whether another run started this one with `MPI_Comm_spawn`.
pub fn is_spawned() -> bool {
    // SAFETY: the constant is never written to, and `parent` outlives the call.
    unsafe {
        let mut parent = mpi_sys::RSMPI_COMM_NULL;
        mpi_sys::PMPI_Comm_get_parent(&mut parent);
        parent != mpi_sys::RSMPI_COMM_NULL
    }
}

/// All ranks of the world.
pub struct Peers {
    comm: MPI_Comm,
    pub rank: WorldRank,
    pub size: u32,
    /// How long an exchange may take.
    pub timeout: Duration,
    /// Called once by an exchange that takes long.
    pub on_delay: Option<fn(&Self)>,
}

// SAFETY: a communicator's handle is the same for all threads of a process.
unsafe impl Send for Peers {}

impl Peers {
    /// All ranks must call it, right after MPI is initialized.
    pub fn connect(timeout: Duration, on_delay: fn(&Self)) -> Result<Self, Broken> {
        let ((rank, size), on_delay) = (place_in_world(), Some(on_delay));
        // SAFETY: the constant is never written to.
        let world = Self { comm: unsafe { RSMPI_COMM_WORLD }, rank, size, timeout, on_delay };
        let comm = *world.exchange(Box::new(world.comm), timeout, |comm, request| {
            // SAFETY: `exchange` keeps the box for as long as the request lives.
            unsafe { mpi_sys::PMPI_Comm_idup(world.comm, &raw mut **comm, request) }
        })?;
        // SAFETY: both handles are valid.
        checked(unsafe { mpi_sys::PMPI_Comm_set_errhandler(comm, mpi_sys::RSMPI_ERRORS_RETURN) })?;
        Ok(Self { comm, ..world })
    }

    pub fn ranks(&self) -> impl Iterator<Item = WorldRank> + Clone + use<> {
        (0..self.size).map(WorldRank)
    }

    /// Waits until all ranks have called it.
    pub fn meet(&self, timeout: Duration) -> Result<(), Broken> {
        // SAFETY: the communicator is valid, and there is no buffer.
        self.exchange((), timeout, |(), request| unsafe {
            mpi_sys::PMPI_Ibarrier(self.comm, request)
        })
    }

    /// Every rank's words, by rank.
    pub fn share<const N: usize>(&self, own: [u64; N]) -> Result<Vec<[u64; N]>, Broken> {
        let (size, bytes) = (self.size as usize, size_of_val(&own) as c_int);
        // The last row is the one that is sent.
        let mut rows = self.exchange(vec![own; size + 1], self.timeout, |rows, request| {
            let (all, own) = rows.split_at_mut(size);
            let (all, own) = (all.as_mut_ptr().cast(), own.as_ptr().cast());
            // SAFETY: there is a row for each rank, which `exchange` keeps as long as the request.
            unsafe {
                let byte = RSMPI_UINT8_T;
                mpi_sys::PMPI_Iallgather(own, bytes, byte, all, bytes, byte, self.comm, request)
            }
        })?;
        rows.pop();
        Ok(rows)
    }

    /// The bytes of `root`. All ranks must give as many.
    pub fn broadcast(&self, root: WorldRank, bytes: Vec<u8>) -> Result<Vec<u8>, Broken> {
        self.exchange(bytes, self.timeout, |bytes, request| {
            let ((start, count), root) = (parts(bytes), root.0 as c_int);
            // SAFETY: `exchange` keeps the bytes for as long as the request lives.
            unsafe { mpi_sys::PMPI_Ibcast(start, count, RSMPI_UINT8_T, root, self.comm, request) }
        })
    }

    /// Returns once `to` has begun to receive, so that no rank floods another.
    pub fn send(&self, to: WorldRank, bytes: Vec<u8>) -> Result<Vec<u8>, Broken> {
        self.exchange(bytes, self.timeout, |bytes, request| {
            let ((start, count), to) = (parts(bytes), to.0 as c_int);
            // SAFETY: as in `broadcast`.
            unsafe { mpi_sys::PMPI_Issend(start, count, RSMPI_UINT8_T, to, 0, self.comm, request) }
        })
    }

    /// Sends a few bytes that `to` waits for, without waiting in turn.
    pub fn tell(&self, to: WorldRank, word: u64) -> Result<(), Broken> {
        let sent = self.exchange(word.to_le_bytes().to_vec(), self.timeout, |bytes, request| {
            let ((start, count), to) = (parts(bytes), to.0 as c_int);
            // SAFETY: as in `broadcast`.
            unsafe { mpi_sys::PMPI_Isend(start, count, RSMPI_UINT8_T, to, 0, self.comm, request) }
        });
        sent.map(drop)
    }

    /// Fills `bytes` with the next message of `from`.
    pub fn receive(&self, from: WorldRank, bytes: Vec<u8>) -> Result<Vec<u8>, Broken> {
        self.exchange(bytes, self.timeout, |bytes, request| {
            let ((start, count), from) = (parts(bytes), from.0 as c_int);
            // SAFETY: as in `broadcast`.
            unsafe { mpi_sys::PMPI_Irecv(start, count, RSMPI_UINT8_T, from, 0, self.comm, request) }
        })
    }

    /// What `from` tells next.
    pub fn hear(&self, from: WorldRank) -> Result<u64, Broken> {
        let bytes = self.receive(from, vec![0; size_of::<u64>()])?;
        Ok(bytes.try_into().map_or(0, u64::from_le_bytes))
    }

    /// Lets each exchange take as long as `turns` of them, where a rank must queue behind others.
    pub fn with_patience(&self, turns: usize) -> Self {
        let timeout = self.timeout.saturating_mul(turns.try_into().unwrap_or(u32::MAX));
        Self { timeout, ..*self }
    }

    /// Has `start` begin a request on `buffer`, whose data must be on the heap, and waits for it. The
    /// buffer of a request that is given up is never freed, since MPI may still use it.
    fn exchange<B>(
        &self,
        mut buffer: B,
        timeout: Duration,
        start: impl FnOnce(&mut B, &mut MPI_Request) -> c_int,
    ) -> Result<B, Broken> {
        // SAFETY: the constant is never written to.
        let mut request = unsafe { mpi_sys::RSMPI_REQUEST_NULL };
        match checked(start(&mut buffer, &mut request))
            .and_then(|()| self.wait(&mut request, timeout))
        {
            Ok(()) => Ok(buffer),
            Err(broken) => {
                std::mem::forget(buffer);
                Err(broken)
            }
        }
    }

    fn wait(&self, request: &mut MPI_Request, timeout: Duration) -> Result<(), Broken> {
        let (began, mut on_delay) = (Instant::now(), self.on_delay);
        loop {
            let (mut done, waited) = (0, began.elapsed());
            // SAFETY: the request is active, and `done` outlives the call.
            checked(unsafe {
                mpi_sys::PMPI_Test(request, &mut done, mpi_sys::RSMPI_STATUS_IGNORE)
            })?;
            match waited {
                _ if done != 0 => return Ok(()),
                _ if waited > timeout => return Err(Broken::Silence(timeout)),
                _ if waited > DELAY && on_delay.is_some() => {
                    on_delay.take().map_or((), |it| it(self))
                }
                _ if waited > EAGER => thread::sleep(NAP),
                _ => thread::yield_now(),
            }
        }
    }
}

fn parts(bytes: &mut [u8]) -> (*mut c_void, c_int) {
    (bytes.as_mut_ptr().cast(), bytes.len().try_into().unwrap_or(c_int::MAX))
}
