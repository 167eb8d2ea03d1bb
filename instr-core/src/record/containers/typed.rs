//! Typed handles of containers.

use std::fmt;
use std::marker::PhantomData;

use instr_trace::journal::{Kind, Payload};

use crate::record::{Entered, Extra, Handle, InContainer, Seconds, WithExtra};
use crate::registry::{
    ChildOf, ContainerType, EndsOn, EventType, LinkType, On, StartsOn, StateType, VariableType,
    id_of, name_of, value_of,
};

/// A handle of a container of type `C`: one row of the timeline.
///
/// Handles are cheap to clone, and can be sent to other threads. Dropping one destroys nothing.
/// A container lives until [`destroy`](Self::destroy), or else as long as its parent. Once the
/// tracer has finished, calls record nothing.
///
/// No call fails. Misuse, such as a link with one end, comes out of [`Tracer::finish`] with the
/// line of the call.
///
/// ```
/// use instr_core::{ContainerType, LinkType, SimClock, StateType, Tracer, VariableType};
///
/// #[derive(ContainerType)]
/// struct Server;
/// #[derive(StateType)]
/// struct Busy;
/// #[derive(VariableType)]
/// struct Queued;
/// #[derive(LinkType)]
/// struct Job;
///
/// let clock = SimClock::new();
/// let ((), trace) = Tracer::builder().clock(clock.clone()).capture(|tracer| {
///     let [front, back] = ["front", "back"].map(|name| tracer.create::<Server>(name));
///     front.start_link(Job, 1);
///     clock.set(0.5);
///     back.end_link(Job, 1);
///     back.add(Queued, 1.0);
///     back.push_state(Busy);
///     back.at(2.0).pop_state::<Busy>();
/// })?;
/// assert_eq!((trace.links()[0].end, trace.states()[0].end), (0.5, 2.0));
/// # Ok::<(), instr_core::Error>(())
/// ```
///
/// [`Tracer::finish`]: crate::Tracer::finish
pub struct Container<C> {
    pub(crate) handle: Handle,
    kind: PhantomData<fn() -> C>,
}

impl<C: ContainerType> Container<C> {
    pub(crate) fn new(handle: Handle) -> Self {
        Self { handle, kind: PhantomData }
    }

    /// The container's name.
    pub fn name(&self) -> &str {
        &self.handle.node.name
    }

    /// Creates a container inside this one. Names may repeat.
    #[track_caller]
    pub fn create<Child: ChildOf<C>>(&self, name: impl AsRef<str>) -> Container<Child> {
        Container::new(self.handle.create(id_of::<Child>(), name.as_ref(), None))
    }

    /// Runs `work` with this as the current container, so that the annotated functions it calls
    /// are recorded here. Returns its value.
    pub fn run<R>(&self, work: impl FnOnce() -> R) -> R {
        Entered::run(self, work)
    }

    /// Has this be the current container whenever `future` is polled, on whichever thread.
    pub fn run_async<F: IntoFuture>(&self, future: F) -> InContainer<F::IntoFuture> {
        InContainer::new(Some(self.handle.clone()), future.into_future())
    }

    /// A handle of the same container whose calls are recorded at `time`, whatever the clock says.
    #[must_use]
    pub fn at(&self, time: impl Seconds) -> Self {
        Self::new(self.handle.at(time.into_seconds()))
    }

    /// Gives extra data to the state, the event or the link that is recorded on the result, as in
    /// `server.with(fields!(id)).event(Dropped)`.
    pub fn with<E: Extra>(&self, extra: E) -> WithExtra<'_, C, E> {
        WithExtra { container: self, extra }
    }

    /// Begins a state, inside those of its type that are open.
    #[track_caller]
    pub fn push_state<S: StateType + On<C>>(&self, state: S) {
        self.handle.record_value(Kind::PushState, value_of(&state), &[]);
    }

    /// Ends the state of type `S` that was pushed or set last. It never ends the state of an
    /// annotated call.
    #[track_caller]
    pub fn pop_state<S: StateType + On<C>>(&self) {
        self.handle.record(Kind::PopState, id_of::<S>().0, &[]);
    }

    /// Ends all open states of this type, and begins `state`.
    #[track_caller]
    pub fn set_state<S: StateType + On<C>>(&self, state: S) {
        self.handle.record_value(Kind::SetState, value_of(&state), &[]);
    }

    /// Ends all open states of type `S`.
    #[track_caller]
    pub fn reset_state<S: StateType + On<C>>(&self) {
        self.handle.record(Kind::ResetState, id_of::<S>().0, &[]);
    }

    /// Begins a state that lasts until the [`end_state`](Self::end_state) with the same type and
    /// `key` on this container. Such states may end in any order, and get lanes where they overlap.
    /// If a key is used again, the oldest state ends first.
    ///
    /// ```
    /// #[derive(instr_core::StateType)]
    /// struct Job;
    ///
    /// let builder = instr_core::Tracer::builder().clock(instr_core::SimClock::new());
    /// let ((), trace) = builder.capture(|tracer| {
    ///     let server = tracer.rank(0);
    ///     server.at(0.0).start_state(Job, 1);
    ///     server.at(1.0).start_state(Job, 2);
    ///     server.at(10.0).end_state::<Job>(1);
    ///     server.at(11.0).end_state::<Job>(2);
    /// })?;
    /// assert!(trace.states().iter().all(|job| job.end - job.start == 10.0));
    /// # Ok::<(), instr_core::Error>(())
    /// ```
    #[track_caller]
    pub fn start_state<S: StateType + On<C>>(&self, state: S, key: u64) {
        self.handle.record_value(Kind::PushState, value_of(&state), Payload::of_state(key).bytes());
    }

    /// Ends the state of type `S` that [`start_state`](Self::start_state) began with `key`.
    #[track_caller]
    pub fn end_state<S: StateType + On<C>>(&self, key: u64) {
        self.handle.record(Kind::PopState, id_of::<S>().0, Payload::of_state(key).bytes());
    }

    /// Records an event.
    #[track_caller]
    pub fn event<E: EventType + On<C>>(&self, event: E) {
        self.handle.record(Kind::Event, value_of(&event).0, &[]);
    }

    /// Gives a variable a value.
    #[track_caller]
    pub fn set<V: VariableType + On<C>>(&self, variable: V, value: f64) {
        self.change(Kind::SetVariable, &variable, value);
    }

    /// Adds to a variable, which starts at 0.
    #[track_caller]
    pub fn add<V: VariableType + On<C>>(&self, variable: V, amount: f64) {
        self.change(Kind::AddVariable, &variable, amount);
    }

    /// Subtracts from a variable, which starts at 0.
    #[track_caller]
    pub fn sub<V: VariableType + On<C>>(&self, variable: V, amount: f64) {
        self.change(Kind::SubVariable, &variable, amount);
    }

    /// Starts an arrow here. It ends at the [`end_link`](Self::end_link) with the same type and
    /// `key`. A key can be used again: starts and ends then pair up in time order.
    #[track_caller]
    pub fn start_link<L: LinkType + StartsOn<C>>(&self, link: L, key: u64) {
        self.link_end(Kind::StartLink, &link, key);
    }

    /// Ends an arrow here.
    #[track_caller]
    pub fn end_link<L: LinkType + EndsOn<C>>(&self, link: L, key: u64) {
        self.link_end(Kind::EndLink, &link, key);
    }

    /// Takes back an arrow that started here and will never end, as when a message is lost. It is
    /// not drawn, and is no problem.
    #[track_caller]
    pub fn cancel_link<L: LinkType + StartsOn<C>>(&self, link: L, key: u64) {
        self.handle.record_unless(
            true,
            Kind::EndLink,
            value_of(&link),
            Payload::of_link(key).bytes(),
        );
    }

    /// Ends the container, with its open states and the containers inside it.
    #[track_caller]
    pub fn destroy(&self) {
        self.handle.destroy();
    }

    #[track_caller]
    pub(crate) fn change(&self, kind: Kind, variable: &impl VariableType, amount: f64) {
        if let Some(variable) = variable.instr_identity().on(&self.handle) {
            self.handle.change(kind, variable, amount);
        }
    }

    #[track_caller]
    fn link_end(&self, kind: Kind, link: &impl LinkType, key: u64) {
        self.handle.record_value(kind, value_of(link), Payload::of_link(key).bytes());
    }
}

impl<C> Clone for Container<C> {
    fn clone(&self) -> Self {
        Self { handle: self.handle.clone(), kind: PhantomData }
    }
}

/// A container of no tracer, which records nothing. It can stand in a model that isn't traced, or in
/// a field that `serde` skips. The calls inside its `run` are not recorded either.
impl<C: ContainerType> Default for Container<C> {
    fn default() -> Self {
        Self::new(Handle::inert(C::instr_info))
    }
}

impl<C: ContainerType> fmt::Debug for Container<C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Container<{}>({:?})", name_of::<C>(), self.name())
    }
}
