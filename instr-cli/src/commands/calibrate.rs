//! `instr calibrate`

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use instr_trace::formats::conversion::write_whole;
use instr_trace::formats::{FileKind, Target, starts_with};

use crate::calibrate;
use crate::replay::MachineFile;
use crate::terminal::{self, Plain};
use crate::units::quantity::{Bandwidth, Latency};

const EXAMPLES: &str = "\
Examples:
  instr calibrate -o tcp.toml -- mpirun -n 2 --mca btl tcp,self
  instr calibrate -o cluster.toml -- srun --nodes 2 --ntasks-per-node 2
  instr predict run.trace --machine cluster.toml

The first and the last rank measure the network between nodes. With more than two ranks, the first two
also measure the network within a node, if they share one. Give each rank an idle core.";

/// Measure a machine's network, for `predict --machine`
///
/// This builds a small benchmark with the MPI's compiler, and runs it through your launcher for a few seconds.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Arguments {
    /// The file to write, in a folder that all hosts see
    #[arg(short, long, value_name = "FILE", default_value = "machine.toml")]
    output: PathBuf,
    /// The MPI's C compiler, if it is not the mpicc beside the launcher or in PATH
    #[arg(long, value_name = "PROGRAM")]
    compiler: Option<PathBuf>,
    /// The command that starts two ranks or more, without a program
    #[arg(value_name = "LAUNCHER", required = true, trailing_var_arg = true)]
    launcher: Vec<OsString>,
}

pub fn run(Arguments { output, compiler, launcher }: Arguments) -> anyhow::Result<ExitCode> {
    let cannot_write = || format!("cannot write {}", output.display());
    let kind =
        FileKind::new("a machine file", |it| starts_with(it, MachineFile::HEADER.as_bytes()));
    let target = Target::claim(&output, kind).with_context(cannot_write)?;
    let compiler = compiler.unwrap_or_else(|| calibrate::compiler_of(&launcher[0]));
    let path = std::path::absolute(&output)?;
    let folder = path.parent().unwrap_or(Path::new("/"));
    let machine =
        terminal::while_busy("Measuring", || calibrate::measure(&launcher, &compiler, folder))?;
    write_whole(&target, |file| write!(file, "{machine}")).with_context(cannot_write)?;
    let (link, mut out) = (&machine.between_nodes, terminal::stdout());
    let (latency, bandwidth) =
        (Latency(link.latency).rounded(), Bandwidth(link.bandwidth).rounded());
    writeln!(out, "Wrote {}: links of {latency} and {bandwidth}", Plain(output.display()))?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}
