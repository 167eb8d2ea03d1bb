//! Variables and states whose names are only known at run time.

use std::fmt;
use std::marker::PhantomData;

use instr_trace::journal::Kind;
use instr_trace::model::{Color, Origin, TypeId, TypeKind, ValueId};
use instr_trace::report::ProblemKind;

use crate::record::{Container, Handle, Wanted};
use crate::registry::{ContainerType, Identified, Identity, On, VariableType, id_of};

impl Identity {
    /// The id in the tracer of `container`. A type of another tracer is reported.
    #[track_caller]
    pub(crate) fn on(self, container: &Handle) -> Option<TypeId> {
        match self.session {
            Some(session) if !container.session().accepts(session) => None,
            _ => self.id,
        }
    }
}

impl Handle {
    /// Reads a colour that the program gives. No text gives `default`, and so does text that is no
    /// colour, which is reported.
    #[track_caller]
    pub(crate) fn color(&self, text: &str, default: Color) -> Color {
        let color = Color::parse(text);
        if color.is_none() && !text.is_empty() {
            self.session()
                .report(ProblemKind::InvalidColor, || format!("`{text}` is not a colour"));
        }
        color.unwrap_or(default)
    }

    #[track_caller]
    pub(crate) fn declare_type(&self, wanted: Wanted<'_>) -> Option<TypeId> {
        self.within_limit(self.session().declare(|declared| declared.trace_type(wanted))?)
    }

    #[track_caller]
    pub(crate) fn declare_value(
        &self,
        owner: TypeId,
        name: &str,
        color: impl FnOnce() -> Color,
    ) -> Option<ValueId> {
        self.within_limit(self.session().declare(|declared| declared.value(owner, name, color))?)
    }

    #[track_caller]
    fn within_limit<T>(&self, declared: Option<T>) -> Option<T> {
        if declared.is_none() {
            self.session().report(ProblemKind::TooManyNames, || {
                "a trace holds at most 2^24 types, and as many values".into()
            });
        }
        declared
    }

    #[track_caller]
    fn declare_on<C: ContainerType>(&self, kind: TypeKind, name: &str, color: Color) -> Identity {
        let wanted = Wanted { kind, name, on: id_of::<C>(), color, origin: Origin::RunTime };
        Identity { id: self.declare_type(wanted), session: Some(self.session().id) }
    }
}

/// A variable of containers of type `C`, which [`Tracer::variable`] declared. Give a reference to
/// it where a derived variable would go, as in `host.add(&jobs, 1.0)`.
///
/// [`Tracer::variable`]: crate::Tracer::variable
pub struct NamedVariable<C>(Identity, PhantomData<fn() -> C>);

impl<C: ContainerType> NamedVariable<C> {
    #[track_caller]
    pub(crate) fn declare(root: &Handle, name: &str, color: &str) -> Self {
        Self(
            root.declare_on::<C>(TypeKind::Variable, name, root.color(color, Color::WHITE)),
            PhantomData,
        )
    }
}

impl<C> Identified for &NamedVariable<C> {
    fn instr_identity(&self) -> Identity {
        self.0
    }
}

impl<C> VariableType for &NamedVariable<C> {
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: () = ();
}

impl<C> On<C> for &NamedVariable<C> {
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: () = ();
}

/// A state type of containers of type `C`, which [`Tracer::state_type`] declared. Its values are
/// names too.
///
/// ```
/// use instr_core::Tracer;
/// use instr_core::platform::Host;
///
/// let ((), trace) = Tracer::builder().capture(|tracer| {
///     let power = tracer.state_type::<Host>("power");
///     power.set(&tracer.zone("lyon").host("a", 1e9, 4), "standby");
/// })?;
/// assert_eq!(trace.state_names(), ["standby"]);
/// # Ok::<(), instr_core::Error>(())
/// ```
///
/// [`Tracer::state_type`]: crate::Tracer::state_type
pub struct NamedStateType<C> {
    root: Handle,
    identity: Identity,
    container: PhantomData<fn() -> C>,
}

impl<C: ContainerType> NamedStateType<C> {
    #[track_caller]
    pub(crate) fn declare(root: &Handle, name: &str) -> Self {
        let identity = root.declare_on::<C>(TypeKind::State, name, Color::WHITE);
        Self { root: root.clone(), identity, container: PhantomData }
    }

    /// Gives a value its colour, before its first use. Without this, it gets one from its name.
    #[track_caller]
    pub fn declare_value(&self, name: &str, color: &str) {
        let color = self.root.color(color, Color::for_name(name));
        if let Some(owner) = self.identity.id {
            self.root.declare_value(owner, name, || color);
        }
    }

    /// Like [`Container::push_state`].
    #[track_caller]
    pub fn push(&self, container: &Container<C>, value: &str) {
        self.begin(&container.handle, Kind::PushState, value);
    }

    /// Like [`Container::set_state`].
    #[track_caller]
    pub fn set(&self, container: &Container<C>, value: &str) {
        self.begin(&container.handle, Kind::SetState, value);
    }

    /// Like [`Container::pop_state`].
    #[track_caller]
    pub fn pop(&self, container: &Container<C>) {
        self.end(&container.handle, Kind::PopState);
    }

    /// Like [`Container::reset_state`].
    #[track_caller]
    pub fn reset(&self, container: &Container<C>) {
        self.end(&container.handle, Kind::ResetState);
    }

    #[track_caller]
    fn begin(&self, container: &Handle, kind: Kind, name: &str) {
        let Some(owner) = self.identity.on(container) else { return };
        if let Some(value) = container.declare_value(owner, name, || Color::for_name(name)) {
            container.record_named(kind, value, name);
        }
    }

    #[track_caller]
    fn end(&self, container: &Handle, kind: Kind) {
        if let Some(owner) = self.identity.on(container) {
            container.record(kind, owner.0, &[]);
        }
    }
}

impl Handle {
    /// Records a state whose value was declared at run time, and so has no module to filter by.
    #[track_caller]
    pub(crate) fn record_named(&self, kind: Kind, value: ValueId, name: &str) {
        let session = self.session();
        self.record_unless(session.is_paused() || !session.shows_name(name, ""), kind, value, &[]);
    }
}

impl<C> Clone for NamedVariable<C> {
    fn clone(&self) -> Self {
        Self(self.0, PhantomData)
    }
}

impl<C> Clone for NamedStateType<C> {
    fn clone(&self) -> Self {
        Self { root: self.root.clone(), identity: self.identity, container: PhantomData }
    }
}

impl<C> fmt::Debug for NamedVariable<C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("NamedVariable").finish_non_exhaustive()
    }
}

impl<C> fmt::Debug for NamedStateType<C> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("NamedStateType").finish_non_exhaustive()
    }
}
