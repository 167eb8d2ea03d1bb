//! The collectives of a random program: how each is called, and how many bytes it must move.

use instr_examples::{Comm, Request};

use super::program::{MAX_RANKS, Sizes};
use crate::small_mpi::zeros;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Barrier,
    Bcast,
    Scatter,
    Scatterv,
    Gather,
    Gatherv,
    Reduce,
    Allreduce,
    Allgather,
    Allgatherv,
    Alltoall,
    Alltoallv,
    ReduceScatter,
    Scan,
    Exscan,
}

use Kind::*;

impl Kind {
    pub const ALL: &[Self] = &[
        Barrier,
        Bcast,
        Scatter,
        Scatterv,
        Gather,
        Gatherv,
        Reduce,
        Allreduce,
        Allgather,
        Allgatherv,
        Alltoall,
        Alltoallv,
        ReduceScatter,
        Scan,
        Exscan,
    ];
}

#[derive(Clone, Debug)]
pub struct Collective {
    pub kind: Kind,
    pub root: usize,
    /// The forms with one size for all ranks use the first.
    pub sizes: Sizes,
}

impl Collective {
    /// Calls the blocking form.
    pub fn call(&self, comm: &Comm) {
        let (root, blocks) = (self.root(comm), self.blocks(comm));
        let buf = blocks.concat();
        match self.kind {
            Barrier => {
                comm.barrier();
                Vec::new()
            }
            Bcast => comm.bcast(root, &buf),
            Scatter => comm.scatter(root, &buf),
            Scatterv => comm.scatterv(root, &blocks),
            Gather => comm.gather(root, &buf),
            Gatherv => comm.gatherv(root, &buf),
            Reduce => comm.reduce(root, &buf, u8::max),
            Allreduce => comm.allreduce(&buf, u8::max),
            Allgather => comm.allgather(&buf),
            Allgatherv => comm.allgatherv(&buf),
            Alltoall => comm.alltoall(&buf),
            Alltoallv => comm.alltoallv(&blocks),
            ReduceScatter => comm.reduce_scatter(&blocks, u8::max),
            Scan => comm.scan(&buf, u8::max),
            Exscan => comm.exscan(&buf, u8::max),
        };
    }

    /// Calls the non-blocking form.
    pub fn start(&self, comm: &Comm) -> Request<u8> {
        let (root, blocks) = (self.root(comm), self.blocks(comm));
        let buf = blocks.concat();
        match self.kind {
            Barrier => comm.ibarrier(),
            Bcast => comm.ibcast(root, &buf),
            Scatter => comm.iscatter(root, &buf),
            Scatterv => comm.iscatterv(root, &blocks),
            Gather => comm.igather(root, &buf),
            Gatherv => comm.igatherv(root, &buf),
            Reduce => comm.ireduce(root, &buf, u8::max),
            Allreduce => comm.iallreduce(&buf, u8::max),
            Allgather => comm.iallgather(&buf),
            Allgatherv => comm.iallgatherv(&buf),
            Alltoall => comm.ialltoall(&buf),
            Alltoallv => comm.ialltoallv(&blocks),
            ReduceScatter => comm.ireduce_scatter(&blocks, u8::max),
            Scan => comm.iscan(&buf, u8::max),
            Exscan => comm.iexscan(&buf, u8::max),
        }
    }

    /// This rank's line in the TI trace, where the call is blocking and on the world. A `*` stands
    /// for a count that has no meaning on this rank.
    pub fn action(&self, world: &Comm) -> String {
        let (rank, root, size) = (world.rank(), self.root(world), self.sizes[0]);
        let own = self.sizes[rank];
        let list =
            |sizes: &[usize]| sizes.iter().map(usize::to_string).collect::<Vec<_>>().join(" ");
        let all = list(&self.sizes[..world.size()]);
        let root_only = if rank == root { all.clone() } else { vec!["*"; world.size()].join(" ") };
        let total_and_list = |size_for: &dyn Fn(usize) -> usize| {
            let sizes: Vec<usize> = (0..world.size()).map(size_for).collect();
            format!("{} {}", sizes.iter().sum::<usize>(), list(&sizes))
        };
        match self.kind {
            Barrier => "barrier".to_owned(),
            Bcast => format!("bcast {size} {root} 6"),
            Scatter => format!("scatter {size} {size} {root} 6 6"),
            Scatterv => format!("scatterv {root_only} {own} {root} 6 6"),
            Gather => format!("gather {size} {size} {root} 6 6"),
            Gatherv => format!("gatherv {own} {root_only} {root} 6 6"),
            Reduce => format!("reduce {size} 0 {root} 6"),
            Allreduce => format!("allreduce {size} 0 6"),
            Allgather => format!("allgather {size} {size} 6 6"),
            Allgatherv => format!("allgatherv {own} {all} 6 6"),
            Alltoall => format!("alltoall {size} {size} 6 6"),
            Alltoallv => format!(
                "alltoallv {} {} 6 6",
                total_and_list(&|dst| self.block_size(rank, dst)),
                total_and_list(&|src| self.block_size(src, rank)),
            ),
            ReduceScatter => format!("reducescatter {all} 0 6"),
            Scan => format!("scan {size} 0 6"),
            Exscan => format!("exscan {size} 0 6"),
        }
    }

    /// The bytes that all ranks together send, where the call is lowered to messages.
    pub fn lowered_bytes(&self, comm: &Comm, blocking: bool) -> usize {
        let (ranks, root, size) = (comm.size(), self.root(comm), self.sizes[0]);
        let direct = |carries: &dyn Fn(usize, usize) -> bool| {
            let pairs = (0..ranks).flat_map(|src| (0..ranks).map(move |dst| (src, dst)));
            let messages = pairs.filter(|&(src, dst)| src != dst && carries(src, dst));
            messages.map(|(src, dst)| self.block_size(src, dst)).sum()
        };
        let even = self.sizes[..ranks].iter().all(|&other| other == size);
        match self.kind {
            // A tree moves as many bytes as the root would by itself.
            Bcast | Scatter | Scatterv => direct(&|src, _| src == root),
            Gather | Gatherv | Reduce => direct(&|_, dst| dst == root),
            Scan | Exscan => direct(&|src, dst| src < dst),
            // A reduction to rank 0, then a broadcast or a scatter.
            Allreduce if blocking => (ranks - 1) * (size + size),
            ReduceScatter if blocking && even => (ranks - 1) * (ranks * size + size),
            _ => direct(&|_, _| true),
        }
    }

    fn root(&self, comm: &Comm) -> usize {
        self.root % comm.size()
    }

    /// The size of what `src` has for `dst`.
    fn block_size(&self, src: usize, dst: usize) -> usize {
        match self.kind {
            Barrier => 0,
            Gatherv | Allgatherv => self.sizes[src],
            Scatterv | ReduceScatter => self.sizes[dst],
            Alltoallv => self.sizes[(src + 3 * dst) % MAX_RANKS],
            _ => self.sizes[0],
        }
    }

    /// What this rank passes to the call: nothing, one block for all ranks, or one for each.
    fn blocks(&self, comm: &Comm) -> Vec<Vec<u8>> {
        let count = match self.kind {
            Bcast | Scatter | Scatterv if comm.rank() != self.root(comm) => 0,
            Scatter | Scatterv | Alltoall | Alltoallv | ReduceScatter => comm.size(),
            _ => 1,
        };
        (0..count).map(|dst| zeros(self.block_size(comm.rank(), dst))).collect()
    }
}
