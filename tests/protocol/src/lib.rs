//! Runs instr-trace's own `os/shared_buffer.rs` through every interleaving, and every outcome that
//! the memory model allows. Only the memory and the lock beneath it are loom's.
#![cfg(test)]

mod mapping;
#[path = "../../../instr-trace/src/os/shared_buffer.rs"]
#[expect(dead_code, reason = "`peek` and `try_snapshot` read as `snapshot` does")]
mod shared_buffer;
mod sync;

use std::cell::Cell;
use std::collections::BTreeSet;
use std::sync::Arc;

use shared_buffer::{Appender, Mapping};

/// What is taken away from the protocol, to show that the check notices.
#[derive(Clone, Copy, PartialEq)]
enum Weakened {
    Nothing,
    Store,
    Load,
    Lock,
}

thread_local! {
    // Loom runs all threads of a model on the test's own.
    static WEAKENED: Cell<Weakened> = const { Cell::new(Weakened::Nothing) };
}

/// The mark and one word of header, which leave room for two records.
const KEPT: usize = 2;
const RECORDS: u8 = 5;

/// A word and a padded one, as a head and its payload.
fn record(number: u8) -> [u8; 16] {
    let mut bytes = [0; 16];
    (bytes[0], bytes[8]) = (number, !number);
    bytes
}

fn copy(round: u32, bytes: &[u8]) -> (u32, Vec<u8>) {
    (round, bytes.to_vec())
}

/// Appends as the journal does, and returns the blocks that it drained.
fn write(mut appender: Appender) -> Vec<Vec<u8>> {
    let (mut blocks, mut earlier) = (Vec::new(), Vec::new());
    for number in 0..RECORDS {
        while !appender.append(&[number.into()], &[!number]) {
            let (round, bytes) = appender.contents(KEPT, copy);
            assert_eq!(round as usize, blocks.len());
            blocks.push(bytes);
            match round {
                0 => appender.drain(KEPT),
                _ => earlier.push(appender.move_to(Mapping::new(), &[0; 8])),
            }
        }
    }
    // A weakened protocol must not free what a reader still uses.
    std::mem::forget(earlier);
    blocks
}

/// One thread writes while another takes snapshots, as `flush` and `finish` do. Returns all numbers
/// of records that a snapshot has shown.
fn check(weakened: Weakened) -> BTreeSet<usize> {
    WEAKENED.set(weakened);
    let seen = Arc::new(std::sync::Mutex::new(BTreeSet::new()));
    let in_model = Arc::clone(&seen);
    loom::model(move || {
        let mut appender = Appender::new(Mapping::new());
        appender.append(&[0], &[]);
        let buffer = Arc::clone(appender.buffer());
        let writer = loom::thread::spawn(move || write(appender));
        let [first, second] = [(); 2].map(|()| buffer.snapshot(KEPT, copy));
        let blocks = writer.join().unwrap();

        let all: Vec<u8> = (0..RECORDS).flat_map(record).collect();
        let lengths = [first, second, buffer.snapshot(KEPT, copy)].map(|(round, bytes)| {
            let shown = [blocks[..round as usize].concat(), bytes].concat();
            assert!(all.starts_with(&shown) && shown.len() % 16 == 0, "a record is torn or lost");
            shown.len() / 16
        });
        assert!(lengths.is_sorted() && lengths[2] == usize::from(RECORDS));
        in_model.lock().unwrap().extend(lengths);
    });
    seen.lock().unwrap().clone()
}

#[test]
fn a_snapshot_and_the_blocks_before_it_are_whole_records_with_no_gap() {
    assert_eq!(check(Weakened::Nothing), (0..=RECORDS.into()).collect());
}

#[test]
fn the_last_word_is_replaced_only_while_no_snapshot_has_it() {
    let outcomes = Arc::new(std::sync::Mutex::new(BTreeSet::new()));
    let in_model = Arc::clone(&outcomes);
    loom::model(move || {
        let mut appender = Appender::new(Mapping::new());
        appender.append(&[0, 7], &[]);
        assert!(!appender.replace_last(6, 9));
        let buffer = Arc::clone(appender.buffer());
        let writer = loom::thread::spawn(move || appender.replace_last(7, 8));
        let first = buffer.snapshot(KEPT, copy);
        let is_replaced = writer.join().unwrap();
        assert_eq!(first, buffer.snapshot(KEPT, copy));
        in_model.lock().unwrap().insert((is_replaced, first.1[0]));
    });
    assert_eq!(*outcomes.lock().unwrap(), [(false, 7), (true, 8)].into());
}

#[test]
#[should_panic = "Causality violation"]
fn a_relaxed_store_of_the_mark_is_a_race() {
    check(Weakened::Store);
}

#[test]
#[should_panic = "Causality violation"]
fn a_relaxed_load_of_the_mark_is_a_race() {
    check(Weakened::Load);
}

#[test]
#[should_panic = "Causality violation"]
fn emptying_the_buffer_without_the_lock_is_a_race() {
    check(Weakened::Lock);
}
