//! `#[state]` on `impl` blocks.

use std::cmp::Ordering;
use std::fmt::{self, Display};

use instr_core::{Container, ContainerType, Tracer, capture, mpi_call, state, state as traced};

use crate::{simulated, timeline};

struct Index<T>(Vec<T>);

macro_rules! method {
    ($name:ident) => {
        fn $name() {}
    };
}

#[state]
impl<T: Ord> Index<T>
where
    T: Clone,
{
    #![allow(clippy::unused_self)]

    const EMPTY: Self = Self(const { Vec::new() });

    fn load(keys: &[T]) -> Self {
        let mut index = Self::EMPTY;
        index.0.extend_from_slice(keys);
        index.sort();
        index
    }

    fn sort(&mut self) {
        self.0.sort();
    }

    const fn constant(&self) {}

    #[state(skip)]
    fn skipped(&self) {}

    #[cfg_attr(test, state(skip))]
    fn skipped_in_tests(&self) {}

    #[traced("renamed")]
    fn own_name(&self) {}

    #[mpi_call(state = "MPI_BARRIER")]
    fn barrier(&self) {}

    #[cfg(any())]
    fn absent(&self) -> Missing {}

    method!(from_a_macro);
}

#[state]
impl<T> Display for &Index<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} keys", self.0.len())
    }
}

#[test]
fn every_method_is_named_after_itself() {
    let (text, trace) = capture(|| (&Index::load(&[2, 1])).to_string());
    let states: Vec<_> = trace.states().iter().map(|state| (&*state.name, state.depth)).collect();
    assert_eq!((&*text, states), ("2 keys", vec![("load", 0), ("sort", 1), ("fmt", 0)]));
}

#[test]
fn some_methods_are_passed_over() {
    let ((), trace) = capture(|| {
        let index = Index::<u8>::EMPTY;
        index.constant();
        index.skipped();
        index.skipped_in_tests();
        Index::<u8>::from_a_macro();
    });
    assert_eq!(trace.states(), []);
}

#[test]
fn a_methods_own_attribute_takes_the_place_of_the_blocks() {
    let ((), trace) = capture(|| {
        Index::<u8>::EMPTY.own_name();
        Index::<u8>::EMPTY.barrier();
    });
    assert_eq!(trace.state_names(), ["renamed", "MPI_BARRIER"]);
}

#[test]
fn a_call_site_has_the_type_and_the_methods_line() {
    struct Lost;
    #[state]
    impl Lost {
        fn plain() {}
        #[state("other")]
        fn renamed() {}
    }
    let line = line!();
    let trace = simulated(|_, _| [Lost::plain, Lost::renamed].iter().for_each(|call| call()));
    let sites = trace.report().problems().iter().filter_map(|problem| problem.site());
    let sites: Vec<_> = sites.map(|site| (site.function().unwrap(), line - site.line())).collect();
    let expected = [
        ("attributes::impl_blocks::Lost::plain", 4),
        ("attributes::impl_blocks::Lost::renamed", 3),
    ];
    assert_eq!(sites, expected);
}

#[test]
fn a_filter_can_name_the_type() {
    let builder = Tracer::builder().filter("off,attributes::impl_blocks::Index::sort=on");
    let (_, trace) = builder.capture(|tracer| tracer.rank(0).run(|| Index::load(&[1]))).unwrap();
    assert_eq!(trace.state_names(), ["sort"]);
}

#[test]
fn the_blocks_keys_apply_to_each_method() {
    #[derive(ContainerType)]
    struct Node;
    struct Server {
        row: Container<Node>,
        now: f64,
    }
    #[state(container = self.row, time = self.now)]
    impl Server {
        fn serve(&mut self, seconds: f64) {
            self.now += seconds;
        }
    }
    let trace = simulated(|tracer, _| Server { row: tracer.create("a"), now: 1.0 }.serve(2.0));
    assert_eq!(timeline(&trace), [("serve", "a", 1.0, 3.0)]);
}

#[test]
fn a_block_that_a_macro_writes() {
    struct Scale;
    macro_rules! block {
        ($owner:ty, $factor:expr, $($member:item)*) => {
            #[state]
            impl $owner {
                $($member)*
                fn apply(number: u8) -> u8 {
                    $factor * number + Self::offset()
                }
            }
        };
    }
    block! { Scale, 1 + 2, const OFFSET: u8 = 1; fn offset() -> u8 { Self::OFFSET } }
    let (value, trace) = capture(|| Scale::apply(3));
    assert_eq!((value, trace.state_names()), (10, vec!["apply", "offset"]));
}

/// Clippy wants these two bodies just as they are.
#[test]
fn canonical_clone_and_partial_cmp_draw_no_lint() {
    #[derive(Copy, PartialEq, Eq)]
    struct Level(u8);
    #[state]
    #[expect(clippy::expl_impl_clone_on_copy)]
    impl Clone for Level {
        fn clone(&self) -> Self {
            *self
        }
    }
    #[state]
    impl PartialOrd for Level {
        fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
            Some(self.cmp(other))
        }
    }
    #[state]
    impl Ord for Level {
        fn cmp(&self, other: &Self) -> Ordering {
            self.0.cmp(&other.0)
        }
    }
    let (is_less, trace) = capture(|| Clone::clone(&Level(1)) < Level(2));
    assert_eq!((is_less, trace.state_names()), (true, vec!["clone", "partial_cmp", "cmp"]));
}
