//! Threads append to mapped windows, and full windows are sealed as blocks.

mod window;
mod writer;

pub(crate) use window::Window;
pub(crate) use writer::Journal;
