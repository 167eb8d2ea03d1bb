//! The row of one of a rank's threads, as `instr-mpi` records on it.

use instr_trace::journal::{Flag, Head, Key, Kind};
use instr_trace::model::SiteId;

use crate::built_in::{NamedStates, Rank, ThreadRow};
use crate::record::containers::When;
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
    }

    /// Begins the state of `site`, which must be of the type `STATE`.
    pub fn push(&self, site: &Site) {
        let value = site.slot.value();
        let is_hidden = self.0.session().hides(Some(site.id()), value);
        self.write(
            Head::new(Kind::PushState, site.id(), value.0).with(Flag::Hidden, is_hidden),
            &[],
        );
    }

    /// Ends the innermost state.
    pub fn pop(&self) {
        self.write(Head::new(Kind::PopState, SiteId::UNKNOWN, id_of::<NamedStates>().0), &[]);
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
