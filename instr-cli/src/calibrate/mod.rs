//! Measures a machine's network with a small MPI program, which is built and started as the user's
//! own programs are.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};

use crate::replay::{Link, MachineFile, MessageCost};
use crate::terminal;

const SOURCE: &str = include_str!("messages.c");
/// What the program's lines begin with. A launcher may put more in front.
const MARK: &str = "instr-calibration ";

/// The C compiler of a launcher's MPI: `mpicc.mpich` for `mpirun.mpich`, and in the same folder.
pub fn compiler_of(launcher: &OsStr) -> PathBuf {
    let path = which::which(launcher).unwrap_or_default();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let suffix = ["mpirun", "mpiexec"].iter().find_map(|stem| name.strip_prefix(stem));
    let beside = [suffix.unwrap_or(""), ""].map(|it| path.with_file_name(format!("mpicc{it}")));
    beside.into_iter().find(|it| suffix.is_some() && it.is_file()).unwrap_or("mpicc".into())
}

/// The program is built in `folder`, which all hosts must see.
pub fn measure(
    launcher: &[OsString],
    compiler: &Path,
    folder: &Path,
) -> anyhow::Result<MachineFile> {
    let work_dir = tempfile::Builder::new().prefix(".instr-calibrate").tempdir_in(folder);
    let work_dir = work_dir.with_context(|| format!("cannot write in {}", folder.display()))?;
    let [source, program] = ["messages.c", "messages"].map(|name| work_dir.path().join(name));
    fs::write(&source, SOURCE)?;
    let built = Command::new(compiler).arg("-O2").arg(&source).arg("-o").arg(&program).status();
    let built = built.with_context(|| {
        format!("cannot run {}; --compiler names this MPI's C compiler", compiler.display())
    })?;
    ensure!(built.success(), "{} could not build the benchmark", compiler.display());

    let (name, mut command) = (Path::new(&launcher[0]).display(), Command::new(&launcher[0]));
    command.args(&launcher[1..]).arg(&program).stdin(Stdio::null()).stderr(Stdio::inherit());
    let run = command.output().with_context(|| format!("cannot run {name}"))?;
    let output = String::from_utf8_lossy(&run.stdout);
    let lines = output.lines().filter_map(|line| Some(line.split_once(MARK)?.1));
    let lines: Vec<Vec<&str>> = lines.map(|line| line.split_whitespace().collect()).collect();
    if lines.iter().any(|line| line == &["alone"]) {
        bail!(
            "{name} started a single rank, or ranks that don't know of each other; ask it for two, \
             and see that {} belongs to the same MPI",
            compiler.display()
        );
    }
    ensure!(run.status.success(), "{name} failed: {}", run.status);
    let between_nodes = link(&lines, "between").with_context(|| {
        format!("the benchmark didn't run; end the command with the options of {name}, and name no program")
    })?;
    // A larger message is never much faster, unless something else has had the cores.
    let times = between_nodes.sizes.iter().map(|size| between_nodes.time(size.1));
    if times.clone().zip(times.skip(1)).any(|(smaller, larger)| smaller > 2.0 * larger) {
        terminal::warn(
            "the times vary too much to be trusted; measure again when each rank has an idle core",
        );
    }
    Ok(MachineFile {
        speed: None,
        ranks_per_node: None,
        between_nodes,
        within_node: link(&lines, "within"),
    })
}

/// The link that the lines `PAIR size BYTES ONE_WAY SEND EXCHANGE` and `PAIR eager BYTES` describe.
fn link(lines: &[Vec<&str>], pair: &str) -> Option<Link> {
    let (mut sizes, mut eager_limit) = (Vec::new(), None);
    for line in lines.iter().filter(|line| line.first() == Some(&pair)) {
        match line[1..] {
            ["eager", bytes] => eager_limit = bytes.parse().ok(),
            ["size", bytes, one_way, send, exchange] => {
                let times = [one_way, send, exchange].map(|time| time.parse::<f64>().ok());
                sizes.push((bytes.parse::<u64>().ok()?, [times[0]?, times[1]?, times[2]?]));
            }
            _ => {}
        }
    }
    let empty = sizes.iter().map(|size| size.1[0]).reduce(f64::min)?;
    let cost = |[one_way, send, exchange]: [f64; 3]| MessageCost {
        transfer: one_way - empty,
        send: send.min(one_way),
        // In an exchange, each rank sends and then receives. What it waits in between is no CPU time.
        receive: (exchange - send).clamp(0.0, one_way),
    };
    let sizes: Vec<_> = sizes.into_iter().map(|(bytes, times)| (bytes, cost(times))).collect();
    // The time of a small message is mostly noise.
    let large = sizes.iter().filter(|size| size.1.transfer > 0.0 && size.0 >= 16 << 10);
    let bandwidth = large.map(|(bytes, cost)| *bytes as f64 / cost.transfer).reduce(f64::max)?;
    Some(Link { latency: empty / 2.0, bandwidth, eager_limit: eager_limit?, sizes })
}
