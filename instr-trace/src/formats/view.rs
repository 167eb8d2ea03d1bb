//! The events as plug-ins see them: with names, where ours have ids.

use std::fmt;

use crate::model::{self, Arrow, Catalog, ContainerId, Data, FieldValue, ValueDef};

/// Something that happens at one time.
///
/// Events come in time order. States nest and all end, every link has both ends, and a container is
/// created before its first event and destroyed after its last. At one instant, a link may end
/// before it starts.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A container begins to exist.
    Create(ContainerRef<'a>),
    /// A container ends.
    Destroy(ContainerRef<'a>),
    /// A state begins.
    #[non_exhaustive]
    Push {
        /// Where.
        container: ContainerRef<'a>,
        /// Which state.
        value: Value<'a>,
        /// The size of an operation's message.
        bytes: Option<u64>,
        /// The data that was known at its beginning.
        extra: ExtraData<'a>,
    },
    /// The innermost state of a type ends.
    #[non_exhaustive]
    Pop {
        /// Where.
        container: ContainerRef<'a>,
        /// The name of the state's type.
        type_name: &'a str,
        /// The data that was only known at its end.
        extra: ExtraData<'a>,
    },
    /// An event or a mark.
    #[non_exhaustive]
    Instant {
        /// Where. A mark is on the root.
        container: ContainerRef<'a>,
        /// Which event.
        value: Value<'a>,
        /// Its data.
        extra: ExtraData<'a>,
    },
    /// A variable changes.
    #[non_exhaustive]
    Variable {
        /// The container that has the variable.
        container: ContainerRef<'a>,
        /// The variable's name.
        name: &'a str,
        /// Its value from now on.
        value: f64,
    },
    /// An arrow starts.
    LinkStart(Link<'a>),
    /// An arrow ends.
    LinkEnd(Link<'a>),
}

/// A container of the trace.
#[derive(Clone, Copy)]
pub struct ContainerRef<'a>(&'a Catalog, ContainerId);

impl<'a> ContainerRef<'a> {
    /// Tells it from its namesakes. It depends on the order in which threads created containers.
    pub fn id(self) -> u64 {
        self.1.0.into()
    }

    /// Its name.
    pub fn name(self) -> &'a str {
        &self.0.containers[self.1].name
    }

    /// The name of its type.
    pub fn type_name(self) -> &'a str {
        &self.0.types[self.0.containers[self.1].kind].name
    }

    /// The container that it is in. Only the root, which no event creates, has none.
    pub fn parent(self) -> Option<Self> {
        (self.1 != ContainerId::ROOT).then(|| Self(self.0, self.0.containers[self.1].parent))
    }
}

/// A value of a state, event or link type.
#[derive(Clone, Copy)]
pub struct Value<'a>(&'a Catalog, &'a ValueDef);

impl<'a> Value<'a> {
    /// Its name.
    pub fn name(self) -> &'a str {
        &self.1.name
    }

    /// The name of its type.
    pub fn type_name(self) -> &'a str {
        &self.0.types[self.1.owner].name
    }

    /// Red, green and blue, each from 0 to 1.
    pub fn color(self) -> [f32; 3] {
        self.1.color.0
    }
}

/// An arrow.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Link<'a> {
    /// Which arrow.
    pub value: Value<'a>,
    /// Where it starts.
    pub from: ContainerRef<'a>,
    /// Where it ends.
    pub to: ContainerRef<'a>,
    /// The same at both ends, and unique among the arrows of its type.
    pub key: u64,
    /// The size of what it carries, if its start tells.
    pub bytes: Option<u64>,
    /// The data that was given at this end.
    pub extra: ExtraData<'a>,
}

/// The extra data of a state, an event or an end of a link, which may have no field.
#[derive(Clone, Copy)]
pub struct ExtraData<'a>(&'a Catalog, Option<Data<'a>>);

impl<'a> ExtraData<'a> {
    /// The names and values of the fields.
    pub fn fields(self) -> impl Iterator<Item = (&'a str, FieldValue<'a>)> {
        let pairs = self
            .1
            .into_iter()
            .flat_map(|data| self.0.layouts[data.layout].fields.iter().zip(data.values));
        pairs.map(|(field, &value)| (field.name.as_str(), value))
    }
}

impl<'a> Event<'a> {
    /// `None` for what only a replay needs.
    pub(crate) fn of(event: &model::Event<'a>, catalog: &'a Catalog) -> Option<Self> {
        let (place, named) =
            (|id| ContainerRef(catalog, id), |id| Value(catalog, &catalog.values[id]));
        let link = |arrow: &Arrow, data| Link {
            value: named(arrow.value),
            from: place(arrow.from),
            to: place(arrow.to),
            key: arrow.number,
            bytes: arrow.bytes(),
            extra: ExtraData(catalog, data),
        };
        Some(match *event {
            model::Event::Create(container) => Self::Create(place(container)),
            model::Event::Destroy(container) => Self::Destroy(place(container)),
            model::Event::Push { container, value, operation, data, .. } => Self::Push {
                container: place(container),
                value: named(value),
                bytes: operation.and_then(|operation| operation.bytes),
                extra: ExtraData(catalog, data),
            },
            model::Event::Pop { container, state_type, data, .. } => Self::Pop {
                container: place(container),
                type_name: &catalog.types[state_type].name,
                extra: ExtraData(catalog, data),
            },
            model::Event::Instant { container, value, data } => Self::Instant {
                container: place(container),
                value: named(value),
                extra: ExtraData(catalog, data),
            },
            model::Event::Variable { container, variable, value, .. } => Self::Variable {
                container: place(container),
                name: &catalog.types[variable].name,
                value,
            },
            model::Event::LinkStart(arrow, records) => {
                Self::LinkStart(link(arrow, records.and_then(|it| it.data[0])))
            }
            model::Event::LinkEnd(arrow, records) => {
                Self::LinkEnd(link(arrow, records.and_then(|it| it.data[1])))
            }
            model::Event::Replay(..) | model::Event::Note(_) | model::Event::Wait { .. } => {
                return None;
            }
        })
    }
}

impl fmt::Debug for ContainerRef<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {:?}", self.type_name(), self.name())
    }
}

impl fmt::Debug for Value<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {:?}", self.type_name(), self.name())
    }
}

impl fmt::Debug for ExtraData<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_map().entries(self.fields()).finish()
    }
}
