//! The tracer's own messages, on a communicator that the program never sees.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::time::{Duration, Instant};
use std::{fmt, thread};

use instr_trace::model::WorldRank;

use crate::library::{self as mpi, Comm, Request, SUCCESS, Statuses, abi};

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

pub fn checked(code: c_int) -> Result<(), Broken> {
    if code == SUCCESS { Ok(()) } else { Err(Broken::Mpi(code)) }
}

/// A communicator of all ranks of the run.
#[derive(Clone, Copy)]
pub struct World {
    pub comm: Comm,
    pub rank: WorldRank,
    pub size: u32,
}

impl World {
    /// # Safety
    ///
    /// The handle is valid, for as long as the result is used.
    pub unsafe fn of(comm: Comm) -> Self {
        let (mut rank, mut size) = (0, 0);
        // SAFETY: The caller's contract. Both numbers outlive the calls.
        unsafe {
            mpi::PMPI_Comm_rank(comm, &raw mut rank);
            mpi::PMPI_Comm_size(comm, &raw mut size);
        }
        Self { comm, rank: WorldRank(rank as u32), size: size as u32 }
    }
}

/// All ranks of the world.
pub struct Peers {
    comm: Comm,
    pub rank: WorldRank,
    pub size: u32,
    /// How long an exchange may take.
    pub timeout: Duration,
    /// Called once by an exchange that takes long.
    pub on_delay: Option<fn(&Self)>,
}

impl Peers {
    /// All ranks must call it, before the program uses `world`.
    pub fn connect(world: World, timeout: Duration, on_delay: fn(&Self)) -> Result<Self, Broken> {
        let World { comm, rank, size } = world;
        let world = Self { comm, rank, size, timeout, on_delay: Some(on_delay) };
        let comm = *world.exchange(Box::new(Comm::UNSET), timeout, |comm, request| {
            // SAFETY: `exchange` keeps the box for as long as the request lives.
            unsafe { mpi::PMPI_Comm_idup(world.comm, &raw mut **comm, request) }
        })?;
        // SAFETY: Both handles are valid.
        checked(unsafe { mpi::PMPI_Comm_set_errhandler(comm, abi().errors_return) })?;
        Ok(Self { comm, ..world })
    }

    /// Frees the communicator, after the last exchange has succeeded.
    pub fn disconnect(&mut self) {
        // SAFETY: The communicator is valid.
        unsafe { mpi::PMPI_Comm_free(&raw mut self.comm) };
    }

    pub fn ranks(&self) -> impl Iterator<Item = WorldRank> + Clone + use<> {
        (0..self.size).map(WorldRank)
    }

    /// Waits until all ranks have called it.
    pub fn meet(&self, timeout: Duration) -> Result<(), Broken> {
        // SAFETY: the communicator is valid, and there is no buffer.
        self.exchange((), timeout, |(), request| unsafe { mpi::PMPI_Ibarrier(self.comm, request) })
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
                let byte = abi().uint8;
                mpi::PMPI_Iallgather(own, bytes, byte, all, bytes, byte, self.comm, request)
            }
        })?;
        rows.pop();
        Ok(rows)
    }

    /// Gives each rank its row of `rows`, and returns the row that each has given this one.
    pub fn swap<const N: usize>(&self, mut rows: Vec<[u64; N]>) -> Result<Vec<[u64; N]>, Broken> {
        let (size, bytes) = (self.size as usize, size_of::<[u64; N]>() as c_int);
        // The second half is received.
        rows.resize(2 * size, [0; N]);
        let mut rows = self.exchange(rows, self.timeout, |rows, request| {
            let (own, all) = rows.split_at_mut(size);
            let (own, all, byte) = (own.as_ptr().cast(), all.as_mut_ptr().cast(), abi().uint8);
            // SAFETY: Each half has a row for each rank, and `exchange` keeps both for the request.
            unsafe { mpi::PMPI_Ialltoall(own, bytes, byte, all, bytes, byte, self.comm, request) }
        })?;
        Ok(rows.split_off(size))
    }

    /// Sends each message to its rank while `work` runs, which may receive.
    pub fn while_sending(
        &self,
        mut messages: Vec<(WorldRank, Vec<u8>)>,
        work: impl FnOnce() -> Result<(), Broken>,
    ) -> Result<(), Broken> {
        let start = |(to, bytes): &mut (WorldRank, Vec<u8>)| {
            let ((start, count), to, mut request) =
                (parts(bytes), to.0 as c_int, abi().request_null);
            // SAFETY: The bytes are only freed once every request has completed.
            checked(unsafe {
                mpi::PMPI_Issend(start, count, abi().uint8, to, 0, self.comm, &raw mut request)
            })
            .map(|()| request)
        };
        let sent = messages.iter_mut().map(start).collect::<Result<Vec<_>, _>>().and_then(
            |mut requests| {
                work()?;
                requests.iter_mut().try_for_each(|request| self.wait(request, self.timeout))
            },
        );
        sent.inspect_err(|_| std::mem::forget(messages))
    }

    /// The bytes of `root`. All ranks must give as many.
    pub fn broadcast(&self, root: WorldRank, bytes: Vec<u8>) -> Result<Vec<u8>, Broken> {
        self.exchange(bytes, self.timeout, |bytes, request| {
            let ((start, count), root) = (parts(bytes), root.0 as c_int);
            // SAFETY: `exchange` keeps the bytes for as long as the request lives.
            unsafe { mpi::PMPI_Ibcast(start, count, abi().uint8, root, self.comm, request) }
        })
    }

    /// Returns once `to` has begun to receive, so that no rank floods another.
    pub fn send(&self, to: WorldRank, bytes: Vec<u8>) -> Result<Vec<u8>, Broken> {
        self.exchange(bytes, self.timeout, |bytes, request| {
            let ((start, count), to) = (parts(bytes), to.0 as c_int);
            // SAFETY: as in `broadcast`.
            unsafe { mpi::PMPI_Issend(start, count, abi().uint8, to, 0, self.comm, request) }
        })
    }

    /// Sends a few bytes that `to` waits for, without waiting in turn.
    pub fn tell(&self, to: WorldRank, word: u64) -> Result<(), Broken> {
        let sent = self.exchange(word.to_le_bytes().to_vec(), self.timeout, |bytes, request| {
            let ((start, count), to) = (parts(bytes), to.0 as c_int);
            // SAFETY: as in `broadcast`.
            unsafe { mpi::PMPI_Isend(start, count, abi().uint8, to, 0, self.comm, request) }
        });
        sent.map(drop)
    }

    /// Fills `bytes` with the next message of `from`.
    pub fn receive(&self, from: WorldRank, bytes: Vec<u8>) -> Result<Vec<u8>, Broken> {
        self.exchange(bytes, self.timeout, |bytes, request| {
            let ((start, count), from) = (parts(bytes), from.0 as c_int);
            // SAFETY: as in `broadcast`.
            unsafe { mpi::PMPI_Irecv(start, count, abi().uint8, from, 0, self.comm, request) }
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
        self.with_timeout(timeout)
    }

    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self { timeout, ..*self }
    }

    /// Has `start` begin a request on `buffer`, whose data must be on the heap, and waits for it. The
    /// buffer of a request that is given up is never freed, since MPI may still use it.
    fn exchange<B>(
        &self,
        mut buffer: B,
        timeout: Duration,
        start: impl FnOnce(&mut B, &mut Request) -> c_int,
    ) -> Result<B, Broken> {
        let mut request = abi().request_null;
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

    fn wait(&self, request: &mut Request, timeout: Duration) -> Result<(), Broken> {
        let (began, mut on_delay) = (Instant::now(), self.on_delay);
        loop {
            let (mut done, waited) = (0, began.elapsed());
            // SAFETY: the request is active, and `done` outlives the call.
            checked(unsafe { mpi::PMPI_Test(request, &mut done, Statuses::ignored()) })?;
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

fn parts(bytes: &mut [u8]) -> (*mut u8, c_int) {
    (bytes.as_mut_ptr(), bytes.len().try_into().unwrap_or(c_int::MAX))
}
