//! Runs a hook before a signal ends the process.
//!
//! That takes a signal handler, which the program can see, and some libraries refuse to replace one.
//! So it is installed as late as possible: at the first record, before which the hook has no use.
#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::{mem, ptr};

use libc::{SIG_DFL, sighandler_t};

/// The signals with which users and launchers end a program.
const TERMINATING: [c_int; 4] = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT, libc::SIGTERM];

static HOOK: OnceLock<fn()> = OnceLock::new();
static IS_WATCHING: AtomicBool = AtomicBool::new(false);
static HAS_RECORDED: AtomicBool = AtomicBool::new(false);
/// One bit for each signal whose default action this module has restored.
static RESTORED: AtomicU32 = AtomicU32::new(0);

/// From the first [`note_record`] on, has `hook` called before SIGHUP, SIGINT, SIGQUIT or SIGTERM
/// ends the process. Signals that the program handles or ignores are left alone. All calls must pass
/// the same `hook`.
pub fn watch_termination(hook: fn()) {
    _ = HOOK.set(hook);
    IS_WATCHING.store(true, SeqCst);
    install_if_due();
}

/// Notes that the process records something. It is async-signal-safe.
#[inline(always)]
pub fn note_record() {
    if !HAS_RECORDED.load(Relaxed) {
        HAS_RECORDED.store(true, SeqCst);
        install_if_due();
    }
}

/// Undoes [`watch_termination`].
pub fn unwatch_termination() {
    IS_WATCHING.store(false, SeqCst);
    TERMINATING.into_iter().for_each(|signal| _ = restore_default(signal));
}

#[cold]
fn install_if_due() {
    // The first process of a container gets only those signals that it has a handler for.
    if IS_WATCHING.load(SeqCst) && HAS_RECORDED.load(SeqCst) && std::process::id() != 1 {
        RESTORED.store(0, SeqCst);
        TERMINATING.into_iter().for_each(|signal| replace(signal, SIG_DFL, own_handler()));
    }
}

/// Removes this module's handler. Returns false if the program has replaced it with its own, even
/// with one that `SA_RESETHAND` has removed since.
fn restore_default(signal: c_int) -> bool {
    if handler_of(signal) == own_handler() {
        RESTORED.fetch_or(1 << signal, SeqCst);
        replace(signal, own_handler(), SIG_DFL);
    }
    RESTORED.load(SeqCst) & 1 << signal != 0 && handler_of(signal) == SIG_DFL
}

fn own_handler() -> sighandler_t {
    extern "C" fn handle(signal: c_int) {
        HOOK.get().inspect(|hook| hook());
        // A handler that the program has installed since may call this one, and decides itself.
        if restore_default(signal) {
            // SAFETY: the call takes no pointer. The signal arrives when this handler returns.
            unsafe { libc::raise(signal) };
        }
    }
    // A function may have several addresses, and a static has one value.
    static HANDLER: extern "C" fn(c_int) = handle;
    *std::hint::black_box(&HANDLER) as sighandler_t
}

fn handler_of(signal: c_int) -> sighandler_t {
    // SAFETY: zeros are a valid `sigaction`, and the call only fills it in.
    unsafe {
        let mut found: libc::sigaction = mem::zeroed();
        libc::sigaction(signal, ptr::null(), &raw mut found);
        found.sa_sigaction
    }
}

/// Gives `signal` the handler `new` if it has the handler `old`.
fn replace(signal: c_int, old: sighandler_t, new: sighandler_t) {
    if handler_of(signal) != old {
        return;
    }
    // SAFETY: zeros are a valid `sigaction`, and `new` is the default or a handler of this module.
    unsafe {
        let [mut wanted, mut replaced]: [libc::sigaction; 2] = mem::zeroed();
        (wanted.sa_sigaction, wanted.sa_flags) = (new, libc::SA_RESTART);
        libc::sigaction(signal, &raw const wanted, &raw mut replaced);
        // Another thread has installed a handler since the check.
        if replaced.sa_sigaction != old {
            libc::sigaction(signal, &raw const replaced, ptr::null_mut());
        }
    }
}
