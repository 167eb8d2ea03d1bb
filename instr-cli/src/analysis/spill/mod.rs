//! Keeps what grows with the trace in temporary files.

mod sorter;
mod tape;

pub(super) use sorter::{Sorter, time_key};
pub(super) use tape::{Cursor, Spilled, Tape, Words, pair, put, unpair};
