//! What a release promises: the listings beside this file hold every public item, option, flag and
//! JSON key. A later release may add lines to them, but not remove or change one.
//!
//! After an addition, run with `UPDATE_EXPECT=1` and read the difference. The macros' keys are
//! listed in `tests/macros/tests/ui/every_key.stderr`.

mod command;
mod library;
mod options;
