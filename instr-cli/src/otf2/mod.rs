//! OTF2 archives, read and written by the OTF2 project's own library, which is loaded when needed.
//!
//! `records` is OTF2's vocabulary, as far as instr uses it. `input::otf2` and `convert::otf2` give
//! it its meaning.

pub mod collectives;
mod library;
pub mod records;

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

pub use library::{Reader, Writer, require_library};

/// How the creator of an archive that instr has written starts.
pub const OWN_CREATOR: &str = "instr ";
/// How a line of such an archive's description starts that states an omission. The kind and the
/// sentence follow.
pub const OMISSION_PREFIX: &str = "INSTR_OMISSION ";

/// Whether a file that starts with `head` is the anchor file of an archive.
pub fn is_anchor(head: &[u8]) -> bool {
    matches!(head, [3, _, b'O', b'T', b'F', b'2', ..])
}

/// The file of global definitions, and the folder with the files of each location.
pub fn companions(anchor: &Path) -> [PathBuf; 2] {
    [anchor.with_extension("def"), anchor.with_extension("")]
}

/// Whether a file of events or of definitions ends as a whole one does. The library doesn't notice a
/// cut or a failed write: it reads on in whatever its buffer holds.
pub fn is_whole(file: &Path) -> io::Result<bool> {
    /// The records "end of file" and "end of buffer".
    const ENDING: [u8; 2] = [2, 1];
    let (mut file, mut ending) = (File::open(file)?, [0; 2]);
    let read = file.seek(SeekFrom::End(-2)).and_then(|_| file.read_exact(&mut ending));
    Ok(read.is_ok() && ending == ENDING)
}
