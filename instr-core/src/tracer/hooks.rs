//! Plug-ins that run when a tracer starts and ends.

use std::panic::{AssertUnwindSafe, catch_unwind};

use instr_trace::formats::plugin::{Plugin, Submitted};
use instr_trace::report::ProblemKind;

use super::Tracer;

/// Code that runs with every tracer of the program that records.
///
/// Hooks start in the order of their names, and end in the opposite order. One that panics is
/// reported, and the trace goes on.
#[derive(Debug)]
pub struct Hooks {
    name: &'static str,
    start: fn(&Tracer),
    end: fn(&Tracer),
}

impl Plugin for Hooks {}

impl Hooks {
    /// Hooks that do nothing yet. Two with one name make `start` fail.
    pub const fn new(name: &'static str) -> Self {
        Self { name, start: |_| {}, end: |_| {} }
    }

    /// Runs `hook` once the tracer records, before `start` returns.
    #[must_use]
    pub const fn on_start(self, hook: fn(&Tracer)) -> Self {
        Self { start: hook, ..self }
    }

    /// Runs `hook` when the tracer is finished or dropped, while it still records.
    #[must_use]
    pub const fn on_end(self, hook: fn(&Tracer)) -> Self {
        Self { end: hook, ..self }
    }
}

fn sorted() -> Vec<&'static Hooks> {
    let mut all: Vec<_> = Submitted::all::<Hooks>().collect();
    all.sort_by_key(|hooks| hooks.name);
    all
}

/// A name that two hooks have, which leaves their order to the linker.
pub(super) fn repeated_name() -> Option<&'static str> {
    sorted().windows(2).find(|pair| pair[0].name == pair[1].name).map(|pair| pair[0].name)
}

pub(super) fn start(tracer: &Tracer) {
    sorted().iter().for_each(|hooks| run(hooks.name, hooks.start, tracer));
}

pub(super) fn end(tracer: &Tracer) {
    sorted().iter().rev().for_each(|hooks| run(hooks.name, hooks.end, tracer));
}

/// A plug-in's panic must cost neither the trace nor the traced program.
fn run(name: &str, hook: fn(&Tracer), tracer: &Tracer) {
    if catch_unwind(AssertUnwindSafe(|| hook(tracer))).is_err() {
        let describe = || format!("a hook of `{name}` panicked");
        tracer.handle().session().report_unplaced(ProblemKind::PanickedHook, describe);
    }
}
