//! Ranks whose clocks are wrong by more than their alignment says. One process plays them in turn.

use std::env;

use instr_core::__private::mpi::RankPlan;
use instr_core::{ProblemKind, Report};
use instr_tests::calls::{self, Group};
use instr_tests::{PajeDump, Scratch, for_random, in_own_process};
use instr_trace::journal::{Alignment, ClockId, Member, RunId};
use instr_trace::model::WorldRank;
use instr_trace::os::counter::TickSource;
use instr_trace::recovery::Run;
use proptest::prelude::*;

/// Records `program` for each rank, which seems to begin at its entry of `starts`, in microseconds.
fn combined(starts: &[u64], program: impl Fn(usize)) -> (Report, Scratch) {
    let (scratch, run) = (Scratch::new(), RunId::random());
    env::set_current_dir(scratch.path()).unwrap();
    for (rank, start) in (0..).zip(starts) {
        let (size, clock) = (starts.len() as u32, ClockId(rank.into()));
        let member = Member { run, rank: WorldRank(rank), size, host: "host".into(), clock };
        let now = TickSource::best().reading();
        let alignment =
            Alignment { ticks: now.ticks, nanos: now.nanos, reference: start * 1000, error: 1 };
        let tracer = RankPlan::new().unwrap().unwrap().start(&member, alignment).unwrap();
        tracer.container().run(|| program(rank as usize));
        tracer.stop(None);
    }
    let runs = Run::find(&[scratch.entries().remove(0).into()]).unwrap();
    (
        runs[0].deliver(&instr_trace::output::plan::checked(runs[0].outputs()).unwrap()).unwrap(),
        scratch,
    )
}

const RANKS: usize = 4;

#[derive(Clone, Copy, Debug)]
enum Step {
    Message {
        from: usize,
        to: usize,
    },
    Request {
        from: usize,
        to: usize,
    },
    Barrier,
    Bcast {
        root: usize,
    },
    Gather {
        root: usize,
    },
    Scan,
    /// Each rank sends to the next only.
    Alltoallv,
}

impl Step {
    fn any() -> impl Strategy<Value = Self> {
        (0..7, 0..RANKS, 0..RANKS).prop_map(|(kind, from, to)| match kind {
            0 => Self::Message { from, to },
            1 => Self::Request { from, to },
            2 => Self::Barrier,
            3 => Self::Bcast { root: from },
            4 => Self::Gather { root: to },
            5 => Self::Scan,
            _ => Self::Alltoallv,
        })
    }

    fn take(self, rank: usize) {
        let world = &Group::world(RANKS);
        match self {
            Self::Message { from, to } | Self::Request { from, to } => {
                if rank == from {
                    calls::bsend(to, 0, 8);
                }
                if rank == to && matches!(self, Self::Message { .. }) {
                    calls::recv(from, 0);
                } else if rank == to {
                    calls::irecv(from, 0, 1);
                    calls::wait(1);
                }
            }
            Self::Barrier => calls::barrier(world),
            Self::Bcast { root } => calls::bcast(world, root, 8),
            Self::Gather { root } => calls::gather(world, root, 8),
            Self::Scan => calls::scan(world, 8),
            Self::Alltoallv => {
                let sizes: [u64; RANKS] =
                    std::array::from_fn(|to| (to == (rank + 1) % RANKS).into());
                calls::alltoallv(world, &sizes);
            }
        }
    }

    /// For a collective: whether `to` can't leave it before `from` has entered.
    fn orders(self, from: usize, to: usize) -> Option<bool> {
        match self {
            Self::Message { .. } | Self::Request { .. } => None,
            Self::Barrier => Some(true),
            Self::Bcast { root } => Some(from == root),
            Self::Gather { root } => Some(to == root),
            Self::Scan => Some(from < to),
            Self::Alltoallv => Some(to == (from + 1) % RANKS),
        }
    }
}

#[test]
fn nothing_ends_before_its_cause() {
    in_own_process("", || {
        let runs = (prop::array::uniform4(0..2000_u64), prop::collection::vec(Step::any(), 1..30));
        for_random(24, &runs, |(starts, steps)| {
            let (report, scratch) =
                combined(&starts, |rank| steps.iter().for_each(|step| step.take(rank)));
            prop_assert!(report.problems().is_empty(), "{}", report);
            let dump = PajeDump::of(scratch.join("instr.trace"));
            let collectives: Vec<_> = steps.iter().filter(|it| it.orders(0, 0).is_some()).collect();
            prop_assert_eq!(dump.messages().len(), steps.len() - collectives.len());
            let rows: [_; RANKS] = std::array::from_fn(|rank| {
                let mut row = dump.states_on(&format!("rank-{rank}"));
                row.retain(|it| {
                    !["MPI_Bsend", "MPI_Recv", "MPI_Irecv", "MPI_Wait"].contains(&&*it.value)
                });
                row
            });
            for (index, step) in collectives.iter().enumerate() {
                for (from, to) in (0..RANKS * RANKS).map(|pair| (pair / RANKS, pair % RANKS)) {
                    let is_in_order = rows[from][index].start <= rows[to][index].end;
                    prop_assert!(is_in_order || step.orders(from, to) == Some(false));
                }
            }
            Ok(())
        });
    });
}

#[test]
fn only_a_rank_that_waits_is_shifted_and_the_shift_is_reported() {
    in_own_process("", || {
        let world = Group::world(3);
        let (report, scratch) = combined(&[100_000_000, 0, 0], |rank| {
            // These have no data for a rank that is early.
            calls::gather(&world, 0, 8);
            calls::allreduce(&world, 0, 0.0);
            match rank {
                0 => calls::send(1, 0, 8),
                1 => calls::recv(0, 0),
                _ => {}
            }
        });
        let dump = PajeDump::of(scratch.join("instr.trace"));
        let late = dump.states_on("rank-1").into_iter().chain(dump.states_on("rank-2"));
        let late: Vec<_> = late.filter(|it| it.end > 50.0).map(|it| it.value).collect();
        assert_eq!(late, ["MPI_Recv"]);
        let shifts = report.notes().iter().find(|note| note.kind() == ProblemKind::ShiftedTimes);
        let note = shifts.unwrap().to_string();
        let largest: f64 = note.split(' ').rev().find_map(|word| word.parse().ok()).unwrap();
        assert!(note.starts_with("1 shift forward") && (90.0..110.0).contains(&largest), "{note}");
    });
}

#[test]
fn a_clock_that_is_wrong_by_more_than_can_be_held_is_corrected_too() {
    #[instr_core::state]
    fn work() {}

    in_own_process("", || {
        let (_, scratch) = combined(&[0, 100_000_000, 200_000_000], |rank| {
            if rank < 2 {
                calls::recv(rank + 1, 0);
            }
            if rank > 0 {
                calls::send(rank - 1, 0, 8);
            } else {
                (0..110_000).for_each(|_| work());
            }
        });
        assert_eq!(PajeDump::of(scratch.join("instr.trace")).messages().len(), 2);
    });
}

#[test]
fn ranks_that_seem_to_wait_for_each_other_keep_all_their_records() {
    in_own_process("", || {
        let (report, _scratch) = combined(&[0, 10], |rank| {
            calls::recv(1 - rank, 0);
            calls::send(1 - rank, 0, 8);
        });
        assert_eq!((report.counts().states, report.counts().links), (4, 2));
    });
}
