//! `--cfg`, for the commands that write a journal's outputs.

use instr_core::__private::tools::JournalFile;

#[derive(clap::Args)]
pub struct JournalOptions {
    /// For a journal: override an option that the process ran with; may be repeated
    #[arg(long = "cfg", value_name = "NAME:VALUE", value_parser = setting)]
    pub settings: Vec<(String, String)>,
}

impl JournalOptions {
    pub fn apply(&self, journal: &mut JournalFile) -> Result<(), instr_core::Error> {
        self.settings.iter().try_for_each(|(name, value)| journal.set_option(name, value))
    }
}

fn setting(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) =
        text.split_once(':').ok_or("expected a colon, as in tracing/precision:6")?;
    Ok((name.into(), value.into()))
}
