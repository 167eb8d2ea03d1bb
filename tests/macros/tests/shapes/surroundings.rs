//! Functions that macros write, and modules that change what names mean.

use super::{recording, traced};
use crate::support::block_on;

#[test]
fn fragments_of_macro_rules() {
    struct Wrapper(u8);
    macro_rules! method {
        ($visibility:vis $name:ident($this:ident, $argument:pat) -> $output:ty $body:block) => {
            impl Wrapper {
                #[traced]
                $visibility fn $name(&$this, $argument: u8) -> $output $body
            }
        };
    }
    method!(add(self, step) -> Option<u8> {
        if step == 0 {
            return None;
        }
        self.0.checked_add(step)
    });
    assert_eq!(recording(&["add"; 2], || [0, 2].map(|step| Wrapper(1).add(step))), [None, Some(3)]);
}

#[test]
fn fragments_keep_their_precedence_and_their_place() {
    macro_rules! functions {
        ($item:item $factor:expr) => {
            #[traced]
            fn twice(number: u8) -> Option<u8> {
                $item
                if number == 0 {
                    return Some($factor * 2);
                }
                None
            }
            #[traced]
            async fn later(number: u8) -> u8 {
                $item
                number.max($factor * number)
            }
        };
    }
    functions!(const ONE: u8 = 1; ONE + 2);
    assert_eq!(recording(&["twice", "later"], || (twice(0), block_on(later(3)))), (Some(6), 9));
}

#[test]
fn a_macro_defined_in_the_body_sees_the_parameters() {
    #[traced]
    async fn square(number: u8) -> u8 {
        macro_rules! given {
            () => {
                number
            };
        }
        given!() * given!()
    }
    assert_eq!(recording(&["square"], || block_on(square(3))), 9);
}

#[no_implicit_prelude]
#[allow(dead_code, non_camel_case_types, unused_macros)]
mod shadowing {
    mod core {}
    mod std {}
    mod instr_core {}
    struct Box;
    struct Option;
    struct Some;
    struct None;
    struct Ok;
    struct Err;
    struct bool;
    pub struct Result(pub u8);
    macro_rules! concat {
        () => {};
    }
    macro_rules! line {
        () => {};
    }

    #[super::traced]
    pub fn shadowed() -> Result {
        Result(1)
    }

    #[super::traced]
    pub async fn shadowed_later() -> Result {
        Result(2)
    }
}

#[test]
fn a_module_that_shadows_the_prelude() {
    let work = || (shadowing::shadowed().0, block_on(shadowing::shadowed_later()).0);
    assert_eq!(recording(&["shadowed", "shadowed_later"], work), (1, 2));
}
