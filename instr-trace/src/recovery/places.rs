//! Where recovered outputs go, so that they replace no file of another run.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::JournalFile;
use super::with_infix;
use crate::Error;
use crate::formats::{self, Registered};
use crate::journal::{Manifest, Output};
use crate::model::SiteId;
use crate::os::files;
use crate::output::Destination;
use crate::report::{Findings, ProblemKind};

impl JournalFile {
    /// Where the outputs go, and whether that is where the process meant them to.
    pub(super) fn places_for_recovery(
        &self,
        manifest: &Manifest,
        folder: Option<&Path>,
        findings: &mut Findings,
    ) -> Result<(Vec<Destination>, bool), Error> {
        let own = manifest.birthplace.as_ref().filter(|birthplace| birthplace.holds(&self.store));
        if let Some(own) = own {
            manifest.outputs.iter().for_each(|output| formats::sweep(&output.path, own.process));
            self.store.sweep(own.process);
        }
        let is_in_place = own.is_some() && folder.is_none();
        let mut destinations = Vec::new();
        for output in self.writable_outputs(manifest, findings)? {
            let path = self.place(&output, is_in_place, folder, &destinations, findings);
            destinations.push(self.destination(&Output { path, ..output }, &destinations)?);
        }
        let is_as_meant = is_in_place
            && destinations.iter().all(|written| manifest.outputs.contains(&written.output));
        Ok((destinations, is_as_meant))
    }

    /// One for each format that this program has.
    fn writable_outputs(
        &self,
        manifest: &Manifest,
        findings: &mut Findings,
    ) -> Result<Vec<Output>, Error> {
        let (mut writable, mut refusal) = (Vec::<Output>::new(), None);
        for output in &manifest.outputs {
            match Registered::find(&output.format) {
                Ok(_) if writable.iter().any(|other| other.format == output.format) => {}
                Ok(_) => writable.push(output.clone()),
                Err(error) => {
                    findings.add(ProblemKind::MissingFormat, SiteId::UNKNOWN, || {
                        let Output { format, path } = output;
                        format!("{path:?} is not written, since there is no format {format:?} here")
                    });
                    refusal = Some(error);
                }
            }
        }
        match refusal {
            _ if !writable.is_empty() => Ok(writable),
            Some(error) => Err(self.unreadable(io::Error::new(io::ErrorKind::Unsupported, error))),
            // Damage has cost the names of the outputs.
            None => {
                Ok(vec![Output { format: "paje".into(), path: self.name.with_extension("trace") }])
            }
        }
    }

    /// Where an output goes. Only a journal that `is_in_place` is trusted with its own paths.
    fn place(
        &self,
        output: &Output,
        is_in_place: bool,
        folder: Option<&Path>,
        earlier: &[Destination],
        findings: &mut Findings,
    ) -> PathBuf {
        let is_in_place = is_in_place && output.path.parent().is_some_and(Path::is_dir);
        let wanted = match is_in_place {
            true => output.path.clone(),
            false => folder.or(self.name.parent()).unwrap_or(".".as_ref()).join(plain_name(output)),
        };
        // The process would have replaced what was there before it died.
        let death = self.store.modified().filter(|_| is_in_place);
        let is_free = |path: &PathBuf, death| {
            may_replace(path, death) && earlier.iter().all(|other| other.name != *path)
        };
        if is_free(&wanted, death) {
            return wanted;
        }
        let mut names = (1..u32::MAX).map(|number| recovered(&wanted, number));
        let path = names.find(|path| is_free(path, None)).unwrap_or_default();
        findings.add(ProblemKind::MovedOutput, SiteId::UNKNOWN, || {
            format!("{wanted:?} may be another run's, and stays; the trace is in {path:?}")
        });
        path
    }
}

fn may_replace(path: &Path, death: Option<SystemTime>) -> bool {
    match death {
        // A TI folder is as old as its index.
        Some(death) => !fs::metadata(path).and_then(|it| it.modified()).is_ok_and(|it| it > death),
        None => formats::paths_of(path).iter().all(|path| fs::symlink_metadata(path).is_err()),
    }
}

/// The output's name without its folder. A journal from elsewhere makes no hidden file.
fn plain_name(output: &Output) -> PathBuf {
    let name = output.path.file_name().unwrap_or_default();
    match name.as_encoded_bytes().first() {
        None | Some(b'.') => files::with_suffix("recovered".as_ref(), name),
        Some(_) => name.into(),
    }
}

/// `run.trace` becomes `run.recovered.trace`, then `run.recovered-2.trace`.
fn recovered(path: &Path, number: u32) -> PathBuf {
    let mark = if number == 1 { "recovered".into() } else { format!("recovered-{number}") };
    with_infix(path, mark)
}
