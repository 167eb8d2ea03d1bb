//! The ranks agree on whether the run is traced, and on who collects the journals.

use std::cmp::Reverse;
use std::path::Path;
use std::time::Duration;

use instr_core::__private::mpi::{RankPlan, RankTracer, Reach};
use instr_core::mpi::Rank;
use instr_core::{Container, Error};
use instr_trace::journal::{ClockId, Member, RunId};
use instr_trace::model::WorldRank;

use super::clock::{self, Clocks};
use super::peers::{Broken, Peers, World};
use super::roll_call;
use crate::messages::{leave_reason, say, say_untraced};

/// How long an exchange between ranks may take, unless an option says otherwise.
const TIMEOUT: Duration = Duration::from_secs(60);

const RULE: &str =
    "Every rank must have instr-mpi linked in or preloaded, so the library must be on every host";

/// No rank knows which others have the library, so a few of them speak.
fn tell_of_delay(peers: &Peers) {
    let (rank, seconds) = (peers.rank, peers.timeout.as_secs_f64());
    if rank.0.is_multiple_of(peers.size.div_ceil(8)) {
        let host = clock::host_name();
        say(format_args!(
            "rank {rank} on {host} waits in MPI_Init for the other ranks' tracers, for up to \
             {seconds} s (`tracing/smpi/timeout`). {RULE}"
        ));
    }
}

/// What a rank can do for the trace. The first rank that can do most collects the journals.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Ability {
    /// Its options turn tracing off.
    Off,
    /// Its options are wrong.
    Nothing,
    /// It can't write the outputs, as on a host that lacks their folder.
    Records,
    /// It can keep the journals, for want of a rank on the host of `instr record`.
    Keeps,
    Delivers,
}

impl Ability {
    const ALL: [Self; 5] = [Self::Off, Self::Nothing, Self::Records, Self::Keeps, Self::Delivers];

    /// The most that any rank can do, and the first that can. `codes` are by rank.
    fn best(codes: impl IntoIterator<Item = u64>) -> (Self, WorldRank) {
        let abilities =
            codes.into_iter().map(|code| *Self::ALL.get(code as usize).unwrap_or(&Self::Off));
        let best = abilities.zip((0..).map(WorldRank).map(Reverse)).max();
        best.map_or((Self::Off, WorldRank(0)), |(ability, Reverse(rank))| (ability, rank))
    }

    /// Also the plan, and why the rank can do no more.
    fn own() -> (Self, Option<RankPlan>, Option<Error>) {
        match RankPlan::new() {
            Ok(None) => (Self::Off, None, None),
            Err(error) => (Self::Nothing, None, Some(error)),
            Ok(Some(plan)) => match plan.reach() {
                Err(error) => (Self::Records, Some(plan), Some(error)),
                Ok(Reach::Nobody) => (Self::Keeps, Some(plan), None),
                Ok(Reach::Outputs | Reach::Recording) => (Self::Delivers, Some(plan), None),
            },
        }
    }
}

/// How the ranks came to be a run.
#[derive(Clone, Copy, PartialEq)]
pub enum Launch {
    /// A launcher started them, and they called `MPI_Init`.
    World,
    /// Another run started them with `MPI_Comm_spawn`.
    Spawned,
    /// They use MPI through sessions.
    Session,
}

/// This process's part in a traced run.
pub struct Joined {
    pub peers: Peers,
    pub clocks: Clocks,
    pub member: Member,
    pub collector: WorldRank,
    pub plan: Option<RankPlan>,
    pub tracer: Option<RankTracer>,
}

impl Joined {
    /// All ranks must call it, even those that can't trace: the others would wait for them.
    pub fn join(world: World, launch: Launch) -> Option<Self> {
        Self::agree(world, launch).unwrap_or_else(|broken| {
            let rank = world.rank;
            say_untraced(format_args!(
                "rank {rank} is not traced, since it can't reach all ranks: {broken}. {RULE}; \
                 otherwise the next call that makes a communicator may hang"
            ));
            None
        })
    }

    fn agree(world: World, launch: Launch) -> Result<Option<Self>, Broken> {
        let (ability, mut plan, error) = Ability::own();
        let timeout = plan.as_ref().and_then(RankPlan::timeout);
        // A rank without the library would take the first exchange for one of its own.
        if launch == Launch::World
            && let Err(absent) = roll_call::take(world, timeout)
        {
            absent.report(RULE);
            return Ok(None);
        }
        let mut peers = Peers::connect(world, timeout.unwrap_or(TIMEOUT), tell_of_delay)?;
        let (rank, clock) = (peers.rank, clock::own_id());
        let offers = peers.share([ability as u64, clock.0, RunId::random().0])?;
        peers.on_delay = None;
        let (best, first) = Ability::best(offers.iter().map(|&[ability, ..]| ability));
        if best <= Ability::Records {
            match error {
                _ if rank != first => {}
                Some(error) => say_untraced(format_args!("the run is not traced: {error}")),
                None => leave_reason("tracing is turned off by an option in INSTR_CFG"),
            }
            peers.disconnect();
            return Ok(None);
        }

        let clocks = Clocks::new(&peers, offers.iter().map(|&[_, clock, _]| ClockId(clock)));
        let alignment = clocks.align(&peers)?;
        let run = RunId(offers[0][2]);
        let member = Member { run, rank, size: peers.size, host: clock::host_name(), clock };
        if let Some(plan) = plan.as_mut().filter(|_| launch == Launch::Spawned) {
            plan.name_outputs_after(run);
        }
        let started = match &mut plan {
            Some(plan) => plan.start(&member, alignment).map(Some),
            None => error.map_or(Ok(None), Err),
        };
        let tracer = started.unwrap_or_else(|error| {
            say_untraced(format_args!("rank {rank} on {} is not traced: {error}", member.host));
            None
        });
        let has_folder = plan.as_ref().and_then(RankPlan::folder).is_some();
        let ability = if has_folder { ability } else { Ability::Nothing };
        let (_, collector) = Ability::best(peers.share([ability as u64])?.into_flattened());
        Ok(Some(Self { peers, clocks, member, collector, plan, tracer }))
    }

    /// The folder of all journals, if this rank collects them.
    pub fn collected_journals(&self) -> Option<&Path> {
        self.plan.as_ref().filter(|_| self.member.rank == self.collector)?.folder()
    }

    pub fn container(&self) -> Container<Rank> {
        self.tracer.as_ref().map(RankTracer::container).unwrap_or_default()
    }
}
