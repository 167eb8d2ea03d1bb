//! Every shape of function, bare and under each way of running its body.
//!
//! The same files are compiled in editions 2021 and 2024, and with the `off` feature. Clippy's run
//! over them is part of the test: no lint may be new, and each `#[expect]` must still be met.
#![deny(warnings, clippy::pedantic, clippy::nursery)]
#![deny(unused_results, trivial_casts, let_underscore_drop, unreachable_code)]
#![allow(clippy::duplicate_mod, reason = "each technique has its own copy")]
#![allow(
    clippy::missing_const_for_fn,
    clippy::unused_async,
    clippy::unnecessary_wraps,
    reason = "the shapes are minimal"
)]

mod support;

/// What the techniques that read the result record of it.
#[derive(instr_core::Extra)]
struct Returned {
    bytes: usize,
}

impl Returned {
    fn of<T>(_: &T) -> Self {
        Self { bytes: size_of::<T>() }
    }
}

macro_rules! techniques {
    ($($technique:ident)*) => {$(
        #[path = "."]
        mod $technique {
            use instr_techniques::$technique as traced;

            const TECHNIQUE: &str = stringify!($technique);

            /// Runs `work`, and asserts that it leaves just these states.
            #[track_caller]
            fn recording<R>(states: &[&str], work: impl FnOnce() -> R) -> R {
                crate::support::recording(TECHNIQUE, states, work)
            }

            mod arguments;
            pub mod drops;
            mod exits;
            mod futures;
            mod lints;
            mod qualifiers;
            mod surroundings;
            mod types;
        }
    )*};
}

techniques!(bare guard outcome block closure);

#[test]
fn the_techniques_that_read_the_result_do() {
    #[instr_techniques::closure]
    fn wide() -> u64 {
        1
    }
    let (_, trace) = instr_core::capture(wide);
    let extra: Vec<_> = trace.states().iter().flat_map(|state| state.extra.clone()).collect();
    let expected = support::is_on().then(|| ("bytes".to_owned(), "8".to_owned()));
    assert_eq!(extra, Vec::from_iter(expected));
}
