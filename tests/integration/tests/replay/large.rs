//! SimGrid's counts wrap at 2^31.

use instr_tests::Message;
use instr_tests::calls::{self, Group};

use crate::{actions, assert_replays, in_turn};

/// Of the links of the replay's platform, in bytes per second.
const BANDWIDTH: f64 = 125e6;

fn assert_takes_the_time_of(bytes: u64, seconds: f64) {
    let ratio = seconds / (bytes as f64 / BANDWIDTH);
    assert!((1.0..1.15).contains(&ratio), "{bytes} bytes took {seconds} s");
}

#[test]
fn a_huge_message_is_one_arrow_and_replays_whole() {
    for bytes in [(1 << 31) - 1, 1 << 31, (1 << 32) + 1000] {
        let traced = in_turn(2, |rank, _| match rank {
            0 => calls::send(1, 0, bytes),
            _ => calls::recv(0, 0),
        });
        assert_eq!(traced.paje().messages(), [Message { from: 0, to: 1, bytes }]);
        let parts = traced.ti().paired_messages();
        assert_eq!(parts.iter().map(|part| part.bytes).sum::<u64>(), bytes);
        assert_takes_the_time_of(bytes, assert_replays(&traced));
    }
}

#[test]
fn a_collective_whose_buffer_is_huge_becomes_messages() {
    let world = Group::world(3);
    let bcast = in_turn(3, |_, _| calls::bcast(&world, 0, 1 << 32));
    // The root scatters two thirds, and two more rounds each move a third.
    assert_takes_the_time_of((4 << 32) / 3, assert_replays(&bcast));

    // Each block fits a count, and the root's buffer doesn't.
    let gather = in_turn(3, |_, _| calls::gather(&world, 0, 1 << 30));
    assert_eq!(actions(&gather, 0), "irecv irecv wait wait");
    assert_takes_the_time_of(2 << 30, assert_replays(&gather));
}
