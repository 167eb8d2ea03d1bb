//! Runs `smpirun`.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, bail, ensure};
use instr_trace::model::Omission;

use super::log::{self, Outcome};
use super::machine::Machine;
use super::setting::Setting;
use super::timeline;
use super::trace::{self, Contents, Copying};
use super::work_dir::WorkDir;

const LOG: &str = "log";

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
}

impl<'a> Replay<'a> {
    pub fn prepare(request: Request<'a>) -> anyhow::Result<Self> {
        if let Some(replayer) = request.replayer {
            ensure!(replayer.is_file(), "there is no replayer {}", replayer.display());
        }
        let work_dir = WorkDir::new()?;
        let how = Copying {
            own_actions: request.replayer.is_some(),
            names_states: request.keeps_timeline,
        };
        let contents = trace::copy(request.trace, how, &work_dir)?;
        Ok(Self { request, work_dir, contents })
    }

    pub fn ranks(&self) -> u32 {
        self.contents.ranks
    }

    /// What the trace is known to lack.
    pub fn omissions(&self) -> &[Omission] {
        &self.contents.omissions
    }

    pub fn run(&self, machine: &Machine) -> anyhow::Result<Outcome> {
        let child = match self.work_dir.spawn(&mut self.command(machine)?) {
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

    fn command(&self, machine: &Machine) -> anyhow::Result<Command> {
        let Request { settings, replayer, keeps_timeline, .. } = self.request;
        let mut command = Command::new("smpirun");
        command.args(["-quiet", "-np", &self.ranks().to_string(), "-replay", trace::INDEX]);
        command.args(machine.set_up(self.ranks(), &self.work_dir)?);
        command.args(log::ARGUMENTS).arg("--cfg=smpi/display-timing:yes");
        if keeps_timeline {
            command.args(timeline::settings().map(|setting| format!("--cfg={setting}")));
        }
        command.args(settings.iter().map(|setting| format!("--cfg={setting}")));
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
