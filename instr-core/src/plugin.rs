//! Output formats and hooks of your own.
//!
//! A plug-in registers itself with [`submit!`], in any crate of the program. A crate that nothing
//! refers to isn't linked, so the program needs `use the_plugin as _;`.
//!
//! ```
//! use std::io::{self, Write};
//!
//! use instr_core::Tracer;
//! use instr_core::plugin::{self, Event, Format, FormatPlugin, Hooks};
//!
//! struct EventLog;
//!
//! impl Format for EventLog {
//!     fn event(&mut self, out: &mut dyn Write, time: f64, event: &Event<'_>) -> io::Result<()> {
//!         match event {
//!             Event::Instant { value, .. } => writeln!(out, "{time} {}", value.name()),
//!             _ => Ok(()),
//!         }
//!     }
//! }
//!
//! plugin::submit!(FormatPlugin::new("events", || Box::new(EventLog)));
//! plugin::submit!(Hooks::new("farewell").on_end(|tracer| tracer.mark("run", "over")));
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! # let folder = tempfile::tempdir()?;
//! # std::env::set_current_dir(&folder)?;
//! let clock = instr_core::SimClock::new();
//! let tracer = Tracer::builder().clock(clock.clone()).output("events", "run.log").start()?;
//! clock.set(2.5);
//! tracer.finish()?;
//! assert_eq!(std::fs::read_to_string("run.log")?, "2.5 over\n");
//! # Ok(())
//! # }
//! ```
//!
//! On Rust 1.95, `submit!` warns of an unexpected `cfg` value `qnx`. It is harmless, and
//! `#![allow(unexpected_cfgs)]` at the top of the plug-in's crate silences it.

/// Registers a [`FormatPlugin`] or [`Hooks`], given as a constant expression. It goes where an item
/// can.
#[doc(inline)]
pub use crate::__submit as submit;

#[doc(hidden)]
#[macro_export]
macro_rules! __submit {
    ($plugin:expr $(,)?) => {
        $crate::__private::inventory::submit!($crate::__private::Submitted::new(
            const { &$plugin }
        ));
    };
}

pub use crate::tracer::Hooks;
pub use instr_trace::formats::plugin::{Format, FormatPlugin};
pub use instr_trace::formats::view::{ContainerRef, Event, ExtraData, Link, Value};
pub use instr_trace::model::FieldValue;
