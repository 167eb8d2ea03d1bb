//! By default, collectives and small messages behave as under a real MPI.

use instr_tests::Scratch;

use crate::{Desk, PLATFORM};

const FAST: [&str; 2] = ["--bandwidth=12.5GBps", "--latency=500ns"];

/// A trace in which each rank has the same actions. `OWN` stands for the rank plus one.
fn all_do(ranks: usize, actions: &str) -> String {
    let lines = |rank: usize| {
        let all = format!("init\n{actions}finalize\n").replace("OWN", &(rank + 1).to_string());
        all.lines().map(|line| format!("{rank} {line}\n")).collect::<String>()
    };
    (0..ranks).map(lines).collect()
}

#[test]
fn a_large_allreduce_moves_its_vector_twice_and_not_once_for_each_rank() {
    let desk = Desk::new();
    desk.write("doubles.txt", &all_do(32, &"allreduce 131072 0 0\n".repeat(10)));
    let seconds = |more: &[&str]| desk.seconds(&[&["doubles.txt"], &FAST[..], more].concat());
    let tuned = seconds(&[]);
    assert!((0.002..0.004).contains(&tuned), "{tuned}");
    for choice in ["--cfg=smpi/coll-selector:default", "--cfg=smpi/allreduce:default"] {
        assert!((0.03..0.04).contains(&seconds(&[choice])), "{choice}");
    }
}

#[test]
fn a_platforms_own_choice_of_algorithm_is_kept() {
    let (desk, scratch) = (Desk::new(), Scratch::new());
    let actions = all_do(4, "allreduce 1000000 0 6\n");
    desk.write("reduce.txt", &actions);
    let config = r#"<config><prop id="smpi/allreduce" value="default"/></config><cluster"#;
    desk.write("own.xml", &PLATFORM.replacen("<cluster", config, 1));
    desk.write("plain.xml", PLATFORM);
    scratch.write("ranks.txt", &actions);
    let simgrids = instr_tests::Replay::of(scratch.write("app.ti", "ranks.txt\n")).seconds();
    let both = desk.json(&["reduce.txt", "--platform=own.xml", "--platform=plain.xml"]);
    assert_eq!(both["predictions"][0]["seconds"], simgrids);
    assert!(both["predictions"][1]["seconds"].as_f64().unwrap() < simgrids / 2.0);
}

#[test]
fn every_collective_replays_at_every_size() {
    let desk = Desk::new();
    for ranks in [2, 3, 7, 16] {
        let own = Vec::from_iter((1..=ranks).map(|count| count.to_string())).join(" ");
        let mut actions = format!("barrier\nallgatherv OWN {own} 1 1\nreducescatter {own} 5 0\n");
        for n in [0, 1, 199, 5000, 70_001, 1 << 20] {
            let each = vec![n.to_string(); ranks].join(" ");
            let total = n * ranks;
            actions += &format!(
                "bcast {n} 1 6\nreduce {n} 10 1 6\nallreduce {n} 0 6\nscan {n} 0 6\nexscan {n} 0 6\n\
                 gather {n} {n} 1 6 6\nscatter {n} {n} 1 6 6\nallgather {n} {n} 6 6\n\
                 alltoall {n} {n} 6 6\nalltoallv {total} {each} {total} {each} 6 6\n\
                 reducescatter {each} 0 6\n"
            );
        }
        desk.write("all.txt", &all_do(ranks, &actions));
        // An allgather alone brings each rank a megabyte from each other one.
        assert!(desk.seconds(&["all.txt"]) > (ranks - 1) as f64 * 1e6 / 125e6);
    }
}

#[test]
fn a_small_message_travels_before_its_receive_is_posted() {
    let desk = Desk::new();
    let rank = |own, peer| {
        let step = format!("{own} send {peer} 0 8 6\n{own} compute 1e6\n{own} recv {peer} 0 8 6\n");
        format!("{own} init\n{}{own} finalize\n", step.repeat(100))
    };
    desk.write("hidden.txt", &(rank(0, 1) + &rank(1, 0)));
    let arguments = ["hidden.txt", "--bandwidth=12.5GBps", "--latency=100us"];
    assert!((desk.seconds(&arguments) - 0.1).abs() < 1e-6);
    let exposed = desk.seconds(&[&arguments[..], &["--cfg=smpi/async-small-thresh:0"]].concat());
    assert!(exposed > 0.14, "{exposed}");
}

#[test]
fn the_networks_factors_apply_to_mpi_too() {
    let desk = Desk::new();
    let there_and_back = "0 send 1 0 8 6\n1 recv 0 0 8 6\n1 send 0 0 8 6\n0 recv 1 0 8 6\n";
    desk.write("ping.txt", &format!("0 init\n1 init\n{}", there_and_back.repeat(500)));
    let factors = ["--cfg=network/latency-factor:1", "--cfg=network/bandwidth-factor:1"];
    for options in [&factors[..], &["--cfg=network/model:CM02"]] {
        let seconds = desk
            .seconds(&[&["ping.txt", "--latency=150ns", "--bandwidth=2GBps"], options].concat());
        assert!((seconds - 0.000_312).abs() < 2e-6, "{seconds} with {options:?}");
    }
}
