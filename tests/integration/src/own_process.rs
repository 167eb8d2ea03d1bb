//! For tests of what concerns a whole process: its limits, its standard error, its only tracer.

use std::{env, thread};

use crate::{Scratch, Tool};

const IS_CHILD: &str = "INSTR_TEST_IS_CHILD";

/// Runs the calling test again, alone in a new process, after the shell command `setup`. There it
/// runs `body` and returns `None`; here it returns what that process wrote to standard error.
pub fn in_own_process(setup: &str, body: impl FnOnce()) -> Option<String> {
    if env::var_os(IS_CHILD).is_some() {
        body();
        return None;
    }
    let output = this_test(setup).succeed();
    assert!(output.stdout.contains("1 passed"), "{}", output.stdout);
    Some(output.stderr)
}

/// Like `in_own_process`, for a `body` that ends its process. Returns the folder that it ran in,
/// and its exit status.
pub fn in_own_process_until_exit(body: impl FnOnce()) -> (Scratch, Option<i32>) {
    if env::var_os(IS_CHILD).is_some() {
        body();
        panic!("the process should have ended");
    }
    let scratch = Scratch::new();
    let status = this_test("").in_folder(scratch.path()).run().status.code();
    (scratch, status)
}

fn this_test(setup: &str) -> Tool {
    Tool::new("bash")
        .args(["-ec", &format!("{setup}\nexec \"$@\""), "bash"])
        .arg(env::current_exe().unwrap())
        .args(["--exact", thread::current().name().expect("a test's thread has its name")])
        .env(IS_CHILD, "1")
}
