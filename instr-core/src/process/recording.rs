//! What `instr record` asks of the processes that it starts: to leave their journals in its folder,
//! and the outputs to it.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{env, fs, io};

use super::folder::{create_here_or_in_temporary, folder_of_run};
use crate::Error;
use crate::journal::{Output, RunId};
use crate::options::Options;
use crate::tracer::{Builder, Tracer, cannot_create, create_journal, journal_stem};

// Programs keep the release that they were built with, so these names never change.

/// The variable that names the folder.
const FOLDER: &str = "INSTR_RECORD";

/// Followed by a format in capitals, the variable that names its output.
const OUTPUT: &str = "INSTR_RECORD_OUTPUT_";

/// A file in the folder, by which a process on another host tells that it shares the folder.
const MARKER: &str = "recording";

/// What a process is asked.
#[derive(Clone, Debug)]
pub(super) struct Request {
    pub folder: PathBuf,
    /// They replace the process's own, unless there is none.
    pub outputs: Vec<Output>,
}

impl Request {
    pub fn from_environment() -> Option<Self> {
        let folder = env::var_os(FOLDER).filter(|folder| !folder.is_empty())?.into();
        let output = |(name, path): (OsString, OsString)| {
            let format = name.to_str()?.strip_prefix(OUTPUT)?.to_lowercase();
            Some(Output { format, path: path.into() })
        };
        Some(Self { folder, outputs: env::vars_os().filter_map(output).collect() })
    }

    /// Whether this host has the very folder that `instr record` reads.
    pub fn is_at_hand(&self) -> bool {
        self.folder.join(MARKER).exists()
    }
}

impl Builder {
    /// Has the outputs that `request` names, or else the process's own.
    pub(super) fn with_outputs_for(self, request: Option<&Request>, options: &Options) -> Self {
        match request.filter(|request| !request.outputs.is_empty()) {
            Some(request) => Self { outputs: request.outputs.clone(), ..self },
            None => self.with_all_outputs(options),
        }
    }

    /// Starts a tracer whose journal is for `instr record`.
    pub(super) fn start_for(mut self, request: &Request) -> Result<Tracer, Error> {
        let options = self.checked_options()?;
        if !options.is_on() {
            return self.start_in_memory();
        }
        self = self.with_outputs_for(Some(request), &options);
        let (destinations, replays) = self.unchecked_outputs()?;
        let journal = create_here_or_in_temporary(&request.folder)
            .and_then(|folder| create_journal(&folder.join("main")))
            .map_err(cannot_create(&request.folder))?;
        Ok(self.record_into(journal, &options, destinations, replays))
    }
}

/// The folder that the processes of a command record into. Dropping it removes it if it is empty.
pub struct Recording(Request);

impl Recording {
    /// Checks the outputs and the options of the environment, and creates the folder.
    ///
    /// # Errors
    ///
    /// As [`Builder::start`](crate::Builder::start).
    pub fn prepare(outputs: &[(&str, &Path)]) -> Result<Self, Error> {
        let builder = Tracer::builder().env();
        let builder = outputs.iter().fold(builder, |all, (format, path)| all.output(format, path));
        let options = builder.settings.to_options()?;
        let builder = if outputs.is_empty() { builder.with_all_outputs(&options) } else { builder };
        let (destinations, _) = builder.checked_outputs()?;
        let create = || {
            let stem = journal_stem(&destinations[0].output.path, &options)?;
            let folder = folder_of_run(&stem, RunId::random());
            fs::create_dir(&folder)?;
            let outputs = destinations.iter().take(outputs.len()).map(|it| it.output.clone());
            let recording = Self(Request { folder, outputs: outputs.collect() });
            fs::write(recording.folder().join(MARKER), "")?;
            io::Result::Ok(recording)
        };
        create()
            .map_err(cannot_create(options.journal_dir.as_ref().unwrap_or(&destinations[0].name)))
    }

    /// Where the journals are.
    pub fn folder(&self) -> &Path {
        &self.0.folder
    }

    /// What the command's environment must hold.
    pub fn variables(&self) -> impl Iterator<Item = (String, &Path)> {
        let name = |output: &Output| format!("{OUTPUT}{}", output.format.to_uppercase());
        let outputs = self.0.outputs.iter().map(move |output| (name(output), &*output.path));
        outputs.chain([(FOLDER.into(), self.folder())])
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        _ = fs::remove_file(self.folder().join(MARKER));
        _ = fs::remove_dir(self.folder());
    }
}
