//! For tests of what concerns a whole process: its limits, its standard error, its only tracer.

use std::{env, thread};

use instr_tests::Tool;

const IS_CHILD: &str = "INSTR_TEST_IS_CHILD";

/// Runs the calling test again, alone in a new process, after the shell command `setup`. There it
/// runs `body` and returns `None`; here it returns what that process wrote to standard error.
pub fn in_own_process(setup: &str, body: impl FnOnce()) -> Option<String> {
    if env::var_os(IS_CHILD).is_some() {
        body();
        return None;
    }
    let output = Tool::new("bash")
        .args(["-ec", &format!("{setup}\nexec \"$@\""), "bash"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().expect("a test's thread has its name")])
        .env(IS_CHILD, "1")
        .succeed();
    assert!(output.stdout.contains("1 passed"), "{}", output.stdout);
    Some(output.stderr)
}
