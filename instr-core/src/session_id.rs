//! The id of a tracer.

/// Tells the tracers of one process apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SessionId(pub u32);

impl SessionId {
    pub const NONE: Self = Self(0);
}
