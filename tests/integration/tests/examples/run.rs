//! An example's run, as a process of its own in an empty folder.

use std::path::{Path, PathBuf};

use instr_tests::{PajeDump, Replay, Scratch, TiTrace, Tool, draw_with_vite};

pub struct Run {
    name: &'static str,
    pub scratch: Scratch,
    pub stdout: String,
}

impl Run {
    /// Builds and runs the example `name`, which must succeed and report no problem.
    pub fn of(name: &'static str) -> Self {
        let manifest = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../Cargo.toml");
        // The folder in which this test was built, so that little has to be built again.
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        let scratch = Scratch::new();
        let output = Tool::new(env!("CARGO"))
            .args(["run", "--quiet", "--offline", "--example", name])
            .arg("--manifest-path")
            .arg(manifest)
            .env("CARGO_TARGET_DIR", target)
            .in_folder(scratch.path())
            .succeed();
        assert!(!output.stdout.contains("problem:"), "{}", output.stdout);
        Self { name, scratch, stdout: output.stdout }
    }

    /// The Paje file's rows, once both of its readers have accepted it.
    pub fn paje(&self) -> PajeDump {
        draw_with_vite(self.file("trace"));
        PajeDump::of(self.file("trace"))
    }

    pub fn ti(&self) -> TiTrace {
        TiTrace::read(self.file("ti"))
    }

    pub fn replay(&self) -> Replay {
        Replay::of(self.file("ti"))
    }

    /// Checks that the run left its two traces and nothing else, and that the report names both.
    pub fn assert_wrote_both_traces(&self) {
        let [index, rank_files, paje] =
            ["ti", "ti_files", "trace"].map(|ending| format!("{}.{ending}", self.name));
        assert!(
            self.stdout.contains(&format!("instr wrote {paje} and {index}")),
            "{}",
            self.stdout
        );
        assert_eq!(self.scratch.entries(), [index, rank_files, paje]);
    }

    fn file(&self, extension: &str) -> PathBuf {
        self.scratch.join(self.name).with_extension(extension)
    }
}

/// The number of states named `value` on the container of `rank`.
pub fn count_states(paje: &PajeDump, rank: usize, value: &str) -> usize {
    paje.states_on(&format!("rank-{rank}")).iter().filter(|state| state.value == value).count()
}
