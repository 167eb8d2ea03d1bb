//! Opens an archive, and checks that none of its files is missing or cut.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::definitions::Definitions;
use crate::otf2::records::Location;
use crate::otf2::{Reader, companions, is_whole, require_library};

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
    const LITTLE_ENDIAN: u8 = 0x42;
    /// Where the machine's name, the creator and the description begin. The count follows them.
    const TEXTS: usize = 46;
    let count = *anchor.get(TEXTS..)?.splitn(4, |&byte| byte == 0).nth(3)?.first_chunk()?;
    Some(if anchor[1] == LITTLE_ENDIAN {
        u32::from_le_bytes(count)
    } else {
        u32::from_be_bytes(count)
    })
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
