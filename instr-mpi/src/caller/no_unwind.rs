//! Stands in on the processors for which there are no trampolines, where no call has a caller.

use super::Caller;
use super::modules::Module;

#[derive(Default)]
pub struct Unwinder;

impl Unwinder {
    pub fn add_module(&mut self, _: &'static Module) {}

    pub fn caller_of(&mut self, _: Caller) -> Option<Caller> {
        None
    }
}
