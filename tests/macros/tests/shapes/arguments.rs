//! Receivers, traits and argument patterns.

use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;

use super::{recording, traced};

struct Counter(u8);

impl Counter {
    #[traced]
    fn new() -> Self {
        Self(1)
    }
    #[traced]
    fn owned(self) -> u8 {
        self.0
    }
    #[traced]
    fn changed(mut self) -> Self {
        self.0 += 1;
        self
    }
    #[traced]
    fn shared(&self) -> &u8 {
        &self.0
    }
    #[traced]
    fn unique(&mut self) -> &mut u8 {
        &mut self.0
    }
    #[traced]
    fn boxed(self: Box<Self>) -> Box<Self> {
        self
    }
    #[traced]
    fn counted(self: Rc<Self>) -> Option<Self> {
        Rc::into_inner(self)
    }
    #[traced]
    fn atomic(self: Arc<Self>) -> Option<Self> {
        Arc::into_inner(self)
    }
    #[traced]
    fn pinned(self: Pin<&mut Self>) -> &mut Self {
        self.get_mut()
    }
}

#[test]
fn every_receiver() {
    let states =
        ["new", "changed", "unique", "boxed", "counted", "atomic", "pinned", "shared", "owned"];
    let value = recording(&states, || {
        let mut counter = Counter::new().changed();
        *counter.unique() += 1;
        let counter = Rc::new(*Box::new(counter).boxed()).counted().unwrap();
        let mut counter = Arc::new(counter).atomic().unwrap();
        (*Pin::new(&mut counter).pinned().shared(), counter.owned())
    });
    assert_eq!(value, (3, 3));
}

#[test]
fn default_methods_and_trait_impls() {
    trait Shape {
        fn side(&self) -> Option<u8>;
        #[traced]
        fn name(&self) -> Option<&'static str> {
            Some("shape")
        }
    }
    impl<T: Copy + Into<u8>> Shape for (T,) {
        #[traced]
        fn side(&self) -> Option<u8> {
            Some(self.0.into())
        }
    }
    let shape: &dyn Shape = &(true,);
    let answers = recording(&["side", "name"], || (shape.side(), shape.name()));
    assert_eq!(answers, (Some(1), Some("shape")));
}

#[test]
fn patterns() {
    struct Point {
        x: u8,
    }
    #[traced]
    #[expect(clippy::toplevel_ref_arg, clippy::trivially_copy_pass_by_ref)]
    fn sum(_: u8, mut a: u8, ref b: u8, (c, _): (u8, u8), Point { x }: Point, &[e, ..]: &[u8; 2]) -> Option<u8> {
        a += b;
        a.checked_add(c + x + e)
    }
    assert_eq!(recording(&["sum"], || sum(0, 1, 2, (3, 0), Point { x: 4 }, &[5, 0])), Some(15));
}

#[test]
fn raw_names() {
    #[traced]
    fn r#match(r#type: u8) -> Option<u8> {
        r#type.checked_sub(1)
    }
    assert_eq!(recording(&["match"], || r#match(1)), Some(0));
}

#[test]
fn conditional_parameters() {
    #[traced]
    fn configured(#[cfg(any())] comm: Missing, #[cfg(test)] present: u8) -> Option<u8> {
        present.checked_sub(1)
    }
    assert_eq!(recording(&["configured"], || configured(1)), Some(0));
}

#[test]
fn names_that_the_expansion_uses() {
    #[traced]
    fn clashing(instr_guard: u8, instr_result: u8, ret: u8) -> Option<u8> {
        'instr_body: {
            if ret == 0 {
                break 'instr_body;
            }
            return Some(instr_guard + instr_result + ret);
        }
        None
    }
    assert_eq!(recording(&["clashing"], || clashing(1, 2, 3)), Some(6));
}
