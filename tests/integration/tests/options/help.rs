//! The help and the manual's table, which come from the options' one declaration.

use instr_core::options::{self, OptionInfo};

const PAGE: &str = include_str!("../../../../docs/options.md");

fn row(option: &OptionInfo) -> String {
    let mut effect = vec![option.summary().to_owned(), option.details()];
    effect.extend(option.earlier_names().iter().map(|name| format!("Also called `{name}`.")));
    effect.retain(|sentence| !sentence.is_empty());
    let (name, values, default) = (option.name(), option.values(), option.when_unset());
    format!("| `{name}` | {values} | {default} | {} |\n", effect.join(" "))
}

#[test]
fn the_manual_has_the_table_of_all_options() {
    let rows: String = options::all().iter().map(row).collect();
    let table = format!("| Option | Values | Default | Effect |\n|---|---|---|---|\n{rows}\n");
    assert!(PAGE.contains(&table), "the table in docs/options.md should be:\n{table}");
}

#[test]
fn the_short_help_has_a_line_for_each_option() {
    let help = options::help();
    let lines = help.lines().map(|line| line.split_once(' ').unwrap());
    let listed: Vec<_> = lines.map(|(name, summary)| (name, summary.trim())).collect();
    assert_eq!(
        listed,
        options::all().iter().map(|it| (it.name(), it.summary())).collect::<Vec<_>>()
    );
    assert!(listed.iter().all(|(_, summary)| summary.ends_with('.')));
}

#[test]
fn the_detailed_help_adds_values_defaults_details_and_earlier_names() {
    let help = options::detailed_help();
    let entry = "
tracing/comment-file: a path (default: none)
    A UTF-8 file for comments before the header.
    It is read at the start.
    Also called tracing/comment_file.

";
    assert!(help.contains(entry), "{help}");
    assert_eq!(help.matches("\n\ntracing").count(), options::all().len());
}
