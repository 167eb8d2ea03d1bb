//! Runs that never ended.
#![allow(unused_variables, reason = "only the attribute reads the parameters")]

use std::future::pending;
use std::task::{Context, Waker};

use instr_cli::__private::{FindingKind, Summary};
use instr_core::{Tracer, mpi_call};
use instr_tests::{Traced, calls};
use serde_json::json;

use crate::program::Group;
use crate::{instr, summary_of};

macro_rules! endless {
    ($($name:ident($($parameter:ident: $kind:ty),*): $keys:tt;)*) => {$(
        #[mpi_call $keys]
        async fn $name($($parameter: $kind),*) {
            pending::<()>().await;
        }
    )*};
}

endless! {
    recv(src: usize, tag: i32): (state = "MPI_Recv");
    recv_any(src: Option<usize>): (state = "MPI_Recv");
    recv_on(comm: &Group, src: usize): (state = "MPI_Recv");
    send(dst: usize, tag: i32): (state = "MPI_Ssend", bytes = 8);
    wait(request: u64): (state = "MPI_Wait");
    barrier(): (state = "MPI_Barrier");
    allreduce(): (state = "MPI_Allreduce", bytes = 8);
    bcast(root: usize): (state = "MPI_Bcast", bytes = 8);
}

#[mpi_call(state = "MPI_Irecv")]
fn irecv(src: usize, request: u64) {}

#[mpi_call(state = "MPI_Finalize")]
fn finalize() {}

/// Starts `program` on each rank, and ends the trace 3 s later.
fn hang(ranks: usize, program: impl AsyncFn(usize)) -> Traced {
    Traced::simulated_ranks(Tracer::builder(), |tracer, clock| {
        for rank in (0..ranks).map(|rank| (rank, tracer.rank(rank))).collect::<Vec<_>>() {
            let mut task = Box::pin(rank.1.run_async(program(rank.0)));
            _ = task.as_mut().poll(&mut Context::from_waker(Waker::noop()));
            std::mem::forget(task);
        }
        clock.set(3.0);
    })
}

fn summarise(ranks: usize, program: impl AsyncFn(usize)) -> Summary {
    summary_of(&hang(ranks, program).paje_text())
}

fn kinds(summary: &Summary) -> Vec<FindingKind> {
    summary.findings.iter().map(|finding| finding.kind).collect()
}

fn waits_for(summary: &Summary) -> Vec<String> {
    let rows = summary.stuck.iter().map(|row| {
        let peers: Vec<_> = row.waits_for.iter().map(ToString::to_string).collect();
        format!("{} {}: {}", row.container, row.state, peers.join(" "))
    });
    rows.collect()
}

#[test]
fn a_cycle_is_a_deadlock_and_every_output_says_that_the_run_is_incomplete() {
    let run = hang(
        4,
        async |rank| if rank < 3 { recv((rank + 1) % 3, 5).await } else { barrier().await },
    );
    let summary = summary_of(&run.paje_text());
    assert_eq!(
        (summary.complete, kinds(&summary)),
        (false, vec![FindingKind::Incomplete, FindingKind::Deadlock])
    );
    assert!(summary.findings[0].sentence.starts_with("The run hung"), "{:?}", summary.findings);
    let cycle = "Deadlock in a cycle of 3 ranks: rank-0 waits in `MPI_Recv` for rank-1 to send a message with tag 5; rank-1";
    assert!(summary.findings[1].sentence.starts_with(cycle), "{:?}", summary.findings);
    let first = json!({
        "container": "rank-0", "state": "MPI_Recv", "since": 0.0, "seconds": 3.0,
        "waits_for": ["rank-1"], "peer": "rank-1", "tag": 5, "communicator": 0,
    });
    assert_eq!(json!(summary.stuck[0]), first);
    assert_eq!(waits_for(&summary)[3], "rank-3 MPI_Barrier: rank-0 rank-1 rank-2");

    assert_eq!(run.paje().states().len(), 4);
    assert!(
        run.scratch.read("run.ti_files/rank-0.txt").contains("# INSTR_OMISSION unfinished_calls")
    );
    instr(run.scratch.path(), &["convert", "run.trace", "copy.trace"]).succeed();
    let copy = summary_of(&run.scratch.read("copy.trace"));
    assert_eq!(json!([copy.stuck, copy.omissions]), json!([summary.stuck, summary.omissions]));
}

#[test]
fn a_tag_mismatch_is_named_with_both_tags() {
    let eager = summarise(2, async |rank| match rank {
        0 => _ = (calls::send(1, 7, 8), barrier().await),
        _ => recv(0, 8).await,
    });
    let sentence = "Tag mismatch: rank-1 waits in `MPI_Recv` for rank-0 to send a message with tag 8, but rank-0 sent one with tag 7.";
    assert!(eager.findings[1].sentence.starts_with(sentence), "{:?}", eager.findings);
    let both_stuck =
        summarise(2, async |rank| if rank == 0 { send(1, 7).await } else { recv(0, 8).await });
    assert_eq!(kinds(&both_stuck)[1], FindingKind::TagMismatch);
}

#[test]
fn a_communicator_mismatch_is_named() {
    let other = Group(1, vec![0, 1]);
    let summary = summarise(
        2,
        async |rank| if rank == 0 { send(1, 0).await } else { recv_on(&other, 0).await },
    );
    assert_eq!(kinds(&summary)[1], FindingKind::CommunicatorMismatch);
}

#[test]
fn a_mismatched_collective_is_named() {
    let summary =
        summarise(3, async |rank| if rank == 2 { barrier().await } else { allreduce().await });
    let sentence = "Collective mismatch: rank-0 waits in `MPI_Allreduce` for rank-2, but rank-2 called `MPI_Barrier` instead.";
    assert!(summary.findings[1].sentence.starts_with(sentence), "{:?}", summary.findings);
    let roots = summarise(2, async |rank| bcast(1 - rank).await);
    assert!(roots.findings[1].sentence.contains("another root"), "{:?}", roots.findings);
}

#[test]
fn a_rank_outside_mpi_is_named() {
    let summary =
        summarise(3, async |rank| if rank == 2 { pending().await } else { allreduce().await });
    assert_eq!(
        waits_for(&summary),
        ["rank-0 MPI_Allreduce: rank-2", "rank-1 MPI_Allreduce: rank-2"]
    );
    assert_eq!(kinds(&summary), [FindingKind::Incomplete, FindingKind::OutsideMpi]);
    assert!(
        summary.findings[1].sentence.starts_with("rank-2 is outside MPI, and 2 ranks wait for it")
    );
}

#[test]
fn a_wait_is_stuck_on_the_request_that_it_names() {
    let summary = summarise(3, async |rank| {
        if rank == 0 {
            irecv(1, 10);
            irecv(2, 20);
            wait(20).await;
        }
    });
    assert_eq!(waits_for(&summary), ["rank-0 MPI_Wait: rank-2"]);
}

#[test]
fn a_message_that_is_on_its_way_is_no_deadlock() {
    let summary =
        summarise(2, async |rank| if rank == 0 { send(1, 3).await } else { recv(0, 3).await });
    assert_eq!(waits_for(&summary), ["rank-0 MPI_Ssend: ", "rank-1 MPI_Recv: "]);
    assert!(!kinds(&summary).contains(&FindingKind::Deadlock));
}

#[test]
fn a_rank_that_has_finalized_is_not_outside_mpi() {
    let summary = summarise(2, async |rank| if rank == 0 { allreduce().await } else { finalize() });
    assert_eq!(kinds(&summary), [FindingKind::Incomplete, FindingKind::EarlyFinalize]);
    assert!(summary.findings[0].sentence.starts_with("The run hung, "), "{:?}", summary.findings);
}

#[test]
fn a_wildcard_receive_waits_for_any_rank_that_can_still_send() {
    let all = summarise(3, async |_| recv_any(None).await);
    assert_eq!(kinds(&all), [FindingKind::Incomplete, FindingKind::Deadlock]);
    let one_is_free = summarise(3, async |rank| match rank {
        0 => recv_any(None).await,
        1 => recv(0, 0).await,
        _ => {}
    });
    assert_eq!(kinds(&one_is_free), [FindingKind::Incomplete, FindingKind::OutsideMpi]);
    assert!(one_is_free.findings[1].sentence.starts_with("rank-2 is outside MPI"));
}

#[test]
fn a_sender_that_may_yet_send_the_right_tag_has_no_mismatch() {
    let summary =
        summarise(2, async |rank| if rank == 0 { recv(1, 1).await } else { calls::send(0, 2, 8) });
    assert_eq!(kinds(&summary), [FindingKind::Incomplete, FindingKind::OutsideMpi]);
    assert!(summary.findings[0].sentence.starts_with("The run hung or died"));
    assert!(summary.findings[1].sentence.contains("tag 2 pending, where 1 is needed"));
}

#[test]
fn a_window_keeps_the_calls_that_got_stuck_in_it() {
    let run = hang(2, async |rank| send(1 - rank, 0).await);
    let output = instr(run.scratch.path(), &["summary", "run.trace", "--to", "0.5"]).succeed();
    assert!(output.stdout.contains("Deadlock in a cycle of 2 ranks"), "{}", output.stdout);
}

#[test]
fn a_call_that_waits_at_a_snapshot_or_a_kill_is_no_communication() {
    let (folder, clock) = (instr_tests::Scratch::new(), instr_core::SimClock::new());
    let builder = Tracer::builder().clock(clock.clone()).paje(folder.join("run.trace"));
    let tracer = builder.start().unwrap();
    let ranks = [0, 1, 2].map(|rank| tracer.rank(rank));
    ranks[0].run(|| drop(instr_core::scope!("prepare")));
    clock.set(1.0);
    let mut context = Context::from_waker(Waker::noop());
    let mut first = Box::pin(ranks[1].run_async(recv(0, 5)));
    let mut second = Box::pin(ranks[2].run_async(recv(1, 5)));
    _ = (first.as_mut().poll(&mut context), second.as_mut().poll(&mut context));
    clock.set(6.0);
    tracer.snapshot(folder.join("now.trace")).unwrap();
    // A copy of the journal is what a kill would leave.
    let journal = folder.entries().into_iter().find(|it| it.ends_with(".journal")).unwrap();
    let killed = instr_tests::Scratch::new();
    std::fs::copy(folder.join(journal), killed.join("run.journal")).unwrap();
    instr_core::recover(killed.join("run.journal")).unwrap();
    for trace in [folder.read("now.trace"), killed.read("run.trace")] {
        let summary = json!(summary_of(&trace));
        let waits = summary["waits"].as_array().unwrap();
        let seconds = Vec::from_iter(waits.iter().map(|it| it["seconds"].as_f64().unwrap()));
        assert_eq!(seconds, [5.0, 5.0], "{waits:?}");
        let findings = summary["findings"].to_string();
        assert!(findings.contains("rank-0") && !findings.contains("fewer messages"), "{findings}");
    }
}
