//! What several runs say together.
//!
//! `align` finds each row in all their summaries, and `sample` has the statistics. From these,
//! `tables` makes the `changes` between two sides, of which `findings` picks the greatest, and
//! `replications` makes the `estimates` of one side.

mod align;
mod changes;
mod estimates;
mod figure;
mod findings;
mod replications;
mod sample;
mod tables;

pub use changes::*;
pub use estimates::*;
pub use figure::{Both, Figure, Quantity};
pub use sample::{CONFIDENCE, Estimate};
