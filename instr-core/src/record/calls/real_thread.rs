//! The row of one of a rank's threads, as `instr-mpi` records on it.

use std::sync::Arc;

use instr_trace::journal::{Flag, Head, Key, Kind, Stamp};
use instr_trace::model::SiteId;

use crate::built_in::{NamedStates, Rank, ThreadRow};
use crate::record::containers::{Node, When};
use crate::record::thread::Thread;
use crate::record::{Container, Fields, Handle, thread};
use crate::registry::{Site, id_of};

/// A stack of states that any thread may push to and pop from.
pub struct RealThread(Handle);

impl RealThread {
    /// The rank's own row.
    pub fn main(rank: &Container<Rank>) -> Self {
        Self(rank.handle.clone())
    }

    /// A new row under the rank.
    pub fn new(rank: &Container<Rank>, name: &str) -> Self {
        Self(rank.handle.create(id_of::<ThreadRow>(), name, None))
    }

    /// From now on, the calls that the calling thread records on the rank are shown on this row.
    pub fn adopt_calling_thread(&self) {
        let mut fields = Fields::new(self.0.session().id);
        fields.flag(Key::Part);
        self.write(Head::new(Kind::Create, SiteId::UNKNOWN, 0), fields.payload.bytes());
        thread::with(|thread| thread.real.row = Some(self.0.node.id));
    }

    /// The calling thread arrives at a point, which its team numbers, where others wait for it. If
    /// it `waits` there itself, its time is no work until it departs.
    pub fn arrive(rank: &Container<Rank>, point: u64, waits: bool) {
        Self::synchronize(rank, |thread, rank| {
            thread.synchronize(rank, Key::Arrives, point);
            thread.real.is_idle = waits;
        });
    }

    /// The calling thread goes on, after all that have arrived at `point`. If it `has_waited`, its
    /// time since its last arrival was no work, whatever that said.
    pub fn depart(rank: &Container<Rank>, point: u64, has_waited: bool) {
        Self::synchronize(rank, |thread, rank| {
            thread.real.is_idle |= has_waited;
            thread.synchronize(rank, Key::Departs, point);
            thread.real.is_idle = false;
        });
    }

    /// A team that works inside an MPI call is part of that call.
    fn synchronize(rank: &Container<Rank>, work: impl FnOnce(&mut Thread, &Arc<Node>)) {
        let rank = &rank.handle.node;
        if rank.session.is_recording() {
            thread::with_polls(|thread| {
                if !thread.real.is_in_call {
                    thread.end_polls();
                    work(thread, rank);
                }
            });
        }
    }

    /// Runs code of the program that the library calls back. During an MPI call it counts as work,
    /// and is a state of `site` unless it is very short.
    pub fn run_callback(&self, site: &Site, callback: impl FnOnce()) {
        let (node, session) = (&self.0.node, self.0.session());
        let begin = |thread: &mut Thread| {
            (thread.real.is_in_call && session.is_recording())
                .then(|| thread.begin_callback(session))
        };
        let began = thread::with_polls(begin).flatten();
        callback();
        let show = |thread: &mut Thread, is_start: bool, ticks: u64| {
            let (context, head) =
                (thread.context(node.id), if is_start { self.push_head(site) } else { pop_head() });
            thread.write_stamped(node, context, head, Stamp::Ticks(ticks), &[]);
        };
        if let Some(began) = began {
            thread::with_polls(|thread| thread.end_callback(session, began, show));
        }
    }

    /// Begins the state of `site`, which must be of the type `STATE`.
    pub fn push(&self, site: &Site) {
        self.write(self.push_head(site), &[]);
    }

    fn push_head(&self, site: &Site) -> Head {
        let value = site.slot.value();
        let is_hidden = self.0.session().hides(Some(site.id()), value);
        Head::new(Kind::PushState, site.id(), value.0).with(Flag::Hidden, is_hidden)
    }

    /// Ends the innermost state.
    pub fn pop(&self) {
        self.write(pop_head(), &[]);
    }

    fn write(&self, head: Head, payload: &[u8]) {
        let node = &self.0.node;
        if node.session.is_recording() {
            thread::with(|thread| {
                let context = thread.context(node.id);
                thread.write(node, context, head, When::Now, payload);
            });
        }
    }
}

fn pop_head() -> Head {
    Head::new(Kind::PopState, SiteId::UNKNOWN, id_of::<NamedStates>().0)
}
