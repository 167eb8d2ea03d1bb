//! The output formats. Each consumes complete events, and knows nothing of threads, clocks or the
//! other formats.

pub mod conversion;
#[cfg(not(all(feature = "parquet", feature = "perfetto")))]
mod disabled;
mod graphviz;
mod memory;
pub mod model_fields;
pub mod paje;
pub mod parquet;
pub mod perfetto;
pub mod plugin;
pub(crate) mod staged;
mod ti;
pub mod view;

use std::io;

pub(crate) use memory::Collector;
use plugin::{FormatPlugin, Submitted};
pub use staged::{FileKind, Staged, Target, starts_with};

use crate::model::Catalog;
use crate::options::Options;
use crate::order::Sink;
use crate::report::{Counts, Findings};

/// Writes one output.
pub trait Format: Sink {
    /// Completes the output, which appears under its name when the result is published.
    fn finish(self: Box<Self>, counts: &mut Counts, findings: &mut Findings) -> io::Result<Staged>;
}

/// The check of a format that writes one file.
fn check_file(target: &Target) -> io::Result<()> {
    Staged::create(target).map(drop)
}

/// Starts an output.
type Open = fn(&Target, &Catalog, &Options) -> io::Result<Box<dyn Format>>;

/// A format that takes the events as they are.
pub struct FormatEntry {
    /// The name that options and the command choose it by.
    pub name: &'static str,
    /// Whether it wants the ranks' moves, and so the time between operations.
    pub replays: bool,
    /// What its output is, and may replace.
    pub kind: FileKind,
    /// Fails, leaving nothing behind, if the output can't be written.
    pub check: fn(&Target) -> io::Result<()>,
    /// Starts the output.
    pub open: Open,
}

inventory::collect!(FormatEntry);

/// A registered format of either kind.
#[derive(Clone, Copy)]
pub enum Registered {
    /// A built-in format.
    Entry(&'static FormatEntry),
    /// A plug-in's format.
    Plugin(&'static FormatPlugin),
}

impl Registered {
    fn all() -> impl Iterator<Item = (&'static str, Self)> {
        // A plug-in may be older than the built-in format of its name.
        let gives_way = |name| {
            name == parquet::NAME
                && Submitted::all::<FormatPlugin>().any(|it| it.name.eq_ignore_ascii_case(name))
        };
        let entries = inventory::iter::<FormatEntry>().filter(move |it| !gives_way(it.name));
        let entries = entries.map(|it| (it.name, Self::Entry(it)));
        let plugins = Submitted::all::<FormatPlugin>();
        entries.chain(plugins.map(|it| (it.name, Self::Plugin(it))))
    }

    /// The names of all, for a message.
    pub fn names() -> String {
        let mut names: Vec<_> = Self::all().map(|(name, _)| name).collect();
        names.sort_unstable();
        names.join(", ")
    }

    /// The format called `name`, in any case. Fails if there is none, or more than one.
    pub fn find(name: &str) -> io::Result<Self> {
        let mut found = Self::all().filter(|(known, _)| known.eq_ignore_ascii_case(name));
        match (found.next(), found.next()) {
            (Some((_, format)), None) => Ok(format),
            (Some(_), Some(_)) => Err(io::Error::other(format!("two formats are called `{name}`"))),
            (None, _) => Err(io::Error::other(format!(
                "there is no format `{name}`, only {}; a plug-in's crate is only linked if the \
                 program has `use the_plugin as _;`",
                Self::names()
            ))),
        }
    }

    /// Whether the format needs the ranks' operations for a replay.
    pub(crate) fn replays(self) -> bool {
        matches!(self, Self::Entry(entry) if entry.replays)
    }

    /// What its output may replace. `None` stands for any file.
    pub fn kind(self) -> Option<FileKind> {
        match self {
            Self::Entry(entry) => Some(entry.kind),
            Self::Plugin(plugin) => plugin.kind,
        }
    }

    /// Fails, leaving nothing behind, if the output can't be written.
    pub fn check(self, target: &Target) -> io::Result<()> {
        match self {
            Self::Entry(entry) => (entry.check)(target),
            Self::Plugin(_) => check_file(target),
        }
    }

    /// Starts an output in this format.
    pub(crate) fn open(
        self,
        target: &Target,
        catalog: &Catalog,
        options: &Options,
    ) -> io::Result<Box<dyn Format>> {
        match self {
            Self::Entry(entry) => (entry.open)(target, catalog, options),
            Self::Plugin(plugin) => plugin.open(target, catalog, options),
        }
    }
}
