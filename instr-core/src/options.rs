//! The options, which have SimGrid's names. [`all`] lists them.
//!
//! They are set with [`Builder::option`](crate::Builder::option), from the environment with
//! [`Builder::env`](crate::Builder::env), and from `--cfg=` arguments with
//! [`Builder::args`](crate::Builder::args).
//!
//! ```
//! assert!(instr_core::options::help().contains("tracing/precision"));
//! ```

pub use instr_trace::options::{Compute, OptionInfo, TiDialect, all, detailed_help, help};
