//! Futures that carry their containers from poll to poll, and from thread to thread.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll};

use instr_trace::os::waker::Wakers;

use crate::record::Handle;
use crate::record::thread::{self, Suspension, Task};

pin_project_lite::pin_project! {
    /// A future that is polled, and dropped, inside a container. `run_async` makes one.
    ///
    /// Its annotated calls nest in each other. Where they overlap those of another task of the
    /// container, they get a lane: a row under the container's own.
    #[must_use = "futures do nothing unless they are polled"]
    pub struct InContainer<F> {
        // `None` once it is dropped.
        #[pin]
        future: Option<F>,
        suspended: Suspended,
    }

    impl<F> PinnedDrop for InContainer<F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            if let Some(task) = &mut this.suspended.task {
                task.cancelled = true;
                let _resumed = this.suspended.resume();
                this.future.set(None);
            }
        }
    }
}

/// What a thread holds while it polls the task.
pub(crate) struct Suspended {
    pub entered: Vec<Handle>,
    /// `None` before the first poll, and after the last.
    pub task: Option<Task>,
    pub wakers: Wakers,
    pub wait: Option<Suspension>,
}

/// Puts the thread back as it was, also if the poll panics.
struct Resumed<'a> {
    suspended: &'a mut Suspended,
    wants_wakeups: bool,
    is_pending: bool,
}

impl Suspended {
    fn resume(&mut self) -> Option<Resumed<'_>> {
        let wants_wakeups = thread::with(|thread| {
            thread.resume(self);
            thread.wants_wakeups()
        })?;
        Some(Resumed { suspended: self, wants_wakeups, is_pending: false })
    }
}

impl Resumed<'_> {
    fn poll<F: Future>(
        mut self,
        future: Pin<&mut F>,
        context: &mut Context<'_>,
    ) -> Poll<F::Output> {
        let poll = match self.wants_wakeups {
            true => self.suspended.wakers.poll(context.waker(), thread::report_wakeup, |waker| {
                future.poll(&mut Context::from_waker(waker))
            }),
            false => future.poll(context),
        };
        self.is_pending = poll.is_pending();
        poll
    }
}

impl Drop for Resumed<'_> {
    fn drop(&mut self) {
        thread::with(|thread| thread.suspend(self.suspended, self.is_pending));
    }
}

impl<F> InContainer<F> {
    pub(super) fn new(container: Option<Handle>, future: F) -> Self {
        let entered = container.into_iter().collect();
        let suspended = Suspended { entered, task: None, wakers: Wakers::default(), wait: None };
        Self { future: Some(future), suspended }
    }
}

/// Makes `future` a task of its own, in the containers that are current when it is first polled.
pub fn in_task<F: Future>(future: F) -> InContainer<F> {
    InContainer::new(None, future)
}

impl<F: Future> Future for InContainer<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let Some(future) = this.future.as_pin_mut() else { return Poll::Pending };
        // A tracer may start during the poll, and the containers that the task then enters are its own.
        let poll = match if cfg!(feature = "off") { None } else { this.suspended.resume() } {
            Some(resumed) => resumed.poll(future, context),
            None => future.poll(context),
        };
        if poll.is_ready() {
            this.suspended.task = None;
        }
        poll
    }
}

impl<F> fmt::Debug for InContainer<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("InContainer").finish_non_exhaustive()
    }
}
