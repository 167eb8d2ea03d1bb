//! Watches the journals while the command runs, and waits until they can be read.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use instr_trace::recovery::{Run, Watch};

/// The time between two looks at the journals.
const PAUSE: Duration = Duration::from_millis(100);

/// Ranks outlive a launcher that is killed, by a second or two.
const STRAGGLING: Duration = Duration::from_secs(15);

/// Notes for how long the processes with journals in `folder` live, while `work` runs. It also
/// calls `look` ten times a second.
pub fn watching<R>(folder: &Path, mut look: impl FnMut() + Send, work: impl FnOnce() -> R) -> R {
    let (working, ended) = mpsc::channel::<()>();
    thread::scope(|scope| {
        scope.spawn(move || {
            let mut watch = Watch::of(folder);
            while ended.recv_timeout(PAUSE) == Err(RecvTimeoutError::Timeout) {
                watch.look();
                look();
            }
            watch.look();
        });
        let _working = working;
        work()
    })
}

/// The runs that have left journals in `folder`, once their processes are gone.
pub fn runs_in(folder: &Path) -> Result<Vec<Run>, instr_trace::Error> {
    let deadline = Instant::now() + STRAGGLING;
    loop {
        match Run::find(&[folder.into()]) {
            Err(error) if Run::is_still_going(&error) && Instant::now() < deadline => {
                thread::sleep(PAUSE);
            }
            found => return found,
        }
    }
}
