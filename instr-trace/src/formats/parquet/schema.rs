//! The tables and their columns, which `docs/tables.md` explains.
//!
//! A release may add tables, nullable columns and facts. Any other change needs a new [`VERSION`].

use std::collections::BTreeMap;
use std::fs::{self, DirEntry};
use std::path::Path;

use super::cell::{Cell, Column, MaybeInteger, Name, Row, Text, tables};
use crate::report::Counts;

pub(super) const VERSION: u32 = 1;

/// What the name of every file starts with.
pub(super) const FILE_PREFIX: &str = "part-";

/// The one file of each table that describes the trace.
pub(super) const ONLY_FILE: &str = "part-0.parquet";

/// A link's `posted_order` names one of so many last states that began on its target.
pub(super) const RECENT_STATES: usize = 32;

/// What the table `trace` says, by key.
pub type Facts = BTreeMap<String, String>;

/// The fact that a kept stretch is whole from this time on.
pub(super) const KEPT_SINCE: &str = "kept_since_seconds";

/// The facts that are counts.
pub(super) fn counts_by_key(counts: &mut Counts) -> [(&'static str, &mut u64); 5] {
    let Counts { containers, states, links, variables, events, .. } = counts;
    [
        ("containers", containers),
        ("states", states),
        ("links", links),
        ("variables", variables),
        ("events", events),
    ]
}

tables! {
    StateRow in "states" {
        container: Name,
        r#type: Name,
        state: Name,
        start_ns: i64,
        duration_ns: i64,
        depth: i64,
        calls: i64,
        site: Option<Name>,
        bytes: MaybeInteger,
        communicator: MaybeInteger,
        root: MaybeInteger,
        wait: Option<Name>,
        cause: Option<Name>,
        wait_ns: MaybeInteger,
        wait_before_ns: MaybeInteger,
        fields: Option<Text>,
        end_fields: Option<Text>,
        start_order: i64,
        end_order: i64,
        exact_seconds: Option<Text>,
    }

    LinkRow in "links" {
        source: Name,
        target: Name,
        r#type: Name,
        link: Name,
        start_ns: i64,
        duration_ns: MaybeInteger,
        bytes: MaybeInteger,
        tag: MaybeInteger,
        posted_after_ns: MaybeInteger,
        key: Option<Text>,
        owner: Option<Name>,
        fields: Option<Text>,
        end_fields: Option<Text>,
        start_order: MaybeInteger,
        end_order: MaybeInteger,
        posted_order: MaybeInteger,
        exact_seconds: Option<Text>,
    }

    VariableRow in "variables" {
        container: Name,
        variable: Name,
        start_ns: i64,
        duration_ns: i64,
        value: f64,
        change: Name,
        start_order: i64,
        exact_seconds: Option<Text>,
    }

    EventRow in "events" {
        container: Name,
        r#type: Name,
        event: Name,
        start_ns: i64,
        fields: Option<Text>,
        start_order: i64,
        exact_seconds: Option<Text>,
    }

    InferredWaitRow in "inferred_waits" {
        container: Name,
        r#type: Name,
        state: Name,
        start_ns: i64,
        wait: Name,
        cause: Name,
        wait_ns: i64,
        wait_before_ns: i64,
        exact_seconds: Option<Text>,
    }

    ContainerRow in "containers" {
        container: Text,
        name: Text,
        r#type: Text,
        parent: Option<Text>,
        rank: MaybeInteger,
        start_seconds: f64,
        end_seconds: f64,
        last_state_seconds: Option<f64>,
        is_measured: bool,
        overhead_inside_seconds: Option<f64>,
        overhead_outside_seconds: Option<f64>,
    }

    TypeRow in "types" {
        r#type: Text,
        name: Text,
        kind: Text,
        parent: Option<Text>,
        target: Option<Text>,
        color: Text,
        origin: Text,
    }

    ValueRow in "names" {
        r#type: Text,
        name: Text,
        color: Text,
        role: Option<Text>,
        operation: Option<Text>,
    }

    SiteRow in "sites" {
        site: Text,
        function: Text,
        file: Option<Text>,
        line: MaybeInteger,
    }

    OmissionRow in "omissions" {
        kind: Text,
        sentence: Text,
    }

    StuckRow in "stuck" {
        container: Text,
        state: Text,
        start_seconds: f64,
        need: Option<Text>,
        peer: Option<Text>,
        tag: MaybeInteger,
        communicator: MaybeInteger,
        mismatch: Option<Text>,
    }

    FactRow in "trace" {
        key: Text,
        value: Text,
    }

    /// The index, with a row for each row group of the other tables.
    GroupRow in "row_groups" {
        folder: Text,
        file: Text,
        row_group: i64,
        rows: i64,
        start_seconds: Option<f64>,
        end_seconds: Option<f64>,
        first_container: Option<Text>,
        last_container: Option<Text>,
        first_byte: i64,
        bytes: i64,
        crc32: i64,
        footer_byte: i64,
        footer_crc32: i64,
    }
}

/// Whether replacing the folder loses nothing but an earlier trace.
pub(super) fn holds_only_tables(folder: &Path) -> bool {
    fn all_in(folder: &Path, fits: impl Fn(&DirEntry, &str) -> bool) -> bool {
        let fits = |entry: DirEntry| entry.file_name().to_str().is_some_and(|it| fits(&entry, it));
        fs::read_dir(folder).is_ok_and(|mut all| all.all(|entry| entry.is_ok_and(fits)))
    }
    let is_part = |entry: &DirEntry, name: &str| {
        let number = name.strip_prefix(FILE_PREFIX).and_then(|it| it.strip_suffix(".parquet"));
        number.is_some_and(|it| it.split('-').all(|it| it.parse::<u64>().is_ok()))
            && entry.file_type().is_ok_and(|it| it.is_file())
    };
    let has_index = folder.join(GroupRow::TABLE).is_dir();
    all_in(folder, |entry, name| {
        has_index
            && TABLES.contains(&name)
            && entry.file_type().is_ok_and(|it| it.is_dir())
            && all_in(&entry.path(), is_part)
    })
}
