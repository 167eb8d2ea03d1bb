//! What is too large for SimGrid is split, or else named.

use crate::Desk;

#[test]
fn a_message_of_three_gigabytes_takes_three_times_as_long_as_one_of_one() {
    let desk = Desk::new();
    let seconds = |actions: &str| {
        desk.write("big.txt", &format!("0 init\n1 init\n{actions}"));
        desk.seconds(&["big.txt"])
    };
    let one = seconds("0 send 1 0 1000000000 6\n1 recv 0 0 5000000000 6\n");
    assert!((8.0..9.0).contains(&one), "{one}");
    for actions in [
        "0 send 1 0 3000000000 6\n1 recv 0 0 3000000000 6\n",
        "1 irecv 0 7 9e9 6\n1 wait 0 1 7\n0 isend 1 7 3e9 6\n0 wait 0 1 7\n",
        "0 send 1 0 375000000 0\n1 irecv 0 0 375000000 0\n1 waitall\n",
        "0 bcast 3000000000\n1 bcast 3000000000\n",
    ] {
        assert!((seconds(actions) / one - 3.0).abs() < 0.001, "{actions}");
    }
}

#[test]
fn a_large_count_that_cannot_be_split_is_an_error() {
    let desk = Desk::new();
    for (actions, part) in [
        ("0 send 1 0 3000000000 6\n1 recv -555 0 3000000000 6\n", "rank 1 needs a receive"),
        ("0 gather 3e9 3e9\n1 gather 3e9 3e9\n", "line 3: SimGrid can't replay `gather`"),
        ("0 send 1 0 1e30 6\n1 recv 0 0 1e30 6\n", "line 3: the message is larger"),
        ("0 bcast 1e30\n1 bcast 1e30\n", "line 3: the collective is larger"),
    ] {
        desk.write("big.txt", &format!("0 init\n1 init\n{actions}"));
        desk.assert_fails(&["big.txt"], &[part]);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn simgrids_limits_on_ranks_are_named() {
    let desk = Desk::new();
    let mappings = std::fs::read_to_string("/proc/sys/vm/max_map_count").unwrap();
    desk.write("many.txt", &(0..33_000).map(|rank| format!("{rank} init\n")).collect::<String>());
    let output = desk.run(&["many.txt"]);
    assert!(output.stderr.contains("grows with the square of the ranks"), "{}", output.stderr);
    let is_too_many = mappings.trim().parse::<u64>().unwrap() < 66_000;
    assert_eq!(output.stderr.contains("vm.max_map_count"), is_too_many, "{}", output.stderr);
}
