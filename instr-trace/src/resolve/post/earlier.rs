//! Reads what a checkpoint says about the calls before it.

use rustc_hash::FxHashMap;

use super::StepBuilder;
use super::arguments::Arguments;
use crate::journal::{Nesting, Record};
use crate::model::Peer;
use crate::report::Findings;
use crate::resolve::step::{Mark, Step, StepId, StepKind};

/// The calls that a bounded journal has dropped.
#[derive(Clone, Default)]
pub(in crate::resolve) struct EarlierCalls {
    /// For each channel, a step like those that were made on it, and their number.
    pub counts: Vec<(Step, u64)>,
    /// For each request that was pending at the checkpoint, how many came before it on its channel.
    pub ordinals: FxHashMap<StepId, u64>,
}

impl StepBuilder<'_> {
    /// Takes a record of the kind `Checkpoint`.
    pub(super) fn count_earlier_calls(&mut self, record: &Record<'_>, mut step: Step) {
        // The mistakes of calls that are gone aren't reported.
        let (mut arguments, mut ignored) = (Arguments::default(), Findings::default());
        arguments.read(record.payload, step.site, &mut ignored);
        let out =
            &mut super::PeerResolver { findings: &mut ignored, steps: self.out.steps, ..self.out };
        if record.payload.is_empty() || !out.place(&mut step, &arguments) {
            return;
        }
        step.mark(Mark::Inner, record.head.nesting() != Nesting::Outermost);
        step.identify(arguments.message_id);
        let (kind, peer) = match (arguments.dst, arguments.src) {
            (None, None) => (StepKind::Collective, Some(Peer::Rank(0))),
            (None, src) => (StepKind::Receive, src),
            (dst, _) => (StepKind::Send, dst),
        };
        out.address(&mut step, kind, peer, arguments.message_tag());
        self.posted.earlier.counts.push((step, arguments.ordinal.unwrap_or(1)));
    }
}
