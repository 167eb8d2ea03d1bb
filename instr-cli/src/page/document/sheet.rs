//! A table of the summary, in a form that the script can show and sort without knowing its subject.

use serde::Serialize;

use super::layout::RowInterval;

/// A table keeps its first rows, which are those that matter most.
const MAX_ROWS: usize = 2000;

/// The tab that shows a table.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Tab {
    Waits,
    Containers,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Unit {
    Text,
    Count,
    Seconds,
    /// From 0 to 1.
    Share,
    Number,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sheet {
    tab: Tab,
    title: &'static str,
    columns: Vec<Column>,
    /// Where each row shows best. It is empty if the rows have no places.
    places: Vec<RowInterval>,
    left_out: usize,
}

#[derive(Serialize)]
struct Column {
    title: &'static str,
    unit: Unit,
    cells: Vec<Option<Cell>>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Cell {
    Text(String),
    Number(f64),
}

/// Makes a [`Sheet`] column by column.
pub struct Builder<'a, T> {
    rows: &'a [T],
    sheet: Sheet,
}

impl<'a, T> Builder<'a, T> {
    pub fn new(tab: Tab, title: &'static str, rows: &'a [T]) -> Self {
        let left_out = rows.len().saturating_sub(MAX_ROWS);
        let sheet = Sheet { tab, title, columns: Vec::new(), places: Vec::new(), left_out };
        Self { rows: &rows[..rows.len() - left_out], sheet }
    }

    pub fn text<S: ToString>(self, title: &'static str, cell: impl Fn(&'a T) -> S) -> Self {
        self.column(title, Unit::Text, |row| Some(Cell::Text(cell(row).to_string())))
    }

    pub fn count(self, title: &'static str, cell: impl Fn(&T) -> u64) -> Self {
        self.number(title, Unit::Count, |row| cell(row) as f64)
    }

    pub fn seconds<N: Into<Option<f64>>>(
        self,
        title: &'static str,
        cell: impl Fn(&T) -> N,
    ) -> Self {
        self.number(title, Unit::Seconds, cell)
    }

    pub fn number<N: Into<Option<f64>>>(
        self,
        title: &'static str,
        unit: Unit,
        cell: impl Fn(&T) -> N,
    ) -> Self {
        self.column(title, unit, |row| cell(row).into().map(Cell::Number))
    }

    pub fn places(mut self, place: impl Fn(&T) -> RowInterval) -> Self {
        self.sheet.places = self.rows.iter().map(place).collect();
        self
    }

    /// `None` if there is nothing to show.
    pub fn finish(self) -> Option<Sheet> {
        (!self.rows.is_empty()).then_some(self.sheet)
    }

    /// A column without any figure is left out.
    fn column(
        mut self,
        title: &'static str,
        unit: Unit,
        cell: impl Fn(&'a T) -> Option<Cell>,
    ) -> Self {
        let cells: Vec<_> = self.rows.iter().map(cell).collect();
        if cells.iter().any(Option::is_some) {
            self.sheet.columns.push(Column { title, unit, cells });
        }
        self
    }
}
