//! The Rust examples of the README and of `docs/`, as doc tests named after their page and line.

#[cfg(test)]
mod architecture;
#[cfg(test)]
mod links;
#[cfg(test)]
mod pages;

#[cfg(doctest)]
include!(concat!(env!("OUT_DIR"), "/examples.rs"));

/// Has the process work in a folder that is removed when the result is dropped.
///
/// # Panics
///
/// If there can be no such folder.
pub fn enter_scratch_folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().expect("a scratch folder");
    std::env::set_current_dir(&folder).expect("the scratch folder can be entered");
    folder
}
