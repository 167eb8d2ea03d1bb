//! The options, which have SimGrid's names. [`all`] lists them.

mod counters;
mod filter;
mod flight;
mod help;
mod settings;
mod table;
pub(crate) mod text;
mod values;

pub use counters::CounterKind;
pub use filter::Filter;
pub use flight::{JournalSize, SnapshotRule, SnapshotRules};
pub use help::{OptionInfo, detailed_help, help};
pub use settings::Settings;
pub use table::Options;
pub use table::all;
pub use values::FormatName;
pub use values::{Algorithms, Compute, TiDialect};

use crate::Error;

impl Options {
    /// Sets an option by any of its names. Fails on an unknown name or a bad value.
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        let outcome = self.assign(name, value).unwrap_or_else(|| Err(why_unknown(name)));
        outcome.map_err(|reason| Error::Option { name: name.into(), reason })?;
        self.settings.push((name.into(), value.into()));
        Ok(())
    }

    /// Adds the text of `tracing/comment-file` to the comment, so that a journal holds it.
    pub fn read_comment_file(&mut self) -> Result<(), Error> {
        let Some(path) = &self.comment_file else { return Ok(()) };
        let text = std::fs::read_to_string(path).map_err(|error| Error::Option {
            name: "tracing/comment-file".into(),
            reason: format!("cannot read {}: {error}", path.display()),
        })?;
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
        let lines: Vec<&str> = self.comment.lines().chain(text.lines()).collect();
        self.set("tracing/comment", &lines.join("\n"))
    }

    /// How the time between operations is measured, on a simulated clock or on the real one.
    pub fn compute_for(&self, simulated: bool) -> Compute {
        self.compute.unwrap_or(if simulated { Compute::Clock } else { Compute::CpuTime })
    }
}

/// Each accepted name, with the current name of its option.
fn names() -> impl Iterator<Item = (&'static str, &'static str)> {
    all().iter().flat_map(|option| {
        [&option.name].into_iter().chain(option.earlier_names).map(|&name| (name, option.name))
    })
}

fn why_removed(name: &str) -> Option<&'static str> {
    let is_it =
        |removed: &str| name == removed || removed.ends_with('/') && name.starts_with(removed);
    table::REMOVED.iter().find(|(removed, _)| is_it(removed)).map(|&(_, instead)| instead)
}

fn why_unknown(name: &str) -> String {
    if let Some(instead) = why_removed(name) {
        return format!("it was removed from SimGrid, and instr doesn't have it: {instead}");
    }
    if let Some((name, value)) = name.split_once('=') {
        return format!("a colon comes before the value, as in `{name}:{value}`");
    }
    // Users often leave out a prefix such as `tracing/smpi/`, or the end of a name.
    let given = name.to_lowercase();
    let short = given.strip_prefix("tracing/").unwrap_or(&given);
    let distance = |known: &str| {
        let tails = known.match_indices('/').map(|(slash, _)| &known[slash + 1..]);
        let from_tail = |tail: &str| match tail.starts_with(short) && short.len() > 3 {
            true => usize::from(tail != short),
            false => strsim::osa_distance(short, tail),
        };
        tails.map(from_tail).fold(strsim::osa_distance(&given, known), usize::min)
    };
    let nearest = names().min_by_key(|(known, _)| distance(known)).map_or("", |(_, today)| today);
    format!("there is no such option; the nearest is `{nearest}`")
}
