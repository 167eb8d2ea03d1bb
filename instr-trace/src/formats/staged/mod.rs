//! Outputs that appear whole or not at all, and replace only what they may.
//!
//! A [`Target`] is claimed before the work starts. Its contents go to a [`Staged`] file beside it,
//! and [`publish`] renames that. If another file has taken the name since the claim, the output
//! gets the next free one.

mod file;
mod journal_tag;
mod kind;
mod names;
mod publish;
mod rank_folder;
mod target;
mod versions;

pub use file::Staged;
pub(crate) use journal_tag::JournalTag;
pub use kind::{FileKind, starts_with};
pub use names::with_infix;
pub(crate) use publish::publish;
pub(crate) use rank_folder::{RankFolder, folder_of};
pub use target::Target;
pub(crate) use versions::Versions;

use std::path::Path;

/// Removes what a killed process had staged for the output at `path`, from the journal `tag`.
pub(crate) fn sweep(path: &Path, tag: JournalTag) {
    for part in names::temporaries(&names::follow_links(path), tag, names::PART) {
        names::remove_temporary(&part);
    }
    RankFolder::sweep(path, tag);
}
