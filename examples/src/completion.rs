//! Completing several requests at once. Null requests are passed over.

use instr_core::mpi_call;

use crate::network::Datum;
use crate::request::{Completed, Request};

/// Blocks until all the requests complete. The outcomes are in their order.
#[mpi_call(state = "MPI_Waitall", requests = requests.iter())]
pub fn wait_all<T: Datum>(requests: &mut [Request<T>]) -> Vec<Completed<T>> {
    requests.iter_mut().map(Request::finish).collect()
}

/// Blocks until one request completes. Returns `None` if all are null.
// Which one it is comes from `ret`, since it is not known before the call.
#[mpi_call(
    state = "MPI_Waitany",
    request = ret.request,
    src = ret.status.source,
    tag = ret.status.tag
)]
pub fn wait_any<T: Datum>(requests: &mut [Request<T>]) -> Option<Completed<T>> {
    block_until_one_is_ready(requests);
    finish_ready(requests).next()
}

/// Blocks until at least one request completes, unless all are null.
#[mpi_call(state = "MPI_Waitsome", requests = ret.iter().map(|done| done.request))]
pub fn wait_some<T: Datum>(requests: &mut [Request<T>]) -> Vec<Completed<T>> {
    block_until_one_is_ready(requests);
    finish_ready(requests).collect()
}

/// Completes all the requests if that needs no waiting, and otherwise none.
#[mpi_call(state = "MPI_Testall", requests = requests.iter())]
pub fn test_all<T: Datum>(requests: &mut [Request<T>]) -> Option<Vec<Completed<T>>> {
    let all_ready = requests.iter().all(Request::is_ready_now);
    all_ready.then(|| requests.iter_mut().map(Request::finish).collect())
}

/// Completes one request that needs no waiting.
#[mpi_call(
    state = "MPI_Testany",
    request = ret.request,
    src = ret.status.source,
    tag = ret.status.tag
)]
pub fn test_any<T: Datum>(requests: &mut [Request<T>]) -> Option<Completed<T>> {
    finish_ready(requests).next()
}

/// Completes all the requests that need no waiting.
#[mpi_call(state = "MPI_Testsome", requests = ret.iter().map(|done| done.request))]
pub fn test_some<T: Datum>(requests: &mut [Request<T>]) -> Vec<Completed<T>> {
    finish_ready(requests).collect()
}

fn block_until_one_is_ready<T: Datum>(requests: &[Request<T>]) {
    if let Some(process) = requests.iter().find_map(Request::process) {
        let active = || requests.iter().filter(|request| request.id().is_some());
        process.network.wait_for(process.world_rank, |_| active().position(Request::is_ready));
    }
}

/// Completes the requests that are ready, one for each item taken.
fn finish_ready<T: Datum>(requests: &mut [Request<T>]) -> impl Iterator<Item = Completed<T>> {
    let ready =
        requests.iter_mut().filter(|request| request.id().is_some() && request.is_ready_now());
    ready.map(Request::finish)
}
