//! What tracing adds to an 8-byte message between two ranks of Open MPI, beside EZTrace.
//!
//! `cargo bench -p instr-mpi --bench overhead [-- --quick]` needs two idle cores, and Debian's
//! `eztrace` and `otf2-tools`.

mod support;

use std::path::Path;
use std::time::Instant;

use instr_tests::{PajeDump, Scratch, TiTrace, Tool};
use support::harness::{Mpi, OUTPUTS};
use support::{PingPong, is_quick, median};

const MESSAGES_PER_BATCH: usize = 2000;

#[derive(Clone, Copy, PartialEq)]
enum Tracer {
    None,
    Instr,
    InstrWithTi,
    EzTrace,
}

impl Tracer {
    const ALL: [Self; 4] = [Self::None, Self::Instr, Self::InstrWithTi, Self::EzTrace];

    fn name(self) -> &'static str {
        match self {
            Self::None => "untraced",
            Self::Instr => "instr",
            Self::InstrWithTi => "instr, TI on",
            Self::EzTrace => "EZTrace",
        }
    }

    fn mpirun(self, folder: &Scratch) -> Tool {
        let (plain, preloading) =
            (Mpi::OpenMpi.mpirun(2, folder), Mpi::OpenMpi.preloading(2, folder));
        match self {
            Self::None => plain,
            Self::Instr => preloading.env("INSTR_CFG", "tracing/filename:run.trace"),
            Self::InstrWithTi => preloading.env("INSTR_CFG", OUTPUTS),
            Self::EzTrace => plain.args(["eztrace", "-t", "openmpi"]),
        }
    }

    /// Has each trace's own reader count its messages.
    fn assert_complete(self, folder: &Scratch, messages: usize) {
        if matches!(self, Self::Instr | Self::InstrWithTi) {
            assert_eq!(PajeDump::of(folder.join("run.trace")).messages().len(), messages);
        }
        if self == Self::InstrWithTi {
            assert_eq!(TiTrace::read(folder.join("run.ti")).paired_messages().len(), messages);
        }
        if self == Self::EzTrace {
            let trace = folder.join("pingpong_trace/eztrace_log.otf2");
            let events = Tool::new("otf2-print").arg(trace).succeed().stdout;
            let count = |kind| events.lines().filter(|line| line.starts_with(kind)).count();
            assert_eq!([count("MPI_SEND "), count("MPI_RECV ")], [messages; 2]);
        }
    }
}

struct Sample {
    tracer: Tracer,
    message: PingPong,
    /// Of the whole `mpirun`, which includes writing the trace.
    seconds: f64,
}

fn sample(tracer: Tracer, program: &Path, batches: usize, check: bool) -> Sample {
    let folder = Scratch::new();
    let mpirun = tracer.mpirun(&folder).arg(program).args(["8", &batches.to_string()]);
    let start = Instant::now();
    let message = PingPong::read(&mpirun.succeed().stdout);
    let seconds = start.elapsed().as_secs_f64();
    if check {
        tracer.assert_complete(&folder, batches * MESSAGES_PER_BATCH);
    }
    Sample { tracer, message, seconds }
}

fn main() {
    let (rounds, batches) = if is_quick() { (3, 10) } else { (9, 100) };
    let folder = Scratch::new();
    let program = Mpi::OpenMpi.compile("benches/pingpong.c", &folder);
    let round =
        |round| Tracer::ALL.map(|tracer| sample(tracer, &program, batches, round == rounds));
    let samples: Vec<Sample> = (1..=rounds).flat_map(round).collect();

    let middle = |tracer, figure: fn(&Sample) -> f64| {
        median(samples.iter().filter(|sample| sample.tracer == tracer).map(figure))
    };
    let added = |tracer| middle(tracer, |sample| sample.message.traced - sample.message.direct);
    let messages = batches * MESSAGES_PER_BATCH;
    println!("{messages} messages of 8 bytes; medians of {rounds} runs; the traces are complete");
    println!("{:14}{:>12}{:>10}{:>14}", "", "ns/message", "added ns", "whole run, s");
    for tracer in Tracer::ALL {
        let (name, each) = (tracer.name(), middle(tracer, |sample| sample.message.traced));
        let seconds = middle(tracer, |sample| sample.seconds);
        println!("{name:14}{each:12.0}{:10.0}{seconds:14.2}", added(tracer));
    }
    println!("ratio {:.3}", added(Tracer::Instr) / added(Tracer::EzTrace));
}
