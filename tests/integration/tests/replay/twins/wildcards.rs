//! Receives from any source or with any tag, and probes.

use instr_examples::{ANY_SOURCE, ANY_TAG, wait_all};

use super::{BIG, SMALL, expect_bytes, transfer, twin};
use crate::completing::{Completion, pause_between_polls};
use crate::small_mpi::zeros;

#[test]
fn any_source() {
    twin("any_source", |world| match world.rank() {
        0 => assert_eq!(world.recv::<u8>(ANY_SOURCE, 6).status.sender(), Some(1)),
        _ => world.send(0, 6, &zeros(BIG)),
    });
}

#[test]
fn any_tag() {
    twin("any_tag", |world| {
        for (tag, bytes) in [(10, 40_000), (20, 80_000), (30, 120_000)] {
            match world.rank() {
                0 => world.send(1, tag, &zeros(bytes)),
                _ => assert_eq!(world.recv::<u8>(0, ANY_TAG).status.tag, Some(tag)),
            }
        }
    });
}

/// Three equal messages, received in whatever order they come.
#[test]
fn any_source_many() {
    twin("any_source_many", |world| match world.rank() {
        0 => (1..world.size()).for_each(|_| drop(world.recv::<u8>(ANY_SOURCE, ANY_TAG))),
        rank => world.send(0, rank as i32, &zeros(BIG)),
    });
}

/// A wildcard receive stays pending while its rank does other traffic.
#[test]
fn any_source_irecv() {
    twin("any_source_irecv", |world| {
        let pending = (world.rank() == 0).then(|| world.irecv::<u8>(ANY_SOURCE, ANY_TAG));
        transfer(world, 0, 1, 1, BIG);
        transfer(world, 1, 2, 2, SMALL);
        if world.rank() == 2 {
            world.send(0, 8, &zeros(BIG));
        }
        Completion::Wait.complete(pending);
        transfer(world, 0, 2, 3, SMALL);
    });
}

/// Waitall does not say which message each receive took.
#[test]
fn any_source_waitall() {
    twin("any_source_waitall", |world| match world.rank() {
        0 => Completion::Waitall.complete((0..3).map(|_| world.irecv(ANY_SOURCE, ANY_TAG))),
        rank => world.send(0, rank as i32, &zeros(rank * 70_000)),
    });
}

#[test]
fn sendrecv_wildcard() {
    twin("sendrecv_wildcard", |world| {
        let (_, next) = world.neighbours(0);
        world.sendrecv(next, 10 + world.rank() as i32, &zeros(BIG), ANY_SOURCE, ANY_TAG);
    });
}

/// Two rounds of jobs. The master posts one wildcard receive for each result.
#[test]
fn app_master_worker() {
    twin("app_master_worker", |world| {
        const JOB: i32 = 1;
        const RESULT: i32 = 2;
        const STOP: i32 = 3;
        if world.rank() == 0 {
            let send_to_workers =
                |tag, bytes| (1..4).for_each(|worker| world.send(worker, tag, &zeros(bytes)));
            for _ in 0..2 {
                let mut results = [RESULT; 3].map(|tag| world.irecv::<u8>(ANY_SOURCE, tag));
                send_to_workers(JOB, BIG);
                wait_all(&mut results);
            }
            send_to_workers(STOP, 0);
        } else {
            while world.recv::<u8>(0, ANY_TAG).status.tag == Some(JOB) {
                world.send(0, RESULT, &zeros(world.rank() * SMALL));
            }
        }
    });
}

#[test]
fn probe() {
    twin("probe", |world| {
        if world.rank() == 0 {
            world.send(1, 9, &zeros(123_456));
        } else {
            let status = world.probe(ANY_SOURCE, ANY_TAG);
            expect_bytes(world, status.sender().unwrap(), status.tag.unwrap(), status.bytes);
        }
    });
}

#[test]
fn iprobe() {
    twin("iprobe", |world| {
        transfer(world, 0, 1, 1, SMALL);
        while world.rank() == 0 && world.iprobe(1, 2).is_none() {
            pause_between_polls();
        }
        transfer(world, 1, 0, 2, BIG);
    });
}
