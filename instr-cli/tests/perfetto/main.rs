//! Perfetto traces show what `pj_dump` finds in the Paje file of the same run.
//!
//! They are read by a decoder of the tests' own, and in the `shared` tests by Perfetto's trace
//! processor.

mod choosing;
mod compare;
mod converted;
mod decoder;
#[allow(dead_code, reason = "the model's tests use the rest")]
#[path = "../../../tests/integration/tests/model/drive.rs"]
mod drive;
mod processor;
#[path = "../../../tests/integration/tests/model/program.rs"]
mod program;
mod runs;
mod tables;
