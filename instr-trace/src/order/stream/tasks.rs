//! Sends the calls of asynchronous tasks to `Tasks`, and all others straight to `States`.

use std::io;

use super::Stream;
use crate::journal::{Context, Kind, Record};
use crate::model::{SiteId, ValueId};
use crate::order::states::{Beginning, Ending};

impl Stream<'_> {
    #[inline(always)]
    pub(super) fn is_in_task(&self, context: Context) -> bool {
        self.tasks.as_ref().is_some_and(|tasks| tasks.concerns(context))
    }

    /// A task may move between threads, so it stays off their rows.
    #[inline(always)]
    fn shown_context(&self, context: Context) -> Context {
        let placed = self.thread_rows.place(context, &self.states);
        if placed.container != context.container && self.is_in_task(context) {
            context
        } else {
            placed
        }
    }

    #[inline(always)]
    pub(super) fn begin_call(&mut self, context: Context, state: Beginning<'_>) -> io::Result<()> {
        let context = self.shown_context(context);
        match &mut self.tasks {
            Some(tasks) => tasks.enter((&mut self.states, &mut self.out), context, state),
            None => self.states.enter(&mut self.out, context, state),
        }
    }

    #[inline(always)]
    pub(super) fn end_call(
        &mut self,
        context: Context,
        call: (ValueId, SiteId),
        ending: Ending<'_>,
    ) -> io::Result<()> {
        let context = self.shown_context(context);
        match &mut self.tasks {
            Some(tasks) => tasks.exit((&mut self.states, &mut self.out), context, call, ending),
            None => self.states.exit(&mut self.out, context, call, ending).map(drop),
        }
    }

    pub(super) fn poll(&mut self, record: &Record<'_>) -> io::Result<()> {
        let Some(tasks) = &mut self.tasks else { return Ok(()) };
        let output = (&mut self.states, &mut self.out);
        match record.kind {
            Kind::PollBegins => tasks.resume(output, record.context),
            _ => tasks.suspend(output, record.context.task_id),
        }
    }
}
