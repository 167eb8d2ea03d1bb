//! Waits that a simulator declares, and the wake-ups that end them.

use std::fmt;
use std::panic::Location;

use instr_trace::journal::{Context, Flag, Kind, WaitObject, WaitOutcome, WaitRecord};
use instr_trace::model::{Color, SiteId, ValueId, WaitRole};

use crate::built_in::WaitState;
use crate::record::{Container, Handle, Seconds, thread};
use crate::registry::{ContainerType, id_of};

impl<C: ContainerType> Container<C> {
    /// Begins a wait, which lasts until the guard ends. Its cause is the container that calls
    /// [`wake`](Self::wake) with the same `key`. The summary follows these waits to their root
    /// causes, and along the critical path.
    ///
    /// `name` is the wait's state in the trace. A key stands for what is waited for, such as a queue
    /// or a reply, among all containers of the tracer. Waits may overlap, and end in any order.
    ///
    /// ```
    /// #[derive(instr_core::ContainerType)]
    /// struct Machine;
    ///
    /// const BELT: u64 = 1;
    ///
    /// let clock = instr_core::SimClock::new();
    /// let ((), trace) = instr_core::Tracer::builder().clock(clock.clone()).capture(|tracer| {
    ///     let [press, packer] = ["press", "packer"].map(|name| tracer.create::<Machine>(name));
    ///     let starved = packer.wait("part", BELT);
    ///     clock.set(4.0);
    ///     press.wake(BELT);
    ///     starved.end_at(4.5);
    /// })?;
    /// assert_eq!((&*trace.links()[0].from, &*trace.links()[0].to), ("press", "packer"));
    /// # Ok::<(), instr_core::Error>(())
    /// ```
    #[track_caller]
    pub fn wait(&self, name: &str, key: u64) -> WaitGuard {
        WaitGuard(self.handle.begin_wait(name, key))
    }

    /// Makes this container the cause of the oldest wait on `key` that has no cause yet. A message
    /// may be sent before its receiver waits, so the last wake-up that found no wait is kept for the
    /// next one that ends without a cause.
    ///
    /// From now until its guard ends, that wait is no longer this container's doing: it is a delay,
    /// such as that of a network.
    #[track_caller]
    pub fn wake(&self, key: u64) {
        self.handle.wake(key, 1);
    }

    /// Makes this container the cause of all waits on `key` that have no cause yet.
    #[track_caller]
    pub fn wake_all(&self, key: u64) {
        self.handle.wake(key, u32::MAX);
    }
}

/// Keeps a wait open, and ends it when dropped. [`Container::wait`] gives one.
#[must_use = "the wait ends when this is dropped"]
pub struct WaitGuard(Option<OpenWait>);

struct OpenWait {
    container: Handle,
    /// Each wait is a task of its own, so that its end can't be taken for another's.
    context: Context,
    site: SiteId,
}

impl WaitGuard {
    /// Ends the wait now.
    pub fn end(self) {}

    /// Ends the wait at `time`, whatever the clock says.
    pub fn end_at(mut self, time: impl Seconds) {
        self.close(Some(time.into_seconds()), WaitOutcome::Woken);
    }

    /// Ends the wait now with no cause, as after a timeout. A wake-up that it had goes to the next
    /// wait that was open then.
    pub fn cancel(mut self) {
        self.close(None, WaitOutcome::NotWoken);
    }

    /// Like [`cancel`](Self::cancel), at `time` whatever the clock says.
    pub fn cancel_at(mut self, time: impl Seconds) {
        self.close(Some(time.into_seconds()), WaitOutcome::NotWoken);
    }

    fn close(&mut self, seconds: Option<f64>, outcome: WaitOutcome) {
        let Some(OpenWait { container, context, site }) = self.0.take() else { return };
        let Handle { node, when } = seconds.map_or_else(|| container.now(), |it| container.at(it));
        let (head, payload) = WaitRecord::End { outcome }.encode(site);
        if node.session.is_recording() {
            thread::with(|thread| thread.write(&node, context, head, when, payload.bytes()));
        }
    }
}

impl Drop for WaitGuard {
    fn drop(&mut self) {
        self.close(None, WaitOutcome::Woken);
    }
}

impl fmt::Debug for WaitGuard {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("WaitGuard").field("recording", &self.0.is_some()).finish()
    }
}

impl Handle {
    #[track_caller]
    fn begin_wait(&self, name: &str, key: u64) -> Option<OpenWait> {
        let (session, location) = (&self.node.session, Location::caller());
        if !session.is_recording() {
            return None;
        }
        let (value, object) = (self.declare_wait(name)?, Some(WaitObject::Declared(key)));
        // A hidden wait is recorded too, since it takes a wake-up.
        let is_hidden = session.is_paused() || !session.shows_name(name, "");
        thread::with(|thread| {
            let site = thread.site_at(session, location);
            let context = thread.context_of_new_task(self.node.id);
            let (head, payload) = WaitRecord::Begin { value, object }.encode(site);
            let head = head.with(Flag::Hidden, is_hidden);
            thread.write(&self.node, context, head, self.when, payload.bytes());
            OpenWait { container: self.clone(), context, site }
        })
    }

    /// Readers know the waits of threads by their names, so a declared wait must have another.
    #[track_caller]
    fn declare_wait(&self, name: &str) -> Option<ValueId> {
        let is_taken = WaitRole::of_value(name) != WaitRole::Declared;
        let changed = is_taken.then(|| format!("{name} (declared)"));
        let name = changed.as_deref().unwrap_or(name);
        self.declare_value(id_of::<WaitState>(), name, || Color::for_name(name))
    }

    #[track_caller]
    fn wake(&self, key: u64, count: u32) {
        let wake = WaitRecord::Wake { object: WaitObject::Declared(key), count };
        self.record(Kind::Wake, 0, wake.encode(SiteId::UNKNOWN).1.bytes());
    }
}
