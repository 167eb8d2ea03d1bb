//! What a trace is made of, whichever file it came from.

use std::io;

use instr_trace::model::{Catalog, ContainerId, Data, TypeId, ValueId};
use serde::{Deserialize, Serialize};

/// Beyond this, a time is a mistake in any unit, and sums of durations could overflow.
pub const MAX_TIME: f64 = 1e30;

/// Takes a trace's items in the order of the file, which need not be that of time.
///
/// A container is created before its items, and destroyed after them and after its children, even
/// if the file never says so. The root is neither. States nest, and each is popped. Time is finite,
/// may be negative, and never goes back within one container and state or variable type.
///
/// Two things come late. A link's end may be at a container that is already destroyed. And a
/// variable's last few values are held back, to be sorted, until its container is destroyed.
pub trait Consumer {
    /// The catalog grows as the file is read, and defines all that `item` names.
    fn take(&mut self, catalog: &Catalog, seconds: f64, item: &Item<'_>) -> io::Result<()>;
}

/// `extra` holds the fields that the record's layout adds, such as `Size`, `Comm`, `Root` and
/// `Posted`.
#[derive(Clone, Copy, Debug)]
pub enum Item<'a> {
    Create(ContainerId),
    Destroy(ContainerId),
    Push {
        container: ContainerId,
        value: ValueId,
        extra: Option<Data<'a>>,
    },
    Pop {
        container: ContainerId,
        state_type: TypeId,
        extra: Option<Data<'a>>,
    },
    Instant {
        container: ContainerId,
        value: ValueId,
        extra: Option<Data<'a>>,
    },
    /// `value` is what the variable is from now on.
    Variable {
        container: ContainerId,
        variable: TypeId,
        value: f64,
    },
    LinkStart(LinkEnd<'a>),
    LinkEnd(LinkEnd<'a>),
}

/// One end of a link. Either end may come first, and in a faulty file the other may never come.
#[derive(Clone, Copy, Debug)]
pub struct LinkEnd<'a> {
    pub link: LinkId,
    /// The container that the file lists the link under, often the root.
    pub owner: ContainerId,
    pub container: ContainerId,
    pub value: ValueId,
    /// As the file has it, so it need not be UTF-8.
    pub key: &'a [u8],
    pub extra: Option<Data<'a>>,
}

/// The same for both ends of a link, and never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct LinkId(pub u64);
