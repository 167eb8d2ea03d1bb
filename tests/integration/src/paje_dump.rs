//! A Paje file as `pj_dump` reads it.

use std::path::Path;

use instr_trace::model::WaitRole;

use crate::paje_rows::{Cells, ContainerRow, EventRow, LinkRow, StateRow, VariableRow};
use crate::{Message, Tool};

/// The rows that `pj_dump` gives for a valid Paje file.
///
/// `pj_dump` joins cells with `", "` and never quotes them, so the typed rows are only right when
/// no name holds that separator. [`lines`](Self::lines) is right for any name.
#[derive(Debug)]
pub struct PajeDump {
    lines: Vec<String>,
}

impl PajeDump {
    /// Reads the file `trace`.
    ///
    /// # Panics
    ///
    /// If `pj_dump` has any complaint. It accepts an empty file, so assert on the rows too.
    #[track_caller]
    pub fn of(trace: impl AsRef<Path>) -> Self {
        Self::with_flags(trace, &[])
    }

    /// Like [`of`](Self::of), with more flags for `pj_dump`, such as `-n` for old field names.
    #[track_caller]
    pub fn with_flags(trace: impl AsRef<Path>, flags: &[&str]) -> Self {
        let trace = trace.as_ref();
        let pj_dump = || Tool::new("pj_dump").args(flags);

        // Some faults are only printed, and leave the exit status at 0.
        let check = pj_dump().arg("-q").arg(trace).succeed();
        let complaints = check.stdout + &check.stderr;
        assert!(complaints.is_empty(), "pj_dump complains of {}:\n{complaints}", trace.display());

        let rows = pj_dump().args(["-u", "-l", "9"]).arg(trace).succeed().stdout;
        Self { lines: rows.lines().map(str::to_owned).collect() }
    }

    /// Every row as printed, with nine decimals and the extra fields, in `pj_dump`'s own order.
    pub fn lines(&self) -> &[String] {
        &self.lines
    }

    /// The containers, by name and then creation time, without the implicit root.
    pub fn containers(&self) -> Vec<ContainerRow> {
        let mut rows = self.rows("Container", ContainerRow::parse);
        rows.retain(|row| row.type_name != "0");
        rows.sort_by(|a, b| a.name.cmp(&b.name).then(a.start.total_cmp(&b.start)));
        rows
    }

    /// The program's states, by container and then in the order in which they began.
    pub fn states(&self) -> Vec<StateRow> {
        let mut rows = self.states_and_waits();
        rows.retain(|row| {
            row.type_name != "WAIT" || WaitRole::of_value(&row.value) == WaitRole::Declared
        });
        rows
    }

    /// Like [`states`](Self::states), with the waits that instr has measured.
    pub fn states_and_waits(&self) -> Vec<StateRow> {
        let mut rows = self.rows("State", StateRow::parse);
        rows.sort_by(|a, b| a.container.cmp(&b.container).then(a.start.total_cmp(&b.start)));
        rows
    }

    /// The states of one container, in the order in which they began.
    pub fn states_on(&self, container: &str) -> Vec<StateRow> {
        let mut rows = self.states();
        rows.retain(|row| row.container == container);
        rows
    }

    /// The links, by start time.
    pub fn links(&self) -> Vec<LinkRow> {
        let mut rows = self.rows("Link", LinkRow::parse);
        rows.sort_by(|a, b| a.start.total_cmp(&b.start));
        rows
    }

    /// The stretches over which a variable is constant, by container and then time.
    pub fn variables(&self) -> Vec<VariableRow> {
        let mut rows = self.rows("Variable", VariableRow::parse);
        rows.sort_by(|a, b| a.container.cmp(&b.container).then(a.start.total_cmp(&b.start)));
        rows
    }

    /// The events, by container and then time.
    pub fn events(&self) -> Vec<EventRow> {
        let mut rows = self.rows("Event", EventRow::parse);
        rows.sort_by(|a, b| a.container.cmp(&b.container).then(a.time.total_cmp(&b.time)));
        rows
    }

    /// The messages that the arrows between ranks stand for, sorted.
    ///
    /// # Panics
    ///
    /// If such an arrow has no size, or points back in time.
    pub fn messages(&self) -> Vec<Message> {
        let mut messages: Vec<Message> = self
            .links()
            .iter()
            .filter(|link| link.type_name == "MPI_LINK")
            .map(|link| {
                assert!(link.start <= link.end, "an arrow points back in time: {link:?}");
                message_of(link).unwrap_or_else(|| panic!("not a message with a size: {link:?}"))
            })
            .collect();
        messages.sort();
        messages
    }

    fn rows<Row>(&self, kind: &str, parse: fn(Cells<'_>) -> Row) -> Vec<Row> {
        let of_kind = self.lines.iter().filter_map(|line| Cells::of_kind(kind, line));
        of_kind.map(parse).collect()
    }
}

fn message_of(link: &LinkRow) -> Option<Message> {
    let rank = |container: &str| container.strip_prefix("rank-")?.parse().ok();
    Some(Message {
        from: rank(&link.from)?,
        to: rank(&link.to)?,
        bytes: link.extra.first()?.parse().ok()?,
    })
}
