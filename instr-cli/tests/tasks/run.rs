//! Runs a program under `#[instr_core::main]`, in a process of its own.

use std::path::Path;

use instr_tests::{PajeDump, Scratch, Tool, in_own_process};
use serde_json::Value;

pub struct Run {
    pub scratch: Scratch,
    pub summary: Value,
}

#[instr_core::main(paje = path)]
fn traced(path: &Path, program: impl FnOnce()) {
    program();
}

/// Gives `check` the run of `program`, whose journal and Paje file must have the same summary.
pub fn check(program: impl FnOnce() + Send, check: impl FnOnce(&Run)) {
    check_under("", program, check);
}

/// Like `check`, with the process started by the command `launcher`.
pub fn check_under(launcher: &str, program: impl FnOnce() + Send, check: impl FnOnce(&Run)) {
    let setup = format!("export INSTR_CFG='tracing/keep-journal:yes'; set -- {launcher} \"$@\"");
    let stderr = in_own_process(&setup, || {
        let scratch = Scratch::new();
        // Only the tracer of the main thread gives other threads rows.
        std::thread::scope(|scope| {
            let main = std::thread::Builder::new().name("main".into());
            main.spawn_scoped(scope, || traced(&scratch.join("a.trace"), program)).unwrap();
        });
        let journal = scratch.entries().into_iter().find(|name| name.ends_with(".journal"));
        let [mut of_journal, summary] = [&journal.unwrap(), "a.trace"].map(|file| {
            serde_json::from_str::<Value>(&instr(&scratch, &["summary", "--json", file])).unwrap()
        });
        of_journal["file"] = summary["file"].clone();
        assert_eq!(of_journal, summary);
        let run = Run { scratch, summary };
        assert!(!run.dump().states().is_empty());
        // A failing test shows this.
        println!("{}", run.instr(&["summary", "a.trace"]));
        check(&run);
    });
    assert!(!stderr.as_ref().is_some_and(|text| text.contains("problem")), "{stderr:?}");
}

fn instr(scratch: &Scratch, arguments: &[&str]) -> String {
    Tool::new(env!("CARGO_BIN_EXE_instr"))
        .args(arguments)
        .in_folder(scratch.path())
        .succeed()
        .stdout
}

pub fn number(row: &Value, key: &str) -> f64 {
    row[key].as_f64().unwrap_or_else(|| panic!("no `{key}` in {row}"))
}

impl Run {
    pub fn instr(&self, arguments: &[&str]) -> String {
        instr(&self.scratch, arguments)
    }

    pub fn dump(&self) -> PajeDump {
        PajeDump::of(self.scratch.join("a.trace"))
    }

    pub fn rows(&self, table: &str) -> &[Value] {
        self.summary[table].as_array().unwrap()
    }

    /// The first row of a table that is about a state.
    pub fn row(&self, table: &str, state: &str) -> &Value {
        let row = self.rows(table).iter().find(|row| row["state"] == state);
        row.unwrap_or_else(|| panic!("`{table}` has no `{state}`"))
    }

    /// A figure of a state.
    pub fn state(&self, state: &str, key: &str) -> f64 {
        number(self.row("states", state), key)
    }

    /// The states of the call tree, with their depths.
    pub fn call_tree(&self) -> Vec<(&str, f64)> {
        let rows = self.rows("call_tree").iter();
        rows.map(|row| (row["state"].as_str().unwrap(), number(row, "depth"))).collect()
    }

    /// Each wait of a task as its waiter and its cause, the greatest first.
    pub fn task_waits(&self) -> Vec<[&str; 2]> {
        let rows = self.rows("waits").iter().filter(|row| row["kind"] == "task");
        rows.map(|row| ["container", "cause"].map(|key| row[key].as_str().unwrap())).collect()
    }

    /// The kind and the sentence of the first finding.
    pub fn first_finding(&self) -> [&str; 2] {
        ["kind", "sentence"].map(|key| self.summary["findings"][0][key].as_str().unwrap())
    }
}
