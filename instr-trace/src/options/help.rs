//! Descriptions of the options, for people.

use std::fmt::Write;

use super::all;

/// One option.
#[derive(Debug)]
pub struct OptionInfo {
    pub(super) name: &'static str,
    pub(super) earlier_names: &'static [&'static str],
    pub(super) values: &'static str,
    pub(super) default: &'static str,
    pub(super) help: &'static [&'static str],
}

impl OptionInfo {
    /// Its current name.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The other names that SimGrid has had for it, which work too.
    pub fn earlier_names(&self) -> &'static [&'static str] {
        self.earlier_names
    }

    /// What its value may be, in words.
    pub fn values(&self) -> &'static str {
        self.values
    }

    /// Its default, in words.
    pub fn when_unset(&self) -> &'static str {
        self.default
    }

    /// What it does, in one line.
    pub fn summary(&self) -> &'static str {
        self.help[0].trim()
    }

    /// The rest of its description, which may be empty.
    pub fn details(&self) -> String {
        self.help[1..].concat().trim().into()
    }
}

/// A line for each option, for a program's `--help-tracing`.
pub fn help() -> String {
    let width = all().iter().map(|option| option.name.len()).max().unwrap_or(0);
    all().iter().fold(String::new(), |mut text, option| {
        _ = writeln!(text, "{:width$}  {}", option.name, option.summary());
        text
    })
}

/// Like [`help`], with each option's values, default, details and earlier names.
pub fn detailed_help() -> String {
    let mut text =
        String::from("Give an option as --cfg=NAME:VALUE, or in INSTR_CFG as NAME:VALUE.\n");
    for option in all() {
        _ = writeln!(text, "\n{}: {} (default: {})", option.name, option.values, option.default);
        option.help.iter().for_each(|line| _ = writeln!(text, "   {line}"));
        option.earlier_names.iter().for_each(|name| _ = writeln!(text, "    Also called {name}."));
    }
    text
}
