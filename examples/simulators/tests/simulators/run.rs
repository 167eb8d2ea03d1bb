//! A program's run, in an empty folder.

use std::path::PathBuf;

use instr_tests::{PajeDump, Scratch, Tool, ToolOutput, VariableRow, draw_with_vite};

pub const CLUSTER: &str = env!("CARGO_BIN_EXE_cluster");
pub const FACTORY: &str = env!("CARGO_BIN_EXE_factory");
pub const NETWORK: &str = env!("CARGO_BIN_EXE_network");
pub const QUEUEING: &str = env!("CARGO_BIN_EXE_queueing");
pub const PROGRAMS: [&str; 4] = [CLUSTER, FACTORY, NETWORK, QUEUEING];

pub struct Run {
    pub scratch: Scratch,
    pub output: ToolOutput,
}

impl Run {
    /// Runs a program, which must succeed and report no problem.
    pub fn of(program: &str, args: &[&str]) -> Self {
        Self::with_options(program, args, "")
    }

    /// Like `of`, with options in the environment.
    pub fn with_options(program: &str, args: &[&str], options: &str) -> Self {
        let scratch = Scratch::new();
        let tool = Tool::new(program).args(args).env("INSTR_CFG", options);
        let output = tool.in_folder(scratch.path()).succeed();
        assert!(!output.stderr.contains("problem:"), "{}", output.stderr);
        Self { scratch, output }
    }

    /// The table that the program printed, without its heading. It owes nothing to instr.
    pub fn table<const COLUMNS: usize>(&self) -> Vec<[&str; COLUMNS]> {
        let rows = self.output.stdout.lines().skip(1);
        rows.map(|row| row.split(' ').collect::<Vec<_>>().try_into().unwrap()).collect()
    }

    /// The trace's rows, once both of its readers have accepted it.
    pub fn paje(&self) -> PajeDump {
        draw_with_vite(self.file());
        PajeDump::of(self.file())
    }

    pub fn text(&self) -> String {
        self.scratch.read(self.file())
    }

    /// The one file that it left, which its report names.
    fn file(&self) -> PathBuf {
        let [name] = self.scratch.entries().try_into().unwrap();
        assert!(self.output.stderr.starts_with(&format!("instr wrote {name}: ")));
        self.scratch.join(name)
    }
}

pub fn number(cell: &str) -> f64 {
    cell.parse().unwrap()
}

/// Whether two times are the same, to the nine decimals of a trace.
pub fn same_time(a: f64, b: f64) -> bool {
    (a - b).abs() < 2e-9
}

/// The values that a container's variable took.
pub fn variable(paje: &PajeDump, container: &str, name: &str) -> Vec<VariableRow> {
    let mut rows = paje.variables();
    rows.retain(|row| row.container == container && row.type_name == name);
    rows
}
