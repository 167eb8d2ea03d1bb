//! What a tracer declares, finds and lists by name.

use instr_trace::journal::{Key, Kind, Payload, Value};
use instr_trace::model::{Color, FieldValue, Origin, TypeId, TypeKind, ValueId};

use super::Tracer;
use crate::Seconds;
use crate::record::{Container, NamedStateType, NamedVariable, Wanted};
use crate::registry::{ContainerType, id_of};

/// A trace type that is derived in the program, declared at run time, or built in.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Declaration {
    /// What it is a type of. Marks are events on `Root`.
    pub kind: TypeKind,
    /// Its name.
    pub name: String,
    /// The container type that has it, where it starts, or its usual parent. `None` fits any.
    pub on: Option<String>,
    /// The names of its values.
    pub values: Vec<String>,
}

/// A name that is declared twice gives the same thing, in its first colour. So does the name of a
/// derived type. A colour is `"#rrggbb"`, `"#rgb"` or `"r g b"` from 0 to 1, or `""` for the
/// default; other text is reported.
impl Tracer {
    /// Declares a variable of containers of type `C`.
    ///
    /// ```
    /// use instr_core::Tracer;
    /// use instr_core::platform::Host;
    ///
    /// let ((), trace) = Tracer::builder().capture(|tracer| {
    ///     let jobs = tracer.variable::<Host>("jobs", "#1f77b4");
    ///     tracer.zone("lyon").host("a", 1e9, 4).add(&jobs, 1.0);
    /// })?;
    /// assert_eq!(trace.variables().last().unwrap().name, "jobs");
    /// # Ok::<(), instr_core::Error>(())
    /// ```
    #[track_caller]
    pub fn variable<C: ContainerType>(&self, name: &str, color: &str) -> NamedVariable<C> {
        NamedVariable::declare(self.handle(), name, color)
    }

    /// Declares a state type of containers of type `C`.
    #[track_caller]
    pub fn state_type<C: ContainerType>(&self, name: &str) -> NamedStateType<C> {
        NamedStateType::declare(self.handle(), name)
    }

    /// Gives a mark's value its colour, before its first use. Without this, it is white.
    #[track_caller]
    pub fn declare_mark(&self, mark: &str, value: &str, color: &str) {
        let color = self.handle().color(color, Color::WHITE);
        if let Some(owner) = self.mark_type(mark, color) {
            self.handle().declare_value(owner, value, || color);
        }
    }

    /// Records an event of the whole trace, such as `mark("scheduler", "evict")`.
    #[track_caller]
    pub fn mark(&self, mark: &str, value: &str) {
        if let Some((value, payload)) = self.mark_value(mark, value) {
            self.handle().record(Kind::Event, value.0, payload.bytes());
        }
    }

    /// Like [`mark`](Self::mark), at `time` whatever the clock says.
    #[track_caller]
    pub fn mark_at(&self, time: impl Seconds, mark: &str, value: &str) {
        if let Some((value, payload)) = self.mark_value(mark, value) {
            self.handle().at(time.into_seconds()).record(Kind::Event, value.0, payload.bytes());
        }
    }

    #[track_caller]
    fn mark_type(&self, name: &str, color: Color) -> Option<TypeId> {
        let (kind, on, origin) = (TypeKind::Event, TypeId::ROOT, Origin::RunTime);
        self.handle().declare_type(Wanted { kind, name, on, color, origin })
    }

    /// The value and the fields of a mark's record.
    #[track_caller]
    fn mark_value(&self, mark: &str, value: &str) -> Option<(ValueId, Payload)> {
        let (owner, mut payload) = (self.mark_type(mark, Color::WHITE)?, Payload::default());
        let defined = self.handle().session().declare(|it| it.name_for_mark(owner, value))?;
        if defined != value {
            payload.put(Key::ValueName, Value::Given(FieldValue::Text(value)));
        }
        Some((self.handle().declare_value(owner, defined, || Color::WHITE)?, payload))
    }

    /// The container of type `C` with this name, unless it is destroyed. Of several, it is the last
    /// created. This works while tracing is off, too.
    pub fn find<C: ContainerType>(&self, name: &str) -> Option<Container<C>> {
        let found =
            self.handle().session().directory(|directory| directory.find(id_of::<C>(), name));
        found.flatten().map(Container::new)
    }

    /// All containers of type `C` that aren't destroyed, by name.
    pub fn containers<C: ContainerType>(&self) -> Vec<Container<C>> {
        let all = self.handle().session().directory(|directory| directory.all(id_of::<C>()));
        all.into_iter().flatten().map(Container::new).collect()
    }

    /// All trace types with their values: the derived and built-in ones, then those declared so far.
    pub fn declarations(&self) -> Vec<Declaration> {
        let listed = self.handle().session().declare(|declared| {
            let names = &*declared.names();
            let mut all = names.types.map(|kind| Declaration {
                kind: kind.kind,
                name: kind.name.clone(),
                on: kind.on.and_then(|on| names.types.get(on)).map(|on| on.name.clone()),
                values: Vec::new(),
            });
            names
                .values
                .iter()
                .for_each(|(_, value)| all[value.owner].values.push(value.name.clone()));
            all.iter().skip(1).map(|(_, declaration)| declaration.clone()).collect()
        });
        listed.unwrap_or_default()
    }
}
