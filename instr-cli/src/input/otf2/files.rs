//! Opens an archive, and checks that none of its files is missing or cut.

use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::definitions::Definitions;
use crate::otf2::records::Location;
use crate::otf2::{Reader, companions, is_whole, require_library};

/// The second byte of an anchor file or a chunk tells the byte order of its numbers.
const LITTLE_ENDIAN: u8 = 0x42;

pub fn of_location(anchor: &Path, location: &Location, extension: &str) -> PathBuf {
    let [_, folder] = companions(anchor);
    folder.join(format!("{}.{extension}", location.id))
}

pub fn damaged(file: &Path, reason: impl Display) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, format!("{} is damaged: {reason}", file.display()))
}

fn check(file: &Path) -> io::Result<()> {
    match is_whole(file) {
        Ok(true) => Ok(()),
        Ok(false) => Err(damaged(file, "it is cut short")),
        Err(error) => Err(io::Error::new(error.kind(), format!("{}: {error}", file.display()))),
    }
}

/// How many properties an anchor file claims to have. The library makes room for them all before it
/// reads the first, so a damaged count would take gigabytes.
fn property_count(anchor: &[u8]) -> Option<u32> {
    /// Where the machine's name, the creator and the description begin. The count follows them.
    const TEXTS: usize = 46;
    let count = *anchor.get(TEXTS..)?.splitn(4, |&byte| byte == 0).nth(3)?.first_chunk()?;
    Some(if anchor[1] == LITTLE_ENDIAN {
        u32::from_le_bytes(count)
    } else {
        u32::from_be_bytes(count)
    })
}

/// The number at `offset` in the anchor file or chunk that begins at `start`.
fn number_at(file: &mut File, start: u64, offset: usize) -> io::Result<u64> {
    let mut header = vec![0; offset + size_of::<u64>()];
    file.seek(SeekFrom::Start(start))?;
    file.read_exact(&mut header)?;
    let number = *header.last_chunk().expect("it was made long enough");
    let read = if header[1] == LITTLE_ENDIAN { u64::from_le_bytes } else { u64::from_be_bytes };
    Ok(read(number))
}

/// How many events a location's file says it has, in the header of its last chunk. The library takes
/// a stray zero for the end of a chunk, and then reads on in whatever its buffer holds.
pub fn event_count(anchor: &Path, events: &Path) -> io::Result<u64> {
    /// Where the anchor has the size of a chunk of events.
    const CHUNK_SIZE: usize = 12;
    /// Where a chunk has the number of its last event.
    const LAST_EVENT: usize = 10;
    let chunk_size = number_at(&mut File::open(anchor)?, 0, CHUNK_SIZE)?.max(1);
    let mut events = File::open(events)?;
    let last_byte = events.metadata()?.len().saturating_sub(1);
    number_at(&mut events, last_byte - last_byte % chunk_size, LAST_EVENT)
}

/// The definitions, and the archive's description.
pub fn read_definitions(anchor: &Path) -> io::Result<(Definitions, String)> {
    require_library()?;
    if anchor.extension().is_none_or(|extension| extension != "otf2") {
        return Err(io::Error::other(
            "it is the anchor of an OTF2 archive, whose name must end in .otf2",
        ));
    }
    let bytes = fs::read(anchor)?;
    if let Some(count) = property_count(&bytes).filter(|&count| count as usize > bytes.len()) {
        return Err(damaged(anchor, format_args!("it claims to have {count} properties")));
    }
    let mut reader = Reader::open(anchor).map_err(|error| damaged(anchor, error))?;
    let ([creator, description], [global, _]) = (reader.about()?, companions(anchor));
    check(&global)?;
    let records = reader.definitions().map_err(|error| damaged(&global, error))?;
    let definitions = Definitions::new(records, &creator).map_err(|it| damaged(&global, it))?;

    // A kind of file may be absent for all: local definitions are optional, and SIONlib keeps all
    // locations in one file.
    for extension in ["evt", "def"] {
        let locations = definitions.locations.iter();
        let files = locations.map(|it| (of_location(anchor, it, extension), it.events > 0));
        if files.clone().any(|(file, _)| file.exists()) {
            let mut needed = files.filter(|(file, has_events)| *has_events || file.exists());
            needed.try_for_each(|(file, _)| check(&file))?;
        }
    }
    Ok((definitions, description))
}
