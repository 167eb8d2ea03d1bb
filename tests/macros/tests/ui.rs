//! Each mistake that the macros catch, with its message.
//!
//! The compiler's wording drifts; the `.stderr` files are those of Rust 1.95. After a change, run
//! with `TRYBUILD=overwrite` and read the difference.

#[test]
fn mistakes_are_explained() {
    trybuild::TestCases::new().compile_fail("tests/ui/*.rs");
}
