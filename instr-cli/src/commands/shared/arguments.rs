//! Arguments that mean the same wherever they are.

use std::path::Path;

use instr_trace::options::Options;

use super::misuse::Misuse;
use crate::input::{ReadOptions, Window};
use crate::units::parse;

pub const TRACE_HELP: &str = "A Paje, Chrome or Perfetto file or a journal, plain or gzipped; an OTF2 archive; a folder of journals or of Parquet tables; or `-` for standard input";

#[derive(Clone, Copy, clap::Args)]
pub struct Top {
    /// Show at most this many rows of each table; 0 shows all
    #[arg(long, value_name = "ROWS", default_value_t = 8)]
    top: usize,
}

impl Top {
    pub fn rows(self) -> usize {
        if self.top == 0 { usize::MAX } else { self.top }
    }
}

#[derive(Clone, Copy, Default, PartialEq, clap::Args)]
pub struct Times {
    /// Leave out everything before this time, in seconds or as in `200ms`
    #[arg(long, value_name = "TIME", value_parser = parse::time, allow_hyphen_values = true)]
    from: Option<f64>,
    /// Leave out everything after this time
    #[arg(long, value_name = "TIME", value_parser = parse::time, allow_hyphen_values = true)]
    to: Option<f64>,
    /// The unit of the file's times, such as `ms` or `ns` [default: `ms` for StarPU and EZTrace, else `s`]
    #[arg(long, value_name = "UNIT", value_parser = time_unit)]
    time_unit: Option<f64>,
}

impl Times {
    /// The options of a reading for an analysis.
    pub fn options(self) -> Result<ReadOptions, Misuse> {
        let all = Window::default();
        let window = Window { from: self.from.unwrap_or(all.from), to: self.to.unwrap_or(all.to) };
        if window.from > window.to {
            return Err(Misuse("the window ends before it starts".into()));
        }
        Ok(ReadOptions { time_unit: self.time_unit, window, ..ReadOptions::for_analysis() })
    }
}

fn time_unit(name: &str) -> Result<f64, String> {
    let is_name = !name.is_empty() && name.chars().all(char::is_alphabetic);
    let seconds = parse::time(&format!("1{name}")).ok().filter(|_| is_name);
    seconds.ok_or_else(|| "expected a unit, such as s, ms, us or ns".into())
}

#[derive(clap::Args)]
pub struct JournalOptions {
    /// Override an option that the journal was recorded with; may be repeated
    #[arg(long = "cfg", value_name = "NAME:VALUE", value_parser = setting)]
    pub settings: Vec<(String, String)>,
}

fn setting(text: &str) -> Result<(String, String), String> {
    let (name, value) =
        text.split_once(':').ok_or("expected NAME:VALUE, such as tracing/precision:6")?;
    Options::default().set(name, value).map_err(|error| error.to_string())?;
    Ok((name.into(), value.into()))
}

/// In capitals or not.
pub fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}
