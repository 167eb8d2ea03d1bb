//! Plug-ins that run when a tracer starts and ends.

use super::Tracer;

/// Code that runs with every tracer of the program that records.
///
/// Hooks start in the order of their names, and end in the opposite order.
#[derive(Debug)]
pub struct Hooks {
    name: &'static str,
    start: fn(&Tracer),
    end: fn(&Tracer),
}

inventory::collect!(Hooks);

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
    let mut all: Vec<_> = inventory::iter::<Hooks>().collect();
    all.sort_by_key(|hooks| hooks.name);
    all
}

/// A name that two hooks have, which leaves their order to the linker.
pub(super) fn repeated_name() -> Option<&'static str> {
    sorted().windows(2).find(|pair| pair[0].name == pair[1].name).map(|pair| pair[0].name)
}

pub(super) fn start(tracer: &Tracer) {
    sorted().iter().for_each(|hooks| (hooks.start)(tracer));
}

pub(super) fn end(tracer: &Tracer) {
    sorted().iter().rev().for_each(|hooks| (hooks.end)(tracer));
}
