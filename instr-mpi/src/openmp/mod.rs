//! The parallel regions of a rank, and its threads' waits at their barriers.
//!
//! A runtime doesn't wake its workers when a region ends, so the thread that has started a region
//! ends it on the rows of all.

mod gomp;
mod ompt;

use std::cell::RefCell;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;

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
use crate::threads::{Lease, Row};

/// The point at which a team's threads wait for the one that starts their region. Barriers take
/// turns with the next two, since a thread may reach one before another has left the last.
const FORK: u64 = 0;

/// The states of the regions at one place in the program.
#[derive(Clone, Copy)]
struct States {
    region: &'static Site,
    barrier: &'static Site,
    /// Threads run tasks while they are at a barrier, so the time there may be work.
    has_tasks: bool,
}

thread_local! {
    /// By the address of a region.
    static STATES: RefCell<FxHashMap<usize, &'static States>> = RefCell::default();
}

impl States {
    fn at(rank: &Container<Rank>, return_address: usize) -> Option<&'static Self> {
        let new = || {
            let place = Caller { return_address, ..Caller::default() };
            let has_tasks = place.may_use(&["GOMP_task", "__kmpc_omp_task", "__kmpc_taskloop"]);
            let barrier = match has_tasks {
                true => site!(state "omp barrier or tasks", [0.6, 0.75, 0.6]),
                false => site!(state "omp barrier", [0.8, 0.8, 0.8]),
            };
            let region = site!(state "omp parallel", [0.2, 0.65, 0.35]);
            &*Box::leak(Box::new(Self {
                region: place.site(rank, region),
                barrier: place.site(rank, barrier),
                has_tasks,
            }))
        };
        STATES.try_with(|all| *all.borrow_mut().entry(return_address).or_insert_with(new)).ok()
    }

    /// The calling thread, which has joined one of these regions, arrives at a barrier.
    fn begin_wait(&self) {
        if let Some(row) = Row::current().filter(|row| !row.is_at_barrier.swap(true, Relaxed)) {
            row.barriers.fetch_add(1, Relaxed);
            run::rank().inspect(|rank| RealThread::arrive(rank, row.barrier(), !self.has_tasks));
            row.states.push(self.barrier);
        }
    }
}

/// The calling thread leaves a barrier.
fn end_wait() {
    if let Some(row) = Row::current().filter(|row| row.end_wait()) {
        run::rank().inspect(|rank| RealThread::depart(rank, row.barrier(), false));
    }
}

impl Row {
    /// The point that stands for the last barrier that its thread has reached.
    fn barrier(&self) -> u64 {
        FORK + 1 + self.barriers.load(Relaxed) % 2
    }

    /// Returns whether it was at a barrier.
    fn end_wait(&self) -> bool {
        self.is_at_barrier.swap(false, Relaxed).then(|| self.states.pop()).is_some()
    }
}

/// A parallel region that is under way.
struct Region {
    rank: &'static Container<Rank>,
    states: &'static States,
    /// The row of the thread that has started it.
    starter: Option<&'static Row>,
    members: Mutex<SmallVec<[Lease; 32]>>,
}

impl Region {
    /// `None` unless the process is a traced rank.
    fn at(return_address: usize) -> Option<Self> {
        let rank = run::rank()?;
        let (states, starter) = (States::at(rank, return_address)?, Row::current());
        // A thread without a row has no time of its own to hand on, unless it is the main one.
        let starter = starter.or_else(|| run::is_main_thread().then(|| Row::own(rank)));
        starter.inspect(|_| RealThread::arrive(rank, FORK, false));
        Some(Self { rank, states, starter, members: Mutex::default() })
    }

    /// The calling thread begins its share. A region of one thread is serial code, and isn't shown.
    fn join(&self, threads: usize) -> Option<&'static States> {
        (threads > 1).then(|| {
            let row = Row::own(self.rank);
            let is_starter = self.starter.is_some_and(|starter| std::ptr::eq(starter, row));
            RealThread::depart(self.rank, FORK, !is_starter);
            row.barriers.store(0, Relaxed);
            row.states.push(self.states.region);
            lock(&self.members).push(row.lease());
            self.states
        })
    }

    /// All threads have reached the barrier that ends it.
    fn end(&self) {
        let members = std::mem::take(&mut *lock(&self.members));
        if !members.is_empty() {
            end_wait();
        }
        for Lease(row) in &members {
            row.end_wait();
            row.states.pop();
        }
    }
}
