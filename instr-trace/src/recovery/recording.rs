//! What `instr record` asks of the processes that it starts: to leave their journals in its folder,
//! and the outputs to it.

use std::ffi::OsString;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};
use std::{env, fs, io};

use super::Run;
use super::folder::folder_of_run;
use crate::combine::Part;
use crate::error::{Error, cannot_create};
use crate::journal::{Output, RunId};
use crate::options::Settings;
use crate::os::files;
use crate::output::Destination;
use crate::output::plan::{self, journal_stem};
use crate::report::Report;

// Programs keep the release that they were built with, so these names never change.

/// The variable that names the folder.
const FOLDER: &str = "INSTR_RECORD";

/// Followed by a format in capitals, the variable that names its output.
const OUTPUT: &str = "INSTR_RECORD_OUTPUT_";

/// Set if `instr record` stands behind the launcher, and so starts only one of the ranks.
const ONE_RANK: &str = "INSTR_RECORD_ONE_RANK";

/// A file in the folder, by which a process on another host tells that it shares the folder.
const MARKER: &str = "recording";

/// A file in the folder, in which a process says why it records nothing.
const REASON: &str = "untraced";

/// A file in the folder, by which a process says that it has become a rank. That of the rank which
/// collects the journals holds the path of their folder.
const RANK_NOTE: &str = "rank";

/// The extension of a file in the folder that is named after a run whose ranks have written its
/// outputs. It holds their report.
const REPORT: &str = "report";

/// What a process is asked.
#[derive(Clone, Debug)]
pub struct Request {
    /// The folder that the journals go to.
    pub folder: PathBuf,
    /// They replace the process's own, unless there is none.
    pub outputs: Vec<Output>,
    /// Whether each rank has an `instr record` of its own. The ranks then write the outputs.
    pub is_for_one_rank: bool,
}

impl Request {
    /// Reads what `instr record` has put in the environment, if the process runs under it.
    pub fn from_environment() -> Option<Self> {
        let folder = env::var_os(FOLDER).filter(|folder| !folder.is_empty())?.into();
        let output = |(name, path): (OsString, OsString)| {
            let format = name.to_str()?.strip_prefix(OUTPUT)?.to_lowercase();
            Some(Output { format, path: path.into() })
        };
        let outputs = env::vars_os().filter_map(output).collect();
        Some(Self { folder, outputs, is_for_one_rank: env::var_os(ONE_RANK).is_some() })
    }

    /// Whether this host has the very folder that `instr record` reads.
    pub fn is_at_hand(&self) -> bool {
        self.folder.join(MARKER).exists()
    }

    /// Tells `instr record` why this process records nothing, unless another process already has.
    pub fn leave_reason(&self, reason: &str) {
        self.leave_note(REASON, reason.as_bytes());
    }

    /// Tells a rank's own `instr record` that the process has become a rank, and where the
    /// `journals` of all are, if it collects them.
    pub fn leave_rank_note(&self, journals: Option<&Path>) {
        if self.is_for_one_rank {
            self.leave_note(
                RANK_NOTE,
                journals.map_or(&[], |it| it.as_os_str().as_encoded_bytes()),
            );
        }
    }

    /// Tells `instr record` that the ranks have written the outputs of `run`.
    pub fn leave_report(&self, run: RunId, report: &Report) {
        self.leave_note(&format!("{run}.{REPORT}"), report.to_string().as_bytes());
    }

    /// Keeps `output` from replacing what an earlier run of the same command has written.
    pub fn spare_earlier_runs(&self, output: &Destination) {
        output.target.spare_newer_than(self.start());
    }

    fn start(&self) -> SystemTime {
        let marker = self.folder.join(MARKER).metadata();
        marker.and_then(|marker| marker.modified()).unwrap_or(UNIX_EPOCH)
    }

    fn leave_note(&self, name: &str, text: &[u8]) {
        if self.is_at_hand() {
            _ = fs::File::create_new(self.folder.join(name)).and_then(|mut it| it.write_all(text));
        }
    }
}

/// The folder that the processes of a command record into. Dropping it removes it if it is empty.
pub struct Recording {
    request: Request,
    /// The outputs that were asked for, or else those of the environment.
    claimed: Vec<Destination>,
}

impl Recording {
    /// Checks the outputs and the options of the environment, and creates the folder.
    ///
    /// # Errors
    ///
    /// If an option is wrong, or an output or the folder can't be written.
    pub fn prepare(outputs: &[(&str, &Path)], is_for_one_rank: bool) -> Result<Self, Error> {
        let mut settings = Settings::default();
        settings.read_environment();
        let options = settings.to_options()?;
        let mut all = Vec::new();
        outputs.iter().for_each(|(format, path)| plan::set(&mut all, format, path));
        if outputs.is_empty() {
            plan::add_from_options(&mut all, &options);
        }
        plan::check_keep_last(&all, &options, std::iter::empty())?;
        // One host that has the outputs' folder is enough for all ranks.
        let lacks_folder = |it: &Output| {
            it.path.parent().is_some_and(|it| !it.as_os_str().is_empty() && !it.exists())
        };
        let is_elsewhere = is_for_one_rank && all.iter().any(lacks_folder);
        let destinations = if is_elsewhere { plan::unchecked(&all)? } else { plan::checked(&all)? };
        let create = || {
            let stem = journal_stem(&destinations[0].output.path, &options)?;
            let stem = if is_elsewhere { env::temp_dir().join("instr") } else { stem };
            let folder = folder_of_run(&stem, RunId::random());
            Destination::journal_mode(&destinations).create_folder(&folder)?;
            let outputs = destinations.iter().take(outputs.len()).map(|it| it.output.clone());
            let request = Request { folder, outputs: outputs.collect(), is_for_one_rank };
            let recording = Self { request, claimed: destinations.clone() };
            fs::write(recording.folder().join(MARKER), "")?;
            io::Result::Ok(recording)
        };
        create().map_err(cannot_create(
            options.journal_dir.as_deref().unwrap_or(destinations[0].name()),
        ))
    }

    /// Writes the outputs of one of the command's runs, as [`Run::deliver`] does. The run with the
    /// `index` 1 gets `a.2.trace` for `a.trace`, and so on.
    ///
    /// # Errors
    ///
    /// If a journal can't be read or an output written.
    pub fn deliver(&self, run: &Run, index: u32) -> Result<Report, Error> {
        let wanted = match self.request.outputs.as_slice() {
            [] => run.outputs(),
            asked => asked,
        };
        let here = env::current_dir().unwrap_or_default();
        let start = self.request.start();
        let destination = |output: &Output| {
            let claimed = self.claimed.iter().find(|claimed| claimed.output == *output);
            let name = match claimed {
                Some(claimed) if index == 0 => return Ok(claimed.clone()),
                Some(claimed) => claimed.name(),
                None => output.path.strip_prefix(&here).unwrap_or(&output.path),
            };
            let output = Output { path: name.into(), ..output.clone() };
            Destination::claim_late(&output, index + 1, start).map_err(cannot_create(name))
        };
        run.deliver(&wanted.iter().map(destination).collect::<Result<Vec<_>, _>>()?)
    }

    /// Where the journals are.
    pub fn folder(&self) -> &Path {
        &self.request.folder
    }

    fn report_files(&self) -> impl Iterator<Item = PathBuf> {
        let files = fs::read_dir(self.folder()).into_iter().flatten().flatten();
        files.map(|file| file.path()).filter(|path| path.extension().is_some_and(|it| it == REPORT))
    }

    /// The reports of the runs whose ranks have written their outputs.
    pub fn reports_left(&self) -> Vec<String> {
        self.report_files().filter_map(|path| fs::read_to_string(path).ok()).collect()
    }

    /// Whether `run` is one of those, and has only kept its journals.
    pub fn is_written(&self, run: &Run) -> bool {
        let report = |part: &Part| self.folder().join(format!("{}.{REPORT}", part.member.run));
        run.parts.first().is_some_and(|part| report(part).exists())
    }

    /// Why a process has recorded nothing, if one has said so.
    pub fn reason_left(&self) -> Option<String> {
        fs::read_to_string(self.folder().join(REASON)).ok()
    }

    /// What [`Request::leave_rank_note`] has left: the folder of the journals, or an empty path.
    pub fn rank_note(&self) -> Option<PathBuf> {
        fs::read(self.folder().join(RANK_NOTE)).ok().map(files::path_from_bytes)
    }

    /// What the command's environment must hold.
    pub fn variables(&self) -> impl Iterator<Item = (String, &Path)> {
        let name = |output: &Output| format!("{OUTPUT}{}", output.format.to_uppercase());
        let outputs = self.request.outputs.iter().map(move |output| (name(output), &*output.path));
        let one_rank = self.request.is_for_one_rank.then(|| (ONE_RANK.into(), Path::new("yes")));
        outputs.chain([(FOLDER.into(), self.folder())]).chain(one_rank)
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        for name in [MARKER, REASON, RANK_NOTE] {
            _ = fs::remove_file(self.folder().join(name));
        }
        self.report_files().for_each(|path| _ = fs::remove_file(path));
        _ = fs::remove_dir(self.folder());
    }
}
