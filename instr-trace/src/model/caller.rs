//! Where a program has called a real MPI from.

use std::path::PathBuf;

/// The program's side of a call to a real MPI library.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub enum Caller {
    /// The site is an annotated one, or the place is unknown.
    #[default]
    Unknown,
    /// The call stack as a rank has recorded it, innermost first.
    Addresses(Vec<CodeAddress>),
    /// The calling function, once the addresses are resolved. The site's file and line are then
    /// those of the call, or empty without debug information.
    Function(String),
}

/// An instruction in an executable or a shared library.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CodeAddress {
    /// The file's absolute path.
    pub module: PathBuf,
    /// It tells the file from a later build, and may be empty.
    pub build_id: Vec<u8>,
    /// The address as the file has it.
    pub offset: u64,
}
