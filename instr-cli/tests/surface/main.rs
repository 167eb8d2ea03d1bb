//! What a release promises: the listings beside this file hold every public item, option, flag,
//! exit status, JSON key and CSV column. A later release may add to them, but not remove or change.
//!
//! After an addition, run with `UPDATE_EXPECT=1` and read the difference. The macros' keys are
//! listed in `tests/macros/tests/ui/every_key.stderr`.

mod command;
mod documents;
mod library;
mod options;
