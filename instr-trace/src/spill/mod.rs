//! Collections that keep a bounded part in memory, and the rest in temporary files.
//!
//! A [`Tape`] is a list, a [`Sorter`] an external merge sort, and a `Table` an array with random
//! access. None of them creates a file while it is small.

mod location;
mod sorter;
mod table;
mod tape;
mod words;

pub use location::Location;
pub use sorter::{Sorter, time_key};
pub(crate) use table::Table;
pub use tape::{Block, Blocks, Cursor, Items, Tape};
pub use words::{Spilled, Words, pair, put, put_bytes, unpair};
