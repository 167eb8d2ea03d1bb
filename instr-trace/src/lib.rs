//! The model of a run, and all that follows recording: the journal, the pairing of messages, and
//! the output formats.
//!
//! This crate serves instr's own crates, and its API may change in any release. To trace a program,
//! depend on `instr-core`, which re-exports the stable types.

// The steps, in the order in which data flows through them.
pub mod journal;

mod combine;

mod resolve;

pub mod order;

pub mod formats;

// What the steps share, and what drives them.
pub mod captured;
pub mod collectives;
pub mod error;
pub mod model;
pub mod options;
pub mod os;
pub mod output;
#[cfg(feature = "parquet")]
pub mod parallel;
pub mod recovery;
pub mod report;
pub mod spill;
pub mod symbols;
pub mod sync;
#[cfg(feature = "parquet")]
pub mod transport;

pub use error::Error;
pub use report::Report;
