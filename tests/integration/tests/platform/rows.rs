//! Runs that both readers have accepted, and their rows as short texts.

use instr_core::platform::Host;
use instr_core::{Builder, Container, ProblemKind, SimClock, Tracer};
use instr_tests::{PajeDump, Traced, draw_with_vite};

/// Names that need quotes, or that a reader could take for an alias, a comment or markup.
pub const ODD_NAMES: [&str; 9] =
    ["two words", "0", "7", "#hash", "it's", "%EventDef", "back\\slash\\", "<é&amp;日本>", "L0"];

/// Two hosts of 4 cores in the zone `lyon`: `a` at 100 flop/s, and `b` at 200.
pub fn two_hosts(tracer: &Tracer) -> (Container<Host>, Container<Host>) {
    let zone = tracer.zone("lyon");
    (zone.host("a", 100.0, 4), zone.host("b", 200.0, 4))
}

pub struct Rows(pub PajeDump);

impl Rows {
    /// The rows of a simulation in which nothing is wrong.
    #[track_caller]
    pub fn of(program: impl FnOnce(&Tracer, &SimClock)) -> Self {
        Self::with(Tracer::builder(), program)
    }

    #[track_caller]
    pub fn with(builder: Builder, program: impl FnOnce(&Tracer, &SimClock)) -> Self {
        Self::read(&Traced::simulation(builder, program), &[])
    }

    /// The rows of a run that has just these problems.
    #[track_caller]
    pub fn read(traced: &Traced, problems: &[ProblemKind]) -> Self {
        let mut found: Vec<_> = traced.report.problems().iter().map(|found| found.kind()).collect();
        found.dedup();
        assert_eq!(found, problems, "{}", traced.report);
        draw_with_vite(traced.paje_file());
        Self(traced.paje())
    }

    /// `parent/name start..end` for the containers of a type.
    pub fn lives(&self, type_name: &str) -> Vec<String> {
        let mut rows = self.0.containers();
        rows.retain(|row| row.type_name == type_name);
        rows.sort_by(|a, b| a.name.cmp(&b.name).then(a.end.total_cmp(&b.end)));
        rows.iter()
            .map(|it| format!("{}/{} {}..{}", it.parent, it.name, it.start, it.end))
            .collect()
    }

    /// `value start..end` for the states of a container and its namesakes.
    pub fn states(&self, container: &str) -> Vec<String> {
        let mut rows = self.0.states_on(container);
        rows.sort_by(|a, b| {
            a.start
                .total_cmp(&b.start)
                .then(a.type_name.cmp(&b.type_name))
                .then(a.depth.cmp(&b.depth))
        });
        rows.iter().map(|row| format!("{} {}..{}", row.value, row.start, row.end)).collect()
    }

    /// `from>to start..end` for the arrows that have a value, sorted.
    pub fn arrows(&self, value: &str) -> Vec<String> {
        let rows = self.0.links().into_iter().filter(|row| row.value == value);
        let mut texts: Vec<_> =
            rows.map(|row| format!("{}>{} {}..{}", row.from, row.to, row.start, row.end)).collect();
        texts.sort();
        texts
    }

    /// Each time at which a variable is given a value, with that value.
    pub fn steps(&self, container: &str, variable: &str) -> Vec<(f64, f64)> {
        let rows = self.0.variables().into_iter();
        let own = rows.filter(|row| row.container == container && row.type_name == variable);
        own.map(|row| (row.start, row.value)).collect()
    }

    /// The area under a variable.
    pub fn integral(&self, container: &str, variable: &str) -> f64 {
        let rows = self.0.variables().into_iter();
        let own = rows.filter(|row| row.container == container && row.type_name == variable);
        own.map(|row| row.value * (row.end - row.start)).sum()
    }
}

/// Whether the file defines a type or a value of this name and colour.
pub fn defines(traced: &Traced, name: &str, color: &str) -> bool {
    traced.paje_text().contains(&format!(" {name} \"{color}\"\n"))
}
