//! Writes the outputs that a dead process meant to write.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::write::{self, Destination};
use super::{JournalFile, Run};
use crate::Error;
use crate::formats::{self, Registered};
use crate::journal::{Manifest, Output};
use crate::model::SiteId;
use crate::os::files;
use crate::report::{Findings, ProblemKind, Report};

/// Writes the trace of a process that died, from the journal that it left behind.
///
/// The journal is the file `<output>.<unique>.journal`. It holds the records up to the instant of
/// death, with the outputs and the options, so any program can recover it. States that were open end
/// with the trace. A damaged journal gives what is intact, and the report says what is missing.
/// For an MPI run, give the folder that holds the journals of its ranks.
///
/// Nothing is lost by calling this. The journal stays, and an output that a later run has written
/// stays too: the recovered one is then called `<name>.recovered.<extension>`. A journal that was
/// moved or copied writes only into its own folder, and replaces nothing there.
///
/// ```
/// # let folder = tempfile::tempdir().unwrap();
/// # std::env::set_current_dir(&folder).unwrap();
/// # let builder = instr_core::Tracer::builder().paje("run.trace");
/// # let tracer = builder.option("tracing/keep-journal", "yes").start()?;
/// # tracer.rank(0).run(|| drop(instr_core::scope!("solve")));
/// # std::fs::rename(&tracer.finish()?.files()[1], "run.trace.4711-0.journal").unwrap();
/// # std::fs::remove_file("run.trace").unwrap();
/// let report = instr_core::recover("run.trace.4711-0.journal")?;
/// assert!(report.files()[0].ends_with("run.trace"));
/// assert_eq!(report.counts().states, 1);
/// # Ok::<(), instr_core::Error>(())
/// ```
///
/// # Errors
///
/// [`Error::Read`] if the file is no journal, has a newer format, or its process still runs.
/// [`Error::Create`] or [`Error::Finish`] if an output can't be written; [`recover_into`] takes
/// another folder.
pub fn recover(journal: impl AsRef<Path>) -> Result<Report, Error> {
    recover_path(journal.as_ref(), None)
}

/// Like [`recover`], but writes all outputs into `folder`, and replaces nothing there.
///
/// # Errors
///
/// Those of [`recover`].
pub fn recover_into(journal: impl AsRef<Path>, folder: impl AsRef<Path>) -> Result<Report, Error> {
    recover_path(journal.as_ref(), Some(folder.as_ref()))
}

fn recover_path(journal: &Path, folder: Option<&Path>) -> Result<Report, Error> {
    if !journal.is_dir() {
        return JournalFile::open(journal)?.recover(folder);
    }
    match Run::find(&[journal.into()])?.as_slice() {
        [run] => run.recover(folder),
        runs => {
            let reason = format!("it is a folder, with the journals of {} runs", runs.len());
            Err(Error::Read { path: journal.into(), source: io::Error::other(reason) })
        }
    }
}

impl JournalFile {
    /// Does what [`recover`] does, or with a `folder` what [`recover_into`] does.
    pub fn recover(self, folder: Option<&Path>) -> Result<Report, Error> {
        let (reader, manifest, mut findings) = self.contents()?;
        let (destinations, is_as_meant) =
            self.places_for_recovery(&manifest, folder, &mut findings)?;
        if !manifest.header.is_delivered {
            findings.add(ProblemKind::Recovered, SiteId::UNKNOWN, || {
                format!(
                    "the trace comes from {}, whose process didn't write it",
                    self.name.display()
                )
            });
        }
        let report = write::to_files(reader, manifest, findings, &destinations)?;
        if is_as_meant {
            // So that recovering it again replaces these files.
            self.store.touch();
        }
        Ok(report)
    }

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
        findings.add(ProblemKind::OutputMoved, SiteId::UNKNOWN, || {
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
    let marked = path.with_extension(mark);
    match path.extension() {
        Some(extension) => files::with_suffix(&files::with_suffix(&marked, "."), extension),
        None => marked,
    }
}
