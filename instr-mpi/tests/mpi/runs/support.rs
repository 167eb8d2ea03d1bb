//! A folder to record in, and commands that run in the background.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::{env, fs, io, thread};

use instr_tests::{PajeDump, Scratch, Tool, ToolOutput};

use crate::harness::{self, Mpi};

/// An empty folder for a run under one MPI, and beside it the program `scenarios.c`.
pub struct Bench {
    pub mpi: Mpi,
    pub folder: Scratch,
    /// For all that must not be in `folder`.
    pub aside: Scratch,
    pub program: String,
}

impl Bench {
    pub fn new(mpi: Mpi) -> Self {
        let aside = Scratch::new();
        let program = text(&mpi.compile("tests/programs/scenarios.c", &aside));
        Self { mpi, folder: Scratch::new(), aside, program }
    }

    /// A program that runs in the folder.
    pub fn tool(&self, program: impl AsRef<OsStr>) -> Tool {
        Tool::new(program).in_folder(self.folder.path()).env("TMPDIR", self.aside.path())
    }

    /// Runs a command in the folder, however it ends.
    pub fn run(&self, words: &[String]) -> ToolOutput {
        self.tool(&words[0]).args(&words[1..]).run()
    }

    /// `instr record` with `flags` and this MPI's library, in front of `command`.
    pub fn recording(&self, flags: &[&str], command: Vec<String>) -> Vec<String> {
        let (instr, library) = (text(harness::instr()), text(&harness::library()));
        let record = words(&[&instr, "record", "--library", &library]);
        [record, words(flags), words(&["--"]), command].concat()
    }

    /// `mpirun` for a scenario, which is its name and its argument.
    pub fn mpirun(&self, ranks: usize, scenario: &str) -> Vec<String> {
        [self.mpi.mpirun_words(ranks), self.scenario(scenario)].concat()
    }

    pub fn scenario(&self, scenario: &str) -> Vec<String> {
        [&*self.program].into_iter().chain(scenario.split(' ')).map(String::from).collect()
    }

    /// A scenario that has the library without `instr record`, as if it were linked in.
    pub fn preloaded(&self, options: &str, scenario: &str) -> Vec<String> {
        let library = format!("LD_PRELOAD={}", harness::library().display());
        [words(&["env", &library, &format!("INSTR_CFG={options}")]), self.scenario(scenario)]
            .concat()
    }

    pub fn instr(&self, arguments: &[&str]) -> Tool {
        self.tool(harness::instr()).args(arguments)
    }

    pub fn paje(&self, name: &str) -> PajeDump {
        PajeDump::of(self.folder.join(name))
    }

    /// The one folder of journals that a run has left.
    #[track_caller]
    pub fn journals(&self) -> String {
        journals_in(&self.folder)
    }

    pub fn start(&self, words: &[String]) -> Background {
        let (reader, writer) = io::pipe().unwrap();
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(self.folder.path()).env("TMPDIR", self.aside.path());
        command.stdin(Stdio::null()).stdout(writer.try_clone().unwrap()).stderr(writer);
        Background { child: command.spawn().unwrap(), output: BufReader::new(reader) }
    }
}

#[track_caller]
pub fn journals_in(folder: &Scratch) -> String {
    let mut names = folder.entries();
    names.retain(|name| name.ends_with(".journals"));
    assert_eq!(names.len(), 1, "{:?}", folder.entries());
    names.remove(0)
}

/// Copies the files of one folder into another.
pub fn copy_files(from: &Path, to: &Path) {
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        fs::copy(entry.path(), to.join(entry.file_name())).unwrap();
    }
}

pub fn text(path: &Path) -> String {
    path.to_str().unwrap().into()
}

pub fn words(words: &[&str]) -> Vec<String> {
    words.iter().map(|&word| word.into()).collect()
}

/// The calling test as a program, in which [`harness::is_rank`] is true.
pub fn this_test() -> Vec<String> {
    let (program, thread): (PathBuf, _) = (env::current_exe().unwrap(), thread::current());
    let marker = format!("{}=1", harness::IS_RANK);
    words(&["env", &marker, &text(&program), "--exact", thread.name().unwrap(), "--nocapture"])
}

/// Checks how a command ended, and that it said each of `phrases`.
#[track_caller]
pub fn assert_ended(output: &ToolOutput, status: i32, phrases: &[&str]) {
    let ToolOutput { stdout, stderr, .. } = output;
    assert_eq!(output.status.code(), Some(status), "{stdout}{stderr}");
    for phrase in phrases {
        assert!(stderr.contains(phrase), "no {phrase:?} in:\n{stdout}{stderr}");
    }
}

/// Repeats a `watched` scenario while the MPI hangs in its own `MPI_Finalize`. Any other way in
/// which one of the `ranks` fails to get through it is a failure.
#[track_caller]
pub fn until_the_mpi_finalizes<T>(
    ranks: usize,
    run: impl Fn() -> (T, ToolOutput),
) -> (T, ToolOutput) {
    for _ in 0..8 {
        let (kept, output) = run();
        // The lines of different ranks may run into each other.
        let count = |text| output.stdout.matches(text).count();
        let (finalized, hung) = (count("finalized"), count("hung in the MPI"));
        assert_eq!(finalized + hung, ranks, "{}{}", output.stdout, output.stderr);
        if hung == 0 {
            return (kept, output);
        }
        println!("{hung} of {ranks} ranks hung in the MPI");
    }
    panic!("the MPI hung in every run");
}

/// Checks that a command succeeded and that the report names no problem.
#[track_caller]
pub fn assert_clean(output: &ToolOutput) {
    assert_ended(output, 0, &["wrote"]);
    assert!(!output.stderr.contains("problem:"), "{}", output.stderr);
}

/// Checks that a report has one problem, and so one cure.
#[track_caller]
pub fn assert_only_problem(report: &str, start: &str) {
    let problems: Vec<_> = report.lines().filter_map(|it| it.strip_prefix("problem: ")).collect();
    assert!(matches!(problems[..], [only] if only.starts_with(start)), "{report}");
    assert_eq!(report.matches("cure: ").count(), 1, "{report}");
}

/// A command that is still running. Its two outputs are one.
pub struct Background {
    child: Child,
    output: BufReader<io::PipeReader>,
}

impl Background {
    /// The first line to come that holds `phrase`.
    #[track_caller]
    pub fn wait_for(&mut self, phrase: &str) -> String {
        let mut lines =
            self.output.by_ref().lines().map(Result::unwrap).inspect(|it| println!("{it}"));
        lines.find(|line| line.contains(phrase)).expect("the command ended first")
    }

    pub fn signal(&self, name: &str) {
        signal(&self.child.id().to_string(), name);
    }

    /// How it ended, and the rest of its output.
    pub fn end(&mut self) -> (ExitStatus, String) {
        let mut rest = String::new();
        self.output.read_to_string(&mut rest).unwrap();
        (self.child.wait().unwrap(), rest)
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Ok(None) = self.child.try_wait() {
            self.signal("TERM");
            _ = self.child.wait();
        }
    }
}

pub fn signal(process: &str, name: &str) {
    Tool::new("sh").args(["-c", r#"kill -s "$0" "$1""#, name, process]).succeed();
}
