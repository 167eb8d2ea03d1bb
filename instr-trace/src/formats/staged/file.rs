//! An output's file while it is written.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::names::{create_temporary, is_gzip, remove_temporary, replace_folder};
use super::target::regular_file;
use super::{RankFolder, Target, publish};
use crate::os::access::{self, Mode};
use crate::os::files;
use crate::report::{Findings, Report};

/// A file or a folder under a temporary name beside its target, which dropping it removes.
///
/// It has no buffer. It compresses if the target's name ends in `.gz`, and it reports the
/// file-size limit as an error and not by a signal.
pub struct Staged {
    pub(super) target: Target,
    /// The files that this one lists, if it is a TI index.
    pub(super) folder: Option<RankFolder>,
    temporary: PathBuf,
    pub(super) file: File,
    /// Collects the compressed bytes that are not in the file yet.
    #[cfg(feature = "gzip")]
    gzip: Option<flate2::write::GzEncoder<Vec<u8>>>,
}

impl Staged {
    pub(crate) fn create(target: &Target) -> io::Result<Self> {
        if !target.is_folder() {
            regular_file(target.path())?;
        }
        let compresses = target.kind.is_some() && !target.is_folder() && is_gzip(target.name());
        if compresses && cfg!(not(feature = "gzip")) {
            let reason = "a name that ends in .gz needs the feature `gzip` of instr-core; \
                          turn it on with `cargo add instr-core --features gzip`";
            return Err(io::Error::new(io::ErrorKind::Unsupported, reason));
        }
        let model = target.model();
        let mode = if model.is_some() { Mode::PRIVATE } else { target.new_mode };
        let create = |path: &Path| match target.is_folder() {
            true => mode.create_folder(path).and_then(|()| open_folder(path)),
            false => mode.create_file(path),
        };
        let (file, temporary) = create_temporary(&target.location(1), target.journal, create)?;
        model.inspect(|model| access::copy(model, &temporary));
        let mut staged = Self {
            target: target.clone(),
            folder: None,
            temporary,
            file,
            #[cfg(feature = "gzip")]
            gzip: compresses
                .then(|| flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(3))),
        };
        staged.write_all(target.kind.map_or(b"", |kind| kind.prefix))?;
        Ok(staged)
    }

    /// Takes over a file that has a temporary name already.
    pub(super) fn adopt(target: &Target, file: File, temporary: PathBuf) -> Self {
        target.model().inspect(|model| access::copy(model, &temporary));
        Self {
            target: target.clone(),
            folder: None,
            temporary,
            file,
            #[cfg(feature = "gzip")]
            gzip: None,
        }
    }

    /// The bytes that are in the file.
    pub(crate) fn len(&self) -> io::Result<u64> {
        Ok(self.file.metadata()?.len())
    }

    /// Where it is until it is published.
    #[cfg(feature = "parquet")]
    pub(crate) fn path(&self) -> &Path {
        &self.temporary
    }

    /// Makes this the index of `folder`. Its lines are written once the folder has its final name.
    pub(crate) fn into_index_of(mut self, folder: RankFolder) -> Self {
        self.folder = Some(folder);
        self
    }

    /// Completes the contents for the name with `number`. It may be called again for another.
    pub(super) fn complete(&mut self, number: u32) -> io::Result<()> {
        if let Some(folder) = self.folder.take() {
            *self = Self::create(&self.target)?;
            self.write_all(folder.index(&self.target, number)?.as_bytes())?;
            self.folder = Some(folder);
        }
        #[cfg(feature = "gzip")]
        if let Some(gzip) = self.gzip.take() {
            files::append(&self.file, &gzip.finish()?)?;
        }
        // Without the mark, a recovery merely takes another name.
        _ = self.target.journal.mark(&self.file);
        Ok(())
    }

    /// Gives the output the name with `number`. Unless it `replaces`, a file that is there gives
    /// the error `AlreadyExists`, even one that another host has just made.
    pub(super) fn rename(&mut self, number: u32, replaces: bool) -> io::Result<()> {
        let location = self.target.location(number);
        if self.target.is_folder() {
            return replace_folder(&self.temporary, &location, replaces && location.exists());
        }
        if let Some(folder) = &mut self.folder {
            // A kill between the two renames must not leave an index of files that are gone.
            if replaces && fs::read(&location).ok() != fs::read(&self.temporary).ok() {
                _ = fs::remove_file(&location);
            }
            // Whoever has the folder has the index too.
            folder.rename(&self.target, number)?;
        } else if !replaces {
            match fs::hard_link(&self.temporary, &location) {
                // Some file systems have no hard links.
                Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {}
                linked => return linked,
            }
        }
        fs::rename(&self.temporary, location)
    }

    /// Publishes an output that is the only one. The report has its name.
    pub(crate) fn publish_alone(self, findings: &mut Findings) -> io::Result<Report> {
        let files = publish(vec![self], findings).map_err(|(_, error)| error)?;
        Ok(Report { files, ..Report::default() })
    }
}

impl Write for Staged {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        #[cfg(feature = "gzip")]
        if let Some(gzip) = &mut self.gzip {
            gzip.write_all(bytes)?;
            return files::append(&self.file, &std::mem::take(gzip.get_mut()))
                .map(|()| bytes.len());
        }
        files::append(&self.file, bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Staged {
    fn drop(&mut self) {
        remove_temporary(&self.temporary);
    }
}

fn open_folder(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    // FILE_FLAG_BACKUP_SEMANTICS, without which Windows opens no folder.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::custom_flags(&mut options, 0x0200_0000);
    options.read(true).open(path)
}
