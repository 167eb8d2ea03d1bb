//! Async functions, and functions that return a future.
#![allow(clippy::manual_async_fn, reason = "that is one of the shapes")]

use std::cell::Cell;
use std::error::Error;
use std::fmt::Display;
use std::future::Future;
use std::panic::{UnwindSafe, catch_unwind};
use std::pin::{Pin, pin};
use std::rc::Rc;

use super::{recording, traced};
use crate::support::{block_on, pause, poll_once};

#[traced]
async fn parse(text: &str) -> Result<Box<dyn Display>, Box<dyn Error>> {
    pause().await;
    if text.is_empty() {
        return Ok(Box::new("empty"));
    }
    Ok(Box::new(text.parse::<u8>()?))
}

#[test]
fn one_state_on_each_way_out() {
    let shown = |text| block_on(parse(text)).map(|value| value.to_string()).ok();
    let values = recording(&["parse"; 3], || ["", "x", "7"].map(shown));
    assert_eq!(values, [Some("empty".into()), None, Some("7".into())]);
}

#[test]
fn the_state_runs_from_the_first_poll_to_cancellation() {
    recording(&[], || drop(parse("never polled")));
    assert!(recording(&["parse"], || poll_once(pin!(parse("cancelled"))).is_pending()));
}

#[test]
fn a_future_that_panics() {
    #[traced]
    async fn fail() -> ! {
        pause().await;
        panic!("failed")
    }
    assert!(recording(&["fail"], || catch_unwind(|| block_on(fail()))).is_err());
}

#[test]
fn auto_traits_stay() {
    fn sendable<F: Future + Send>(future: F) -> F {
        future
    }
    fn shareable<F: Future + Send + Sync + UnwindSafe>(future: F) -> F {
        future
    }
    #[traced]
    async fn unshared(cell: Cell<u8>) -> Option<u8> {
        pause().await;
        cell.into_inner().checked_add(1)
    }
    #[traced]
    async fn unsendable_result(number: u8) -> Option<Rc<u8>> {
        pause().await;
        number.checked_add(1).map(Rc::new)
    }
    assert_eq!(recording(&["unshared"], || block_on(sendable(unshared(1.into())))), Some(2));
    let value = recording(&["unsendable_result"], || block_on(shareable(unsendable_result(1))));
    assert_eq!(value, Some(2.into()));
}

#[test]
fn patterns_borrows_and_impl_trait() {
    #[traced]
    #[allow(clippy::toplevel_ref_arg)]
    async fn push<T: From<u8> + Send>(
        items: &mut Vec<T>,
        mut r#in: u8,
        (ref mut step, _): (u8, u8),
        ref last: u8,
        #[cfg(any())] absent: Missing,
        more: impl Into<u8> + Send,
    ) -> Option<&mut T> {
        *step += 1;
        r#in += *step + last + more.into();
        pause().await;
        items.push(r#in.into());
        items.last_mut()
    }
    #[traced]
    async fn digits(text: &str) -> Result<impl Iterator<Item = u8>, std::num::ParseIntError> {
        Ok(0..text.parse()?)
    }
    let mut items = Vec::<u16>::new();
    let last = recording(&["push"], || block_on(push(&mut items, 1, (2, 0), 3, true)).copied());
    assert_eq!(last, Some(8));
    assert_eq!(recording(&["digits"], || block_on(digits("3")).map(Iterator::count)), Ok(3));
}

#[test]
fn methods_and_trait_methods() {
    trait Source {
        #[traced]
        async fn name(&self) -> &'static str {
            "source"
        }
        async fn next(&mut self) -> Option<u8>;
    }
    struct Count(u8);
    impl Source for Count {
        #[traced]
        async fn next(&mut self) -> Option<u8> {
            self.0 = self.0.checked_sub(1)?;
            Some(self.0)
        }
    }
    impl Count {
        #[traced]
        async fn bumped(mut self) -> Self {
            self.0 += 1;
            self
        }
    }
    let work = async {
        let mut count = Count(1).bumped().await;
        (count.next().await, count.name().await)
    };
    assert_eq!(recording(&["bumped", "next", "name"], || block_on(work)), (Some(1), "source"));
}

#[test]
fn a_returned_block_is_traced_and_its_making_is_not() {
    #[traced]
    fn length(comm: &str) -> impl Future<Output = Option<usize>> + Send + 'static {
        let length = comm.len();
        async move {
            pause().await;
            Some(length.checked_sub(1)? + 1)
        }
    }
    recording(&[], || drop(length("never polled")));
    assert_eq!(recording(&["length"; 2], || ["", "ab"].map(length).map(block_on)), [None, Some(2)]);
}

#[test]
fn boxed_blocks() {
    type Boxed<T> = Pin<Box<dyn Future<Output = T>>>;
    trait FutureExt: Future + Sized + 'static {
        fn boxed(self) -> Boxed<Self::Output> {
            Box::pin(self)
        }
    }
    impl<F: Future + 'static> FutureExt for F {}
    #[traced]
    fn by_method() -> Boxed<u8> {
        async { 3_u8 }.boxed()
    }
    #[traced]
    fn spelled_out() -> Pin<Box<dyn Future<Output = u8>>> {
        Box::pin(async { 1 })
    }
    #[traced]
    fn aliased(text: &'static str) -> Boxed<Result<u8, std::num::ParseIntError>> {
        Box::pin(async move { Ok(text.parse::<u8>()? + 1) })
    }
    recording(&[], || drop((by_method(), spelled_out(), aliased("never polled"))));
    assert_eq!(recording(&["by_method"], || block_on(by_method())), 3);
    assert_eq!(recording(&["spelled_out"], || block_on(spelled_out())), 1);
    let values = recording(&["aliased"; 2], || ["1", "x"].map(|text| block_on(aliased(text)).ok()));
    assert_eq!(values, [Some(2), None]);
}

#[test]
fn any_other_future_is_a_plain_value() {
    #[traced]
    fn ready() -> impl Future<Output = u8> {
        std::future::ready(1)
    }
    assert_eq!(block_on(recording(&["ready"], ready)), 1);
}
