//! Collectives on the world, blocking and not.

use std::ops::Add;

use instr_examples::wait_all;

use super::{BIG, at_root, doubles, ints, transfer, twin};
use crate::small_mpi::zeros;

/// Barriers hold idle ranks behind a transfer.
#[test]
fn barrier() {
    twin("barrier", |world| {
        for from in [0, 2] {
            world.barrier();
            transfer(world, from, from + 1, 1, BIG);
        }
    });
}

#[test]
fn bcast() {
    twin("bcast", |world| {
        world.bcast(0, &ints(300));
        world.bcast(2, &at_root(world, 2, doubles(25_000)));
    });
}

#[test]
fn scatter() {
    twin("scatter", |world| {
        world.scatter(3, &at_root(world, 3, doubles(4 * 10_000)));
    });
}

#[test]
fn scatterv() {
    twin("scatterv", |world| {
        world.scatterv(1, &at_root(world, 1, [30_000, 7, 0, 2000].map(ints).into()));
    });
}

#[test]
fn gather() {
    twin("gather", |world| {
        world.gather(1, &ints(20_000));
    });
}

#[test]
fn gatherv() {
    twin("gatherv", |world| {
        world.gatherv(2, &ints([100, 30_000, 500, 0][world.rank()]));
    });
}

#[test]
fn reduce() {
    twin("reduce", |world| {
        world.reduce(0, &ints(300), i32::max);
        world.reduce(3, &doubles(25_000), f64::add);
    });
}

#[test]
fn allreduce() {
    twin("allreduce", |world| {
        world.allreduce(&doubles(1), f64::add);
        world.allreduce(&ints(50_000), i32::min);
    });
}

#[test]
fn allgather() {
    twin("allgather", |world| {
        world.allgather(&ints(20_000));
    });
}

#[test]
fn allgatherv() {
    twin("allgatherv", |world| {
        world.allgatherv(&doubles([10, 20_000, 0, 3000][world.rank()]));
    });
}

#[test]
fn alltoall() {
    twin("alltoall", |world| {
        world.alltoall(&ints(4 * 10));
        world.alltoall(&ints(4 * 25_000));
    });
}

/// A different size for each pair, some of them zero.
#[test]
fn alltoallv() {
    twin("alltoallv", |world| {
        world.alltoallv(&[0, 1, 2, 3].map(|peer| ints(6000 * ((world.rank() + 2 * peer) % 5))));
    });
}

/// The type of the elements, `short` or `double`, depends on the pair.
#[test]
fn alltoallw() {
    twin("alltoallw", |world| {
        world.alltoallv(&[0, 1, 2].map(|peer| zeros(10_000 * [2, 8][(world.rank() + peer) % 2])));
    });
}

#[test]
fn reduce_scatter() {
    twin("reduce_scatter", |world| {
        world.reduce_scatter(&[1000, 20_000, 300, 4000].map(ints), i32::add);
    });
}

#[test]
fn reduce_scatter_block() {
    twin("reduce_scatter_block", |world| {
        world.reduce_scatter(&[5000; 4].map(doubles), f64::add);
    });
}

#[test]
fn scan() {
    twin("scan", |world| {
        world.scan(&ints(20_000), i32::add);
    });
}

#[test]
fn exscan() {
    twin("exscan", |world| {
        world.exscan(&doubles(10_000), f64::add);
    });
}

#[test]
fn in_place_rooted() {
    twin("in_place_rooted", |world| {
        world.gather(2, &ints(20_000));
        world.scatter(2, &at_root(world, 2, ints(4 * 500)));
        world.reduce(2, &ints(9000), i32::add);
    });
}

#[test]
fn in_place_all() {
    twin("in_place_all", |world| {
        world.allgather(&ints(20_000));
        world.allgatherv(&ints([5000, 10, 20_000, 300][world.rank()]));
        world.alltoall(&ints(4 * 3000));
    });
}

#[test]
fn collectives_zero() {
    twin("collectives_zero", |world| {
        world.bcast(1, &ints(0));
        world.allreduce(&ints(0), i32::add);
        world.gather(2, &ints(0));
        transfer(world, 2, 0, 1, BIG);
    });
}

/// Elements that are arrays.
#[test]
fn type_collective() {
    twin("type_collective", |world| {
        world.bcast(0, &vec![[0_i32; 100]; 300]);
        world.gather(1, &vec![[0_i32; 100]; 200]);
    });
}

/// A message crosses a pending barrier; a blocking one would deadlock.
#[test]
fn ibarrier() {
    twin("ibarrier", |world| {
        let early = (world.rank() == 0).then(|| world.ibarrier::<u8>());
        transfer(world, 0, 1, 1, BIG);
        early.unwrap_or_else(|| world.ibarrier()).wait();
    });
}

#[test]
fn ibcast() {
    twin("ibcast", |world| {
        let mut request = world.ibcast(1, &at_root(world, 1, zeros(BIG)));
        transfer(world, 2, 1, 1, BIG);
        request.wait();
    });
}

/// Two reductions in flight, waited in reverse order.
#[test]
fn iallreduce() {
    twin("iallreduce", |world| {
        let mut first = world.iallreduce(&ints(20_000), i32::add);
        world.ireduce(2, &doubles(10_000), f64::add).wait();
        first.wait();
    });
}

#[test]
fn ialltoall_iallgather() {
    twin("ialltoall_iallgather", |world| {
        wait_all(&mut [world.ialltoall(&ints(3 * 20_000)), world.iallgather(&ints(500))]);
    });
}

#[test]
fn igather_iscatter() {
    twin("igather_iscatter", |world| {
        world.igather(1, &ints(20_000)).wait();
        world.iscatter(3, &at_root(world, 3, ints(4 * 30_000))).wait();
    });
}
