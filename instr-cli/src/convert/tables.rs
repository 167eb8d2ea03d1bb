//! Writes a whole trace as Parquet tables, while it is read.

use std::path::Path;

use anyhow::Context;
use instr_trace::Report;
use instr_trace::formats::Target;
use instr_trace::formats::parquet::Writer;
use instr_trace::model::Note;

use super::Format;
use crate::input::{self, ReadOptions, Reading, Source};

/// `time_unit` is as in [`ReadOptions`], and `name` is what errors call the input. The tables get the
/// waits that are inferred for another writer's trace, so that a window of them needs no inference.
pub fn write_tables(
    (source, name): (Source<'_>, &str),
    time_unit: Option<f64>,
    output: &Path,
) -> anyhow::Result<(Reading, Report)> {
    let cannot_write = || format!("cannot write {}", output.display());
    let target = Target::claim(output, Format::Parquet.file_kind()).with_context(cannot_write)?;
    let mut writer = Writer::for_reader(&target).with_context(cannot_write)?;
    let options =
        ReadOptions { time_unit, starts_at_stretch: false, ..ReadOptions::for_analysis() };
    let reading = match source.read(options, &mut writer) {
        Err(error) if writer.has_failed() => Err(error).with_context(cannot_write),
        reading => reading.context(name.to_owned()),
    }?;
    let Reading { catalog, omissions, stuck, measured, overheads, start, end, counts, .. } =
        &reading;
    let notes = (catalog.values.ids().map(|value| Note::Role(value, catalog.role(value))))
        .chain(omissions.iter().cloned().map(Note::Omission))
        .chain(stuck.iter().cloned().map(Note::Stuck))
        .chain(measured.iter().copied().map(Note::Measured))
        .chain(overheads.iter().copied().map(Note::Overhead));
    let report =
        writer.publish((catalog, notes), ([*start, *end], *counts), input::facts_of(&reading));
    Ok((reading, report.with_context(cannot_write)?))
}
