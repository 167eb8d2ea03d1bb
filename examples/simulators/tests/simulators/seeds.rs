//! A seed decides every byte of a trace.

use std::time::Duration;

use crate::run::{PROGRAMS, Run};

fn traces(seed: &str) -> [String; 4] {
    PROGRAMS.map(|program| Run::of(program, &[seed]).text())
}

#[test]
fn the_same_seed_gives_the_same_bytes_a_second_later() {
    let first = traces("7");
    assert!(traces("7") == first);
    // A date in the file would now differ.
    std::thread::sleep(Duration::from_secs(1));
    assert!(traces("7") == first);
}

#[test]
fn another_seed_gives_another_valid_trace() {
    for program in PROGRAMS {
        let [one, other] = ["1", "2"].map(|seed| Run::of(program, &[seed]).paje());
        assert!(one.states() != other.states(), "{program}");
    }
}
