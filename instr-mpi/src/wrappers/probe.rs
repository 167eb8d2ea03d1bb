//! Times a sample of the wrappers, so that their cost can be taken off the program's time.

use std::cell::Cell;

use instr_core::__private::mpi::{OverheadSample, RealCall};
use instr_core::Container;
use instr_core::mpi::Rank;
use instr_trace::os::counter::TickSource;

/// One call in so many is timed. It is a prime, so that a loop has each of its calls timed in turn.
const PERIOD: u32 = 61;

thread_local! {
    static COUNTDOWN: Cell<u32> = const { Cell::new(PERIOD / 4) };
}

/// The ticks at which a wrapper began, called the library and got its answer, if it is timed.
pub struct Probe(Option<[Cell<u64>; 3]>);

impl Probe {
    #[inline(always)]
    pub fn begin() -> Self {
        let left =
            COUNTDOWN.with(|count| count.replace(count.get().checked_sub(1).unwrap_or(PERIOD - 1)));
        Self((left == 0).then(|| [TickSource::best().ticks(), 0, 0].map(Cell::new)))
    }

    #[inline(always)]
    pub fn around_library<R>(&self, call: impl FnOnce() -> R) -> R {
        self.mark(1);
        let result = call();
        self.mark(2);
        result
    }

    #[inline(always)]
    fn mark(&self, index: usize) {
        if let Some(ticks) = &self.0 {
            ticks[index].set(TickSource::best().ticks());
        }
    }

    #[inline(always)]
    pub fn end(&self, rank: &Container<Rank>) {
        if let Some([entered, called, answered]) = &self.0 {
            let ticks = [entered.get(), called.get(), answered.get(), TickSource::best().ticks()];
            RealCall::add_overhead_sample(rank, OverheadSample(ticks));
        }
    }
}
