//! Ends the states of one stack, so that what is written always nests.

use std::io;

use super::lanes::Frame;
use super::outlet::Outlet;
use super::states::Ending;
use crate::model::{ContainerId, Event, TypeId};
use crate::report::ProblemKind;

impl Outlet<'_> {
    #[inline(always)]
    fn pop(
        &mut self,
        container: ContainerId,
        state_type: TypeId,
        frame: &Frame,
        ending: Ending<'_>,
    ) -> io::Result<()> {
        if !frame.shown {
            return Ok(());
        }
        self.emit(&Event::Pop {
            container,
            state_type,
            site: frame.site,
            data: ending.data,
            call: ending.call,
        })
    }

    /// Ends the state at `index` of a stack. Those above it end too, and begin again.
    #[inline(always)]
    pub fn remove(
        &mut self,
        (container, state_type): (ContainerId, TypeId),
        stack: &mut Vec<Frame>,
        index: usize,
        ending: Ending<'_>,
    ) -> io::Result<()> {
        if index + 1 == stack.len()
            && let Some(frame) = stack.pop()
        {
            return self.pop(container, state_type, &frame, ending);
        }
        self.remove_buried((container, state_type), stack, index, ending)
    }

    #[cold]
    fn remove_buried(
        &mut self,
        (container, state_type): (ContainerId, TypeId),
        stack: &mut Vec<Frame>,
        index: usize,
        ending: Ending<'_>,
    ) -> io::Result<()> {
        let frame = stack.remove(index);
        let above = stack[index..].iter().filter(|above| above.shown && frame.shown);
        for above in above.clone().rev() {
            self.findings.add(ProblemKind::OverlappingStates, above.site, || {
                let name = |frame: &Frame| &self.catalog.values[frame.value].name;
                format!(
                    "`{}` outlasts `{}`, which it began in, and is cut in two",
                    name(above),
                    name(&frame)
                )
            });
            self.pop(container, state_type, above, Ending::default())?;
        }
        self.pop(container, state_type, &frame, ending)?;
        above.into_iter().try_for_each(|above| self.resume(container, above))
    }

    /// Begins the rest of a state that was cut.
    pub fn resume(&mut self, container: ContainerId, frame: &Frame) -> io::Result<()> {
        self.emit(&Event::Push {
            container,
            value: frame.value,
            set: false,
            operation: None,
            data: None,
        })
    }

    pub fn clear(
        &mut self,
        container: ContainerId,
        state_type: TypeId,
        stack: &mut Vec<Frame>,
    ) -> io::Result<()> {
        stack
            .drain(..)
            .rev()
            .try_for_each(|frame| self.pop(container, state_type, &frame, Ending::default()))
    }
}
