//! What a random program is, and how one is drawn.
//!
//! All ranks go through the same steps, and a step only waits for what that step or an earlier one
//! starts, so no program can deadlock. Ranks and communicators are picked by any number, taken
//! modulo how many there are: a program stays correct when shrinking removes some of it.

use proptest::array::uniform;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use super::collective::{Collective, Kind};
use crate::completing::Completion;

pub const MAX_RANKS: usize = 8;

/// A number of bytes for each rank.
pub type Sizes = [usize; MAX_RANKS];

#[derive(Clone, Debug)]
pub struct Program {
    pub ranks: usize,
    /// Each step, after the communicator that it runs on. The groups of one split all run it.
    pub steps: Vec<(usize, Step)>,
    /// How the requests that are left at the end are completed.
    pub last_completion: Completion,
}

#[derive(Clone, Debug)]
pub enum Step {
    Message(Transfer),
    /// Every rank sends to one, which takes any source and any tag.
    FanIn {
        to: usize,
        sizes: Sizes,
        ending: Option<Completion>,
    },
    /// A Sendrecv around a ring, or along a chain whose ends have nobody.
    Shift {
        sizes: Sizes,
        ring: bool,
    },
    Collective(Collective, Ending),
    Regroup(Regroup),
    /// A receive that nothing matches is cancelled.
    Cancel {
        ending: Option<Completion>,
    },
    /// The requests left for later are completed.
    Complete(Completion),
    Compute {
        flops: u32,
    },
    Sleep,
}

#[derive(Clone, Debug)]
pub struct Transfer {
    pub from: usize,
    pub to: usize,
    pub tag: i32,
    pub bytes: usize,
    pub mode: Mode,
    /// `None` is a non-blocking send whose request is freed.
    pub send: Option<Ending>,
    pub receive: Ending,
    pub matching: Matching,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    Standard,
    Synchronous,
    Buffered,
    Ready,
}

/// How a receive finds its message.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Matching {
    Exact,
    AnySource,
    AnyTag,
    AfterProbe,
    AfterIprobe,
}

/// Which form of an operation is called, and when it completes.
#[derive(Clone, Copy, Debug)]
pub enum Ending {
    Blocking,
    AtOnce(Completion),
    Later,
}

#[derive(Clone, Debug)]
pub enum Regroup {
    Dup,
    /// The ranks from `first` upwards, in reverse order.
    Create {
        first: usize,
    },
    Split {
        colours: [Option<usize>; MAX_RANKS],
        keys: [i64; MAX_RANKS],
    },
    /// The rows or the columns of a grid, which may leave some ranks out.
    GridSlice {
        rows: usize,
        keep_rows: bool,
    },
}

pub fn any_program() -> impl Strategy<Value = Program> {
    // Half of the steps stay on the world, whose collectives are written differently.
    let comm = prop_oneof![Just(0), 0..16_usize];
    (2..=MAX_RANKS, vec((comm, step()), 1..60), completion())
        .prop_map(|(ranks, steps, last_completion)| Program { ranks, steps, last_completion })
}

fn step() -> impl Strategy<Value = Step> {
    let maybe_completion = || option::weighted(0.7, completion());
    prop_oneof![
        10 => transfer().prop_map(Step::Message),
        2 => (rank(), sizes(), maybe_completion())
            .prop_map(|(to, sizes, ending)| Step::FanIn { to, sizes, ending }),
        2 => (sizes(), any::<bool>()).prop_map(|(sizes, ring)| Step::Shift { sizes, ring }),
        14 => (collective(), ending()).prop_map(|(call, ending)| Step::Collective(call, ending)),
        4 => regroup().prop_map(Step::Regroup),
        1 => maybe_completion().prop_map(|ending| Step::Cancel { ending }),
        3 => completion().prop_map(Step::Complete),
        1 => (0..1_000_000_u32).prop_map(|flops| Step::Compute { flops }),
        1 => Just(Step::Sleep),
    ]
}

fn transfer() -> impl Strategy<Value = Transfer> {
    use Matching::{AfterIprobe, AfterProbe, AnySource, AnyTag, Exact};
    let mode = select(&[Mode::Standard, Mode::Synchronous, Mode::Buffered, Mode::Ready]);
    let matching = select(&[Exact, Exact, AnySource, AnyTag, AfterProbe, AfterIprobe]);
    // Few tags, so that pending messages often share one.
    (rank(), rank(), 0..2, size(), mode, option::weighted(0.9, ending()), ending(), matching)
        .prop_map(|(from, to, tag, bytes, mode, send, receive, matching)| Transfer {
            from,
            to,
            tag,
            bytes,
            mode,
            send,
            receive,
            matching,
        })
}

fn collective() -> impl Strategy<Value = Collective> {
    (select(Kind::ALL), rank(), sizes()).prop_map(|(kind, root, sizes)| Collective {
        kind,
        root,
        sizes,
    })
}

fn regroup() -> impl Strategy<Value = Regroup> {
    let split = (uniform(option::weighted(0.85, 0..2_usize)), uniform(0..4_i64));
    prop_oneof![
        Just(Regroup::Dup),
        (0..3_usize).prop_map(|first| Regroup::Create { first }),
        split.prop_map(|(colours, keys)| Regroup::Split { colours, keys }),
        (1..4_usize, any::<bool>())
            .prop_map(|(rows, keep_rows)| Regroup::GridSlice { rows, keep_rows }),
    ]
}

fn ending() -> impl Strategy<Value = Ending> {
    prop_oneof![
        3 => Just(Ending::Blocking),
        1 => completion().prop_map(Ending::AtOnce),
        2 => Just(Ending::Later),
    ]
}

fn completion() -> impl Strategy<Value = Completion> {
    select(Completion::ALL)
}

fn rank() -> impl Strategy<Value = usize> {
    0..MAX_RANKS
}

/// Sizes on both sides of 64 KiB, and right at it. Unboxed, arrays of them overflow the stack.
fn size() -> BoxedStrategy<usize> {
    prop_oneof![
        1 => Just(0),
        4 => 1..2000_usize,
        2 => 65_535..=65_536_usize,
        2 => 65_537..150_000_usize,
    ]
    .boxed()
}

fn sizes() -> impl Strategy<Value = Sizes> {
    prop_oneof![1 => size().prop_map(|size| [size; MAX_RANKS]), 3 => uniform(size())]
}
