//! What a reader finds in a Perfetto trace. Times are in nanoseconds.

use std::collections::BTreeMap;
use std::path::Path;

pub type Reader = fn(&Path) -> Tables;

#[derive(Debug, Default)]
pub struct Tables {
    pub tracks: BTreeMap<i64, Track>,
    pub slices: BTreeMap<i64, Slice>,
    /// The slices that each flow leaves and reaches.
    pub flows: Vec<[i64; 2]>,
    /// In the order of time.
    pub samples: Vec<Sample>,
}

#[derive(Debug)]
pub struct Track {
    pub name: String,
    pub parent: Option<i64>,
    /// Its place among its siblings.
    pub rank: i64,
}

#[derive(Debug)]
pub struct Slice {
    pub track: i64,
    pub category: String,
    pub name: String,
    pub start: i64,
    pub end: i64,
    pub depth: usize,
    pub arguments: BTreeMap<String, String>,
}

#[derive(Debug)]
pub struct Sample {
    pub track: i64,
    pub time: i64,
    pub value: f64,
}

impl Tables {
    /// The name of the container that `track` stands for or is a row of, as `pj_dump` has it.
    pub fn container(&self, track: i64) -> &str {
        let track = &self.tracks[&track];
        match track.parent {
            None => "0",
            Some(parent) if track.rank < 0 => self.container(parent),
            Some(_) => &track.name,
        }
    }

    pub fn slices_named(&self, name: &str) -> Vec<&Slice> {
        self.slices.values().filter(|slice| slice.name == name).collect()
    }

    /// The names of the tracks below `parent`, as a viewer lists them, indented by depth.
    pub fn outline(&self, parent: Option<i64>) -> Vec<String> {
        let mut children: Vec<_> = self.tracks.iter().filter(|it| it.1.parent == parent).collect();
        children.sort_by_key(|(_, track)| track.rank);
        let lines_of = |(&id, track): (&i64, &Track)| {
            let below = self.outline(Some(id)).into_iter().map(|line| format!("  {line}"));
            [track.name.clone()].into_iter().chain(below)
        };
        children.into_iter().flat_map(lines_of).collect()
    }
}
