//! Threads append to mapped windows, and full windows are sealed as blocks.

mod closing;
mod pool;
mod ring;
mod sealing;
mod space;
mod window;
mod writer;

pub use window::Window;
pub use writer::Journal;
