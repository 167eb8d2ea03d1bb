//! Arguments that mean the same wherever they are.

use std::path::Path;

use instr_trace::options::Options;

pub const TRACE_HELP: &str = "A Paje file or a kept journal, plain or gzipped; a folder of journals; or `-` for standard input";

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

#[derive(clap::Args)]
pub struct JournalOptions {
    /// For a journal: override an option that the process ran with; may be repeated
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
