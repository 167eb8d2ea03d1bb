//! Makes one description of those of the ranks' parts.

use std::io;
use std::path::Path;

use super::super::cell::{ColumnType, Row, Value};
use super::{Description, facts_of};
use crate::model::Omission;
use crate::report::Counts;
use crate::spill::{Spilled, Words, put, put_bytes};

impl Description {
    /// The parts' own omissions are left out, since those of the run say more.
    pub fn add_part(&mut self, mut part: Self) {
        // Every part starts with the root.
        if let (Some(root), Some(_)) = (self.containers.first_mut(), part.containers.first()) {
            let other = part.containers.remove(0);
            root.start_seconds = root.start_seconds.min(other.start_seconds);
            root.end_seconds = root.end_seconds.max(other.end_seconds);
        }
        self.containers.append(&mut part.containers);
        self.index.append(&mut part.index);
        fn add_new<R>(all: &mut Vec<R>, rows: Vec<R>, is_same: fn(&R, &R) -> bool) {
            for (place, row) in rows.into_iter().enumerate() {
                // Most ranks run one program, and have their rows in the same places.
                if !all.get(place).into_iter().chain(&*all).any(|known| is_same(known, &row)) {
                    all.push(row);
                }
            }
        }
        add_new(&mut self.types, part.types, |a, b| a.r#type == b.r#type);
        add_new(&mut self.values, part.values, |a, b| a.name == b.name && a.r#type == b.r#type);
        add_new(&mut self.sites, part.sites, |a, b| a.site == b.site);
    }

    /// Completes a folder that has all parts.
    pub fn write_whole(
        mut self,
        folder: &Path,
        omissions: &[Omission],
        counts: Counts,
    ) -> io::Result<()> {
        omissions.iter().for_each(|omission| self.add_omission(omission));
        self.containers.sort_by(|a, b| a.start_seconds.total_cmp(&b.start_seconds));
        self.write(folder, facts_of(counts))
    }
}

/// The form in which a rank sends it.
impl Spilled for Description {
    fn write(&self, block: &mut Vec<u8>) {
        put_rows(block, &self.containers);
        put_rows(block, &self.types);
        put_rows(block, &self.values);
        put_rows(block, &self.sites);
        put_rows(block, &self.index);
    }

    fn read(words: &mut Words<'_>) -> Self {
        Self {
            containers: read_rows(words),
            types: read_rows(words),
            values: read_rows(words),
            sites: read_rows(words),
            index: read_rows(words),
            ..Self::default()
        }
    }
}

fn put_rows<R: Row>(block: &mut Vec<u8>, rows: &[R]) {
    put(block, [rows.len() as u64]);
    for value in rows.iter().flat_map(|row| R::COLUMNS.iter().map(move |column| (column.get)(row)))
    {
        match value {
            Value::Integer(number) => put(block, [1, number as u64]),
            Value::Float(number) => put(block, [1, number.to_bits()]),
            Value::Boolean(truth) => put(block, [1, truth.into()]),
            Value::Text(text) => {
                put(block, [1]);
                put_bytes(block, text.as_bytes());
            }
            // Only the tables of events have names.
            Value::Null | Value::Name(_) => put(block, [0]),
        }
    }
}

fn read_rows<R: Row>(words: &mut Words<'_>) -> Vec<R> {
    let mut rows = Vec::from_iter((0..words.word()).map(|_| R::default()));
    for row in &mut rows {
        for column in R::COLUMNS {
            let value = match column.kind {
                _ if words.word() == 0 => continue,
                ColumnType::Integer => Value::Integer(words.word() as i64),
                ColumnType::Float => Value::Float(words.float()),
                ColumnType::Boolean => Value::Boolean(words.word() != 0),
                ColumnType::Text | ColumnType::Name => {
                    Value::Text(str::from_utf8(words.bytes()).unwrap_or_default())
                }
            };
            (column.set)(row, value);
        }
    }
    rows
}
