//! The options, with their values and defaults, and the operations with their keys.

use expect_test::expect_file;

#[test]
fn the_options_are_those_listed() {
    let lines = instr_core::options::all().iter().map(|option| {
        let names = [&[option.name()], option.earlier_names()].concat().join(", ");
        format!("{names}: {} (default: {})\n", option.values(), option.when_unset())
    });
    expect_file!["options.txt"].assert_eq(&lines.collect::<String>());
}

#[test]
fn the_operations_are_those_listed() {
    let lines = instr_core::mpi::operations()
        .map(|operation| format!("{}({})\n", operation.name(), operation.keys().join(", ")));
    expect_file!["operations.txt"].assert_eq(&lines.collect::<String>());
}
