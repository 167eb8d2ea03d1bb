//! What the timeline draws. `drawing` turns events into marks, and `tracks` keeps those within a limit.

mod drawing;
mod mark;
mod totals;
mod tracks;

pub use drawing::{Drawing, Lane, MAX_DEPTH};
pub use mark::{Detail, Extra, Level, Merging, Span, State};
pub use totals::BINS_PER_DECADE;
