//! Runs `smpirun`.

use std::cell::RefCell;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use instr_trace::model::Omission;

use super::collective::Tuned;
use super::index::is_ti_trace;
use super::log::{self, Outcome};
use super::machine::Machine;
use super::measured::write_ti_trace;
use super::setting::{Chosen, Setting};
use super::survey::{Contents, survey};
use super::timeline;
use super::trace::{self, Copying};
use super::work_dir::WorkDir;
use crate::terminal;

const LOG: &str = "log";
/// From about this many ranks on, SimGrid's time grows faster than their number.
const MANY_RANKS: u32 = 2000;

/// What to replay, on whichever machine.
pub struct Request<'a> {
    pub trace: &'a Path,
    pub settings: &'a [Setting],
    /// A program that replays instead of SimGrid's own.
    pub replayer: Option<&'a Path>,
    /// Whether [`Replay::timeline`] is wanted.
    pub keeps_timeline: bool,
}

/// A trace that is ready to be replayed.
pub struct Replay<'a> {
    request: Request<'a>,
    work_dir: WorkDir,
    contents: Contents,
    /// How long the run took, if the trace is a measured one.
    pub measured_seconds: Option<f64>,
    /// How the copy in the folder was made.
    copied: RefCell<Option<Copying>>,
}

impl<'a> Replay<'a> {
    pub fn prepare(request: Request<'a>) -> anyhow::Result<Self> {
        if let Some(replayer) = request.replayer {
            ensure!(replayer.is_file(), "there is no replayer {}", replayer.display());
        }
        let work_dir = WorkDir::new()?;
        let measured =
            (!is_ti_trace(request.trace)).then(|| write_ti_trace(request.trace, &work_dir));
        let measured = measured.transpose()?;
        let index = measured.as_ref().map_or(request.trace, |measured| &measured.index);
        let mut contents = survey(index, request.replayer.is_some(), &work_dir)?;
        let measured_seconds = measured.as_ref().map(|measured| measured.seconds);
        contents.omissions.extend(measured.into_iter().flat_map(|measured| measured.omissions));
        if contents.ranks >= MANY_RANKS {
            terminal::note(format_args!(
                "SimGrid's time grows with the square of the ranks, and its memory with the \
                 actions if it writes the run. {}",
                log::WAY_AROUND_LIMITS
            ));
        }
        Ok(Self { request, work_dir, contents, measured_seconds, copied: RefCell::default() })
    }

    pub fn ranks(&self) -> u32 {
        self.contents.ranks
    }

    /// What the trace is known to lack.
    pub fn omissions(&self) -> &[Omission] {
        &self.contents.omissions
    }

    pub fn run(&self, machine: &Machine) -> anyhow::Result<Outcome> {
        let chosen = Chosen::new(self.request.settings, &machine.platform_text()?);
        let how =
            Copying { tuned: Tuned::unless(&chosen), names_states: self.request.keeps_timeline };
        if self.copied.replace(Some(how.clone())).as_ref() != Some(&how) {
            trace::copy(&self.contents, &how, &self.work_dir)?;
        }
        let child = match self.work_dir.spawn(&mut self.command(machine, &chosen)?) {
            Ok(child) => child,
            Err(error) if error.kind() == ErrorKind::NotFound => bail!(
                "SimGrid's `smpirun` is not in PATH; on Debian and Ubuntu, install libsimgrid-dev"
            ),
            Err(error) => return Err(error).context("cannot run SimGrid's `smpirun`"),
        };
        let status = self.work_dir.wait(child)?;
        let log = fs::read(self.work_dir.path().join(LOG))?;
        log::judge(&String::from_utf8_lossy(&log), status)
            .with_context(|| format!("cannot replay {} on {machine}", self.request.trace.display()))
    }

    /// The last run as a Paje file, which lasts as long as this does.
    pub fn timeline(&self) -> anyhow::Result<PathBuf> {
        timeline::rewrite(&self.work_dir)
    }

    fn command(&self, machine: &Machine, chosen: &Chosen) -> anyhow::Result<Command> {
        let Request { settings, replayer, keeps_timeline, .. } = self.request;
        let mut command = Command::new("smpirun");
        command.args(["-quiet", "-np", &self.ranks().to_string(), "-replay", trace::INDEX]);
        command.args(machine.set_up(self.ranks(), &self.work_dir)?);
        command.args(log::ARGUMENTS).arg("--cfg=smpi/display-timing:yes");
        if keeps_timeline {
            command.args(timeline::settings().map(|setting| format!("--cfg={setting}")));
        }
        let settings = chosen
            .defaults()
            .chain(machine.settings())
            .chain(settings.iter().flat_map(Setting::spellings));
        command.args(settings.map(|setting| format!("--cfg={setting}")));
        match replayer {
            Some(replayer) => command.arg(std::path::absolute(replayer)?),
            // SimGrid's own has no globals, so it needn't be copied for each rank.
            None => command.arg("-no-privatize"),
        };
        let log = self.work_dir.create(LOG)?;
        command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        Ok(command)
    }
}
