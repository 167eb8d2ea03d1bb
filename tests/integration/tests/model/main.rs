//! Random programs, right and wrong, drive the API from many threads. The readers must accept every
//! file, and `pj_dump`'s rows must be those of a simple model.
//!
//! The seed is fixed. For a longer or another search, set `PROPTEST_CASES` or `PROPTEST_RNG_SEED`.

mod drive;
mod expect;
mod links;
mod program;
mod rows;
mod states;

use std::cell::RefCell;
use std::collections::BTreeMap;

use instr_core::ProblemKind::{
    self, BackwardTime, EmptyStack, HalfLink, NonFiniteValue, OverlappingStates, PeerOutOfRange,
    UnreceivedSend, UnsentReceive,
};
use instr_tests::draw_with_vite;
use proptest::prop_assert_eq;

use rows::Rows;

/// The mistakes that the model counts.
const MISTAKES: [ProblemKind; 8] = [
    EmptyStack,
    HalfLink,
    NonFiniteValue,
    OverlappingStates,
    PeerOutOfRange,
    BackwardTime,
    UnreceivedSend,
    UnsentReceive,
];

#[test]
fn pj_dump_reads_what_the_model_expects() {
    let seen = RefCell::new(BTreeMap::new());
    instr_tests::for_random(200, &program::any_program(), |program| {
        let (traced, expected) = (drive::trace(&program), expect::of(&program));
        prop_assert_eq!(Rows::read(&traced.paje()).differences(&expected.rows), [""; 0]);
        for kind in MISTAKES {
            let count = expected.mistakes.get(&kind).copied().unwrap_or(0);
            prop_assert_eq!(traced.count(kind), count, "{:?}", kind);
        }
        seen.borrow_mut().extend(expected.mistakes);
        Ok(())
    });
    assert_eq!(seen.into_inner().len(), MISTAKES.len(), "the programs must make every mistake");
}

#[test]
fn vite_accepts_a_sample() {
    instr_tests::for_random(16, &program::any_program(), |program| {
        proptest::prop_assert!(draw_with_vite(drive::trace(&program).paje_file()).contains("<svg"));
        Ok(())
    });
}
