//! The rows of a rank's threads.
//!
//! The thread that has initialized MPI uses the rank's row. Every other thread gets a row under it,
//! with its first MPI call or parallel region. A later thread reuses the row of one that has ended.

use std::cell::Cell;
use std::sync::Mutex;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64, AtomicUsize};

use instr_core::__private::mpi::{RealCall, RealThread};
use instr_core::Container;
use instr_core::mpi::Rank;
use instr_trace::sync::lock;

use crate::run;

pub struct Row {
    pub states: RealThread,
    pub is_at_barrier: AtomicBool,
    /// How many barriers its thread has reached in its region.
    pub barriers: AtomicU64,
    /// The thread that has it, or had it last.
    thread: AtomicU32,
    /// How many [`Lease`]s it has.
    leases: AtomicUsize,
}

/// Keeps a row from going to another thread.
pub struct Lease(pub &'static Row);

/// The rows under the rank.
static ROWS: Mutex<Vec<&'static Row>> = Mutex::new(Vec::new());

thread_local! {
    // It has no destructor, so it still works in those of other thread-local values.
    static ROW: Cell<Option<&'static Row>> = const { Cell::new(None) };
    static LEASE: Cell<Option<Lease>> = const { Cell::new(None) };
}

/// The number that the kernel has for a thread.
pub type ThreadId = u32;

pub fn calling_thread() -> ThreadId {
    instr_trace::os::scheduler::thread_id()
}

/// Whether a thread other than the main one records its own work.
pub fn has_row(thread: ThreadId) -> bool {
    lock(&ROWS).iter().any(|row| row.thread.load(Relaxed) == thread)
}

/// Has the calling thread's MPI calls shown on its own row.
#[inline(always)]
pub fn ensure_row(rank: &Container<Rank>) {
    if ROW.get().is_none() && RealCall::would_be_recorded(rank) {
        Row::assign(rank);
    }
}

impl Row {
    /// The calling thread's, if it has one.
    pub fn current() -> Option<&'static Self> {
        ROW.get()
    }

    /// The calling thread's.
    pub fn own(rank: &Container<Rank>) -> &'static Self {
        ROW.get().unwrap_or_else(|| Self::assign(rank))
    }

    pub fn lease(&'static self) -> Lease {
        self.leases.fetch_add(1, Relaxed);
        Lease(self)
    }

    fn new(states: RealThread) -> &'static Self {
        Box::leak(Box::new(Self {
            states,
            is_at_barrier: false.into(),
            barriers: 0.into(),
            thread: 0.into(),
            leases: 0.into(),
        }))
    }

    #[cold]
    fn assign(rank: &Container<Rank>) -> &'static Self {
        let row = if run::is_main_thread() {
            Self::new(RealThread::main(rank))
        } else {
            let lease = Self::lease_unused(rank);
            let row = lease.0;
            row.states.adopt_calling_thread();
            _ = LEASE.try_with(|own| own.set(Some(lease)));
            row
        };
        row.thread.store(calling_thread(), Relaxed);
        ROW.set(Some(row));
        row
    }

    fn lease_unused(rank: &Container<Rank>) -> Lease {
        let unused = |row: &&&Self| row.leases.load(Acquire) == 0;
        if let Some(lease) = lock(&ROWS).iter().find(unused).map(|row| row.lease()) {
            return lease;
        }
        // Nothing can be recorded under the lock.
        static CREATED: AtomicUsize = AtomicUsize::new(0);
        let name = format!("thread-{}.{}", run::world().rank, CREATED.fetch_add(1, Relaxed) + 1);
        let lease = Self::new(RealThread::new(rank, &name)).lease();
        lock(&ROWS).push(lease.0);
        lease
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.0.leases.fetch_sub(1, Release);
    }
}
