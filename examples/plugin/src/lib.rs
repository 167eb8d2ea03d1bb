//! A plug-in for instr. A program gets all of it from `use instr_plugin_example as _;`.
//!
//! - The output format `state-times` is a CSV table of the time that each container spent in each
//!   state. Ask for it with `Tracer::builder().output("state-times", "times.csv")`.
//! - The hooks `run` mark the start and the end of every trace.

mod cell;
mod state_times;

use instr_core::plugin::{self, FormatPlugin, Hooks};

plugin::submit!(FormatPlugin::new("state-times", || Box::new(state_times::StateTimes::default())));

plugin::submit!(
    Hooks::new("run")
        .on_start(|tracer| tracer.mark("run", "start"))
        .on_end(|tracer| tracer.mark("run", "end"))
);
