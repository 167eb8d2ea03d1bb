//! The five kinds of row that `pj_dump` prints. Times are in seconds.

use std::str::Split;

use instr_trace::formats::paje::model::parse_wait;
use instr_trace::model::ContainerId;

/// The lifetime of a container. Its times have only six significant digits.
#[derive(Clone, Debug, PartialEq)]
pub struct ContainerRow {
    /// The name of its parent; the root is `0`.
    pub parent: String,
    /// The name of its type.
    pub type_name: String,
    /// When it was created.
    pub start: f64,
    /// When it was destroyed.
    pub end: f64,
    /// Its own name.
    pub name: String,
}

/// A state, from its push to its pop.
#[derive(Clone, Debug, PartialEq)]
pub struct StateRow {
    /// The name of its container.
    pub container: String,
    /// The name of its type.
    pub type_name: String,
    /// When it began.
    pub start: f64,
    /// When it ended.
    pub end: f64,
    /// How many states of its type enclose it.
    pub depth: usize,
    /// The name of its value.
    pub value: String,
    /// The extra fields of its push, then those of its pop.
    pub extra: Vec<String>,
    /// The field that follows those where the call waited, as in `send/2/0.5`.
    pub wait: Option<String>,
}

/// An arrow.
#[derive(Clone, Debug, PartialEq)]
pub struct LinkRow {
    /// The name of the container that holds it.
    pub owner: String,
    /// The name of its type.
    pub type_name: String,
    /// When it left.
    pub start: f64,
    /// When it arrived.
    pub end: f64,
    /// The name of its value.
    pub value: String,
    /// The name of the container that it left.
    pub from: String,
    /// The name of the container that it reached.
    pub to: String,
    /// The key that joins its two ends.
    pub key: String,
    /// The extra fields of its two ends.
    pub extra: Vec<String>,
}

/// A stretch of time over which a variable is constant.
#[derive(Clone, Debug, PartialEq)]
pub struct VariableRow {
    /// The name of its container.
    pub container: String,
    /// The variable's name.
    pub type_name: String,
    /// When it took this value.
    pub start: f64,
    /// When it next changed.
    pub end: f64,
    /// The value, which `pj_dump` holds as a 32-bit float.
    pub value: f64,
}

/// A point event.
#[derive(Clone, Debug, PartialEq)]
pub struct EventRow {
    /// The name of its container.
    pub container: String,
    /// The name of its type.
    pub type_name: String,
    /// When it happened.
    pub time: f64,
    /// The name of its value.
    pub value: String,
    /// Its extra fields.
    pub extra: Vec<String>,
}

// Fields are evaluated in the order written, which below is the order of the cells.

impl ContainerRow {
    pub(crate) fn parse(mut cells: Cells<'_>) -> Self {
        Self {
            parent: cells.text(),
            type_name: cells.text(),
            start: cells.number(),
            end: cells.end_before_duration(),
            name: cells.rest().join(SEPARATOR),
        }
    }
}

impl StateRow {
    pub(crate) fn parse(mut cells: Cells<'_>) -> Self {
        let mut row = Self {
            container: cells.text(),
            type_name: cells.text(),
            start: cells.number(),
            end: cells.end_before_duration(),
            depth: cells.number() as usize,
            value: cells.text(),
            extra: cells.rest(),
            wait: None,
        };
        row.wait = row.extra.pop_if(|cell| parse_wait(cell, |_| Some(ContainerId::ROOT)).is_some());
        row
    }
}

impl LinkRow {
    pub(crate) fn parse(mut cells: Cells<'_>) -> Self {
        Self {
            owner: cells.text(),
            type_name: cells.text(),
            start: cells.number(),
            end: cells.end_before_duration(),
            value: cells.text(),
            from: cells.text(),
            to: cells.text(),
            key: cells.text(),
            extra: cells.rest(),
        }
    }
}

impl VariableRow {
    pub(crate) fn parse(mut cells: Cells<'_>) -> Self {
        Self {
            container: cells.text(),
            type_name: cells.text(),
            start: cells.number(),
            end: cells.end_before_duration(),
            value: cells.number(),
        }
    }
}

impl EventRow {
    pub(crate) fn parse(mut cells: Cells<'_>) -> Self {
        Self {
            container: cells.text(),
            type_name: cells.text(),
            time: cells.number(),
            value: cells.text(),
            extra: cells.rest(),
        }
    }
}

const SEPARATOR: &str = ", ";

/// The cells of one row, read from left to right.
pub(crate) struct Cells<'a> {
    line: &'a str,
    unread: Split<'a, &'static str>,
}

impl<'a> Cells<'a> {
    /// The cells after the first, if that one is `kind`.
    pub(crate) fn of_kind(kind: &str, line: &'a str) -> Option<Self> {
        let mut unread = line.split(SEPARATOR);
        (unread.next() == Some(kind)).then_some(Self { line, unread })
    }

    fn text(&mut self) -> String {
        let cell = self.unread.next();
        cell.unwrap_or_else(|| panic!("too few cells in `{}`", self.line)).to_owned()
    }

    fn number(&mut self) -> f64 {
        let cell = self.text();
        cell.parse().unwrap_or_else(|_| {
            panic!("`{cell}` is no number in `{}`; for odd names, use `lines`", self.line)
        })
    }

    fn end_before_duration(&mut self) -> f64 {
        let end = self.number();
        self.number();
        end
    }

    fn rest(self) -> Vec<String> {
        self.unread.map(str::to_owned).collect()
    }
}
