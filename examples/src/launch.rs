//! Starts and ends the ranks.

use std::cell::{Cell, RefCell};
use std::panic::resume_unwind;
use std::rc::Rc;
use std::sync::Arc;
use std::thread;

use instr_core::{Tracer, mpi_call};

use crate::comm::{Comm, FIRST_CREATED_ID};
use crate::network::Network;

/// Runs `program` on `ranks` threads, each in its rank's container and between an `MPI_Init` and
/// an `MPI_Finalize`. Returns their results, by rank.
///
/// # Panics
///
/// If a rank panics, or the ranks deadlock.
pub fn launch<R: Send>(
    tracer: &Tracer,
    ranks: usize,
    program: impl Fn(&Comm) -> R + Sync,
) -> Vec<R> {
    let network = Arc::new(Network::new(ranks));
    let run_rank = |rank| {
        let world = init(network.clone(), rank, ranks);
        let result = program(&world);
        finalize(world);
        result
    };
    thread::scope(|scope| {
        let spawn = |rank| {
            let container = tracer.rank(rank);
            scope.spawn(move || container.run(|| run_rank(rank)))
        };
        let threads: Vec<_> = (0..ranks).map(spawn).collect();
        let joined = threads.into_iter().map(|thread| thread.join());
        joined.map(|result| result.unwrap_or_else(|panic| resume_unwind(panic))).collect()
    })
}

#[mpi_call(state = "MPI_Init")]
fn init(network: Arc<Network>, rank: usize, ranks: usize) -> Comm {
    let process = Process {
        network,
        world_rank: rank,
        unused_comm_id: Cell::new(FIRST_CREATED_ID),
        request_ids_in_use: RefCell::default(),
    };
    Comm::world(Rc::new(process), ranks)
}

#[mpi_call(state = "MPI_Finalize")]
fn finalize(world: Comm) {
    drop(world);
}

/// What the communicators and requests of one rank share.
pub(crate) struct Process {
    pub network: Arc<Network>,
    pub world_rank: usize,
    /// No communicator of this rank has this id, or a higher one.
    pub unused_comm_id: Cell<u64>,
    request_ids_in_use: RefCell<Vec<u64>>,
}

impl Process {
    /// The lowest free id: as with MPI's handles, a finished request's id soon comes back.
    pub fn take_request_id(&self) -> u64 {
        let mut in_use = self.request_ids_in_use.borrow_mut();
        let gap = (0..).zip(&*in_use).position(|(free, &used)| free != used);
        let lowest = gap.unwrap_or(in_use.len());
        in_use.insert(lowest, lowest as u64);
        lowest as u64
    }

    pub fn release_request_id(&self, id: u64) {
        self.request_ids_in_use.borrow_mut().retain(|&used| used != id);
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.network.leave(thread::panicking());
    }
}
