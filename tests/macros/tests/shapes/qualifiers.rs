//! Qualifiers and attributes.
#![allow(unsafe_code, reason = "unsafe functions are among the shapes")]

use std::panic::Location;

use super::{recording, traced};

#[test]
fn unsafe_functions() {
    #[traced]
    #[deny(unsafe_op_in_unsafe_fn, unused_unsafe)]
    unsafe fn read(pointer: *const u8) -> Option<u8> {
        // SAFETY: the caller gives a null pointer or a valid one.
        unsafe { pointer.as_ref() }.copied()
    }
    // SAFETY: the pointer comes from a reference.
    assert_eq!(recording(&["read"], || unsafe { read(&7) }), Some(7));
}

#[test]
fn an_abi_and_a_symbol() {
    #[traced]
    #[unsafe(export_name = concat!(module_path!(), "::exported"))]
    extern "C" fn successor(number: u8) -> u8 {
        number + 1
    }
    unsafe extern "C" {
        #[link_name = concat!(module_path!(), "::exported")]
        safe fn imported(number: u8) -> u8;
    }
    assert_eq!(recording(&["successor"], || imported(1)), 2);
}

#[test]
fn track_caller_above_and_below() {
    #[traced]
    #[track_caller]
    fn below() -> Option<u32> {
        Location::caller().line().checked_add(0)
    }
    #[cfg_attr(test, track_caller)]
    #[traced]
    fn above() -> Option<u32> {
        Location::caller().line().checked_add(0)
    }
    let (lines, line) = (recording(&["below", "above"], || [below(), above()]), line!());
    assert_eq!(lines, [Some(line); 2]);
}

#[test]
fn inner_and_outer_attributes() {
    /// Documented before.
    #[inline]
    #[traced]
    #[must_use]
    #[allow(clippy::mixed_attributes_style)]
    /// Documented after.
    fn attributed() -> Option<u8> {
        //! Documented within.
        #![expect(non_snake_case)]
        let Odd = 1_u8;
        Odd.checked_add(1)
    }
    assert_eq!(recording(&["attributed"], attributed), Some(2));
}

#[test]
fn conditional_tails() {
    #[traced]
    fn chosen() -> Option<u8> {
        #[cfg(any())]
        return Some(0);
        #[cfg(test)]
        {
            1_u8.checked_add(1)
        }
        #[cfg(not(test))]
        {
            None
        }
    }
    assert_eq!(recording(&["chosen"], chosen), Some(2));
}
