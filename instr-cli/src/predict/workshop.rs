//! The temporary folder in which SimGrid runs. It is removed after Ctrl-C too.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Child, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, ensure};
use signal_hook::consts::TERM_SIGNALS;
use tempfile::TempDir;

pub struct Workshop {
    folder: TempDir,
    /// The signal that has asked this process to end, or 0.
    signal: Arc<AtomicUsize>,
}

impl Workshop {
    pub fn new() -> anyhow::Result<Self> {
        let signal = Arc::default();
        for &number in TERM_SIGNALS {
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
        }
        let folder = TempDir::with_prefix("instr-predict-")
            .context("cannot create a temporary folder; TMPDIR chooses where")?;
        Ok(Self { folder, signal })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// What to say when a file in it can't be written.
    pub fn failure(&self) -> String {
        format!("cannot write in {}; TMPDIR chooses another folder", self.path().display())
    }

    pub fn create(&self, name: &str) -> anyhow::Result<File> {
        File::create(self.path().join(name)).with_context(|| self.failure())
    }

    pub fn write(&self, name: &str, text: &str) -> anyhow::Result<()> {
        fs::write(self.path().join(name), text).with_context(|| self.failure())
    }

    /// Fails once the process has been asked to end, which it does when this is dropped.
    pub fn check_interrupt(&self) -> anyhow::Result<()> {
        ensure!(self.signal.load(Ordering::Relaxed) == 0, "interrupted");
        Ok(())
    }

    /// Waits for `child`, and ends it first if this process has been asked to end.
    pub fn wait(&self, mut child: Child) -> anyhow::Result<ExitStatus> {
        loop {
            if let Some(status) = child.try_wait()? {
                return self.check_interrupt().map(|()| status);
            }
            if self.check_interrupt().is_err() {
                terminate(&mut child)?;
                child.wait()?;
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Workshop {
    fn drop(&mut self) {
        let signal = self.signal.load(Ordering::Relaxed);
        if signal != 0 {
            _ = fs::remove_dir_all(self.path());
            _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }
}

/// `smpirun` passes SIGTERM on to the simulator, which SIGKILL would leave running.
#[cfg(unix)]
fn terminate(child: &mut Child) -> io::Result<()> {
    use rustix::process::{Pid, Signal, kill_process};
    Ok(kill_process(Pid::from_child(child), Signal::TERM)?)
}

#[cfg(not(unix))]
fn terminate(child: &mut Child) -> io::Result<()> {
    child.kill()
}
