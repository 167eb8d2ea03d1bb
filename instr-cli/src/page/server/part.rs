//! Reads the marks of some rows during a time.

use std::ops::RangeInclusive;

use anyhow::bail;

use crate::input::{RepairKind, Tables, Window};
use crate::page::document::{Layout, Marks, Row};
use crate::page::marks::Drawing;

/// Above this many marks of one kind, a part is aggregated too. `script/scene/remote.js` asks for fewer
/// where it wants all the detail.
const MAX_MARKS: usize = 400_000;

pub struct Part {
    /// In the page's times.
    window: Window,
    rows: Vec<RangeInclusive<Row>>,
}

impl Part {
    /// Reads `from=0.5&to=1&rows=1-8,20-20`.
    pub fn parse(query: &str) -> Option<Self> {
        let field = |name| query.split('&').find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
        let time = |name| field(name)?.parse::<f64>().ok().filter(|time| time.is_finite());
        let rows = field("rows")?.split(',').map(|range| {
            let (first, last) = range.split_once('-')?;
            Some(Row(first.parse().ok()?)..=Row(last.parse().ok()?))
        });
        let window = Window { from: time("from")?, to: time("to")? };
        (window.from <= window.to).then_some(Self { window, rows: rows.collect::<Option<_>>()? })
    }

    /// Returns its marks as JSON. `during` is the time of all runs.
    pub fn read(
        &self,
        runs: &[(&Tables, Layout<'_>)],
        during: [f64; 2],
    ) -> anyhow::Result<Vec<u8>> {
        let mut drawings = Vec::new();
        for (tables, layout) in runs {
            let chosen =
                layout.rows.iter().filter(|(_, row)| self.rows.iter().any(|it| it.contains(row)));
            let containers: Vec<_> = chosen.map(|(id, _)| id).collect();
            if containers.is_empty() {
                continue;
            }
            let [from, to] = [self.window.from, self.window.to].map(|time| time - layout.shift);
            let mut drawing = Drawing::new(MAX_MARKS / runs.len());
            let reading = tables.read_part(Window { from, to }, Some(&containers), &mut drawing)?;
            // Damage that the first reading met is stated at the top of the page.
            let mut damage =
                reading.repairs.iter().filter(|it| it.kind == RepairKind::DamagedTable);
            if let Some(damage) = damage.next().filter(|_| layout.reading.repairs.total() == 0) {
                bail!("the trace has changed since it was read: {damage}");
            }
            drawings.push((drawing, layout));
        }
        Ok(serde_json::to_vec(&Marks::pack(drawings, during).0)?)
    }
}
