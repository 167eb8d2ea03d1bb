//! The fast path for plain states that simply nest on their containers' own rows.

use std::io;

use super::States;
use crate::journal::{Batch, Context, MAX_RUNS};
use crate::model::{SiteId, ValueId};
use crate::order::lanes::Call;
use crate::order::outlet::Outlet;

/// Calls that nest deeper within one batch take the slow path now and then.
const STACK_SLOTS: usize = 32;

/// For each run, the value and the site of the calls that have begun in a batch, from slot 1 on.
/// Slot 0 matches no call.
#[derive(Clone)]
pub(super) struct OpenInBatch(Box<[[u64; STACK_SLOTS]; MAX_RUNS]>);

impl Default for OpenInBatch {
    fn default() -> Self {
        Self(Box::new([[u64::MAX; STACK_SLOTS]; MAX_RUNS]))
    }
}

/// The numbers of the bits that are set.
fn runs_in(mut set: u32) -> impl Iterator<Item = u8> {
    const { assert!(MAX_RUNS <= u32::BITS as usize) };
    std::iter::from_fn(move || {
        let run = (set != 0).then(|| set.trailing_zeros() as u8);
        set &= set.wrapping_sub(1);
        run
    })
}

impl States {
    /// Does what `enter` and `exit` would for the first of `batch`, as long as they simply nest and
    /// `is_simple` holds for their contexts. It leaves the rest in `batch`.
    pub fn take_nested(
        &mut self,
        out: &mut Outlet<'_>,
        batch: &mut Batch<'_>,
        is_simple: impl Fn(Context) -> bool,
    ) -> io::Result<()> {
        // The runs that are known to have their containers' rows to themselves.
        let mut admitted = 0_u32;
        let (mut depths, mut taken, mut begun) = ([0_u8; MAX_RUNS], 0, 0);
        for next in batch.transitions {
            let run = usize::from(next.run) % MAX_RUNS;
            if admitted & 1 << run == 0 {
                let context = batch.context(next.run);
                if !is_simple(context)
                    || runs_in(admitted).any(|it| batch.context(it).container == next.container)
                    || !self.lanes(next.container).is_alone(context.task_id)
                {
                    break;
                }
                admitted |= 1 << run;
            }
            let (stack, depth) = (&mut self.begun.0[run], usize::from(depths[run]) % STACK_SLOTS);
            let call = u64::from(next.value.0) | u64::from(next.site.0) << 32;
            // Threads take turns at random, so a branch on `is_end` would be slow.
            let fits = (depth + 1 < STACK_SLOTS) & (!next.is_end | (stack[depth] == call));
            if fits {
                stack[depth + 1] = call;
                depths[run] = depth as u8 + 1 - 2 * u8::from(next.is_end);
                begun += u64::from(!next.is_end);
            } else {
                let (value, state_type) = (next.value, out.catalog.values[next.value].owner);
                if depth > 0
                    || !self.lanes(next.container).end_innermost(state_type, value, next.site)
                {
                    break;
                }
                // The call below may be another task's.
                admitted &= !(1 << run);
                self.rest_if_idle(next.container);
            }
            taken += 1;
        }
        for run in runs_in(admitted) {
            let Context { container, task_id, .. } = batch.context(run);
            for slot in 1..=usize::from(depths[usize::from(run)]) {
                let call = self.begun.0[usize::from(run)][slot];
                let (value, site) = (ValueId(call as u32), SiteId((call >> 32) as u32));
                let (frame, lanes) = (self.frame(value, site, false, true), self.lanes(container));
                lanes.begin(0, Call { task_id, site, serial: frame.serial });
                lanes.lanes[0].stack(out.catalog.values[value].owner).push(frame);
            }
            self.rest_if_idle(container);
        }
        let nested = batch.transitions.split_off(..taken).unwrap_or_default();
        let Some(last) = nested.last() else { return Ok(()) };
        out.counts.states += begun;
        out.now = last.time;
        out.sink.batch(out.catalog, nested)
    }
}
