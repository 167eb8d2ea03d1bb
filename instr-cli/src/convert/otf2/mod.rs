//! Writes an OTF2 archive.
//!
//! `steps` puts each piece on one of the `locations`, and sorts by location, since the library
//! keeps a buffer for each that is open. `events` writes them, with the `requests` that they imply,
//! and `tables` collects the definitions.

mod events;
mod locations;
mod plan;
mod requests;
mod steps;
mod tables;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use instr_trace::formats::conversion::write_whole;
use instr_trace::formats::{FileKind, Target};

use super::gather::Gathered;
use crate::input::Reading;
use crate::otf2::{self, OMISSION_PREFIX, OWN_CREATOR, Writer, companions};
use crate::units::Count;
use events::LocationWriter;
use plan::Plan;
use tables::Tables;

pub(super) const FILE_KIND: FileKind = FileKind::new("the anchor of an OTF2 archive", |bytes| {
    otf2::is_anchor(&Vec::from_iter(bytes.bytes().take(8).map_while(Result::ok)))
});

/// Fails unless the library is there, and the archive would replace nothing but an earlier one.
pub(super) fn check(anchor: &Path) -> io::Result<()> {
    otf2::require_library()?;
    if anchor.extension().is_none_or(|extension| extension != "otf2") {
        return Err(io::Error::other("the name of an OTF2 archive must end in .otf2"));
    }
    let [definitions, folder] = companions(anchor);
    let is_part = |file: &Path| {
        file.extension().is_some_and(|it| ["evt", "def", "snap"].iter().any(|known| it == *known))
    };
    let has_only_parts = || {
        folder.read_dir().is_ok_and(|mut all| all.all(|it| it.is_ok_and(|it| is_part(&it.path()))))
    };
    let is_earlier_archive = anchor.metadata().is_ok_and(|anchor| anchor.len() > 0);
    let may_replace = [otf2::is_whole(&definitions).unwrap_or(false), has_only_parts()];
    for (path, may_replace) in [&definitions, &folder].into_iter().zip(may_replace) {
        if path.symlink_metadata().is_ok() && !(is_earlier_archive && may_replace) {
            let path = path.display();
            let reason =
                format!("an OTF2 archive also needs {path}, which exists; choose another name");
            return Err(io::Error::new(io::ErrorKind::AlreadyExists, reason));
        }
    }
    Ok(())
}

/// Returns warnings about what had to change.
pub(super) fn write(
    gathered: Gathered,
    reading: &Reading,
    output: &Target,
) -> io::Result<Vec<String>> {
    let anchor = output.path();
    let staging =
        tempfile::Builder::new().suffix(".part").tempdir_in(anchor.parent().unwrap_or(anchor))?;
    let staged = staging.path().join("new.otf2");
    let warnings = write_archive(gathered, reading, &staged)?;

    // The library doesn't notice every failed write.
    let [definitions, folder] = companions(&staged);
    for file in folder.read_dir()?.map(|entry| entry.map(|it| it.path())).chain([Ok(definitions)]) {
        if !otf2::is_whole(&file?)? {
            return Err(io::Error::other("one of its files is incomplete; is the disk full?"));
        }
    }
    check(anchor)?;
    // What is replaced goes with the staging folder.
    let earlier = companions(&staging.path().join("old.otf2"));
    write_whole(output, |file| {
        io::copy(&mut File::open(&staged)?, file)?;
        for ((new, path), old) in
            companions(&staged).into_iter().zip(companions(anchor)).zip(earlier)
        {
            if let Ok(replaced) = path.metadata() {
                fs::set_permissions(&new, replaced.permissions())?;
                fs::rename(&path, old)?;
            }
            fs::rename(new, path)?;
        }
        Ok(())
    })?;
    Ok(warnings)
}

fn write_archive(gathered: Gathered, reading: &Reading, anchor: &Path) -> io::Result<Vec<String>> {
    let shift = (-gathered.lifetimes.start()).max(0.0);
    let (plan, steps) = Plan::of(gathered, reading, shift)?;
    let omissions = reading.omissions.iter().map(|omission| {
        format!(
            "{OMISSION_PREFIX}{} {}",
            omission.kind.name(),
            omission.sentence.replace('\n', " ")
        )
    });
    let creator = format!("{OWN_CREATOR}{}", env!("CARGO_PKG_VERSION"));
    let description = Vec::from_iter(omissions).join("\n");
    let mut writer = Writer::create(anchor, plan.locations.world_size(), [&creator, &description])?;

    let (mut tables, mut steps) = (Tables::new(&reading.catalog), steps.finish()?);
    let (mut counts, mut next) = (Vec::new(), steps.next()?);
    for id in plan.locations.ids() {
        let mut location = LocationWriter::begin(id, &plan, &mut tables, &mut writer)?;
        while let Some(([_, time, _], step)) = next.take_if(|([owner, ..], _)| *owner == id as i64)
        {
            location.take(time.cast_unsigned(), step)?;
            next = steps.next()?;
        }
        counts.push(location.end()?);
    }
    writer.finish(&tables.into_definitions(&plan, &counts))?;

    let shifted = (shift > 0.0).then(|| format!("times are negative, so {shift} is added to all"));
    let left_out = (plan.other_links > 0).then(|| {
        format!(
            "OTF2 has only messages between ranks, so it lacks {}",
            Count(plan.other_links, "link")
        )
    });
    Ok(shifted.into_iter().chain(left_out).collect())
}
