//! The parallel regions of a rank, and its threads' waits at their barriers.
//!
//! The thread that has initialized MPI records on the rank's row, and every other thread on a row of
//! its own. A runtime doesn't wake its workers when a region ends, so the thread that has started a
//! region ends it on all rows.

mod gomp;
mod ompt;

use std::cell::{Cell, RefCell};
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};

use instr_core::__private::Site;
use instr_core::__private::mpi::RealThread;
use instr_core::Container;
use instr_core::mpi::Rank;
use instr_trace::sync::lock;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::caller::Caller;
use crate::run;
use crate::site::site;

/// The states of the regions at one place in the program.
#[derive(Clone, Copy)]
struct States {
    region: &'static Site,
    barrier: &'static Site,
}

struct Row {
    states: RealThread,
    is_at_barrier: AtomicBool,
}

thread_local! {
    static ROW: Cell<Option<&'static Row>> = const { Cell::new(None) };
    /// By the address of a region.
    static STATES: RefCell<FxHashMap<usize, &'static States>> = RefCell::default();
}

impl States {
    fn at(rank: &Container<Rank>, return_address: usize) -> Option<&'static Self> {
        let new = || {
            let place = Caller { return_address, ..Caller::default() };
            // Threads run tasks while they are at a barrier, so the time there may be work.
            let barrier = match place.may_use(&["GOMP_task", "__kmpc_omp_task", "__kmpc_taskloop"])
            {
                true => site!(state "omp barrier or tasks", [0.6, 0.75, 0.6]),
                false => site!(state "omp barrier", [0.8, 0.8, 0.8]),
            };
            let region = site!(state "omp parallel", [0.2, 0.65, 0.35]);
            &*Box::leak(Box::new(Self {
                region: place.site(rank, region),
                barrier: place.site(rank, barrier),
            }))
        };
        STATES.try_with(|all| *all.borrow_mut().entry(return_address).or_insert_with(new)).ok()
    }

    /// The calling thread, which has joined one of these regions, arrives at a barrier.
    fn begin_wait(&self) {
        if let Some(row) = ROW.get().filter(|row| !row.is_at_barrier.swap(true, Relaxed)) {
            row.states.push(self.barrier);
        }
    }
}

/// The calling thread leaves a barrier.
fn end_wait() {
    ROW.get().inspect(|row| row.end_wait());
}

impl Row {
    fn own(rank: &Container<Rank>) -> &'static Self {
        static OTHERS: AtomicUsize = AtomicUsize::new(0);
        ROW.get().unwrap_or_else(|| {
            let states = match run::is_main_thread() {
                true => RealThread::main(rank),
                false => {
                    let number = OTHERS.fetch_add(1, Relaxed) + 1;
                    RealThread::new(rank, &format!("thread-{}.{number}", run::world().rank))
                }
            };
            let row = &*Box::leak(Box::new(Self { states, is_at_barrier: AtomicBool::new(false) }));
            ROW.set(Some(row));
            row
        })
    }

    fn end_wait(&self) {
        if self.is_at_barrier.swap(false, Relaxed) {
            self.states.pop();
        }
    }
}

/// A parallel region that is under way.
struct Region {
    rank: &'static Container<Rank>,
    states: &'static States,
    members: Mutex<SmallVec<[&'static Row; 32]>>,
}

impl Region {
    /// `None` unless the process is a traced rank.
    fn at(return_address: usize) -> Option<Self> {
        let rank = run::rank()?;
        Some(Self { rank, states: States::at(rank, return_address)?, members: Mutex::default() })
    }

    /// The calling thread begins its share. A region of one thread is serial code, and isn't shown.
    fn join(&self, threads: usize) -> Option<&'static States> {
        (threads > 1).then(|| {
            let row = Row::own(self.rank);
            row.states.push(self.states.region);
            lock(&self.members).push(row);
            self.states
        })
    }

    /// All threads have reached the barrier that ends it.
    fn end(&self) {
        let members = std::mem::take(&mut *lock(&self.members));
        for row in members {
            row.end_wait();
            row.states.pop();
        }
    }
}
