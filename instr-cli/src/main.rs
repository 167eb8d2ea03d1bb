//! The `instr` command.

fn main() -> std::process::ExitCode {
    instr_cli::__private::run()
}
