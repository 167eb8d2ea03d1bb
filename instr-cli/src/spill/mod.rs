//! Keeps what grows with the trace in temporary files.

mod sorter;
mod tape;

pub use sorter::{Sorter, time_key};
pub use tape::{Cursor, Spilled, Tape, Words, pair, put, unpair};
