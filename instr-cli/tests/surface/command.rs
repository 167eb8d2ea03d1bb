//! The command's arguments, the values that they take, and its exit statuses.

use clap::{Arg, ArgAction, Command};
use expect_test::expect_file;
use instr_cli::__private::command_line;
use instr_tests::{Scratch, Tool};

/// All that a script can rely on: not the help, nor the names that it gives to values.
fn describe(command: &Command, argument: &Arg) -> String {
    let name = |argument: &Arg| match (argument.get_long(), argument.get_index()) {
        (Some(long), _) => format!("--{long}"),
        (None, index) => format!("<{}>", index.unwrap_or_default()),
    };
    let mut facts = Vec::from_iter(argument.get_short().map(|letter| format!("also -{letter}")));
    facts.push(match argument.get_action() {
        ArgAction::Set => "one value".into(),
        ArgAction::Append => "many values".into(),
        _ => "no value".into(),
    });
    facts.extend(argument.is_required_set().then(|| "required".into()));
    facts.extend(argument.get_value_delimiter().map(|letter| format!("split at `{letter}`")));
    if argument.get_action().takes_values() {
        let defaults = argument.get_default_values().iter();
        facts.extend(defaults.map(|value| format!("default {}", value.display())));
        let choices = argument.get_possible_values().into_iter();
        facts.extend(choices.map(|value| format!("may be {}", value.get_name())));
    }
    let conflicts = command.get_arg_conflicts_with(argument).into_iter();
    facts.extend(conflicts.map(|other| format!("not with {}", name(other))));
    format!("instr {} {}: {}\n", command.get_name(), name(argument), facts.join(", "))
}

#[test]
fn the_arguments_are_those_listed() {
    let mut command_line = command_line();
    command_line.build();
    let mut lines = Vec::new();
    for command in command_line.get_subcommands() {
        let arguments = command.get_arguments().filter(|argument| argument.get_id() != "help");
        lines.extend(arguments.map(|argument| describe(command, argument)));
    }
    lines.sort();
    expect_file!["command.txt"].assert_eq(&lines.concat());
}

#[test]
fn these_values_stay_accepted() {
    let times = "0 1.5 1e-3 1ps 1ns 1us 1µs 1ms 1s 1m 1h 1d 1w";
    let flags = [
        ("convert a b --from", times),
        ("convert a b --to", times),
        ("convert a b --min-duration", times),
        ("predict a --latency", times),
        ("convert a b --from", "-1 -1ms"),
        ("convert a b --to", "-1 -1ms"),
        ("predict a --speed", "1e9 1f 1kf 1Mf 1Gf 1Tf 1Pf 1Ef 1flops 1megaflops 1gigaflops"),
        (
            "predict a --bandwidth",
            "1e9 1Bps 1kBps 1MBps 1GBps 1TBps 1KiBps 1GiBps 1bps 1Gbps 1Mibps",
        ),
        ("view a --max-items", "100 4000000"),
        ("summary a --top", "0 1000000"),
        ("summary a --depth", "0 1000000"),
        ("diff a b --top", "0 1000000"),
    ];
    for (flag, values) in flags {
        for value in values.split(' ') {
            let line = format!("instr {flag} {value}");
            assert!(command_line().try_get_matches_from(line.split(' ')).is_ok(), "{line}");
        }
    }
}

/// Runs each line of the listing, and lists it with the status that it has now.
#[test]
fn the_exit_statuses_are_those_listed() {
    let scratch = Scratch::new();
    scratch.write("valid.trace", include_str!("../samples/mpi-ring.trace"));
    scratch.write("faulty.trace", include_str!("../samples/invalid-wildcard.trace"));
    scratch.write("empty", "");
    scratch.write("run.ti", "0 init\n0 finalize\n");
    let lines = include_str!("statuses.txt").lines().map(|line| {
        let Some((_, arguments)) = line.split_once(" instr") else { return format!("{line}\n") };
        let instr = Tool::new(env!("CARGO_BIN_EXE_instr")).args(arguments.split_whitespace());
        let output = instr.in_folder(scratch.path()).run();
        let status = output.status.code().unwrap();
        assert!(
            status < 2 || output.stdout.is_empty() && output.stderr.contains("--help"),
            "{line}"
        );
        format!("{status} instr{arguments}\n")
    });
    expect_file!["statuses.txt"].assert_eq(&lines.collect::<String>());
}
