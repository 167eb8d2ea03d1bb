//! A trace in memory, as `instr_core::capture` returns it.

use crate::Report;

/// A trace in memory.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    pub(crate) states: Vec<State>,
    pub(crate) links: Vec<Link>,
    pub(crate) events: Vec<Event>,
    pub(crate) variables: Vec<Variable>,
    pub(crate) report: Report,
}

impl Trace {
    /// The states.
    pub fn states(&self) -> &[State] {
        &self.states
    }

    /// The names of the states.
    pub fn state_names(&self) -> Vec<&str> {
        self.states.iter().map(|state| state.name.as_str()).collect()
    }

    /// The arrows.
    pub fn links(&self) -> &[Link] {
        &self.links
    }

    /// The events.
    pub fn events(&self) -> &[Event] {
        &self.events
    }

    /// The changes of variables.
    pub fn variables(&self) -> &[Variable] {
        &self.variables
    }

    /// How much the trace holds, and what was wrong.
    pub fn report(&self) -> &Report {
        &self.report
    }
}

/// A state, from its beginning to its end.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct State {
    /// The name of its value.
    pub name: String,
    /// The name of its container, or of its lane, such as `worker lane 1`.
    pub container: String,
    /// When it began.
    pub start: f64,
    /// When it ended.
    pub end: f64,
    /// How many states of its type it is inside.
    pub depth: usize,
    /// The size of an operation's message.
    pub bytes: Option<u64>,
    /// The names and values of its extra data.
    pub extra: Vec<(String, String)>,
}

/// An arrow.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Link {
    /// The name of its value.
    pub name: String,
    /// The name of the container where it starts.
    pub from: String,
    /// The name of the container where it ends.
    pub to: String,
    /// When it starts.
    pub start: f64,
    /// When it ends.
    pub end: f64,
    /// The size of its message.
    pub bytes: Option<u64>,
    /// The names and values of its extra data: those of its start, then those of its end.
    pub extra: Vec<(String, String)>,
}

/// An event.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Event {
    /// The name of its value.
    pub name: String,
    /// The name of its container.
    pub container: String,
    /// When it happened.
    pub time: f64,
    /// The names and values of its extra data.
    pub extra: Vec<(String, String)>,
}

/// A change of a variable.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variable {
    /// The name of the variable.
    pub name: String,
    /// The name of its container.
    pub container: String,
    /// When it changed.
    pub time: f64,
    /// Its value from then on.
    pub value: f64,
}

/// A trace that holds only a report.
pub fn empty(report: Report) -> Trace {
    Trace { report, ..Trace::default() }
}
