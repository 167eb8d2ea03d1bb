//! What several subcommands have in common.

pub mod arguments;
pub mod journals;
pub mod json;
pub mod labels;
pub mod misuse;
pub mod reading;
pub mod report;
pub mod runs;
