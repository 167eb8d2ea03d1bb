//! The rare orders that threads of a rank may run in, brought about on purpose through the calls
//! that the wrappers record with.
#![allow(unsafe_code, reason = "the link sections of the sites")]

use std::sync::Barrier;

use instr_core::__private::mpi::{RealCall, RealThread};
use instr_core::__private::{self as core, Fields, Key, Outcome, Site};
use instr_core::mpi::{Peer, Rank};
use instr_core::{Container, Tracer, state};
use instr_tests::{PajeDump, Scratch};

use crate::rows::{arrows, names};

macro_rules! sites {
    ($($site:ident: $name:literal),*) => {$(
        #[core::distributed_slice(core::INSTR_SITES)]
        #[linkme(crate = core::linkme)]
        static $site: Site = Site::new(concat!("instr_mpi::", $name), "", 0, Some(core::NamedState {
            owner: <core::MpiState as core::Described>::instr_info,
            name: $name,
            color: None,
            operation: Some($name),
        }));
    )*};
}

sites!(SEND: "MPI_Send", RECV: "MPI_Recv", IRECV: "MPI_Irecv", WAIT: "MPI_Wait");

/// A call of `rank`, during which `meanwhile` runs on another thread.
fn call(
    rank: &Container<Rank>,
    site: &Site,
    meanwhile: impl FnOnce() + Send,
    describe: impl FnOnce(&mut Fields),
) {
    let call = RealCall::begin(rank, site).unwrap();
    std::thread::scope(|scope| _ = scope.spawn(meanwhile));
    let mut fields = call.fields();
    describe(&mut fields);
    call.end(Outcome::Done, &fields);
}

fn send(rank: &Container<Rank>, tag: i64, bytes: u64) {
    call(
        rank,
        &SEND,
        || (),
        |fields| {
            fields.peer(Key::Dst, Peer::Rank(1));
            fields.tag(Key::Tag, Some(tag));
            fields.number(Key::Bytes, Some(bytes));
        },
    );
}

/// Traces two ranks, and checks that nothing is reported.
fn traced(program: impl FnOnce(&Container<Rank>, &Container<Rank>)) -> PajeDump {
    let folder = Scratch::new();
    let tracer = Tracer::builder().paje(folder.join("trace")).start().unwrap();
    program(&tracer.rank(0), &tracer.rank(1));
    let report = tracer.finish().unwrap();
    assert!(report.problems().is_empty(), "{report}");
    PajeDump::of(folder.join("trace"))
}

#[test]
fn receives_that_overtake_each_other_get_no_backward_arrow() {
    let paje = traced(|sender, receiver| {
        // Each receive begins, and lets the next one take a message first.
        let receive = |first: &(dyn Fn() + Sync), bytes| {
            let meanwhile = || (first(), send(sender, 0, bytes)).1;
            call(receiver, &RECV, meanwhile, |fields| fields.peer(Key::Src, Peer::Rank(0)));
        };
        receive(&|| receive(&|| receive(&|| (), 1), 2), 3);
    });
    assert_eq!(arrows(&paje), [(0, 1, 1), (0, 1, 2), (0, 1, 3)]);
}

#[test]
fn a_handle_that_is_given_again_before_its_wait_returns_is_told_apart() {
    const HANDLE: Option<u64> = Some(7);
    let posted = |tag| {
        move |fields: &mut Fields| {
            fields.number(Key::Request, HANDLE);
            fields.peer(Key::Src, Peer::Any);
            fields.tag(Key::Tag, Some(tag));
        }
    };
    let completed = |fields: &mut Fields| {
        fields.number(Key::Request, HANDLE);
        fields.peer(Key::StatusSrc, Peer::Rank(0));
    };
    let paje = traced(|sender, receiver| {
        (1..=2).for_each(|tag| send(sender, tag, tag as u64));
        let turn = Barrier::new(2);
        let take_turns = || _ = [turn.wait(), turn.wait()];
        std::thread::scope(|scope| {
            // This receive begins first, but gets the handle second, and is complete first.
            let slow = || {
                call(receiver, &IRECV, take_turns, posted(1));
                call(receiver, &WAIT, || (), completed);
                turn.wait();
            };
            scope.spawn(slow);
            turn.wait();
            call(receiver, &IRECV, || (), posted(2));
            call(receiver, &WAIT, take_turns, completed);
        });
    });
    let [first, second] = &paje.links()[..] else { panic!("{:?}", paje.links()) };
    assert!(first.end < second.end, "{first:?} {second:?}");
}

#[test]
fn a_function_that_began_before_its_thread_got_a_row_keeps_its_calls() {
    #[state]
    fn around(inside: impl FnOnce()) {
        inside();
    }
    let paje = traced(|rank, _| {
        let wait = || call(rank, &WAIT, || (), |_| ());
        rank.run(|| {
            around(|| {
                RealThread::new(rank, "thread").adopt_calling_thread();
                wait();
            });
            around(wait);
            around(|| ());
        });
    });
    assert_eq!(names(&paje, "rank-0"), ["around", "MPI_Wait"]);
    assert_eq!(names(&paje, "thread"), ["around", "MPI_Wait", "around"]);
}
