//! Collectives in which a rank exchanges data with only some others: its neighbours in a topology,
//! or the other group of an inter-communicator. Their parts are the messages.

use std::ffi::c_int;

use instr_core::__private::mpi::RealCall;
use instr_core::__private::{Fields, Key};
use instr_core::mpi::Peer;

use super::collective::{Flow, Sent};
use super::communicator::{Communicator, Origin, Scope};
use super::parts::Parts;
use super::{Call, Form};
use crate::library::{self as mpi, Comm, abi};

/// Whom a rank receives from and sends to, in the order of a call's arrays.
#[derive(Default)]
pub struct Neighbors {
    sources: Vec<c_int>,
    destinations: Vec<c_int>,
}

impl Neighbors {
    unsafe fn of(comm: Comm, own: c_int) -> Self {
        let (mut topology, mut count, mut out, mut is_weighted) = (0, 0, 0, 0);
        let list = |count: c_int| vec![0; count.max(0) as usize];
        // SAFETY: The handle is valid, and each list is as long as the library says.
        unsafe {
            mpi::PMPI_Topo_test(comm, &raw mut topology);
            let sources = if topology == abi().cartesian {
                mpi::PMPI_Cartdim_get(comm, &raw mut count);
                let pair = |dimension| {
                    let (mut below, mut above) = (0, 0);
                    mpi::PMPI_Cart_shift(comm, dimension, 1, &raw mut below, &raw mut above);
                    [below, above]
                };
                (0..count).flat_map(pair).collect()
            } else if topology == abi().graph {
                mpi::PMPI_Graph_neighbors_count(comm, own, &raw mut count);
                let mut all = list(count);
                mpi::PMPI_Graph_neighbors(comm, own, count, all.as_mut_ptr());
                all
            } else {
                mpi::PMPI_Dist_graph_neighbors_count(
                    comm,
                    &raw mut count,
                    &raw mut out,
                    &raw mut is_weighted,
                );
                let (mut sources, mut destinations, mut weights) =
                    (list(count), list(out), list(count.max(out)));
                let weights = weights.as_mut_ptr();
                mpi::PMPI_Dist_graph_neighbors(
                    comm,
                    count,
                    sources.as_mut_ptr(),
                    weights,
                    out,
                    destinations.as_mut_ptr(),
                    weights,
                );
                return Self { sources, destinations };
            };
            Self { destinations: sources.clone(), sources }
        }
    }
}

/// What one rank does in such a collective.
struct Exchange<'a> {
    call: &'a RealCall<'a>,
    /// Keeps the parts apart from the program's own messages.
    channel: &'a Communicator,
    parts: Parts,
    bytes: u64,
}

impl Exchange<'_> {
    fn receive(&mut self, peer: Peer) {
        if let Peer::Rank(peer) = peer {
            self.parts.receive(self.call, self.channel, [peer, 0]);
        }
    }

    fn send(&mut self, peer: Peer, bytes: impl FnOnce() -> Option<u64>) {
        if let Peer::Rank(peer) = peer {
            let bytes = bytes().unwrap_or(0);
            self.parts.send(self.call, self.channel, [peer, 0], bytes);
            self.bytes = self.bytes.saturating_add(bytes);
        }
    }
}

impl Call<'_> {
    pub unsafe fn with_neighbors(self, handle: Comm, sent: Sent) -> c_int {
        // SAFETY: The caller's contract.
        unsafe {
            self.exchange_on(handle, |exchange, _, comm| {
                let find = || Neighbors::of(handle, comm.members.own as c_int);
                let Neighbors { sources, destinations } = comm.neighbors.get_or_init(find);
                sources.iter().for_each(|&source| exchange.receive(comm.peer(source)));
                for (index, &destination) in destinations.iter().enumerate() {
                    exchange.send(comm.peer(destination), || sent.bytes_to(index));
                }
            })
        }
    }

    /// A collective on an inter-communicator.
    pub(super) unsafe fn between_groups(self, handle: Comm, flow: Flow, sent: Sent) -> c_int {
        // SAFETY: The caller's contract.
        unsafe {
            self.exchange_on(handle, |exchange, fields, comm| {
                let Scope::TwoGroups { remote_size, .. } = comm.members.scope else { return };
                let remote = (0..remote_size).map(|index| (index, comm.peer(index as c_int)));
                let root = flow.root().filter(|&root| root != abi().root);
                let (receives, sends) = match (flow, root) {
                    (_, Some(root)) if root == abi().proc_null => return fields.when(false),
                    (Flow::Broadcast(_) | Flow::Scatter(_), Some(root)) => {
                        fields.peer(Key::Root, comm.peer(root));
                        return exchange.receive(comm.peer(root));
                    }
                    (_, Some(root)) => {
                        fields.peer(Key::Root, comm.peer(root));
                        return exchange.send(comm.peer(root), || sent.bytes_to(0));
                    }
                    (Flow::Broadcast(_) | Flow::Scatter(_), None) => (false, true),
                    (Flow::Gather(_), None) => (true, false),
                    (Flow::All | Flow::ReduceScatter, None) => (true, true),
                };
                fields.peer(Key::Root, Peer::Rank(comm.members.own_index() as i64));
                // The counts of a scattered reduction describe the rank's own group.
                let own_group = 0..comm.members.len() - remote_size;
                let share = (flow == Flow::ReduceScatter).then(|| {
                    own_group.filter_map(|member| sent.bytes_to(member)).sum::<u64>()
                        / remote_size as u64
                });
                remote.clone().filter(|_| receives).for_each(|(_, peer)| exchange.receive(peer));
                for (index, peer) in remote.filter(|_| sends) {
                    exchange.send(peer, || share.or_else(|| sent.bytes_to(index)));
                }
            })
        }
    }

    /// Makes a call whose messages `describe` lists.
    unsafe fn exchange_on(
        self,
        handle: Comm,
        describe: impl FnOnce(&mut Exchange<'_>, &mut Fields, &Communicator),
    ) -> c_int {
        let list = |call: &RealCall<'_>,
                    fields: &mut Fields,
                    comm: &Communicator,
                    channel: &Communicator| {
            let mut exchange = Exchange { call, channel, parts: Parts::default(), bytes: 0 };
            comm.name(fields);
            fields.flag(Key::HasParts);
            if comm.members.scope != Scope::BeyondWorld {
                describe(&mut exchange, fields, comm);
            }
            fields.number(Key::Bytes, Some(exchange.bytes));
            exchange.parts
        };
        let (form, known) = (self.form, Communicator::known(handle));
        // SAFETY: The caller's contract.
        unsafe {
            if let Form::Persistent(request, start) = form {
                return self.prepare_with_parts(start, handle, request, |call, fields, comm| {
                    list(call, fields, comm, &comm.copy(Origin::PersistentCollective))
                });
            }
            self.record_with_parts(|call, fields| {
                let comm = known.unwrap_or_else(|| Communicator::find(handle));
                list(call, fields, &comm, &comm.channel()).record(call, form, fields);
            })
        }
    }
}
