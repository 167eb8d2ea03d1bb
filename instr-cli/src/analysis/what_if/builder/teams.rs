//! The parallel regions and the barriers of a rank's threads.

use std::io;

use instr_trace::model::{ContainerId, Role, WaitKind};
use rustc_hash::FxHashMap;

use super::Builder;
use super::rows::Open;
use super::waits::wake_up;
use crate::replay::{GateId, Step, StretchKind};

/// The threads of one rank.
#[derive(Default)]
pub(super) struct Team {
    /// The barrier that none has left yet.
    barrier: Option<GateId>,
    /// The arrivals and the readers of its barriers, and of the regions that its rank's row is in.
    gates: FxHashMap<GateId, (u32, u32)>,
}

impl Builder<'_> {
    /// The threads of a rank begin a region after the rank's own row, and meet at its barriers.
    pub(super) fn enter_team_state(&mut self, id: ContainerId, open: &mut Open) -> io::Result<()> {
        if self.survey.regions.is_empty() {
            return Ok(());
        }
        let (actor, regions) = (self.actors.of(id), &self.survey.regions);
        let is_in_region = self.rows[id].open.iter().any(|it| regions.contains(&it.state));
        let is_region = regions.contains(&open.state) && !is_in_region;
        if is_region && id != actor {
            let leading = self.rows[actor].open.iter().find(|it| it.state == open.state);
            let Some(gate) = leading.and_then(|it| it.gate) else { return self.follow(id, actor) };
            self.teams.entry(actor).or_default().gates.entry(gate).or_default().1 += 1;
            return self.need(id, wake_up(gate, 1, WaitKind::Thread), StretchKind::Wait);
        }
        if !(is_region || is_in_region && matches!(open.role, Role::Idle)) {
            return Ok(());
        }
        let fresh = self.new_gate();
        let team = self.teams.entry(actor).or_default();
        let gate = if is_region { fresh } else { *team.barrier.get_or_insert(fresh) };
        team.gates.entry(gate).or_default().0 += 1;
        open.gate = Some(gate);
        self.settle(id)?;
        self.emit(id, Step::Arrive { gate, time: self.now, offset: 0.0, single: false })
    }

    pub(super) fn leave_team_state(&mut self, id: ContainerId, open: Open) -> io::Result<()> {
        let Some(gate) = open.gate else { return Ok(()) };
        let team = self.teams.entry(self.actors.of(id)).or_default();
        let is_barrier = matches!(open.role, Role::Idle);
        team.barrier.take_if(|barrier| *barrier == gate);
        let counts = team.gates.entry(gate).or_default();
        counts.1 += u32::from(is_barrier);
        let (arrivals, readers) = *counts;
        if !is_barrier || readers == arrivals {
            team.gates.remove(&gate);
            self.emit(id, Step::Close { gate, arrivals, readers })?;
        }
        match is_barrier {
            true => self.need(id, wake_up(gate, arrivals, WaitKind::Thread), StretchKind::Wait),
            false => Ok(()),
        }
    }
}
