//! The ways out of a function.

use std::convert::Infallible;
use std::error::Error;
use std::num::ParseIntError;
use std::ops::ControlFlow;
use std::panic::{Location, catch_unwind};

use super::{recording, traced};

#[test]
fn early_returns_and_question_marks() {
    #[traced]
    fn parse(text: &str) -> Result<u32, Box<dyn Error>> {
        if text.is_empty() {
            return Ok(0);
        }
        let Some(digits) = text.strip_prefix('#') else { return Err("no mark".into()) };
        Ok(digits.parse()?)
    }
    let values = recording(&["parse"; 4], || ["", "7", "#x", "#7"].map(|text| parse(text).ok()));
    assert_eq!(values, [Some(0), None, None, Some(7)]);
}

#[test]
fn question_marks_on_other_types() {
    #[traced]
    fn second(items: &[u8]) -> Option<u8> {
        Some(items.get(1)? + 1)
    }
    #[traced]
    fn step(flow: ControlFlow<u8, u8>) -> ControlFlow<u8, u8> {
        ControlFlow::Continue(flow? + 1)
    }
    assert_eq!(recording(&["second"; 2], || (second(&[]), second(&[1, 2]))), (None, Some(3)));
    assert_eq!(recording(&["step"], || step(ControlFlow::Break(1))), ControlFlow::Break(1));
}

#[test]
fn a_return_inside_a_macro() {
    macro_rules! ensure {
        ($condition:expr) => {
            if !$condition {
                return Err("refused");
            }
        };
    }
    #[traced]
    fn half(even: u8) -> Result<u8, &'static str> {
        ensure!(even.is_multiple_of(2));
        Ok(even / 2)
    }
    assert_eq!(recording(&["half"; 2], || (half(3), half(4))), (Err("refused"), Ok(2)));
}

#[test]
fn returns_of_closures_and_inner_functions_stay_theirs() {
    #[traced]
    fn outer(number: u8) -> Option<u8> {
        fn inner(number: u8) -> u8 {
            if number == 0 {
                return 10;
            }
            number
        }
        let closure = |number: u8| {
            if number == 10 {
                return 20;
            }
            number
        };
        closure(inner(number)).checked_add(1)
    }
    assert_eq!(recording(&["outer"], || outer(0)), Some(21));
}

#[test]
fn returns_from_loops_and_of_loops() {
    #[traced]
    fn find(rows: &[&[u8]]) -> Option<u8> {
        let mut count = 0;
        'rows: for row in rows {
            for &item in *row {
                match item {
                    0 => continue 'rows,
                    1 => break,
9 => {}
                    2 => return loop { count += 1; if count == 3 { break Some(count); } },
                    _ => return Some(item),
                }
            }
        }
        None
    }
    assert_eq!(recording(&["find"], || find(&[&[0, 5], &[1, 5], &[9, 2]])), Some(3));
}

#[test]
fn a_body_that_ends_in_return_or_never_ends() {
    #[traced]
    #[allow(clippy::needless_return)]
    fn returned(text: &str) -> Result<u8, ParseIntError> {
        return text.parse();
    }
    #[traced]
    fn unwritten() -> Option<u8> {
        unimplemented!()
    }
    assert_eq!(recording(&["returned"], || returned("1")), Ok(1));
    assert!(recording(&["unwritten"], || catch_unwind(unwritten)).is_err());
}

#[test]
fn a_panic_keeps_its_payload() {
    #[traced]
    fn fail(code: u8) -> Option<u8> {
        std::panic::panic_any(code)
    }
    let payload = recording(&["fail"], || catch_unwind(|| fail(7))).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&7_u8));
}

#[test]
fn locations_stay_the_users() {
    #[traced]
    fn here() -> Option<u32> {
        Some(Location::caller().line())
    }
    assert_eq!(recording(&["here"], here), Some(line!() - 2));
}

#[test]
fn functions_that_cannot_return() {
    #[traced]
    fn never() -> ! {
        panic!("never")
    }
    #[traced]
    fn uninhabited() -> Infallible {
        panic!("uninhabited")
    }
    assert!(recording(&["never"], || catch_unwind(|| never())).is_err());
    assert!(recording(&["uninhabited"], || catch_unwind(uninhabited)).is_err());
}

#[test]
fn empty_and_recursive_bodies() {
    #[traced]
    fn empty() {}
    #[traced]
    fn factorial(n: u64) -> u64 {
        if n == 0 { 1 } else { n * factorial(n - 1) }
    }
    recording(&["empty"], empty);
    // Only the outermost of nested operations shows.
    let calls = if matches!(super::TECHNIQUE, "outcome" | "closure") { 1 } else { 4 };
    assert_eq!(recording(&vec!["factorial"; calls], || factorial(3)), 6);
}
