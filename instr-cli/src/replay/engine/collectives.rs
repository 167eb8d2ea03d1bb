//! In a model of the network, a collective is the messages of the algorithm that an MPI would choose.

use instr_trace::collectives::{Algorithms, Part};
use instr_trace::model::{Direction, WaitKind};
use instr_trace::spill::pair;
use rustc_hash::FxHashMap;

use super::stretch::Met;
use super::{Engine, Progress, RunnerId, RunnerKind};
use crate::replay::encoding::Encoded;
use crate::replay::step_lists::StepReader;
use crate::replay::{
    Blocks, ClassId, Edge, GateId, MessageId, Participation, StateSet, Step, StretchKind,
};

/// How many messages from one member to another a collective's number leaves room for.
const MESSAGE_BITS: u32 = 20;

impl Engine<'_> {
    pub(super) fn join(&mut self, id: RunnerId, participation: Participation) {
        if let Some(model) = self.model {
            let least_limit = model.between_nodes.eager_limit.min(model.within_node.eager_limit);
            let (steps, runner) = (self.steps_of(participation, least_limit), self.runner(id));
            let start = runner.transfers.map_or(runner.clock, |(done, _)| done.max(runner.clock));
            let row = runner.row;
            self.start(row, StepReader::of_encoded(steps), start, RunnerKind::Collective);
        }
    }

    pub(super) fn leave(&mut self, id: RunnerId, done: GateId) -> Progress {
        if self.model.is_none() {
            return Progress::Next;
        }
        let edge = Edge::to_wake_up(done, 1, WaitKind::WaitAtNxn);
        let progress = self.await_gate(id, edge);
        if let (Progress::Next, Some(Met { modelled, predicted, .. })) =
            (&progress, self.runner(id).met.last_mut())
        {
            *modelled = Some((*predicted, 0.0));
        }
        progress
    }

    /// Returns the encoded steps. Messages under `least_limit` bytes never wait for their receives.
    fn steps_of(&self, participation: Participation, least_limit: u64) -> Vec<u8> {
        let Participation { collective, done, group, member, .. } = participation;
        let group = &self.program.groups[group as usize];
        let block = |from, to| self.program.block(&participation, from, to);
        let plan = self.program.plan(&participation, &block);
        let mut counts = FxHashMap::<u64, u64>::default();
        counts.reserve(2 * group.members.len().next_power_of_two().ilog2() as usize);
        let mut message_of = |part: &Part| {
            let ends = [member, part.peer as u32];
            let [from, to] =
                if part.direction == Direction::Send { ends } else { [ends[1], ends[0]] };
            let count = counts.entry(pair(from, to)).or_default();
            *count += 1;
            MessageId { number: collective.0 << MESSAGE_BITS | *count, pair: pair(from, to) }
        };
        let (class, offset, mut steps) = (ClassId::NONE, 0.0, Vec::new());
        let mut ends = Vec::new();
        for round in plan.rounds(member as usize, Algorithms::Tuned) {
            for part in &round {
                let (message, to, bytes) =
                    (message_of(part), group.members[part.peer].0, part.bytes);
                let may_block = bytes >= least_limit;
                match part.direction {
                    Direction::Send => {
                        let (synchronous, blocks) = (false, Blocks::InModel);
                        Step::Send { message, to, bytes, offset, may_block, synchronous }
                            .write(&mut steps);
                        ends.extend(may_block.then_some(Step::Complete {
                            message,
                            posted: 0.0,
                            class,
                            blocks,
                        }));
                    }
                    Direction::Receive => {
                        if may_block {
                            Step::Post { message, offset }.write(&mut steps);
                        }
                        ends.push(Step::Receive { message, sent: 0.0, flight: None, class });
                    }
                }
            }
            let (kind, states) = (StretchKind::Network, StateSet::default());
            ends.drain(..).for_each(|end| end.write(&mut steps));
            Step::End { time: f64::INFINITY, seconds: 0.0, kind, class, states }.write(&mut steps);
        }
        Step::Arrive { gate: done, time: 0.0, offset, single: true }.write(&mut steps);
        steps
    }
}
