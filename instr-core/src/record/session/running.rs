//! The tracers that run in this process, and what a fork does to them.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once};

use instr_trace::os;
use instr_trace::sync::{Guard, lock};

use super::Session;
use crate::record::thread::{self, Thread};
use crate::session_id::SessionId;

static ANY_RUNNING: AtomicBool = AtomicBool::new(false);
static FORKS: AtomicU32 = AtomicU32::new(0);

/// Whether any tracer of this process is running. This is all that an idle call site costs.
#[inline(always)]
pub fn running() -> bool {
    !cfg!(feature = "off") && ANY_RUNNING.load(Relaxed)
}

/// A forked child has a list of its own, since a thread that didn't come along may hold the lock of
/// its parent's.
fn sessions() -> Guard<'static, Vec<Arc<Session>>> {
    static BY_FORKS: [Mutex<Vec<Arc<Session>>>; 8] = [const { Mutex::new(Vec::new()) }; 8];
    lock(&BY_FORKS[forks() as usize % BY_FORKS.len()])
}

pub(super) fn add(session: &Arc<Session>) {
    let mut running = sessions();
    running.retain(|other| other.is_recording());
    running.iter().for_each(|other| other.strays.set_alone(false));
    session.strays.set_alone(running.is_empty());
    running.push(Arc::clone(session));
    ANY_RUNNING.store(true, Relaxed);
}

/// Runs `then` before any other tracer can start.
pub(super) fn remove<R>(id: SessionId, then: impl FnOnce() -> R) -> R {
    let mut running = sessions();
    running.retain(|other| other.id != id);
    ANY_RUNNING.store(!running.is_empty(), Relaxed);
    then()
}

impl Session {
    pub(in crate::record) fn find(id: SessionId) -> Option<Arc<Self>> {
        running().then(|| sessions().iter().find(|session| session.id == id).cloned())?
    }
}

/// How many forks lie between the first process that counted them and this one.
#[inline]
pub(super) fn forks() -> u32 {
    FORKS.load(Relaxed)
}

/// Like `forks`, and counts all later ones.
pub(super) fn count_forks() -> u32 {
    static HANDLER: Once = Once::new();
    HANDLER.call_once(|| os::process::on_fork_in_child(detach_child));
    forks()
}

/// The child of a fork shares the parent's windows, and must not write to them.
extern "C" fn detach_child() {
    FORKS.fetch_add(1, Relaxed);
    ANY_RUNNING.store(false, Relaxed);
    thread::with(Thread::abandon_window);
}
