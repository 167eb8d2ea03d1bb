//! The plug-in, as a program that links it meets it.

use instr_plugin_example as _;

mod failures;
mod hooks;
mod table;
