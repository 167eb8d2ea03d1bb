//! Lays rows out so that a reader can skip most of them.
//!
//! Rows come as they end. Each slice of them is one file, sorted by container and cut into row
//! groups. A row that began before its slice would widen its row group's span of time, so it is kept
//! for a row group of rows that are about as long.

use std::collections::VecDeque;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use super::super::cell::{Name, Names, Row};
use super::super::file::write_file;
use super::super::schema::{FILE_PREFIX, GroupRow};
use crate::model::WorldRank;

const SLICE_ROWS: usize = if cfg!(test) { 1 << 9 } else { 1 << 18 };
const GROUP_ROWS: usize = SLICE_ROWS / 8;

/// A row, with what decides its place.
pub(super) struct Placed<R> {
    pub row: R,
    /// Its earliest and its latest time.
    pub span: [f64; 2],
    /// The container that it is sorted by, and another that a reader may want it for.
    pub containers: [Name; 2],
    /// Its place among the rows of its container. Equal ones stay in the order in which they came.
    pub order: i64,
}

/// The rows of one table that are not written yet.
pub(super) struct Slices<R> {
    /// The rows of the current slice, and then those that reach back over up to 3 slices, 15, and so on.
    by_length: Vec<Vec<Placed<R>>>,
    /// The times at which the slices so far have ended.
    ends: Vec<f64>,
    latest: f64,
    /// How many rows have come.
    pub count: u64,
}

impl<R> Default for Slices<R> {
    fn default() -> Self {
        Self { by_length: vec![Vec::new()], ends: Vec::new(), latest: f64::MIN, count: 0 }
    }
}

impl<R: Row> Slices<R> {
    #[inline]
    pub fn add(&mut self, row: Placed<R>, files: &mut Files, names: &Names) -> io::Result<()> {
        let [start, end] = row.span;
        self.latest = self.latest.max(end);
        let mut class = 0;
        if self.ends.last().is_some_and(|&last| start < last) {
            let crossed = self.ends.len() - self.ends.partition_point(|&end| end <= start);
            class = 1 + crossed.ilog(4) as usize;
            self.by_length.resize_with(self.by_length.len().max(class + 1), Vec::new);
        }
        self.by_length[class].push(row);
        self.count += 1;
        match self.count.is_multiple_of(SLICE_ROWS as u64) {
            true => self.write(GROUP_ROWS, files, names),
            false => Ok(()),
        }
    }

    pub fn finish(&mut self, files: &mut Files, names: &Names) -> io::Result<()> {
        self.write(1, files, names)
    }

    /// Writes the current slice, and each class of longer rows that has at least `least`.
    #[inline(never)]
    fn write(&mut self, least: usize, files: &mut Files, names: &Names) -> io::Result<()> {
        let name = format!("{}{:05}.parquet", files.prefix, self.ends.len());
        self.ends.push(self.latest);
        let is_due = |(class, rows): &(usize, &mut Vec<_>)| rows.len() >= least || *class == 0;
        let due = self.by_length.iter_mut().enumerate().filter(is_due).map(|(_, rows)| rows);
        let due = due.filter(|rows| !rows.is_empty());
        if files.threads == 0 {
            // The memory is used again.
            let mut due = Vec::from_iter(due);
            let batches = Vec::from_iter(due.iter().map(|rows| &rows[..]));
            files.index.extend(write_slice(&files.folder, &name, &batches, &names.texts)?);
            due.iter_mut().for_each(|rows| rows.clear());
            return Ok(());
        }
        files.wait_until_at_most(files.threads - 1)?;
        let due = Vec::from_iter(due.map(std::mem::take));
        let (folder, names) = (files.folder.clone(), Arc::clone(&names.texts));
        files.writing.push_back(thread::Builder::new().spawn(move || {
            write_slice(&folder, &name, &Vec::from_iter(due.iter().map(|it| &it[..])), &names)
        })?);
        Ok(())
    }
}

fn write_slice<R: Row>(
    folder: &Path,
    name: &str,
    batches: &[&[Placed<R>]],
    names: &[Arc<str>],
) -> io::Result<Vec<GroupRow>> {
    if batches.is_empty() {
        return Ok(Vec::new());
    }
    let places = places_by_label(batches, names);
    let mut sorted = Vec::from_iter(batches.iter().map(|batch| Vec::from_iter(*batch)));
    for batch in &mut sorted {
        batch.sort_by_cached_key(|row| (places[row.containers[0].index()], row.order));
    }
    let groups = Vec::from_iter(sorted.iter().flat_map(|batch| batch.chunks(GROUP_ROWS)));
    let rows = groups.iter().map(|group| Vec::from_iter(group.iter().map(|it| &it.row)));
    let rows = Vec::from_iter(rows);
    let mut index =
        write_file(folder, name, &Vec::from_iter(rows.iter().map(|it| &it[..])), names)?;
    for (entry, group) in index.iter_mut().zip(groups) {
        let containers = || group.iter().flat_map(|row| row.containers).map(Name::index);
        let ends =
            [containers().min_by_key(|&it| places[it]), containers().max_by_key(|&it| places[it])];
        [entry.first_container, entry.last_container] = ends.map(|it| Some((*names[it?]).into()));
        entry.start_seconds = group.iter().map(|row| row.span[0]).reduce(f64::min);
        entry.end_seconds = group.iter().map(|row| row.span[1]).reduce(f64::max);
    }
    Ok(index)
}

/// By the index of its label, each container's place in the order of the labels.
fn places_by_label<R>(batches: &[&[Placed<R>]], names: &[Arc<str>]) -> Vec<u32> {
    let mut places = vec![0; names.len()];
    let rows = batches.iter().copied().flatten();
    rows.flat_map(|row| row.containers).for_each(|name| places[name.index()] = 1);
    let mut used = Vec::from_iter((0..names.len()).filter(|&index| places[index] != 0));
    used.sort_by_key(|&index| &names[index]);
    used.into_iter().zip(0..).for_each(|(index, place)| places[index] = place);
    places
}

/// The files of events that one writer adds to a folder.
pub(super) struct Files {
    folder: PathBuf,
    prefix: String,
    /// How many may be written in the background at a time.
    threads: usize,
    writing: VecDeque<JoinHandle<io::Result<Vec<GroupRow>>>>,
    index: Vec<GroupRow>,
}

impl Files {
    pub fn new(folder: &Path, rank: Option<WorldRank>, threads: usize) -> Self {
        let prefix = rank.map_or(FILE_PREFIX.into(), |it| format!("{FILE_PREFIX}{:05}-", it.0));
        Self { folder: folder.into(), prefix, threads, writing: VecDeque::new(), index: Vec::new() }
    }

    fn wait_until_at_most(&mut self, count: usize) -> io::Result<()> {
        while self.writing.len() > count
            && let Some(oldest) = self.writing.pop_front()
        {
            self.index.extend(oldest.join().unwrap_or_else(|it| std::panic::resume_unwind(it))?);
        }
        Ok(())
    }

    /// The row groups of all files, once they are written.
    pub fn finish(&mut self) -> io::Result<Vec<GroupRow>> {
        self.wait_until_at_most(0).map(|()| std::mem::take(&mut self.index))
    }
}

impl Drop for Files {
    /// The folder of an output that fails is removed next.
    fn drop(&mut self) {
        self.writing.drain(..).for_each(|thread| _ = thread.join());
    }
}
