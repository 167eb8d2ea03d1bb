//! Futures that carry their containers from poll to poll, and from thread to thread.

use std::cell::RefCell;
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
        // It is boxed to keep the user's futures small. `None` before the first poll and after the
        // last, unless the future was given a container.
        suspended: Option<Box<Suspended>>,
    }

    impl<F> PinnedDrop for InContainer<F> {
        fn drop(this: Pin<&mut Self>) {
            let mut this = this.project();
            if let Some(mut suspended) = this.suspended.take() {
                if let Some(task) = &mut suspended.task {
                    task.cancelled = true;
                    let _resumed = suspended.resume();
                    this.future.set(None);
                }
                suspended.recycle();
            }
        }
    }
}

/// How many boxes of finished futures a thread keeps, so that the next ones need not allocate.
const MAX_SPARE: usize = 64;

thread_local! {
    #[expect(clippy::vec_box, reason = "it is the boxes that are used again")]
    static SPARE: RefCell<Vec<Box<Suspended>>> = const { RefCell::new(Vec::new()) };
}

/// What a thread holds while it polls the task.
#[derive(Default)]
pub(crate) struct Suspended {
    pub entered: Vec<Handle>,
    /// `None` before the first poll.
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
    fn new() -> Box<Self> {
        let spare = SPARE.try_with(|spare| spare.try_borrow_mut().ok()?.pop());
        spare.ok().flatten().unwrap_or_default()
    }

    fn recycle(mut self: Box<Self>) {
        self.entered.clear();
        (self.task, self.wakers, self.wait) = (None, Wakers::default(), None);
        _ = SPARE.try_with(|spare| {
            let spare = spare.try_borrow_mut().ok().filter(|spare| spare.len() < MAX_SPARE);
            spare.map(|mut spare| spare.push(self))
        });
    }

    #[inline(always)]
    fn resume(&mut self) -> Option<Resumed<'_>> {
        let wants_wakeups = self.switch_to()?;
        Some(Resumed { suspended: self, wants_wakeups, is_pending: false })
    }

    /// Returns whether its wake-ups are to be recorded.
    fn switch_to(&mut self) -> Option<bool> {
        thread::with(
            #[inline(always)]
            |thread| {
                thread.resume(self);
                thread.wants_wakeups()
            },
        )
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
        thread::with(
            #[inline(always)]
            |thread| thread.suspend(self.suspended, self.is_pending),
        );
    }
}

impl<F> InContainer<F> {
    #[inline]
    pub(super) fn new(container: Option<Handle>, future: F) -> Self {
        let suspended = container.map(|container| {
            let mut suspended = Suspended::new();
            suspended.entered.push(container);
            suspended
        });
        Self { future: Some(future), suspended }
    }
}

/// Makes `future` a task of its own, in the containers that are current when it is first polled.
#[inline]
pub fn in_task<F: Future>(future: F) -> InContainer<F> {
    InContainer::new(None, future)
}

impl<F: Future> Future for InContainer<F> {
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        let Some(future) = this.future.as_pin_mut() else { return Poll::Pending };
        if cfg!(feature = "off") {
            return future.poll(context);
        }
        // A tracer may start during the poll, and the containers that the task then enters are its own.
        let poll = match this.suspended.get_or_insert_with(Suspended::new).resume() {
            Some(resumed) => resumed.poll(future, context),
            None => future.poll(context),
        };
        if poll.is_ready() {
            this.suspended.take().into_iter().for_each(Suspended::recycle);
        }
        poll
    }
}

impl<F> fmt::Debug for InContainer<F> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("InContainer").finish_non_exhaustive()
    }
}
