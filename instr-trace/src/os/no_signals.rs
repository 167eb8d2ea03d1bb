//! What stands in for `signals.rs` on other systems.

use std::time::Duration;

/// These systems can't tell.
pub fn in_handler() -> bool {
    false
}

/// Does nothing.
pub fn watch_termination(_hook: fn()) {}

/// Does nothing.
pub fn unwatch_termination() {}

/// Does nothing.
#[inline(always)]
pub fn note_record() {}

/// Just runs `write`.
#[cfg(unix)]
pub(super) fn without_sigpipe(write: impl FnOnce() -> bool) {
    write();
}

/// Never runs `work`.
pub fn run_isolated(_cpu_limit: Duration, _work: &dyn Fn()) -> bool {
    false
}
