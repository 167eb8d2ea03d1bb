//! `instr predict`, with the real SimGrid.
#![cfg(unix)]

mod collectives;
mod failures;
mod files;
mod incomplete;
mod limits;
mod machines;
mod measured;
mod timeline;
mod user_files;

use std::fs;
use std::path::PathBuf;

use instr_core::options::Compute;
use instr_core::{Tracer, mpi_call};
use instr_tests::{Scratch, Tool, ToolOutput};
use serde_json::Value;

/// Rank 0 computes for a second at 1 Gflop/s, and then sends rank 1 a megabyte.
const ACTIONS: &str = "0 init\n0 compute 1e9\n0 send 1 0 1000000 6\n0 finalize\n\
                       1 init\n1 recv 0 0 1000000 6\n1 finalize\n";

const PLATFORM: &str = include_str!("../../../examples/platform.xml");

/// A user's folder, and the one for temporary files.
struct Desk {
    scratch: Scratch,
    temporary: PathBuf,
    _elsewhere: Scratch,
}

impl Desk {
    /// With [`ACTIONS`] in `app.txt`.
    fn new() -> Self {
        let (scratch, elsewhere) = (Scratch::new(), Scratch::new());
        scratch.write("app.txt", ACTIONS);
        let temporary = elsewhere.join("a b,c");
        fs::create_dir(&temporary).unwrap();
        Self { scratch, temporary, _elsewhere: elsewhere }
    }

    fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.scratch.join(name).parent().unwrap()).unwrap();
        self.scratch.write(name, text);
    }

    /// Has instr trace the program of [`ACTIONS`].
    fn record(&self, index: &str, one_file: bool) -> PathBuf {
        #[mpi_call(op = "compute")]
        fn work(flops: f64) {}
        #[mpi_call(state = "MPI_Send")]
        fn send(dst: usize, bytes: u64) {}
        #[mpi_call(state = "MPI_Recv")]
        fn recv(src: usize) {}

        let (index, clock) = (self.scratch.join(index), instr_core::SimClock::new());
        fs::create_dir_all(index.parent().unwrap()).unwrap();
        let builder = Tracer::builder().ti(&index).clock(clock).compute(Compute::Declared);
        let builder = builder.option("tracing/smpi/format/ti-one-file", one_file.to_string());
        let tracer = builder.start().unwrap();
        tracer.rank(0).run(|| (work(1e9), send(1, 1_000_000)));
        tracer.rank(1).run(|| recv(0));
        tracer.finish().unwrap();
        index
    }

    fn command(&self, arguments: &[&str]) -> Tool {
        let instr = Tool::new(env!("CARGO_BIN_EXE_instr")).arg("predict").args(arguments);
        instr.in_folder(self.scratch.path()).env("TMPDIR", &self.temporary)
    }

    /// Also checks that the command leaves nothing behind but its output.
    #[track_caller]
    fn run(&self, arguments: &[&str]) -> ToolOutput {
        let before = self.scratch.entries();
        let output = self.command(arguments).run();
        let mut after = self.scratch.entries();
        after.retain(|name| before.contains(name) || !arguments.contains(&name.as_str()));
        assert_eq!(after, before);
        self.assert_no_litter();
        output
    }

    #[track_caller]
    fn assert_no_litter(&self) {
        assert_eq!(fs::read_dir(&self.temporary).unwrap().count(), 0);
    }

    #[track_caller]
    fn json(&self, arguments: &[&str]) -> Value {
        let output = self.run(&[&["--json"], arguments].concat());
        assert!(output.status.success() && output.stderr.is_empty(), "{}", output.stderr);
        serde_json::from_str(&output.stdout).unwrap()
    }

    #[track_caller]
    fn seconds(&self, arguments: &[&str]) -> f64 {
        self.json(arguments)["predictions"][0]["seconds"].as_f64().unwrap()
    }

    /// Checks that the command fails with a short message that has all of `parts`.
    #[track_caller]
    fn assert_fails(&self, arguments: &[&str], parts: &[&str]) {
        let ToolOutput { status, stdout, stderr } = self.run(arguments);
        assert!(matches!(status.code(), Some(1 | 2)) && stdout.is_empty(), "{status}: {stdout}");
        assert!(parts.iter().all(|part| stderr.contains(part)), "no {parts:?} in:\n{stderr}");
        assert!(stderr.lines().count() < 8, "{stderr}");
    }

    /// The time of [`ACTIONS`] on the default cluster, from `smpirun` itself.
    fn reference(&self) -> f64 {
        let scratch = Scratch::new();
        scratch.write("ranks.txt", ACTIONS);
        instr_tests::Replay::of(scratch.write("app.ti", "ranks.txt\n")).with_compute().seconds()
    }
}
