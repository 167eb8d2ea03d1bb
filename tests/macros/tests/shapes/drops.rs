//! The order in which arguments, locals and temporaries are dropped is that of the bare function.
#![allow(clippy::needless_pass_by_value, reason = "the arguments are there to be dropped")]

use std::cell::RefCell;

use super::{TECHNIQUE, recording, traced};
use crate::bare::drops as bare;
use crate::support::{Noisy, block_on, dropped_by, pause, poll_once};

#[allow(dead_code, reason = "the first field is there to be dropped")]
pub struct Pair(Noisy, Noisy);

fn pair() -> Pair {
    Pair(Noisy("left"), Noisy("right"))
}

/// Defines `$name`, which returns what `$run` drops, and a test that compares that with the bare one.
macro_rules! same_order {
    ($($test:ident: $name:ident drops $count:literal in $run:expr;)*) => {$(
        pub fn $name() -> Vec<&'static str> {
            dropped_by(|| $run)
        }

        #[test]
        fn $test() {
            let order = recording(&["shape"], $name);
            assert_eq!((order.len(), order), ($count, bare::$name()));
        }
    )*};
}

same_order! {
    arguments_locals_and_temporaries: plain drops 7 in
        plain::shape(Noisy("unused"), Noisy("wild"), pair(), Noisy("used"));
    an_early_return: early drops 3 in early::shape(Noisy("first"), Noisy("second"));
    an_async_function_that_completes: completed drops 9 in
        block_on(pair().shape(Noisy("unused"), Noisy("wild"), pair(), Noisy("used")));
    an_async_function_that_is_cancelled: cancelled drops 8 in
        poll_once(std::pin::pin!(pair().shape(Noisy("unused"), Noisy("wild"), pair(), Noisy("used")))).is_pending();
    a_returned_block: returned drops 4 in block_on(returned::shape(Noisy("kept"), Noisy("left")));
}

mod plain {
    use super::{Noisy, Pair, traced};

    #[traced]
    pub fn shape(_unused: Noisy, _: Noisy, Pair(_, right): Pair, used: Noisy) -> Option<usize> {
        let local = Noisy("local");
        Noisy("temporary").len().checked_add(used.len() + local.len() + right.len())
    }
}

mod early {
    use super::{Noisy, traced};

    #[traced]
    pub fn shape(first: Noisy, second: Noisy) -> Option<usize> {
        let local = Noisy("local");
        if first.len() < second.len() {
            return Some(local.len());
        }
        None
    }
}

mod returned {
    use super::{Noisy, pause, traced};

    #[traced]
    pub fn shape(kept: Noisy, left: Noisy) -> impl std::future::Future<Output = Option<usize>> {
        let length = left.len();
        async move {
            let local = Noisy("local");
            pause().await;
            Noisy("temporary").len().checked_add(kept.len() + local.len() + length)
        }
    }
}

impl Pair {
    #[traced]
    async fn shape(self, _unused: Noisy, _: Noisy, Self(_, right): Self, used: Noisy) -> Option<usize> {
        let local = Noisy("local");
        pause().await;
        Noisy("temporary").len().checked_add(used.len() + local.len() + right.len() + self.1.len())
    }
}

#[test]
fn a_tail_may_borrow_an_argument() {
    #[traced]
    fn read(cell: RefCell<u8>) -> Option<u8> {
        cell.borrow().checked_add(1)
    }
    #[traced]
    #[allow(clippy::future_not_send, reason = "a body that is a block of its own borrows `cell`")]
    async fn read_later(cell: RefCell<u8>) -> Option<u8> {
        cell.borrow().checked_add(1)
    }
    let values = || (read(1.into()), block_on(read_later(2.into())));
    assert_eq!(recording(&["read", "read_later"], values), (Some(2), Some(3)));
}

/// The manual names this as the one thing that a closure changes.
#[test]
fn only_a_closure_drops_early_an_argument_that_some_paths_consume() {
    #[traced]
    fn consume(first: Noisy, _second: Noisy, wanted: bool) -> Option<Noisy> {
        if wanted {
            return Some(first);
        }
        None
    }
    let work = || dropped_by(|| consume(Noisy("first"), Noisy("second"), false));
    let is_closure = TECHNIQUE == "closure" && crate::support::is_on();
    let expected = if is_closure { ["first", "second"] } else { ["second", "first"] };
    assert_eq!(recording(&["consume"], work), expected);
}
