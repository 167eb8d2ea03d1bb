//! Describes a tracer.

use std::path::Path;
use std::sync::Arc;

use instr_trace::journal::Output;
use instr_trace::options::{Compute, FormatName, Settings, TiDialect};
use instr_trace::output::plan;

use crate::Seconds;
use crate::record::{SimClock, SimTime};

/// Describes a [`Tracer`](crate::Tracer). Nothing is checked or created before [`start`](Self::start).
#[derive(Clone, Debug, Default)]
#[must_use = "a builder does nothing until `start`"]
pub struct Builder {
    pub(crate) outputs: Vec<Output>,
    pub(crate) clock: Option<SimTime>,
    pub(crate) settings: Settings,
}

impl Builder {
    /// Writes a Paje trace, for PajeNG and ViTE.
    pub fn paje(self, path: impl AsRef<Path>) -> Self {
        self.output(FormatName::Paje.as_str(), path)
    }

    /// Writes a time-independent trace, for SimGrid to replay: the index `path`, and a file for
    /// each rank in the folder `<path>_files`.
    pub fn ti(self, path: impl AsRef<Path>) -> Self {
        self.output(FormatName::Ti.as_str(), path)
    }

    /// Writes a trace for [Perfetto](https://ui.perfetto.dev), usually named `*.pftrace`. Without
    /// the feature `perfetto`, [`start`](Self::start) fails and says so.
    pub fn perfetto(self, path: impl AsRef<Path>) -> Self {
        self.output(FormatName::Perfetto.as_str(), path)
    }

    /// Writes a folder of Parquet tables, usually named `*.parquet`. Without the feature `parquet`,
    /// [`start`](Self::start) fails and says so.
    pub fn parquet(self, path: impl AsRef<Path>) -> Self {
        self.output(instr_trace::formats::parquet::NAME, path)
    }

    /// Writes the platform's topology as a Graphviz graph.
    pub fn graphviz(self, path: impl AsRef<Path>) -> Self {
        self.output(FormatName::Graphviz.as_str(), path)
    }

    /// Writes the format of that name, which a [plug-in](crate::plugin) may have registered. Each
    /// format has one output, and the last path wins.
    pub fn output(mut self, format: &str, path: impl AsRef<Path>) -> Self {
        plan::set(&mut self.outputs, format, path.as_ref());
        self
    }

    /// Takes times from a simulated clock instead of the real one.
    pub fn clock(mut self, clock: SimClock) -> Self {
        self.clock = Some(SimTime::Clock(clock));
        self
    }

    /// Takes simulated times from a simulator that can be asked for them.
    ///
    /// `now` is called for every record, on the thread that makes it, and what it records itself is
    /// left out. It isn't called at the finish, so the trace ends with its last record.
    pub fn clock_fn<T: Seconds>(mut self, now: impl Fn() -> T + Send + Sync + 'static) -> Self {
        self.clock = Some(SimTime::Function(Arc::new(move || now().into_seconds())));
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

    /// Keeps performance counters for each rank, such as `instructions,page-faults`, as variables.
    /// They need the feature `counters`. This sets `tracing/smpi/counters`.
    pub fn counters(self, names: impl Into<String>) -> Self {
        self.option("tracing/smpi/counters", names)
    }

    /// How TI actions are spelled. This sets `tracing/smpi/format/ti-dialect`.
    pub fn ti_dialect(self, dialect: TiDialect) -> Self {
        self.option("tracing/smpi/format/ti-dialect", dialect.text())
    }
}
