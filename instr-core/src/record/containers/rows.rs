//! A thread that has no container gets a row of its own, if it is clear in which trace.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use instr_trace::model::ContainerId;

use super::{Node, When};
use crate::built_in::ThreadRow;
use crate::record::Handle;
use crate::record::session::running;
pub(crate) use crate::record::session::running::{give_rows_under, rows_are_given as are_given};
use crate::registry::id_of;
use crate::session_id::SessionId;

thread_local! {
    /// Asking std for the name of a thread that it is still setting up would abort the program.
    static MAY_HAVE_NAME: Cell<bool> = const { Cell::new(true) };
}

/// Says whether the calling thread has been given a name so far.
pub(crate) fn set_named(is_named: bool) {
    MAY_HAVE_NAME.set(is_named);
}

/// A container for the calling thread, whose creation is still to be recorded.
pub(crate) fn new_row() -> Option<Handle> {
    let parent = running::row_parent()?;
    if parent.node.is_rank {
        return Some(parent);
    }
    let number = parent.session().rows_given.fetch_add(1, Relaxed);
    let name = MAY_HAVE_NAME.get().then(|| std::thread::current().name().map(String::from));
    let name = name.flatten().unwrap_or_else(|| format!("thread-{number}"));
    Some(parent.child(id_of::<ThreadRow>(), &name, None))
}

/// Names a row without owning anything, for a thread that can no longer free what it holds.
#[derive(Clone, Copy)]
pub(crate) struct RowId(SessionId, ContainerId);

impl RowId {
    pub fn of(row: &Handle) -> Self {
        Self(row.session().id, row.node.id)
    }

    /// The row, if its tracer still gives rows.
    pub fn find(self) -> Option<Handle> {
        let parent = running::row_parent().filter(|parent| parent.session().id == self.0)?;
        if parent.node.is_rank {
            return Some(parent);
        }
        let session = Arc::clone(&parent.node.session);
        let node = Node::new(session, self.1, id_of::<ThreadRow>(), "", Some(parent.node));
        Some(Handle { node: Arc::new(node), when: When::Now })
    }
}
