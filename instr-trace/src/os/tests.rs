//! These run on `portable.rs`, as all unit tests of this crate do.

use super::shared_buffer::{Appender, Mapping};

const WORDS: usize = 64;

fn copy(round: u32, bytes: &[u8]) -> (u32, Vec<u8>) {
    (round, bytes.to_vec())
}

#[test]
fn a_buffer_publishes_padded_words_and_refuses_what_does_not_fit() {
    let mut appender = Appender::new(Mapping::new(None, 0, WORDS).unwrap());
    assert!(appender.append(&[7], b"abc"));
    assert!(!appender.append(&[0; WORDS - 2], &[]));
    let expected = [7u64.to_le_bytes(), *b"abc\0\0\0\0\0"].concat();
    assert_eq!(appender.buffer().snapshot(1, copy), (0, expected));
    assert!(appender.append(&[0; WORDS - 3], &[]));
}

#[test]
fn a_buffer_that_has_moved_has_the_next_index_and_the_new_size() {
    let mut appender = Appender::new(Mapping::new(None, 0, 3).unwrap());
    assert!(appender.append(&[7, 8], &[]) && !appender.append(&[9], &[]));
    let earlier = appender.move_to(Mapping::new(None, 0, WORDS).unwrap(), &7u64.to_le_bytes());
    assert!(earlier.len() == 3 && appender.append(&[9, 10], &[]));
    appender.drain(2);
    assert_eq!(appender.buffer().snapshot(1, copy), (2, 7u64.to_le_bytes().to_vec()));
}
