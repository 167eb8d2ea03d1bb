//! These run on `portable.rs`, as all unit tests of this crate do.

use std::io;

use super::shared_buffer::{Appender, WORDS};

fn copy(round: u32, bytes: &[u8]) -> (u32, Vec<u8>) {
    (round, bytes.to_vec())
}

#[test]
fn a_buffer_publishes_padded_words_and_refuses_what_does_not_fit() {
    let mut appender = Appender::new(None, 0).unwrap();
    assert!(appender.append(&[7], b"abc"));
    assert!(!appender.append(&[0; WORDS - 2], &[]));
    let expected = [7u64.to_le_bytes(), *b"abc\0\0\0\0\0"].concat();
    assert_eq!(appender.buffer().snapshot(1, copy), (0, expected));
    assert!(appender.append(&[0; WORDS - 3], &[]));
}

#[test]
fn a_failed_drain_keeps_the_words() {
    let mut appender = Appender::new(None, 0).unwrap();
    appender.append(&[7, 8], &[]);
    assert!(appender.drain(2, |_, _| Err(io::ErrorKind::StorageFull.into())).is_err());
    assert_eq!(appender.len(), 3);
    appender.drain(2, |_, _| Ok(())).unwrap();
    assert_eq!(appender.buffer().snapshot(1, copy), (1, 7u64.to_le_bytes().to_vec()));
}
