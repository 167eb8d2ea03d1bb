//! Reads an OTF2 archive by turning it into a temporary journal. Its messages, requests and
//! collectives are then paired by the code that pairs those of instr's own runs.
//!
//! A first pass, the `survey`, finds the start of the trace and what has to be known beforehand,
//! such as the offsets of EZTrace's `clocks`. In the second, `location` follows the regions of each
//! location, `calls` describes those of MPI, and `transcript` writes the records.

mod calls;
mod clocks;
mod communicators;
mod definitions;
mod files;
mod location;
mod places;
mod survey;
mod transcript;

use std::io;
use std::path::{Path, PathBuf};

use instr_trace::model::{Note, Omission, OmissionKind, Role};

use super::tracks::Tracks;
use super::{ReadError, Reading, journal};
use crate::otf2::records::{Event, Location, Ticks, Values};
use crate::otf2::{OMISSION_PREFIX, Reader};
use crate::terminal;
use calls::Calls;
use definitions::{Creator, Definitions};
use location::LocationReader;
use survey::Survey;
use transcript::{STATE_TYPE, Transcript};

/// The anchor file in a folder that has exactly one, as Score-P and EZTrace leave it. A folder of
/// journals stays one, even if it has been converted in place.
pub(super) fn anchor_in(folder: &Path) -> Option<PathBuf> {
    let paths = folder.read_dir().ok()?.flatten().map(|entry| entry.path());
    let is_trace =
        |path: &PathBuf| path.extension().is_some_and(|it| it == "otf2" || it == "journal");
    let anchors = Vec::from_iter(paths.filter(is_trace));
    let [anchor] = <[PathBuf; 1]>::try_from(anchors).ok()?;
    (anchor.extension()? == "otf2").then_some(anchor)
}

struct Archive<'a> {
    anchor: &'a Path,
    definitions: Definitions,
}

impl Archive<'_> {
    /// Starts a pass over the events.
    fn open_events(&self) -> io::Result<Reader> {
        let mut reader = Reader::open(self.anchor)?;
        reader.select(self.definitions.locations.iter().map(|location| location.id))?;
        Ok(reader)
    }

    /// Hands over the events of a location. An error of the library names its file.
    fn read(
        &self,
        reader: &mut Reader,
        location: &Location,
        mut take: impl FnMut(Ticks, Event, &Values) -> io::Result<()>,
    ) -> io::Result<()> {
        let (file, mut is_own_error) = (files::of_location(self.anchor, location, "evt"), false);
        let (in_file, mut taken) = (files::event_count(self.anchor, &file).ok(), 0);
        // EZTrace defines a count that means nothing.
        let defined = (self.definitions.creator != Creator::EzTrace).then_some(location.events);
        let read = reader.events(location.id, &mut |time, event, values| {
            taken += 1;
            if let Some(stated) = in_file.filter(|&stated| taken > stated) {
                return Err(io::Error::other(format!("it has more than its {stated} events")));
            }
            take(time, event, values).inspect_err(|_| is_own_error = true)
        });
        match read {
            Err(error) if is_own_error => Err(error),
            Err(_) if location.events == 0 && !file.exists() => Ok(()),
            Err(error) => Err(files::damaged(&file, error)),
            Ok(count) => match in_file.max(defined) {
                Some(stated) if count < stated => {
                    Err(files::damaged(&file, format!("it has {count} of {stated} events")))
                }
                _ => Ok(()),
            },
        }
    }
}

pub(super) fn read(anchor: &Path, mut tracks: Tracks<'_, '_>) -> Result<Reading, ReadError> {
    let transcript =
        terminal::while_busy("Reading the archive", || transcribe(anchor, &mut tracks))?;
    // The report speaks of annotations. What it finds missing also comes as omissions.
    let (tracks, _) = journal::pass_on(transcript.into_journal()?, tracks)?;
    tracks.finish()
}

fn transcribe(anchor: &Path, tracks: &mut Tracks<'_, '_>) -> Result<Transcript, ReadError> {
    let (definitions, description) = files::read_definitions(anchor)?;
    let archive = Archive { anchor, definitions };
    let survey = Survey::of(&archive)?.ok_or(ReadError::NoEvents(None))?;
    let (definitions, mut transcript) = (&archive.definitions, Transcript::new()?);
    let mut calls = Calls::new(definitions, &survey);
    let mut places = places::Places::new(definitions, &mut transcript)?;
    let (mut reader, mut gaps) = (archive.open_events()?, location::Gaps::default());
    for location in &definitions.locations {
        let mut own = LocationReader {
            definitions,
            survey: &survey,
            location,
            places: &mut places,
            calls: &mut calls,
            transcript: &mut transcript,
            log: &mut tracks.log,
            gaps: &mut gaps,
            state: Default::default(),
        };
        archive.read(&mut reader, location, |time, event, values| own.take(time, event, values))?;
        own.finish()?;
    }
    let guesses = calls.finish(&mut transcript)?;

    let stated = description.lines().filter_map(|line| {
        let (kind, sentence) = line.strip_prefix(OMISSION_PREFIX)?.split_once(' ')?;
        Some(Omission { kind: OmissionKind::named(kind), sentence: sentence.into() })
    });
    for omission in stated.chain(gaps.omissions()).chain(guesses).chain(survey.clock_note()) {
        tracks.note(Note::Omission(omission));
    }
    for region in definitions.regions.values().filter(|region| region.is_idle) {
        tracks.state_role(STATE_TYPE.into(), region.name.clone(), Role::Idle);
    }
    Ok(transcript)
}
