//! Keeps what grows with the trace in temporary files.

mod sorter;
mod tape;
mod words;

pub use sorter::{Sorter, time_key};
pub use tape::{Cursor, Tape};
pub use words::{Spilled, Words, pair, put, put_bytes, unpair};
