//! The user's warnings stay, and none is added.

use super::{recording, traced};
use crate::support::block_on;

#[test]
fn warnings_about_parameters_stay() {
    #[traced]
    fn plain(#[expect(unused_variables)] unused: u8, #[expect(unused_mut)] mut fixed: u8) -> Option<u8> {
        fixed.checked_add(1)
    }
    #[traced]
    async fn later(#[expect(unused_variables)] unused: u8, #[expect(unused_mut)] mut fixed: u8) -> u8 {
        fixed
    }
    let work = || (plain(0, 1), block_on(later(0, 1)));
    assert_eq!(recording(&["plain", "later"], work), (Some(2), 1));
}

#[test]
fn warnings_about_the_body_stay() {
    #[traced]
    #[expect(unreachable_code, unused_must_use, clippy::cast_possible_truncation)]
    #[expect(clippy::needless_pass_by_value, clippy::ptr_arg)]
    fn careless(text: String, list: &Vec<u8>) -> Option<u8> {
        text.parse::<u8>();
        return (list.len() as u8).checked_add(1);
        None
    }
    assert_eq!(recording(&["careless"], || careless(String::new(), &vec![])), Some(1));
}

#[traced]
#[expect(dead_code)]
fn never_called() {}

#[test]
fn leading_items_stay_ahead_of_every_statement() {
    #[traced]
    async fn later(number: u8) -> Option<u8> {
        use std::ops::Add;
        const ONE: u8 = 1;
        ONE.add(number).checked_add(1)
    }
    #[traced]
    fn plain() -> Option<u8> {
        struct Local(u8);
        Local(1).0.checked_add(1)
    }
    let work = || (block_on(later(1)), plain());
    assert_eq!(recording(&["later", "plain"], work), (Some(3), Some(2)));
}

#[forbid(unsafe_code, unused, unused_qualifications, nonstandard_style, rust_2018_idioms)]
mod forbidding {
    #[super::traced]
    pub fn strict(number: u8) -> Option<u8> {
        number.checked_add(1)
    }

    #[super::traced]
    pub async fn strict_later((number, _): (u8, u8), _unused: u8) -> Option<u8> {
        number.checked_add(1)
    }
}

#[test]
fn lints_may_be_forbidden() {
    let work = || (forbidding::strict(1), block_on(forbidding::strict_later((2, 0), 0)));
    assert_eq!(recording(&["strict", "strict_later"], work), (Some(2), Some(3)));
}
