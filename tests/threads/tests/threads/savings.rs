//! What the summary says that an even spread of the work would save.

use crate::Run;

/// The saving that the critical path promises for `slow`, as a share of the run.
fn saving(run: &Run) -> f64 {
    let states = run.summary["critical_path"]["states"].as_array().unwrap();
    let row = states.iter().find(|row| row["state"] == "slow").unwrap();
    row["imbalance_seconds"].as_f64().unwrap() / run.summary["seconds"].as_f64().unwrap()
}

#[test]
fn a_main_thread_that_only_waits_is_in_no_mean() {
    let run = Run::of("balanced");
    let row = run.rows("imbalance").iter().find(|row| row["state"] == "slow").unwrap();
    assert!(row["members"] == 2 && row["min_seconds"].as_f64().unwrap() >= 0.4, "{row}");
    assert!(saving(&run) < 0.15, "{}", saving(&run));
}

#[test]
fn threads_that_follow_each_other_cannot_share_their_work() {
    assert!(saving(&Run::of("balanced_steps")) < 0.15);
    let run = Run::of("helpers");
    assert!(saving(&run) < 0.15 && run.rows("findings").iter().all(|it| it["kind"] != "imbalance"));
    let run = Run::of("one_after_another");
    assert!(run.rows("imbalance").is_empty() && saving(&run) < 0.01);
    assert!(!run.summary["findings"].to_string().contains("unbalanced"));
}

#[test]
fn uneven_threads_save_what_exceeds_their_mean() {
    // Three threads take 100 ms, and one takes 600 ms.
    assert!((0.4..0.75).contains(&saving(&Run::of("uneven_join"))));
}

#[test]
fn the_writer_of_a_lock_gains_nothing_from_more_threads() {
    assert_eq!(saving(&Run::of("slow_writer")), 0.0);
}

#[test]
fn a_server_is_not_told_to_shorten_its_wait_for_requests() {
    let run = Run::of("server");
    let path = run.rows("findings").iter().find(|it| it["kind"] == "critical_path").unwrap();
    let sentence = path["sentence"].as_str().unwrap();
    assert!(sentence.contains("in `read_pipe`") && sentence.contains("hardly runs"), "{sentence}");
}
