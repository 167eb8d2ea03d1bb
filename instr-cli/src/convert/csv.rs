//! CSV: one row for each container, and then one for each piece, by start time.

use std::collections::BTreeMap;
use std::fmt::{Display, Write};
use std::io::{self, BufRead};

use instr_trace::formats::FileKind;
use instr_trace::model::{Catalog, ContainerId, FieldValue, LayoutId, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use super::extra::Extra;
use super::gather::Gathered;
use super::piece::{Edge, Piece, Shape};
use crate::input::Paths;

const COLUMNS: [&str; 12] = [
    "kind",
    "container",
    "path",
    "type",
    "value",
    "start",
    "end",
    "duration",
    "depth",
    "to",
    "to_path",
    "key",
];
const VALUE: usize = 4;
const DEPTH: usize = 8;
const TO: usize = 9;
const TO_PATH: usize = 10;
const KEY: usize = 11;

pub(super) const FILE_KIND: FileKind = FileKind::new("a trace as CSV", |bytes| {
    let titles = bytes.lines().next().and_then(Result::ok).unwrap_or_default();
    titles.starts_with(&COLUMNS.join(","))
});

pub(super) fn write(
    gathered: Gathered,
    catalog: &Catalog,
    file: &mut dyn io::Write,
) -> io::Result<()> {
    let Gathered { pieces, lifetimes, layouts, decimals, .. } = gathered;
    let (titles, columns) = columns(layouts, catalog);
    let mut table = Table {
        out: csv::WriterBuilder::new().buffer_capacity(1 << 18).from_writer(file),
        cells: vec![String::new(); titles.len()],
        columns,
        names: Paths::of(catalog),
        paths: FxHashMap::default(),
        decimals: decimals.into(),
        catalog,
    };
    titles.iter().enumerate().for_each(|(column, title)| table.text(column, title));
    table.end_row()?;
    for (container, times) in lifetimes.iter() {
        table.start_row("container", container, catalog.containers[container].kind, times);
        table.end_row()?;
    }
    pieces.drain(|_, piece| table.piece(piece))?;
    table.out.flush()
}

type Columns = BTreeMap<(Edge, LayoutId), Vec<usize>>;

/// Extra fields of one name share a column, unless they could meet in one row.
fn columns(
    layouts: impl IntoIterator<Item = (Edge, LayoutId)>,
    catalog: &Catalog,
) -> (Vec<String>, Columns) {
    let mut titles = Vec::from(COLUMNS.map(String::from));
    let mut taken: FxHashSet<String> = titles.iter().cloned().collect();
    let (mut shared, mut columns) = (FxHashMap::default(), Columns::new());
    for (edge, layout) in layouts {
        let fields = &catalog.layouts[layout].fields;
        for (index, field) in fields.iter().enumerate() {
            let namesakes = fields[..index].iter().filter(|other| other.name == field.name).count();
            let column = *shared.entry((edge as u8, &field.name, namesakes)).or_insert_with(|| {
                let mut title = field.name.clone();
                while !taken.insert(title.clone()) {
                    title += if edge == Edge::End { "_end" } else { "_" };
                }
                titles.push(title);
                titles.len() - 1
            });
            columns.entry((edge, layout)).or_default().push(column);
        }
    }
    (titles, columns)
}

struct Table<'a> {
    out: csv::Writer<&'a mut dyn io::Write>,
    cells: Vec<String>,
    columns: Columns,
    names: Paths,
    paths: FxHashMap<ContainerId, String>,
    decimals: usize,
    catalog: &'a Catalog,
}

impl Table<'_> {
    fn text(&mut self, column: usize, text: &str) {
        put_text(&mut self.cells[column], text);
    }

    fn number(&mut self, column: usize, number: impl Display) {
        _ = write!(self.cells[column], "{number}");
    }

    fn start_row(
        &mut self,
        kind: &str,
        container: ContainerId,
        of: TypeId,
        [start, end]: [f64; 2],
    ) {
        let (catalog, decimals) = (self.catalog, self.decimals);
        let path = self
            .paths
            .entry(container)
            .or_insert_with(|| self.names.exact_path(container, catalog));
        let texts = [kind, &catalog.containers[container].name, path, &catalog.types[of].name];
        self.cells.iter_mut().zip(texts).for_each(|(cell, text)| put_text(cell, text));
        for (cell, time) in self.cells[VALUE + 1..].iter_mut().zip([start, end, end - start]) {
            _ = write!(cell, "{time:.decimals$}");
        }
    }

    fn end_row(&mut self) -> io::Result<()> {
        self.out.write_record(&self.cells)?;
        self.cells.iter_mut().for_each(String::clear);
        Ok(())
    }

    fn piece(&mut self, Piece { container, times, shape, extras }: Piece<'_>) -> io::Result<()> {
        let catalog = self.catalog;
        let mut valued = |kind, value| {
            let value = &catalog.values[value];
            self.start_row(kind, container, value.owner, times);
            self.text(VALUE, &value.name);
        };
        match shape {
            Shape::State { value, depth, .. } => {
                valued("state", value);
                self.number(DEPTH, depth);
            }
            Shape::Instant { value } => valued("event", value),
            Shape::Link { value, to, key, .. } => {
                valued("link", value);
                self.text(TO, &catalog.containers[to].name);
                let path =
                    self.paths.entry(to).or_insert_with(|| self.names.exact_path(to, catalog));
                put_text(&mut self.cells[TO_PATH], path);
                self.text(KEY, key);
            }
            Shape::Variable { variable, value, .. } => {
                self.start_row("variable", container, variable, times);
                self.number(VALUE, FieldValue::Double(value));
            }
        }
        for (edge, extra) in [Edge::Start, Edge::End].into_iter().zip(extras.map(Extra::unpack)) {
            let Some(data) = extra.data() else { continue };
            for (&column, value) in self.columns[&(edge, data.layout)].iter().zip(data.values) {
                match value {
                    FieldValue::None => {}
                    FieldValue::Text(text) => put_text(&mut self.cells[column], text),
                    number => _ = write!(self.cells[column], "{number}"),
                }
            }
        }
        self.end_row()
    }
}

/// A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first.
fn put_text(cell: &mut String, text: &str) {
    let is_formula = text.trim_start().starts_with(['=', '+', '-', '@']);
    if is_formula || text.starts_with(['\t', '\r']) {
        cell.push('\'');
    }
    cell.push_str(text);
}
