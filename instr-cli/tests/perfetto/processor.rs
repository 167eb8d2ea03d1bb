//! A trace as Perfetto's own trace processor reads it.

use std::path::{Path, PathBuf};

use instr_tests::Tool;

use crate::tables::{Sample, Slice, Tables, Track};

/// One query, since each start of the processor takes a second.
const QUERY: &str = "
    select 'track', id, name, parent_id, extract_arg(source_arg_set_id, 'sibling_order_rank'), 0, 0, 0 from track
    union all select 'slice', id, track_id, category, name, ts, dur, depth from slice
    union all select 'argument', slice.id, key, display_value, 0, 0, 0, 0 from slice join args using (arg_set_id) where key glob 'debug.*'
    union all select 'flow', slice_out, slice_in, 0, 0, 0, 0, 0 from flow
    union all select 'sample', track_id, ts, value, 0, 0, 0, 0 from counter";

pub fn shared_folder() -> PathBuf {
    std::env::var_os("INSTR_SHARED").expect("INSTR_SHARED names the reference material").into()
}

/// Panics if the processor counts any error.
pub fn read(path: &Path) -> Tables {
    let tool = Tool::new(shared_folder().join("tools/perfetto-query"));
    let (text, mut tables) = (tool.arg(path).arg(QUERY).succeed().stdout, Tables::default());
    for row in csv::Reader::from_reader(text.as_bytes()).records().map(Result::unwrap) {
        let number = |cell: usize| row[cell].parse::<i64>().unwrap_or_else(|_| panic!("{row:?}"));
        let id = number(1);
        match &row[0] {
            "track" => {
                let (parent, rank) = (row[3].parse().ok(), row[4].parse().unwrap_or(0));
                tables.tracks.insert(id, Track { name: row[2].into(), parent, rank });
            }
            "slice" => {
                let slice = Slice {
                    track: number(2),
                    category: row[3].into(),
                    name: row[4].into(),
                    start: number(5),
                    end: number(5) + number(6),
                    depth: number(7) as usize,
                    arguments: [].into(),
                };
                tables.slices.insert(id, slice);
            }
            "argument" => {
                let arguments = &mut tables.slices.get_mut(&id).unwrap().arguments;
                arguments.insert(row[2]["debug.".len()..].into(), row[3].into());
            }
            "flow" => tables.flows.push([id, number(2)]),
            _ => {
                let value = row[3].parse().unwrap();
                tables.samples.push(Sample { track: id, time: number(2), value });
            }
        }
    }
    tables
}
