//! Follows a message from the matched probe that takes it to the call that receives it.

use std::io;

use rustc_hash::FxHashMap;

use super::arguments::Arguments;
use crate::model::{ContainerId, Peer};
use crate::resolve::step::{Mark, Step, StepId, Steps};

#[derive(Clone)]
struct Probed {
    probe: StepId,
    communicator: u64,
    src: Option<Peer>,
    tag: Option<Option<i64>>,
}

/// The messages that are taken and not yet received, by container and handle.
#[derive(Clone, Default)]
pub(super) struct Probes(FxHashMap<(ContainerId, u64), Probed>);

impl Probes {
    pub fn take(&mut self, probe: StepId, step: &Step, arguments: &Arguments) {
        let &Arguments { message, communicator, src, tag, .. } = arguments;
        if let Some(message) = message {
            self.0.insert((step.container, message), Probed { probe, communicator, src, tag });
        }
    }

    /// Tells a receive that begins what the probe of its message has found.
    pub fn receive(
        &mut self,
        id: StepId,
        container: ContainerId,
        arguments: &mut Arguments,
        steps: &mut Steps,
    ) -> io::Result<()> {
        let found = arguments.message.and_then(|message| self.0.remove(&(container, message)));
        let Some(Probed { probe, communicator, src, tag }) = found else { return Ok(()) };
        (arguments.communicator, arguments.src, arguments.tag) = (communicator, src, tag);
        let probe = steps.update(probe, |probe| {
            probe.mark(Mark::Probed, true);
            probe.completed = Some(id);
        })?;
        steps.update(id, |receive| {
            receive.mark(Mark::Probed, true);
            receive.mark(Mark::Contested, probe.is(Mark::Contested));
        })?;
        Ok(())
    }
}
