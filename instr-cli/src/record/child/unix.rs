//! Signals and exit statuses on Unix.

use std::ffi::c_int;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, ExitCode, ExitStatus};
use std::{io, ptr, thread};

use instr_trace::report::shell_word;
use libc::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, setrlimit};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::low_level::emulate_default_handler;

use crate::terminal;

const PASSED_ON: [c_int; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// The signals that this process gets.
pub struct Signals(SignalsInfo<WithRawSiginfo>);

impl Signals {
    pub fn catch() -> io::Result<Self> {
        // One that is ignored, as under `nohup`, stays so for the command only if it isn't caught.
        let caught = PASSED_ON.into_iter().filter(|&signal| !is_ignored(signal));
        SignalsInfo::new(caught.chain([SIGCHLD])).map(Self)
    }

    /// Runs `command` to its end. From then on it takes two signals to stop this process, since
    /// the trace is still to be written from `journals`.
    pub fn run(mut self, command: &mut Command, journals: &Path) -> io::Result<ExitStatus> {
        #[cfg(target_os = "linux")]
        end_with_this_thread(command);
        let mut child = command.spawn()?;
        let status = loop {
            if let Some(status) = child.try_wait()? {
                break status;
            }
            let passed_on = self.0.wait().filter(is_only_for_us);
            for signal in passed_on.filter_map(|it| Signal::from_named_raw(it.si_signo)) {
                // The id is the child's until it is waited for.
                _ = kill_process(Pid::from_child(&child), signal);
            }
        };
        self.0.pending().for_each(drop);
        let journals = shell_word(journals);
        thread::spawn(move || {
            let mut signals = self.0.forever().map(|it| it.si_signo).filter(|&it| it != SIGCHLD);
            signals.next();
            terminal::note(format_args!(
                "writing the trace; another signal stops that, and `instr recover {journals}` does \
                 it later"
            ));
            signals.next().map(emulate_default_handler)
        });
        Ok(status)
    }
}

/// Has the command get SIGTERM if this process is killed. A launcher then ends its ranks.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn end_with_this_thread(command: &mut Command) {
    use std::os::unix::process::CommandExt;

    let ask = || Ok(rustix::process::set_parent_process_death_signal(Some(Signal::TERM))?);
    // SAFETY: the closure makes one system call, which is allowed between `fork` and `exec`.
    unsafe { command.pre_exec(ask) };
}

#[allow(unsafe_code)]
fn is_ignored(signal: c_int) -> bool {
    // SAFETY: an action is plain data, and without a new one the call changes nothing.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, ptr::null(), &mut action);
        action.sa_sigaction == libc::SIG_IGN
    }
}

/// A terminal sends its keys to the command too, and `mpirun` takes a second Ctrl-C for impatience.
fn is_only_for_us(signal: &libc::siginfo_t) -> bool {
    /// Linux's `SI_KERNEL`.
    const FROM_KERNEL: c_int = 0x80;
    let is_key = matches!(signal.si_signo, SIGINT | SIGQUIT) && signal.si_code == FROM_KERNEL;
    signal.si_signo != SIGCHLD && !is_key
}

/// Dies of the signal that killed the command, if one did: a shell then stops its loop or script.
pub fn end_like(status: ExitStatus) -> ExitCode {
    let Some(signal) = status.signal() else {
        return ExitCode::from(status.code().unwrap_or(1) as u8);
    };
    // A core of this process would replace the command's.
    _ = setrlimit(Resource::Core, Rlimit { current: Some(0), maximum: Some(0) });
    _ = emulate_default_handler(signal);
    ExitCode::from(128 + signal as u8)
}
