//! The command's arguments, and the keys of its JSON.

use std::collections::BTreeSet;
use std::process::Command;

use expect_test::expect_file;
use instr_core::platform::Host;
use instr_core::{SimClock, Tracer, mpi_call, state};
use instr_tests::{Traced, calls};
use serde_json::Value;

#[test]
fn the_arguments_are_those_listed() {
    let mut command_line = instr_cli::__private::command_line();
    command_line.build();
    let mut listing = String::new();
    for command in command_line.get_subcommands() {
        for argument in command.get_arguments().filter(|argument| argument.get_id() != "help") {
            let short = argument.get_short().map(|letter| format!(" (-{letter})"));
            let required = if argument.is_required_set() { " (required)" } else { "" };
            let (name, short) = (command.get_name(), short.unwrap_or_default());
            listing += &format!("instr {name} {argument}{short}{required}\n");
        }
    }
    expect_file!["command.txt"].assert_eq(&listing);
}

#[mpi_call(state = "MPI_Recv")]
fn receive(src: usize, clock: &SimClock, delay: f64) {
    clock.advance(delay);
}

#[state(time = 0.0, end_time = seconds)]
fn work(seconds: f64) {}

/// A run in which no list of a summary is empty.
fn run(delay: f64) -> Traced {
    Traced::simulated_ranks(Tracer::builder(), |tracer, clock| {
        let host = tracer.zone("zone").host("host", 1e9, 1);
        let busy = host.usage(1e9, None);
        host.set(&tracer.variable::<Host>("jobs", "#d62728"), delay);
        let [sender, receiver] = [0, 1].map(|rank| tracer.rank(rank));
        sender.run(|| work(delay));
        receiver.run(|| receive(0, clock, delay));
        sender.run(|| calls::send(1, 0, 8));
        tracer.mark("phase", "done");
        busy.end();
    })
}

fn add_keys(path: &str, value: &Value, keys: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) => {
            return fields
                .iter()
                .for_each(|(key, value)| add_keys(&format!("{path}.{key}"), value, keys));
        }
        Value::Array(items) if items.is_empty() => "empty list",
        Value::Array(items) => {
            return items.iter().for_each(|item| add_keys(&format!("{path}[]"), item, keys));
        }
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "text",
    };
    keys.insert(format!("{path}: {kind}\n"));
}

#[test]
fn the_json_keys_are_those_listed() {
    let [first, second] = [1.0, 2.0].map(run);
    let mut keys = BTreeSet::new();
    for (name, files) in [
        ("summary", vec![first.paje_file()]),
        ("diff", vec![first.paje_file(), second.paje_file()]),
        ("predict", vec![first.scratch.join("run.ti")]),
    ] {
        let mut command = Command::new(env!("CARGO_BIN_EXE_instr"));
        let output = command.args([name, "--json"]).args(files).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        add_keys(&format!("{name} "), &serde_json::from_slice(&output.stdout).unwrap(), &mut keys);
    }
    expect_file!["json.txt"].assert_eq(&keys.into_iter().collect::<String>());
}
