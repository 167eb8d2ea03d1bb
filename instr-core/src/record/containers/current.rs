//! The current container, and how it follows the code.

use std::fmt;
use std::sync::Arc;

use instr_trace::journal::Key;
use instr_trace::model::{ContainerId, WorldRank};

use crate::built_in::Captured;
use crate::record::session::running::any_is_recording;
use crate::record::{Container, Handle, InContainer, thread};
use crate::registry::{On, id_of};
use crate::session_id::SessionId;

/// The container that annotated calls on this thread go to, as a handle to carry into another
/// thread or task. It is inert if there is none, or if tracing is off.
///
/// ```
/// #[instr_core::state]
/// fn work() {}
///
/// let ((), trace) = instr_core::capture(|| {
///     let container = instr_core::current();
///     std::thread::spawn(move || container.run(work)).join().unwrap();
/// });
/// assert_eq!(trace.states()[0].name, "work");
/// ```
pub fn current() -> Current {
    let current = |thread: &mut thread::Thread| {
        thread.enter_own_row();
        thread.entered.last().cloned().or_else(|| thread.row_after_exit())
    };
    Current(any_is_recording().then(|| thread::with(current)).flatten().flatten())
}

/// A container of any type, or none. [`current`] gives one, and so does `from` a [`Container`].
///
/// The default is none, and its `run` leaves the current container as it is.
#[derive(Clone, Default)]
pub struct Current(Option<Handle>);

impl Current {
    pub(in crate::record) fn into_handle(self) -> Option<Handle> {
        self.0
    }

    /// Runs `work` with this as the current container. Returns its value.
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        Entered::run(self, work)
    }

    /// Has this be the current container whenever `future` is polled, on whichever thread.
    pub fn run_async<F: IntoFuture>(&self, future: F) -> InContainer<F::IntoFuture> {
        InContainer::new(self.0.clone(), future.into_future())
    }
}

impl<C> From<Container<C>> for Current {
    fn from(container: Container<C>) -> Self {
        Self(Some(container.handle))
    }
}

impl fmt::Debug for Current {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Current").field(&self.0.as_ref().map(|it| it.node.id.0)).finish()
    }
}

/// What `container = …` takes.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a container",
    note = "give a `Container`, a `Current`, or an option of either"
)]
pub trait Enterable {
    /// `None` leaves the current container as it is.
    fn to_current(&self) -> Current;
}

/// An [`Enterable`] that may have states of type `S`.
pub trait Holds<S>: Enterable {}

impl<C> Enterable for Container<C> {
    fn to_current(&self) -> Current {
        self.clone().into()
    }
}

impl Enterable for Current {
    fn to_current(&self) -> Current {
        self.clone()
    }
}

impl<T: Enterable> Enterable for Option<T> {
    fn to_current(&self) -> Current {
        self.as_ref().map(T::to_current).unwrap_or_default()
    }
}

impl<C, S: On<C>> Holds<S> for Container<C> {}
impl<S> Holds<S> for Current {}
impl<S, T: Holds<S>> Holds<S> for Option<T> {}

macro_rules! references {
    ($($reference:ty),*) => {$(
        impl<T: Enterable> Enterable for $reference {
            fn to_current(&self) -> Current {
                T::to_current(self)
            }
        }

        impl<S, T: Holds<S>> Holds<S> for $reference {}
    )*};
}

references!(&T, &mut T);

/// Keeps a container current on this thread until it is dropped.
pub struct Entered(Option<(SessionId, ContainerId)>);

impl Entered {
    /// Has entered nothing.
    pub const IDLE: Self = Self(None);

    pub(super) fn run<R>(container: &impl Enterable, work: impl FnOnce() -> R) -> R {
        struct Running;

        impl Drop for Running {
            fn drop(&mut self) {
                thread::with(|thread| thread.mark_run(Key::RunEnds));
            }
        }

        let mut entered = Self::IDLE;
        entered.enter(container);
        let _running = entered.0.map(|_| {
            thread::with(|thread| thread.mark_run(Key::RunBegins));
            Running
        });
        work()
    }

    /// Makes `container` the current one.
    pub fn enter(&mut self, container: &impl Enterable) {
        self.0 = container.to_current().0.and_then(|handle| {
            let entered = (handle.node.session.id, handle.node.id);
            thread::with(|thread| thread.enter(handle)).map(|()| entered)
        });
    }
}

impl Drop for Entered {
    #[inline]
    fn drop(&mut self) {
        if let Some(container) = self.0 {
            thread::with(|thread| thread.leave(container));
        }
    }
}

/// Like [`Entered`], for a guard that the program may move to another thread or task.
pub(crate) struct EnteredByScope {
    entered: Entered,
    scopes: Option<Arc<thread::Scopes>>,
}

impl From<Entered> for EnteredByScope {
    #[inline]
    fn from(entered: Entered) -> Self {
        let scopes = entered.0.and_then(|_| thread::with(thread::Thread::share_scopes)?);
        Self { entered, scopes }
    }
}

impl Drop for EnteredByScope {
    #[inline]
    fn drop(&mut self) {
        if let Some(scopes) = &self.scopes
            && let Some(container) = self.entered.0.take()
        {
            thread::with(|thread| thread.end_scope(scopes, container));
        }
    }
}

/// Runs `work` in a new container under `root` that fits every state type, and is rank 0.
pub(crate) fn run_fitting_all<R>(root: &Handle, work: impl FnOnce() -> R) -> R {
    Current(Some(root.create(id_of::<Captured>(), "capture", Some(WorldRank(0))))).run(work)
}
