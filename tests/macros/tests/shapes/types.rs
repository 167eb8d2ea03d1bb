//! Return types and generics.

use std::fmt::{Debug, Display};
use std::num::ParseIntError;

use super::{recording, traced};

#[test]
fn impl_trait_as_argument_and_as_result() {
    #[traced]
    fn doubled(items: impl IntoIterator<Item = impl Into<u32>>) -> impl Iterator<Item = u32> {
        items.into_iter().map(|item| item.into() * 2)
    }
    assert_eq!(recording(&["doubled"], || doubled([1_u8, 2]).sum::<u32>()), 6);
}

#[test]
fn impl_trait_inside_a_result_with_a_question_mark() {
    struct Node(&'static str);
    impl Node {
        #[traced]
        fn peers(&self) -> Result<impl Iterator<Item = u32>, ParseIntError> {
            Ok(0..self.0.parse()?)
        }
    }
    let counts = || ["3", "x"].map(|text| Node(text).peers().map(Iterator::count).ok());
    assert_eq!(recording(&["peers"; 2], counts), [Some(3), None]);
}

#[test]
fn impl_trait_at_any_depth() {
    #[traced]
    fn nested(number: &u8) -> Option<(Vec<impl Debug>, &(impl Display + Sync))> {
        if *number == 0 {
            return None;
        }
        Some((vec![*number], number))
    }
    let (list, number) = recording(&["nested"], || nested(&1)).unwrap();
    assert_eq!(format!("{list:?} {number}"), "[1] 1");
}

#[test]
fn returned_closures() {
    #[traced]
    fn adder(step: u32) -> impl Fn(u32) -> u32 {
        move |number| number + step
    }
    /// Where the result is read, the signature no longer tells the closure its parameters' types.
    #[traced]
    fn has_length(length: usize) -> impl Fn(&str) -> bool {
        move |text: &str| text.len() == length
    }
    /// A plain guard leaves the closure in tail position.
    #[instr_core::mpi_call(state = "MPI_BARRIER")]
    fn inferred() -> impl Fn(&str) -> &str {
        |text| text.strip_prefix('#').unwrap_or(text)
    }
    #[traced]
    fn trimmer() -> Box<dyn Fn(&str) -> &str> {
        Box::new(|text| text.trim())
    }
    assert_eq!(instr_core::capture(inferred).0("#a"), "a");
    assert!(recording(&["has_length"], || has_length(1)("a")));
    assert_eq!(recording(&["adder"], || adder(1)(2)), 3);
    assert_eq!(recording(&["trimmer"], || trimmer()(" a ")), "a");
}

#[test]
fn coercions_at_each_exit() {
    #[traced]
    fn boxed(kind: u8) -> Box<dyn Display> {
        if kind == 0 {
            return Box::new("zero");
        }
        if kind == 1 { Box::new(1.5) } else { Box::new(kind) }
    }
    #[traced]
    fn sliced(array: &[u8; 2]) -> &[u8] {
        array
    }
    let texts = recording(&["boxed"; 3], || [0, 1, 2].map(|kind| boxed(kind).to_string()));
    assert_eq!(texts, ["zero", "1.5", "2"]);
    assert_eq!(recording(&["sliced"], || sliced(&[1, 2])), [1, 2]);
}

#[test]
fn lifetimes_constants_and_where_clauses() {
    #[traced]
    fn pick<'a, T, const N: usize>(items: &'a [T; N], wanted: &T) -> Option<&'a T>
    where
        T: PartialEq,
    {
        items.iter().find(|item| *item == wanted)
    }
    let picked = recording(&["pick"; 2], || (pick(&[1, 2], &2), pick(&["a"], &"b")));
    assert_eq!(picked, (Some(&2), None));
}

#[test]
fn returned_mutable_borrows() {
    #[traced]
    fn last_or_new<T: Default>(items: &mut Vec<T>) -> Option<&mut T> {
        if items.is_empty() {
            items.push(T::default());
            return items.first_mut();
        }
        items.last_mut()
    }
    let mut items = Vec::<u8>::new();
    recording(&["last_or_new"], || *last_or_new(&mut items).unwrap() += 1);
    assert_eq!(items, [1]);
}

#[test]
fn generic_and_associated_results() {
    #[traced]
    fn call<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    #[traced]
    fn total<T: std::ops::Add>(left: T, right: T) -> T::Output {
        left + right
    }
    assert_eq!(recording(&["call"], || call(|| Some(1))), Some(1));
    assert_eq!(recording(&["total"], || total(1, 2)), 3);
}

#[test]
fn the_result_still_guides_inference() {
    #[traced]
    fn collected() -> Result<Vec<u8>, ParseIntError> {
        ["1", "2"].into_iter().map(str::parse).collect()
    }
    assert_eq!(recording(&["collected"], collected), Ok(vec![1, 2]));
}
