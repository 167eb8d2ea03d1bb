//! Where recovered outputs go, so that they replace no file of another run.

use std::fs::{self, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::JournalFile;
use crate::Error;
use crate::formats::Registered;
use crate::formats::staged::{self, JournalTag, with_infix};
use crate::journal::{Manifest, Output};
use crate::model::SiteId;
use crate::os::access::Mode;
use crate::os::files;
use crate::output::Destination;
use crate::report::{Findings, ProblemKind};

impl JournalFile {
    /// Whether this is the very file that its process created, in the same folder.
    pub(super) fn is_original(&self, manifest: &Manifest) -> bool {
        manifest.file_identity.as_ref().is_some_and(|identity| identity.matches(&self.store))
    }

    /// Chooses the outputs' paths, and removes the temporary files of a finish that was killed.
    pub(super) fn destinations_for_recovery(
        &self,
        manifest: &Manifest,
        folder: Option<&Path>,
        findings: &mut Findings,
    ) -> Result<Vec<Destination>, Error> {
        let journal = self.store.metadata().map_err(|error| self.unreadable(error))?;
        let is_original = self.is_original(manifest);
        if is_original {
            let tag = JournalTag::of(&journal);
            manifest.outputs.iter().for_each(|output| staged::sweep(&output.path, tag));
            manifest
                .file_identity
                .iter()
                .for_each(|file_identity| self.store.sweep(file_identity.process));
        }
        let mut destinations = Vec::new();
        for output in self.writable_outputs(manifest, findings)? {
            // Only the original journal is trusted with its own paths.
            let is_in_place =
                is_original && folder.is_none() && output.path.parent().is_some_and(Path::is_dir);
            let folder = folder.or(self.name.parent()).unwrap_or(".".as_ref());
            let in_place = match is_in_place {
                true => self.claim_in_place(&output, &journal, &destinations)?,
                false => None,
            };
            let mut destination = match in_place {
                Some(destination) => destination,
                None => {
                    let wanted = match is_in_place {
                        true => output.path.clone(),
                        false => folder.join(plain_name(&output)),
                    };
                    let path = free_name(wanted, &destinations, findings);
                    self.destination(&Output { path, ..output }, &destinations)?
                }
            };
            destination.target.new_mode = Mode::limited_to(&journal);
            destinations.push(destination);
        }
        Ok(destinations)
    }

    /// One for each format that this program has.
    fn writable_outputs(
        &self,
        manifest: &Manifest,
        findings: &mut Findings,
    ) -> Result<Vec<Output>, Error> {
        let (mut writable, mut missing) = (Vec::<Output>::new(), None);
        for output in &manifest.outputs {
            match Registered::find(&output.format) {
                Ok(_) if writable.iter().any(|other| other.format == output.format) => {}
                Ok(_) => writable.push(output.clone()),
                Err(error) => {
                    findings.add(ProblemKind::MissingFormat, SiteId::UNKNOWN, || {
                        let Output { format, path } = output;
                        format!("{path:?} is not written, since there is no format {format:?} here")
                    });
                    missing = Some(error);
                }
            }
        }
        match missing {
            _ if !writable.is_empty() => Ok(writable),
            Some(error) => Err(self.unreadable(io::Error::new(io::ErrorKind::Unsupported, error))),
            // The names of the outputs are in a damaged part.
            None => {
                Ok(vec![Output { format: "paje".into(), path: self.name.with_extension("trace") }])
            }
        }
    }

    /// Claims the output's own path, unless it has a file that the process would not have replaced.
    /// That is any but a trace from before its start, or one written from this journal.
    fn claim_in_place(
        &self,
        output: &Output,
        journal: &Metadata,
        others: &[Destination],
    ) -> Result<Option<Destination>, Error> {
        let may_replace = |earlier: Metadata| {
            let times = earlier.modified().ok().zip(journal.created().ok());
            times.is_some_and(|(written, started)| written <= started)
                || JournalTag::of(journal).has_marked(&earlier)
        };
        match self.destination(output, others) {
            Ok(claimed) => {
                Ok(Some(claimed).filter(|it| it.target.earlier().is_none_or(may_replace)))
            }
            Err(Error::Create { source, .. }) if source.kind() == io::ErrorKind::AlreadyExists => {
                Ok(None)
            }
            Err(error) => Err(error),
        }
    }
}

/// `run.trace` if nothing has that name; else `run.recovered.trace`, then `run.recovered-2.trace`.
fn free_name(wanted: PathBuf, others: &[Destination], findings: &mut Findings) -> PathBuf {
    let is_free = |path: &PathBuf| {
        [path, &staged::folder_of(path)].iter().all(|path| fs::symlink_metadata(path).is_err())
            && others.iter().all(|other| other.target.name() != path)
    };
    if is_free(&wanted) {
        return wanted;
    }
    let infixes = (2..u32::MAX).map(|number| format!("recovered-{number}"));
    let mut names =
        ["recovered".into()].into_iter().chain(infixes).map(|it| with_infix(&wanted, it));
    let path = names.find(is_free).unwrap_or_default();
    findings.add(ProblemKind::MovedOutput, SiteId::UNKNOWN, || {
        format!("{wanted:?} may be another run's, and stays; the trace is in {path:?}")
    });
    path
}

/// The output's name without its folder. A journal from elsewhere makes no hidden file.
fn plain_name(output: &Output) -> PathBuf {
    let name = output.path.file_name().unwrap_or_default();
    match name.as_encoded_bytes().first() {
        None | Some(b'.') => files::with_suffix("recovered".as_ref(), name),
        Some(_) => name.into(),
    }
}
