//! Runs the program of `tests/doomed` in a folder of its own, and judges what it leaves.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use instr_tests::{PajeDump, Scratch, TiTrace, Tool, ToolOutput};

pub const THREADS: usize = 3;

/// What a folder holds once the program has finished, or its journal is recovered and deleted.
pub const OUTPUTS: [&str; 4] = ["progress", "run.ti", "run.ti_files", "run.trace"];

pub static DOOMED: LazyLock<PathBuf> = LazyLock::new(|| build("doomed", &[]));

pub static UNRULY: LazyLock<PathBuf> = LazyLock::new(|| build("unruly", &[]));

pub fn build(name: &str, flags: &[&str]) -> PathBuf {
    // The folder in which this test was built, so that little has to be built again.
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    Tool::new(env!("CARGO"))
        .args(["rustc", "--quiet", "--offline", "--package", "instr-doomed", "--bin", name, "--"])
        .args(flags)
        .env("CARGO_TARGET_DIR", target)
        .in_folder(env!("CARGO_MANIFEST_DIR"))
        .succeed();
    target.join("debug").join(name)
}

/// The program, about to run to its end in `folder` through `wrapper`.
pub fn tool(folder: &Path, wrapper: &[&str], end: &str, turns: u64) -> Tool {
    _ = fs::remove_file(folder.join("progress"));
    Tool::new("env").args(wrapper).arg(&*DOOMED).args([end, &turns.to_string()]).in_folder(folder)
}

/// The program `unruly`, about to run in `folder`. A hang soon ends it.
pub fn unruly(folder: &Path, arguments: &[&str]) -> Tool {
    Tool::new("timeout").args(["-sKILL", "60"]).arg(&*UNRULY).args(arguments).in_folder(folder)
}

/// How many states of that name `run.trace` has.
pub fn count_states(scratch: &Scratch, name: &str) -> usize {
    let states = PajeDump::of(scratch.join("run.trace")).states();
    states.iter().filter(|state| state.value == name).count()
}

/// The program while it runs.
pub struct Running {
    child: Child,
    folder: PathBuf,
}

impl Running {
    pub fn start(folder: &Path, end: &str, turns: u64) -> Self {
        Self::with_options(folder, end, turns, "")
    }

    pub fn with_options(folder: &Path, end: &str, turns: u64, options: &str) -> Self {
        _ = fs::remove_file(folder.join("progress"));
        let mut command = Command::new(&*DOOMED);
        command.args([end, &turns.to_string()]).env("INSTR_CFG", options);
        Self::spawn(folder, &mut command)
    }

    pub fn unruly(folder: &Path, arguments: &[&str]) -> Self {
        // A shell ignores SIGINT in the jobs that it starts in the background, as these tests may be.
        Self::spawn(
            folder,
            Command::new("env").arg("--default-signal").arg(&*UNRULY).args(arguments),
        )
    }

    pub fn spawn(folder: &Path, command: &mut Command) -> Self {
        command.current_dir(folder).stdin(Stdio::piped()).stdout(Stdio::piped());
        Self { child: command.spawn().unwrap(), folder: folder.into() }
    }

    /// Waits for the program's first line, and returns it.
    pub fn line(&mut self) -> String {
        let mut line = String::new();
        let output = self.child.stdout.as_mut().unwrap();
        BufReader::with_capacity(1, output).read_line(&mut line).unwrap();
        assert!(!line.is_empty(), "the program has ended");
        line.trim_end().into()
    }

    /// Waits until the threads have made that many turns between them.
    pub fn reach(&mut self, turns: u64) {
        while progress(&self.folder).iter().map(|count| count / 2).sum::<u64>() < turns {
            assert!(self.child.try_wait().unwrap().is_none(), "the program has ended");
            std::thread::sleep(Duration::from_micros(100));
        }
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// As `kill -9` does.
    pub fn kill(self) {
        drop(self);
    }

    /// Lets the program go on to its finish.
    pub fn release(&mut self) {
        self.child.stdin = None;
    }

    /// Waits for the end, and returns what else the program has printed.
    pub fn end(mut self) -> (ExitStatus, String) {
        let mut printed = String::new();
        self.child.stdout.take().unwrap().read_to_string(&mut printed).unwrap();
        (self.child.wait().unwrap(), printed)
    }

    pub fn finish(mut self) -> (ExitStatus, String) {
        self.release();
        self.end()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

/// The journal of a run that was killed in `folder` once each thread had made `turns`.
pub fn killed(folder: &Path, turns: u64, options: &str) -> PathBuf {
    let mut running = Running::with_options(folder, "wait", turns, options);
    running.line();
    running.kill();
    journal_in(folder).unwrap()
}

pub fn journal_in(folder: &Path) -> Option<PathBuf> {
    let mut paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.find(|path| path.extension().is_some_and(|extension| extension == "journal"))
}

/// For each thread, twice the turns that it has ended, plus one if it is in a turn.
fn progress(folder: &Path) -> Vec<u64> {
    let bytes = fs::read(folder.join("progress")).unwrap_or_default();
    bytes.as_chunks().0.iter().map(|word| u64::from_ne_bytes(*word)).collect()
}

pub fn instr_recover(journal: &Path) -> ToolOutput {
    Tool::new(env!("CARGO_BIN_EXE_instr")).arg("recover").arg(journal).run()
}

/// The numbers of each rank's turns, and how many inner states it has.
pub fn turns_in(trace: &Path) -> [(Vec<u64>, usize); THREADS] {
    let states = PajeDump::of(trace).states();
    std::array::from_fn(|rank| {
        let name = format!("rank-{rank}");
        let own = states.iter().filter(|state| state.container == name);
        let turns = own.clone().filter(|state| state.value == "turn");
        let numbers = turns.map(|state| state.extra[0].parse().unwrap()).collect();
        (numbers, own.filter(|state| state.value == "inner").count())
    })
}

/// Checks that each rank has exactly that many turns, in order.
#[track_caller]
pub fn assert_whole(trace: &Path, turns: u64) {
    for (numbers, inner) in turns_in(trace) {
        assert!(numbers.iter().copied().eq(0..turns), "{} of {turns} turns", numbers.len());
        assert_eq!(inner as u64, turns);
    }
}

/// Checks that the outputs have every turn that was ended, none that wasn't begun, and no gap.
#[track_caller]
pub fn assert_has_all_published(scratch: &Scratch) {
    let counts = progress(scratch.path());
    assert_eq!(counts.len(), THREADS);
    for ((numbers, inner), count) in turns_in(&scratch.join("run.trace")).iter().zip(counts) {
        let (published, found) = (count / 2..=count.div_ceil(2), numbers.len() as u64);
        assert!(published.contains(&found), "{found} turns of {published:?}");
        assert!(published.contains(&(*inner as u64)), "{inner} inner states of {published:?}");
        assert!(numbers.iter().copied().eq(0..found), "the turns have a gap");
    }
    assert!((1..=THREADS).contains(&TiTrace::read(scratch.join("run.ti")).ranks()));
}

/// Recovers the folder's journal with the command, which must find nothing wrong, and checks the
/// outputs, and that nothing else is left.
#[track_caller]
pub fn assert_recovers(scratch: &Scratch) {
    let journal = journal_in(scratch.path()).expect("a journal is left");
    let ToolOutput { status, stdout, stderr } = instr_recover(&journal);
    let printed = stdout + &stderr;
    assert!(status.success() && !printed.contains("problem:"), "{printed}");
    assert_has_all_published(scratch);
    fs::remove_file(journal).expect("the journal stays");
    assert_eq!(scratch.entries(), OUTPUTS);
}
