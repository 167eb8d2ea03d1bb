//! The private folder in which SimGrid runs. However this process ends, the folder is removed and
//! the programs that run in it are killed.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::{Context, ensure};
use signal_hook::consts::TERM_SIGNALS;
use tempfile::TempDir;

/// Waits until its input is closed, which even `kill -9` does. Then it ends its process group, and
/// removes the folder. `smpirun` is a script, so the simulator is no child of this process.
const WATCHDOG: &str =
    r#"trap '' TERM; read -r _; kill -s TERM 0; command -p rm -rf -- "$0"; kill -s KILL 0"#;

pub struct WorkDir {
    folder: TempDir,
    /// It leads the process group of all programs that run here.
    watchdog: Child,
    /// The signal that has asked this process to end, or 0.
    signal: Arc<AtomicUsize>,
}

impl WorkDir {
    pub fn new() -> anyhow::Result<Self> {
        let signal = Arc::default();
        for &number in TERM_SIGNALS {
            signal_hook::flag::register_usize(number, Arc::clone(&signal), number as usize)?;
        }
        let builder = &mut tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let folder = (builder.prefix("instr-predict-").tempdir())
            .context("cannot create a temporary folder; TMPDIR chooses where")?;
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", WATCHDOG]).arg(folder.path());
        shell.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let watchdog = spawn_in_group(&mut shell, 0).context("cannot run /bin/sh")?;
        Ok(Self { folder, watchdog, signal })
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

    /// Starts `command` in this folder.
    pub fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        spawn_in_group(command.current_dir(self.path()).env("TMPDIR", "."), self.watchdog.id())
    }

    /// Waits for `child`, unless this process is asked to end.
    pub fn wait(&self, mut child: Child) -> anyhow::Result<ExitStatus> {
        loop {
            self.check_interrupt()?;
            match child.try_wait()? {
                Some(status) => return Ok(status),
                None => std::thread::sleep(Duration::from_millis(5)),
            }
        }
    }
}

impl Drop for WorkDir {
    fn drop(&mut self) {
        // This closes its input first.
        _ = self.watchdog.wait();
        let signal = self.signal.load(Ordering::Relaxed);
        if signal != 0 {
            _ = fs::remove_dir_all(self.path());
            _ = signal_hook::low_level::emulate_default_handler(signal as i32);
        }
    }
}

/// The `group` 0 stands for a new one.
fn spawn_in_group(command: &mut Command, group: u32) -> io::Result<Child> {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, group as i32);
    _ = group;
    command.spawn()
}
