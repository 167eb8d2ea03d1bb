//! The tracers that run in this process, and what a fork does to them.

use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once};

use instr_trace::os;
use instr_trace::os::copies::{Mode, STATUS};
use instr_trace::sync::{Guard, lock};

use super::{Session, unreachable};
use crate::record::Handle;
use crate::record::thread::{self, Thread};
use crate::registry::IS_SUPPORTED;
use crate::session_id::SessionId;

static ROWS_ARE_GIVEN: AtomicBool = AtomicBool::new(false);
static WAKEUPS_ARE_RECORDED: AtomicBool = AtomicBool::new(false);
static FORKS: AtomicU32 = AtomicU32::new(0);

/// Whether this build can record at all.
pub(super) const CAN_RECORD: bool = IS_SUPPORTED && !cfg!(feature = "off");

/// Whether a tracer runs that can record the calling code. This is all that an idle call site costs.
///
/// If one runs that can't, the first call says so on standard error.
#[inline(always)]
#[track_caller]
pub fn running() -> bool {
    CAN_RECORD
        && match STATUS.mode() {
            Mode::Idle => false,
            Mode::Recording => true,
            Mode::Unchecked => {
                unreachable::check_call(Location::caller());
                false
            }
        }
}

/// Like `running`, for a caller that has nothing to record.
pub(in crate::record) fn any_is_recording() -> bool {
    CAN_RECORD && STATUS.mode() == Mode::Recording
}

struct Running {
    sessions: Vec<Arc<Session>>,
    /// The container that holds the rows of threads, whichever other tracers run.
    row_parent: Option<Handle>,
}

impl Running {
    /// A forked child has its own, since a thread that no longer exists may hold the parent's lock.
    fn lock() -> Guard<'static, Self> {
        static BY_FORKS: [Mutex<Running>; 8] =
            [const { Mutex::new(Running { sessions: Vec::new(), row_parent: None }) }; 8];
        lock(&BY_FORKS[forks() as usize % BY_FORKS.len()])
    }

    /// The only running tracer, if it takes the calls of threads that have no container.
    fn sole_adopter(&self) -> Option<&Arc<Session>> {
        let [session] = &self.sessions[..] else { return None };
        session.adopts_threads.load(Relaxed).then_some(session)
    }

    fn publish(&self) {
        ROWS_ARE_GIVEN.store(self.row_parent.is_some() || self.sole_adopter().is_some(), Relaxed);
        WAKEUPS_ARE_RECORDED.store(self.sessions.iter().any(|it| it.records_wakeups), Relaxed);
    }
}

pub(super) fn add(session: &Arc<Session>) {
    let mut running = Running::lock();
    running.sessions.retain(|other| !other.is_inherited());
    running.row_parent.take_if(|parent| parent.session().is_inherited());
    for other in running.sessions.iter().filter(|other| other.is_recording()) {
        other.strays.note_other_tracer();
        session.strays.note_other_tracer();
    }
    running.sessions.push(Arc::clone(session));
    running.publish();
    STATUS.set_mode(Mode::Recording);
    drop(running);
    unreachable::alert_other_copies();
}

/// Runs `then` before any other tracer can start.
pub(super) fn remove<R>(id: SessionId, then: impl FnOnce() -> R) -> R {
    let mut running = Running::lock();
    running.sessions.retain(|other| other.id != id);
    running.publish();
    if running.sessions.is_empty() {
        STATUS.set_mode(Mode::Idle);
    }
    then()
}

/// Has threads get their rows under `parent`, or with `None`, no longer. A rank is the row of all.
pub(crate) fn give_rows_under(parent: Option<&Handle>) {
    let mut running = Running::lock();
    parent.inspect(|parent| parent.session().adopts_threads.store(false, Relaxed));
    // Dropping a tracer's last handle drops its clock function, which is the user's.
    let _dropped_unlocked = std::mem::replace(&mut running.row_parent, parent.cloned());
    running.publish();
    drop(running);
}

pub(in crate::record) fn any_records_wakeups() -> bool {
    WAKEUPS_ARE_RECORDED.load(Relaxed)
}

pub(crate) fn rows_are_given() -> bool {
    ROWS_ARE_GIVEN.load(Relaxed)
}

/// The container under which a thread that has none gets its row.
pub(in crate::record) fn row_parent() -> Option<Handle> {
    let running = rows_are_given().then(Running::lock)?;
    running.row_parent.clone().or_else(|| running.sole_adopter().cloned().map(Handle::root))
}

impl Session {
    /// The only tracer that runs.
    pub(super) fn sole() -> Option<Arc<Self>> {
        let running = Running::lock();
        running.sessions.first().filter(|_| running.sessions.len() == 1).cloned()
    }

    pub(in crate::record) fn find(id: SessionId) -> Option<Arc<Self>> {
        let running = any_is_recording().then(Running::lock)?;
        running.sessions.iter().find(|session| session.id == id).cloned()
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
    let has_lost_tracer = FORKS.fetch_add(1, Relaxed) > 0 && STATUS.mode() == Mode::Unchecked;
    // The child's first annotated call says that it isn't traced.
    if !STATUS.change_mode(Mode::Recording, Mode::Unchecked) && !has_lost_tracer {
        STATUS.set_mode(Mode::Idle);
    }
    ROWS_ARE_GIVEN.store(false, Relaxed);
    thread::with(Thread::abandon_window);
}
