//! Under `#[instr_core::main]`, a thread that has no container gets a row of its own.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use instr_trace::sync::lock;

use crate::built_in::ThreadRow;
use crate::record::Handle;
use crate::registry::id_of;

static WANTED: AtomicBool = AtomicBool::new(false);
/// The root of the tracer that gives rows, and how many it has given.
static GIVER: Mutex<Option<(Handle, u32)>> = Mutex::new(None);

/// Has threads get their rows under `root`, or with `None`, no longer. A rank is the row of all.
pub(crate) fn give_rows_under(root: Option<&Handle>) {
    *lock(&GIVER) = root.map(|root| (root.clone(), 0));
    WANTED.store(root.is_some(), Relaxed);
}

pub(crate) fn are_given() -> bool {
    WANTED.load(Relaxed)
}

/// A container for the calling thread, whose creation is still to be recorded.
pub(crate) fn new_row() -> Option<Handle> {
    let mut giver = lock(&GIVER);
    let (root, given) = giver.as_mut()?;
    if root.node.is_rank {
        return Some(root.clone());
    }
    let name =
        std::thread::current().name().map_or_else(|| format!("thread-{given}"), String::from);
    *given += 1;
    Some(root.child(id_of::<ThreadRow>(), &name, None))
}
