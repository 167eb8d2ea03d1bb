//! The options that a builder has been given, from all three sources.

use super::Options;
use super::text::{is_about_tracing, items, may_be_simgrids};
use crate::Error;

const VARIABLE: &str = "INSTR_CFG";

type Pairs = Vec<(String, String)>;

/// The options from each source. Arguments override the environment, which overrides code, in
/// whatever order they were added.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    /// The names and values that the program's code has set.
    pub code: Pairs,
    reads_environment: bool,
    arguments: Pairs,
}

impl Settings {
    /// Makes `to_options` read `INSTR_CFG` too.
    pub fn read_environment(&mut self) {
        self.reads_environment = true;
    }

    /// Takes the items that are about tracing out of the `--cfg=` arguments.
    pub fn take_arguments(&mut self, arguments: &mut Vec<String>) {
        let mut are_options = true;
        arguments.retain_mut(|argument| {
            are_options &= argument != "--";
            let Some(text) = argument.strip_prefix("--cfg=").filter(|_| are_options) else {
                return true;
            };
            let (ours, others): (Vec<_>, Vec<_>) =
                items(text).partition(|item| is_about_tracing(item.name));
            if ours.is_empty() {
                return true;
            }
            self.arguments.extend(ours.iter().map(|item| (item.name.into(), item.value.into())));
            let others: Vec<&str> = others.iter().map(|item| item.written).collect();
            let is_kept = !others.is_empty();
            *argument = format!("--cfg={}", others.join(" "));
            is_kept
        });
    }

    /// Applies all sources to the defaults. Fails on an unknown name or a bad value.
    pub fn to_options(&self) -> Result<Options, Error> {
        let mut options = Options::default();
        self.code.iter().try_for_each(|(name, value)| options.set(name, value))?;
        if let Some(text) = std::env::var_os(VARIABLE).filter(|_| self.reads_environment) {
            // A name that doesn't look like one of SimGrid's is probably a typo in one of ours.
            let text = text.to_string_lossy();
            let mut ours = items(&text)
                .filter(|item| is_about_tracing(item.name) || !may_be_simgrids(item.name));
            ours.try_for_each(|item| options.set(item.name, item.value))?;
        }
        self.arguments.iter().try_for_each(|(name, value)| options.set(name, value))?;
        Ok(options)
    }
}
