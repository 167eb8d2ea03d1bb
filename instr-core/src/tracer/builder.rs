//! Describes a tracer, and starts it.

use std::io;
use std::path::{Path, PathBuf};

use super::Tracer;
use super::settings::Settings;
use crate::journal::{Entry, Journal, Output, Store};
use crate::options::{Compute, Options, TiDialect};
use crate::os::counter::TickSource;
use crate::record::{Clock, Container, Handle, Session, SimClock};
use crate::{Error, Root, formats};

/// Describes a [`Tracer`]. Nothing is checked or created before [`start`](Self::start).
#[derive(Clone, Debug, Default)]
#[must_use = "a builder does nothing until `start`"]
pub struct Builder {
    outputs: Vec<Output>,
    clock: Option<SimClock>,
    settings: Settings,
}

impl Builder {
    /// Writes a Paje trace, for PajeNG and ViTE.
    pub fn paje(self, path: impl AsRef<Path>) -> Self {
        self.output("paje", path.as_ref())
    }

    /// Writes a time-independent trace, for SimGrid to replay: the index `path`, and a file for
    /// each rank in the folder `<path>_files`.
    pub fn ti(self, path: impl AsRef<Path>) -> Self {
        self.output("ti", path.as_ref())
    }

    fn output(mut self, format: &str, path: &Path) -> Self {
        self.outputs.retain(|output| output.format != format);
        self.outputs.push(Output { format: format.into(), path: path.into() });
        self
    }

    /// Takes times from a simulated clock instead of the real one.
    pub fn clock(mut self, clock: SimClock) -> Self {
        self.clock = Some(clock);
        self
    }

    /// Sets an option by its name, such as `tracing/precision`. The last value wins.
    pub fn option(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.settings.code.push((name.into(), value.into()));
        self
    }

    /// Also takes options from the environment variable `INSTR_CFG`, as in
    /// `tracing:yes tracing/filename:a.trace`. They win over those set in code.
    pub fn env(mut self) -> Self {
        self.settings.read_environment();
        self
    }

    /// Takes the `--cfg=tracing/…` items out of `args`. They win over the environment and over
    /// code. All other arguments stay, as does everything after `--`.
    ///
    /// ```
    /// let mut args = ["app", "--cfg=tracing/precision:6", "input"].map(String::from).to_vec();
    /// let builder = instr_core::Tracer::builder().args(&mut args);
    /// assert_eq!(args, ["app", "input"]);
    /// ```
    pub fn args(mut self, args: &mut Vec<String>) -> Self {
        self.settings.take_arguments(args);
        self
    }

    /// Chooses states and arrows by module or by name, as in `mylib=off,mylib::io=on,solve=off`.
    ///
    /// A rule for the state's name wins, then the one with the longest path, then a bare `on` or
    /// `off`. The TI trace stays whole. This sets `tracing/filter`.
    pub fn filter(self, rules: impl Into<String>) -> Self {
        self.option("tracing/filter", rules)
    }

    /// The speed at which measured time becomes flops in a TI trace, 1e9 by default. This sets
    /// `tracing/smpi/host-speed`.
    pub fn host_speed(self, flops_per_second: f64) -> Self {
        self.option("tracing/smpi/host-speed", flops_per_second.to_string())
    }

    /// How the time between operations is measured. This sets `tracing/smpi/compute`.
    pub fn compute(self, compute: Compute) -> Self {
        self.option("tracing/smpi/compute", compute.text())
    }

    /// How TI actions are spelled. This sets `tracing/smpi/format/ti-dialect`.
    pub fn ti_dialect(self, dialect: TiDialect) -> Self {
        self.option("tracing/smpi/format/ti-dialect", dialect.text())
    }

    /// Starts recording, into a journal beside the first output.
    ///
    /// # Errors
    ///
    /// [`Error::Option`] for an unknown option or a bad value, and [`Error::Create`] if an output
    /// or the journal can't be written. Nothing is left behind, and no file is replaced yet.
    pub fn start(mut self) -> Result<Tracer, Error> {
        let options = self.settings.to_options()?;
        if !options.is_on() {
            return self.start_in_memory();
        }
        self = self.with_named_output(&options);
        let (mut outputs, mut replays) = (Vec::<Output>::new(), false);
        for output in &self.outputs {
            let (path, wants_moves) =
                check(output, &outputs).map_err(cannot_create(&output.path))?;
            outputs.push(Output { path, ..output.clone() });
            replays |= wants_moves;
        }

        let named = options.journal_dir.as_ref().unwrap_or(&self.outputs[0].path);
        let journal = create_journal(&outputs[0].path, &options).map_err(cannot_create(named))?;
        outputs.iter().for_each(|output| journal.define(&Entry::Output(output.clone())));
        let files = Some(self.outputs.iter().map(|output| output.path.clone()).collect());
        Ok(Tracer { root: self.record_into(journal, &options, replays), outputs, files })
    }

    /// Starts a tracer that has no output.
    pub(super) fn start_in_memory(self) -> Result<Tracer, Error> {
        let options = self.settings.to_options()?;
        let journal = Journal::start(Store::in_memory(), TickSource::best());
        let journal = journal.map_err(cannot_create(Path::new("a journal in memory")))?;
        Ok(Tracer {
            root: self.record_into(journal, &options, false),
            outputs: Vec::new(),
            files: None,
        })
    }

    /// Applies `tracing/filename` and `tracing/smpi/format`, and their defaults.
    fn with_named_output(self, options: &Options) -> Self {
        let has = |format: &str| self.outputs.iter().any(|output| output.format == format);
        let usual = if has("ti") && !has("paje") { "ti" } else { "paje" };
        let format = options.format.map_or(usual, |format| format.0);
        let path = match &options.filename {
            Some(path) => path,
            None if self.outputs.is_empty() => Path::new("instr.trace"),
            None if has(format) || options.format.is_none() => return self,
            None => Path::new(if format == "ti" { "instr.ti" } else { "instr.trace" }),
        };
        self.output(format, path)
    }

    fn record_into(self, journal: Journal, options: &Options, replays: bool) -> Container<Root> {
        for (name, value) in options.settings.clone() {
            journal.define(&Entry::Setting { name, value });
        }
        let compute =
            if replays { options.compute_for(self.clock.is_some()) } else { Compute::Declared };
        let clock = self.clock.map_or(Clock::Real(TickSource::best()), Clock::Simulated);
        Container::new(Handle::root(Session::start(journal, clock, options, compute)))
    }
}

fn cannot_create(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |source| Error::Create { path: path.into(), source }
}

/// Returns the output's absolute path, since the program may change its folder, and whether its
/// format wants the ranks' moves.
fn check(output: &Output, earlier: &[Output]) -> io::Result<(PathBuf, bool)> {
    let (path, format) = (std::path::absolute(&output.path)?, formats::find(&output.format)?);
    if let Some(other) = earlier.iter().find(|other| other.path == path) {
        return Err(io::Error::other(format!("the {} output has that name too", other.format)));
    }
    (format.check)(&path)?;
    Ok((path, format.replays))
}

fn create_journal(output: &Path, options: &Options) -> io::Result<Journal> {
    let stem = match &options.journal_dir {
        Some(folder) => std::path::absolute(folder)?.join(output.file_name().unwrap_or_default()),
        None => output.into(),
    };
    Journal::start(Store::create(&stem, "journal")?, TickSource::best())
}
