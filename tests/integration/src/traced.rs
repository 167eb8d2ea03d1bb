//! A traced run of a program.

use std::path::PathBuf;

use instr_core::{Builder, Problem, ProblemKind, Report, SimClock, Tracer};

use crate::{PajeDump, Replay, Scratch, TiTrace};

/// The files and the report of a finished run.
#[derive(Debug)]
pub struct Traced {
    /// Holds `run.trace`, and `run.ti` if the program has ranks.
    pub scratch: Scratch,
    /// What `finish` returned.
    pub report: Report,
}

impl Traced {
    /// Traces `program` into a Paje file.
    pub fn any(builder: Builder, program: impl FnOnce(&Tracer)) -> Self {
        Self::record(Scratch::new(), builder, program)
    }

    /// Traces `program` into a Paje file and a TI trace.
    pub fn ranks(builder: Builder, program: impl FnOnce(&Tracer)) -> Self {
        let scratch = Scratch::new();
        let builder = builder.ti(scratch.join("run.ti"));
        Self::record(scratch, builder, program)
    }

    /// Like [`any`](Self::any), on a simulated clock.
    pub fn simulation(builder: Builder, program: impl FnOnce(&Tracer, &SimClock)) -> Self {
        let clock = SimClock::new();
        Self::any(builder.clock(clock.clone()), |tracer| program(tracer, &clock))
    }

    /// Like [`ranks`](Self::ranks), on a simulated clock.
    pub fn simulated_ranks(builder: Builder, program: impl FnOnce(&Tracer, &SimClock)) -> Self {
        let clock = SimClock::new();
        Self::ranks(builder.clock(clock.clone()), |tracer| program(tracer, &clock))
    }

    /// Runs `program` once for each rank, one rank after the other and each from time 0.
    pub fn in_turn(builder: Builder, ranks: usize, program: impl Fn(usize, &SimClock)) -> Self {
        Self::simulated_ranks(builder, |tracer, clock| {
            for rank in 0..ranks {
                clock.set(0.0);
                tracer.rank(rank).run(|| program(rank, clock));
            }
        })
    }

    fn record(scratch: Scratch, builder: Builder, program: impl FnOnce(&Tracer)) -> Self {
        // Whether a thread loses its core is chance.
        let builder = builder.option("tracing/waits", "no");
        let tracer = builder.paje(scratch.join("run.trace")).start().expect("cannot start");
        program(&tracer);
        Self { report: tracer.finish().expect("cannot finish"), scratch }
    }

    /// The path of the Paje file.
    pub fn paje_file(&self) -> PathBuf {
        self.scratch.join("run.trace")
    }

    /// The text of the Paje file.
    pub fn paje_text(&self) -> String {
        self.scratch.read("run.trace")
    }

    /// The Paje file as `pj_dump` reads it.
    #[track_caller]
    pub fn paje(&self) -> PajeDump {
        PajeDump::of(self.paje_file())
    }

    /// The TI trace.
    pub fn ti(&self) -> TiTrace {
        TiTrace::read(self.scratch.join("run.ti"))
    }

    /// A replay of the TI trace.
    pub fn replay(&self) -> Replay {
        Replay::of(self.scratch.join("run.ti"))
    }

    /// The kinds of the problems and then of the notes, each once.
    ///
    /// `UntracedThread` is left out: any test that runs beside this one may cause it.
    pub fn kinds(&self) -> Vec<ProblemKind> {
        let mut kinds: Vec<_> = self.findings().map(Problem::kind).collect();
        kinds.retain(|&kind| kind != ProblemKind::UntracedThread);
        kinds.dedup();
        kinds
    }

    /// How often a problem or note of this kind arose, at all call sites together.
    pub fn count(&self, kind: ProblemKind) -> u64 {
        self.findings().filter(|found| found.kind() == kind).map(Problem::count).sum()
    }

    /// The first problem or note of this kind.
    ///
    /// # Panics
    ///
    /// If there is none.
    #[track_caller]
    pub fn finding(&self, kind: ProblemKind) -> &Problem {
        match self.findings().find(|found| found.kind() == kind) {
            Some(found) => found,
            None => panic!("no {kind:?} in the report:\n{}", self.report),
        }
    }

    fn findings(&self) -> impl Iterator<Item = &Problem> {
        self.report.problems().iter().chain(self.report.notes())
    }
}
