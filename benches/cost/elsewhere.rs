//! The parts that are the benchmarks of other crates. Each prints `ratio NUMBER` last.

use anyhow::Context;

use crate::goals::{Figure, Goal, Row};
use crate::series::Effort;
use crate::tools::{cargo, output_of, source};

pub fn summary(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let ratio = ratio_of("-p instr-cli --bench summary", effort)?;
    Ok(vec![
        Goal::AtLeast(8.0).for_figure("the rate of `instr summary` / that of `pj_dump -q`", ratio),
    ])
}

pub fn mpi(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let ratio = ratio_of("-p instr-mpi --bench overhead", effort)?;
    Ok(vec![Goal::AtMost(0.5).for_figure("time added to an MPI ping-pong, instr / EZTrace", ratio)])
}

fn ratio_of(benchmark: &str, effort: Effort) -> anyhow::Result<Figure> {
    // That is the profile which users install.
    let mut command = cargo(&source("benches"), &format!("bench --profile release {benchmark} --"));
    let printed = output_of(command.args((effort == Effort::Quick).then_some("--quick")))?;
    print!("{printed}");
    let ratio = printed.lines().last().and_then(|line| line.strip_prefix("ratio ")?.parse().ok());
    ratio.map(Figure::single).context("its last line is no ratio")
}
