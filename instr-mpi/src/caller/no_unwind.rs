//! Stands in on the processors for which there are no trampolines, where no call has a caller.

use super::Caller;
use super::modules::Module;

#[derive(Default)]
pub struct Unwinder;

#[derive(Clone, Copy)]
pub enum FixedFrame {}

impl FixedFrame {
    pub unsafe fn caller_of(self, _: Caller) -> Caller {
        match self {}
    }
}

impl Unwinder {
    pub fn fixed_frame(&mut self, _: usize) -> Option<FixedFrame> {
        None
    }

    pub fn add_module(&mut self, _: &'static Module) {}

    pub fn caller_of(&mut self, _: Caller) -> Option<Caller> {
        None
    }
}
