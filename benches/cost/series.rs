//! Contenders that take turns, so that a drift in the machine's speed hits all alike.

use anyhow::Context;
use instr_benches::Run;

use crate::contenders::Contender;
use crate::goals::Figure;

/// How much is measured.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    Full,
    /// Enough to show that the benchmark works. Its figures mean little.
    Quick,
}

impl Effort {
    pub fn calls(self) -> u64 {
        if self == Self::Full { 1_000_000 } else { 20_000 }
    }

    pub fn rounds(self, in_full: usize) -> usize {
        if self == Self::Full { in_full } else { 1 }
    }
}

/// The same number of runs of each contender. Only figures of one series are compared.
pub struct Series(Vec<(Contender, Vec<Run>)>);

impl Series {
    /// Runs them, and prints their times.
    pub fn measure(
        contenders: &[Contender],
        rounds: usize,
        effort: Effort,
    ) -> anyhow::Result<Self> {
        let (calls, rounds) = (effort.calls(), effort.rounds(rounds));
        contenders.iter().try_for_each(|contender| contender.build())?;
        let mut series =
            Self(contenders.iter().map(|&contender| (contender, Vec::new())).collect());
        for _ in 0..rounds {
            for (contender, runs) in &mut series.0 {
                runs.push(contender.run(calls).with_context(|| contender.to_string())?);
            }
        }
        println!("ns a call, least and median; runs: {rounds}, calls in each: {calls}");
        println!(
            "{:<26}{:>18}{:>18}{:>18}{:>9}{:>27}",
            "", "recording", "its thread's CPU", "with finish", "MB", "instructions, with finish"
        );
        for &contender in contenders {
            let [recording, cpu, total] =
                [Self::recording, Self::thread_cpu, Self::total].map(|of| of(&series, contender));
            let megabytes = Figure::single(series.figure(contender, |run| run.megabytes).median);
            let counted = contender.instructions().with_context(|| contender.to_string())?;
            let counts = counted.map(|it| format!("{:9.0}{:9.0}", it.recording, it.total));
            let times = format!("{contender:<26}{recording}{cpu}{total}{megabytes}");
            println!("{}", (times + &counts.unwrap_or_default()).trim_end());
        }
        Ok(series)
    }

    pub fn recording(&self, contender: Contender) -> Figure {
        self.figure(contender, |run| run.recording)
    }

    pub fn thread_cpu(&self, contender: Contender) -> Figure {
        self.figure(contender, |run| run.thread_cpu)
    }

    /// Until the trace is complete.
    pub fn total(&self, contender: Contender) -> Figure {
        self.figure(contender, |run| run.recording + run.finishing)
    }

    fn figure(&self, contender: Contender, of: fn(&Run) -> f64) -> Figure {
        let runs = self.0.iter().filter(|(measured, _)| *measured == contender);
        Figure::of(runs.flat_map(|(_, runs)| runs).map(of))
    }
}
