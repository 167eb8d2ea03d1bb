//! What a rank tells the user.

use std::fmt;
use std::io::Write;

/// Prints a message in one piece, so that those of several ranks don't mix.
pub fn say(message: impl fmt::Display) {
    print_line(format_args!("instr: {message}"));
}

pub fn print_line(line: impl fmt::Display) {
    // `eprintln!` would panic on a closed pipe.
    _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}
