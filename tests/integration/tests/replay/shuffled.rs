//! Correct programs in which some calls have changed places or gone missing. Whenever the report
//! says that a trace replays, SimGrid must reach its end.

use std::cell::Cell;

use instr_core::ProblemKind::ReplayDeadlock;
use instr_tests::calls::{self, Group};
use instr_tests::for_random;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::{LARGE, in_turn};

const RANKS: usize = 4;

/// A collective, given its communicator, its root and the size of a block.
type Collective = fn(&Group, usize, u64);

const COLLECTIVES: [Collective; 17] = [
    |comm, _, _| calls::barrier(comm),
    calls::bcast,
    calls::gather,
    calls::gatherv,
    |comm, root, bytes| calls::scatter(comm, root, bytes * comm.1.len() as u64),
    |comm, root, bytes| calls::scatterv(comm, root, &uneven(comm, bytes)),
    |comm, root, bytes| calls::reduce(comm, root, bytes, 0.0),
    |comm, _, bytes| calls::allreduce(comm, bytes, 0.0),
    |comm, _, bytes| calls::allgather(comm, bytes),
    |comm, _, bytes| calls::allgatherv(comm, bytes),
    |comm, _, bytes| calls::alltoall(comm, bytes * comm.1.len() as u64),
    |comm, _, bytes| calls::alltoallv(comm, &uneven(comm, bytes)),
    |comm, _, bytes| calls::reduce_scatter(comm, &uneven(comm, bytes), 0.0),
    |comm, _, bytes| calls::scan(comm, bytes),
    |comm, _, bytes| calls::exscan(comm, bytes),
    |comm, _, _| calls::comm_dup(comm, Some(&Group(comm.0 + 10, comm.1.clone()))),
    |comm, _, _| calls::comm_split(comm, Some(&Group(comm.0 + 20, comm.1.clone()))),
];

fn uneven(comm: &Group, bytes: u64) -> Vec<u64> {
    (0..comm.1.len() as u64).map(|local| bytes * (local % 2)).collect()
}

#[derive(Clone, Debug)]
enum Call {
    Send { to: usize, bytes: u64 },
    Recv { from: usize },
    Collective { index: usize, comm: Group, root: usize, bytes: u64 },
    Ibcast { comm: Group, root: usize, bytes: u64 },
}

impl Call {
    fn make(&self) {
        match *self {
            Self::Send { to, bytes } => calls::send(to, 0, bytes),
            Self::Recv { from } => calls::recv(from, 0),
            Self::Collective { index, ref comm, root, bytes } => {
                COLLECTIVES[index](comm, root, bytes)
            }
            Self::Ibcast { ref comm, root, bytes } => {
                calls::ibcast(comm, root, bytes, 1);
                calls::wait(1);
            }
        }
    }
}

/// The calls of one message or collective, with their ranks.
fn step() -> impl Strategy<Value = Vec<(usize, Call)>> {
    let bytes = || select(vec![0, 8, LARGE]);
    let groups = select(vec![Group::world(RANKS), Group::world(RANKS), Group(1, vec![3, 0, 2])]);
    let message = (0..RANKS, 0..RANKS, bytes()).prop_map(|(from, to, bytes)| {
        vec![(from, Call::Send { to, bytes }), (to, Call::Recv { from })]
    });
    let collective = (0..=COLLECTIVES.len(), groups, 0..3_usize, bytes()).prop_map(
        |(index, comm, root, bytes)| {
            let members = comm.1.clone();
            let call = match COLLECTIVES.get(index) {
                Some(_) => Call::Collective { index, comm, root, bytes },
                None => Call::Ibcast { comm, root, bytes },
            };
            members.into_iter().map(|rank| (rank, call.clone())).collect()
        },
    );
    prop_oneof![3 => message, 2 => collective]
}

/// Each rank's calls. A change swaps one with the next, or seldom drops it.
fn program() -> impl Strategy<Value = Vec<Vec<Call>>> {
    let changes = vec((0..RANKS, any::<Index>(), prop::bool::weighted(0.05)), 1..4);
    (vec(step(), 2..6), changes).prop_map(|(steps, changes)| {
        let mut ranks = vec![Vec::new(); RANKS];
        steps.into_iter().flatten().for_each(|(rank, call)| ranks[rank].push(call));
        for (rank, place, drops) in changes {
            let calls = &mut ranks[rank];
            if calls.len() > 1 {
                let place = place.index(calls.len() - 1);
                if drops { _ = calls.remove(place) } else { calls.swap(place, place + 1) }
            }
        }
        ranks
    })
}

#[test]
fn a_trace_that_is_said_to_replay_does() {
    let (replayed, deadlocked) = (Cell::new(0), Cell::new(0));
    for_random(250, &program(), |program| {
        let traced = in_turn(RANKS, |rank, _| program[rank].iter().for_each(Call::make));
        deadlocked.set(deadlocked.get() + u32::from(traced.count(ReplayDeadlock) > 0));
        if traced.report.replays() {
            replayed.set(replayed.get() + 1);
            traced.ti().paired_messages();
            traced.replay().run().map_err(|failure| TestCaseError::fail(failure.to_string()))?;
        }
        Ok(())
    });
    assert!(replayed.get() > 50 && deadlocked.get() > 20, "{replayed:?} {deadlocked:?}");
}
