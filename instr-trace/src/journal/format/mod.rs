//! What the bytes of a journal mean, to the writer and the reader alike. Every later release must
//! read them. `docs/contributing/journal-format.md` describes them.

pub(super) mod block;
pub(super) mod checkpoint;
mod codec;
pub(super) mod definition;
pub(super) mod entry;
pub(super) mod entry_frame;
pub(super) mod fields;
pub(super) mod file_header;
pub(super) mod file_identity;
#[cfg(test)]
mod fixtures;
pub(super) mod last_seen;
#[cfg(test)]
mod later_release;
pub(super) mod member;
pub(super) mod moment;
pub(super) mod record;
pub(super) mod wait;
