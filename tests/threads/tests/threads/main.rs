//! Real threads on the real clock. The bounds on times are wide, for the sake of a busy machine.
#![cfg(all(target_os = "linux", target_env = "gnu"))]

mod bottlenecks;
mod predictions;
mod recording;
mod savings;

use std::fs::File;
use std::path::Path;

use instr_cli::__private::{Analysis, read_from};
use instr_tests::{PajeDump, Scratch, Tool};
use serde_json::Value;

const PROGRAMS: &str = env!("CARGO_BIN_EXE_programs");

/// A program that has run.
struct Run {
    folder: Scratch,
    stdout: String,
    summary: Value,
}

fn summary_of(trace: &Path) -> Value {
    let mut analysis = Analysis::default();
    let reading = read_from(File::open(trace).unwrap(), &mut analysis).unwrap();
    assert_eq!(reading.repairs.counts().count(), 0);
    serde_json::to_value(analysis.finish(&reading).unwrap()).unwrap()
}

impl Run {
    fn of(program: &str) -> Self {
        Self::with(&[PROGRAMS, program], "")
    }

    fn with(command: &[&str], options: &str) -> Self {
        let folder = Scratch::new();
        let tool = Tool::new("timeout").args(["-sKILL", "300"]).args(command);
        let output = tool.env("INSTR_CFG", options).in_folder(folder.path()).succeed();
        let summary = summary_of(&folder.join("run.trace"));
        println!("{}{:#}\n{:#}", output.stderr, summary["findings"], summary["contention"]);
        let run = Self { folder, stdout: output.stdout, summary };
        run.dump();
        run
    }

    fn dump(&self) -> PajeDump {
        PajeDump::of(self.folder.join("run.trace"))
    }

    fn rows(&self, table: &str) -> &[Value] {
        self.summary[table].as_array().unwrap()
    }

    /// A figure in the row of a state.
    fn state(&self, name: &str, key: &str) -> f64 {
        let row = self.rows("states").iter().find(|row| row["state"] == name).unwrap();
        row[key].as_f64().unwrap()
    }

    /// The kind and the sentence of the first finding that doesn't blame the tests' machine.
    fn first_finding(&self) -> (&str, &str) {
        let finding = self.rows("findings").iter().find(|it| it["kind"] != "cores").unwrap();
        (finding["kind"].as_str().unwrap(), finding["sentence"].as_str().unwrap())
    }

    /// For how long one container has waited for another, as threads do.
    fn waited(&self, container: &str, cause: &str) -> f64 {
        let is_it = |it: &&Value| {
            it["kind"] == "thread" && it["container"] == container && it["cause"] == cause
        };
        self.rows("waits").iter().filter(is_it).map(|it| it["seconds"].as_f64().unwrap()).sum()
    }
}
