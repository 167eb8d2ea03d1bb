//! What a rank tells the user.

use std::fmt;
use std::io::Write;

use instr_trace::recovery::Request;

/// Prints a message in one piece, so that those of several ranks don't mix.
pub fn say(message: impl fmt::Display) {
    print_line(format_args!("instr: {message}"));
}

/// Says why a run or a rank is not traced, to the user and to `instr record`.
pub fn say_untraced(reason: impl fmt::Display) {
    say(&reason);
    leave_reason(reason);
}

/// Leaves `instr record` the reason why there is no journal.
pub fn leave_reason(reason: impl fmt::Display) {
    Request::from_environment().inspect(|request| request.leave_reason(&reason.to_string()));
}

pub fn print_line(line: impl fmt::Display) {
    // `eprintln!` would panic on a closed pipe.
    _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}
