//! The first finding names the bottleneck that each program has.

use crate::Run;

/// The state `slow` must also be the main root cause, and most of the critical path.
#[track_caller]
fn check(program: &str, kind: &str, words: &str) -> Run {
    let run = Run::of(program);
    let (found, sentence) = run.first_finding();
    assert_eq!(found, kind, "{sentence}");
    assert!(sentence.contains(words) && sentence.contains("`slow`"), "{sentence}");
    assert_eq!(run.summary["delays"][0]["state"], "slow");
    assert_eq!(run.summary["critical_path"]["states"][0]["state"], "slow");
    run
}

fn assert_no_saving_is_promised(run: &Run) {
    for finding in run.rows("findings") {
        assert!(!finding["sentence"].as_str().unwrap().contains("spreading"), "{finding}");
    }
}

#[test]
fn a_convoy_at_a_mutex() {
    let run = check("convoy", "lock", "held during `slow`");
    assert_no_saving_is_promised(&run);
    assert!(
        run.dump().states_and_waits().iter().any(|it| it.type_name == "WAIT" && it.value == "lock")
    );
}

#[test]
fn a_convoy_at_a_mutex_that_parks_each_thread_apart() {
    let run = check("parking_lot_convoy", "lock", "held during `slow`");
    assert_no_saving_is_promised(&run);
    let sum = |key| run.rows("containers").iter().map(|it| it[key].as_f64().unwrap()).sum::<f64>();
    assert!(sum("idle_seconds") < 0.2 * sum("wait_seconds"), "a wait for a lock is no idle time");
}

#[test]
fn a_full_channel() {
    check("full_channel", "wait", "busy with `slow`");
}

#[test]
fn a_slow_producer() {
    check("slow_producer", "wait", "busy with `slow`");
}

#[test]
fn a_serial_section_between_parallel_loops() {
    check("serial_section", "idle", "4 of the 4 worker threads");
}

#[test]
fn a_pool_with_one_task() {
    let run = check("idle_pool", "idle", "3 of the 4 worker threads");
    assert_eq!(run.rows("containers").len(), 5);
    assert!(run.state("solve", "running_seconds") < 0.1);
    assert!(run.state("solve", "wait_seconds") > 0.7);
    let hottest = run.rows("findings").iter().find(|it| it["kind"] == "state").unwrap();
    assert!(hottest["sentence"].as_str().unwrap().starts_with("`slow`"), "{hottest}");
}

#[test]
fn idle_workers_at_the_lock_of_their_queue_are_no_convoy() {
    let run = check("shared_receiver", "idle", "worker threads");
    assert!(run.rows("findings").iter().all(|finding| finding["kind"] != "lock"));
}

#[test]
fn an_uneven_join() {
    check("uneven_join", "wait", "unbalanced");
}

#[test]
fn uneven_work_before_a_barrier() {
    check("uneven_barrier", "imbalance", "the slowest thread");
}

#[test]
fn a_writer_that_shuts_readers_out() {
    check("slow_writer", "wait", "writer");
}

#[test]
fn too_few_cores() {
    let run = Run::of("one_core");
    assert_eq!(run.summary["findings"][0]["kind"], "cores");
    assert!(!run.summary["findings"].to_string().contains("blocked on"));
    let running = run.state("compute", "running_seconds");
    assert!((0.22..0.28).contains(&running), "{running}");
    let ready = run.rows("containers").iter().map(|it| it["ready_seconds"].as_f64().unwrap());
    assert!(ready.sum::<f64>() > 2.0 * running);
}

#[test]
fn ranks_that_share_a_lock() {
    let run = Run::of("lock_advice");
    let (kind, sentence) = run.first_finding();
    assert!(kind == "lock" && sentence.contains("held during `lock held`"), "{sentence}");
    assert_no_saving_is_promised(&run);
}

#[test]
fn a_send_waits_for_room_in_the_channel() {
    let run = Run::of("backpressure");
    // The channel and the consumer each take one of the 20 items at once.
    assert!(run.waited("rank-0", "rank-1") > 15.0 * 0.03);
    assert!(run.state("MPI_Send", "wait_seconds") <= run.state("MPI_Send", "self_seconds"));
    assert_eq!(run.summary["delays"][0]["state"], "consume");
}
