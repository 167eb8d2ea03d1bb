//! Finds which ranks share a clock, and measures each other clock against that of rank 0.

use std::collections::HashMap;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};

use instr_trace::journal::{Alignment, ClockId, RunId};
use instr_trace::model::WorldRank;
use instr_trace::os::counter::TickSource;

use super::peers::{Broken, Peers};

const REFERENCE: WorldRank = WorldRank(0);

/// The fastest of this many round trips counts.
const ROUNDS: usize = 32;

pub fn host_name() -> String {
    let name = fs::read_to_string("/proc/sys/kernel/hostname");
    name.map_or_else(|_| "an unknown host".into(), |name| name.trim().into())
}

/// The same for processes under one kernel, in one time namespace, that take their ticks alike.
pub fn own_id() -> ClockId {
    // A process that can't tell has its clock measured.
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id")
        .unwrap_or_else(|_| RunId::random().to_string());
    let namespace = fs::read_to_string("/proc/self/timens_offsets").ok();
    // Clones of a virtual machine have one boot id.
    let mut hasher = DefaultHasher::new();
    (boot, host_name(), namespace, TickSource::best() == TickSource::Counter).hash(&mut hasher);
    ClockId(hasher.finish())
}

/// Who reads which clock.
pub struct Clocks {
    /// The lowest rank of each clock but the reference. It measures for all that share it.
    leaders: Vec<WorldRank>,
    /// The leader of this rank's clock.
    own_leader: WorldRank,
}

impl Clocks {
    /// `ids` are by rank.
    pub fn new(peers: &Peers, ids: impl Iterator<Item = ClockId>) -> Self {
        let (mut lowest, mut leaders, mut own_leader) = (HashMap::new(), Vec::new(), peers.rank);
        for (rank, id) in peers.ranks().zip(ids) {
            let leader = *lowest.entry(id.0).or_insert(rank);
            leaders.extend((leader == rank && rank != REFERENCE).then_some(rank));
            if rank == peers.rank {
                own_leader = leader;
            }
        }
        Self { leaders, own_leader }
    }

    /// Whether the run has several hosts.
    pub fn are_several(&self) -> bool {
        !self.leaders.is_empty()
    }

    /// How this rank's clock stands to the reference now. All ranks must call it.
    pub fn align(&self, peers: &Peers) -> Result<Alignment, Broken> {
        let now = TickSource::best().reading();
        let mut own =
            Alignment { ticks: now.ticks, nanos: now.nanos, reference: now.nanos, error: 0 };
        if !self.are_several() {
            return Ok(own);
        }
        let queueing = peers.with_patience(1 + self.leaders.len() / 64);
        if peers.rank == REFERENCE {
            self.leaders.iter().try_for_each(|&leader| answer(peers, leader))?;
        } else if peers.rank == self.own_leader {
            own = ask(&queueing)?;
        }
        // Every journal holds it, since any other may be lost.
        let all = queueing.share(own.to_words())?;
        Ok(Alignment::from_words(all[self.own_leader.0 as usize]))
    }
}

fn answer(peers: &Peers, leader: WorldRank) -> Result<(), Broken> {
    (0..ROUNDS).try_for_each(|_| {
        peers.hear(leader)?;
        peers.tell(leader, TickSource::best().reading().nanos)
    })
}

fn ask(peers: &Peers) -> Result<Alignment, Broken> {
    let round_trip = || {
        let sent = TickSource::best().reading();
        peers.tell(REFERENCE, 0)?;
        let reference = peers.hear(REFERENCE)?;
        let back = TickSource::best().reading();
        Ok(Alignment {
            ticks: sent.ticks.midpoint(back.ticks),
            nanos: sent.nanos.midpoint(back.nanos),
            reference,
            error: back.nanos.abs_diff(sent.nanos) / 2 + 1,
        })
    };
    (1..ROUNDS).try_fold(round_trip()?, |best, _| {
        Ok(std::cmp::min_by_key(best, round_trip()?, |alignment| alignment.error))
    })
}
