//! Everything that a trace defines: types, values, call sites, layouts and containers.

use std::borrow::Cow;
use std::cmp::Ordering;

use super::{
    Color, CommunicatorId, ContainerId, IdVec, LayoutId, Operation, Role, SiteId, TypeId, ValueId,
    WorldRank,
};

/// The five kinds of trace type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum TypeKind {
    /// Rows of the timeline.
    Container,
    /// What a container does for a while.
    State,
    /// What happens at one instant.
    Event,
    /// Numbers that change.
    Variable,
    /// Arrows.
    Link,
}

/// What a field of extra data holds. Each kind can stand for the values of the earlier ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FieldKind {
    /// A signed or an unsigned integer.
    Integer,
    /// A floating-point number.
    Float,
    /// A string.
    Text,
}

/// The definition of a type.
#[derive(Clone, Debug, PartialEq)]
pub struct TypeDef {
    /// What it is a type of.
    pub kind: TypeKind,
    /// Its name in the trace.
    pub name: String,
    /// A container type's parent, a link type's start, or the container type that any other type
    /// is on. `None` fits any container.
    pub on: Option<TypeId>,
    /// A link type's end.
    pub to: Option<TypeId>,
    /// Its colour, which only variables show.
    pub color: Color,
    /// Who declared it.
    pub origin: Origin,
}

/// Who declares a type. Only the program's derived types are written to traces that don't use them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The program, with a derive.
    Derived,
    /// instr itself.
    BuiltIn,
    /// The program, by name at run time.
    RunTime,
    /// A variable that counts the use of a category.
    Category,
}

/// The definition of a value of a state, event or link type.
#[derive(Clone, Debug, PartialEq)]
pub struct ValueDef {
    /// The type that it is a value of.
    pub owner: TypeId,
    /// Its name in the trace.
    pub name: String,
    /// A function's own name, if other states of the program have it too. `name` then has a part
    /// of the function's path, which a trace only shows if it uses one of those others.
    pub short_name: Option<String>,
    /// Its colour.
    pub color: Color,
    /// Whether it is only written to a trace that uses it: the filter hides it, or it is declared
    /// at run time, in an order that may differ from run to run.
    pub on_demand: bool,
}

/// The definition of a call site.
#[derive(Clone, Debug, Default)]
pub struct SiteDef {
    /// The annotated function's path; empty for a call on a handle.
    pub function: Cow<'static, str>,
    /// The source file.
    pub file: Cow<'static, str>,
    /// The line in that file.
    pub line: u32,
    /// The operation that its calls perform, if any.
    pub operation: Option<&'static Operation>,
    /// The place in the program that called a real MPI function.
    pub caller: super::Caller,
    /// Whether it is a `scope!`, whose guard may be dropped at any time.
    pub is_scope: bool,
}

impl SiteDef {
    /// What comes before the name of a real MPI function.
    pub const REAL_MPI: &str = "instr_mpi::";

    /// Whether it is a function of a real MPI library, rather than an annotated one.
    pub fn is_real_mpi(&self) -> bool {
        self.function.starts_with(Self::REAL_MPI)
    }
}

/// The definition of the fields of one kind of extra data.
#[derive(Clone, Debug, PartialEq)]
pub struct LayoutDef {
    /// The name of the struct.
    pub name: String,
    /// Whether it is only written to a Paje file that uses it: it is a TI line's, or is declared at
    /// run time.
    pub on_demand: bool,
    /// Its fields, in order.
    pub fields: Vec<FieldDef>,
}

impl LayoutDef {
    /// The name of a layout that no struct declares. The kinds of its fields follow from the values.
    pub const UNTYPED: &str = "fields(…)";
}

/// One field of extra data.
#[derive(Clone, Debug, PartialEq)]
pub struct FieldDef {
    /// Its name.
    pub name: String,
    /// What it holds.
    pub kind: FieldKind,
}

/// The definition of a container.
#[derive(Clone, Debug, PartialEq)]
pub struct ContainerDef {
    /// Its type.
    pub kind: TypeId,
    /// The root is its own parent.
    pub parent: ContainerId,
    /// Its name in the trace.
    pub name: String,
    /// The rank that it stands for, if any.
    pub rank: Option<WorldRank>,
}

/// The definition of a communicator.
#[derive(Clone, Debug, PartialEq)]
pub struct CommunicatorDef {
    /// The id that the program gives it.
    pub id: u64,
    /// In the order of their local ranks. [`CommunicatorId::WORLD`] lists none.
    pub members: Vec<WorldRank>,
}

/// One entry of a [`Catalog`]. Each kind is numbered in the order of its definitions.
#[derive(Clone, Debug)]
pub enum Definition {
    /// A type.
    Type(TypeDef),
    /// A value.
    Value(ValueDef),
    /// A call site.
    Site(SiteDef),
    /// A layout of extra data.
    Layout(LayoutDef),
    /// A container.
    Container(ContainerDef),
    /// A communicator.
    Communicator(CommunicatorDef),
}

/// All definitions of a trace. Records and events refer to them by id.
#[derive(Clone, Debug)]
pub struct Catalog {
    /// The types, starting with the root's.
    pub types: IdVec<TypeId, TypeDef>,
    /// The values of all state, event and link types.
    pub values: IdVec<ValueId, ValueDef>,
    /// The call sites, starting with the unknown one.
    pub sites: IdVec<SiteId, SiteDef>,
    /// The layouts of extra data.
    pub layouts: IdVec<LayoutId, LayoutDef>,
    /// The containers, starting with the root. A parent comes before its children.
    pub containers: IdVec<ContainerId, ContainerDef>,
    /// The communicators, starting with the world.
    pub communicators: IdVec<CommunicatorId, CommunicatorDef>,
    /// The roles that a reader has found. Values beyond its end are ordinary.
    pub roles: IdVec<ValueId, Role>,
}

impl Default for Catalog {
    fn default() -> Self {
        Self::new()
    }
}

impl Catalog {
    /// Whether a site is a place from which the program calls a real MPI.
    #[inline]
    pub fn has_caller(&self, site: SiteId) -> bool {
        self.sites.get(site).is_some_and(|site| matches!(site.caller, super::Caller::Function(_)))
    }

    /// A catalog with what every trace has: the root, its type, the unknown site and the world.
    pub fn new() -> Self {
        let root_type = TypeDef {
            kind: TypeKind::Container,
            name: "Root".into(),
            on: None,
            to: None,
            color: Color::WHITE,
            origin: Origin::BuiltIn,
        };
        let root = ContainerDef {
            kind: TypeId::ROOT,
            parent: ContainerId::ROOT,
            name: "root".into(),
            rank: None,
        };
        let unknown = SiteDef::default();
        Self {
            types: IdVec::from_iter([root_type]),
            values: IdVec::default(),
            sites: IdVec::from_iter([unknown]),
            layouts: IdVec::default(),
            containers: IdVec::from_iter([root]),
            communicators: IdVec::from_iter([CommunicatorDef { id: 0, members: Vec::new() }]),
            roles: IdVec::default(),
        }
    }

    /// Adds a definition, or returns `None` if it refers to something that isn't defined.
    pub fn define(&mut self, definition: Definition) -> Option<()> {
        let known = |kind: Option<TypeId>| kind.is_none_or(|kind| self.types.contains(kind));
        match definition {
            Definition::Type(new) if known(new.on) && known(new.to) => _ = self.types.push(new),
            Definition::Value(new) if known(Some(new.owner)) => _ = self.values.push(new),
            Definition::Container(new)
                if known(Some(new.kind)) && self.containers.contains(new.parent) =>
            {
                self.containers.push(new);
            }
            Definition::Site(new) => _ = self.sites.push(new),
            Definition::Layout(new) => _ = self.layouts.push(new),
            Definition::Communicator(new) => _ = self.communicators.push(new),
            _ => return None,
        }
        Some(())
    }

    /// The part that a state or a link plays.
    #[inline]
    pub fn role(&self, value: ValueId) -> Role {
        self.roles.get(value).copied().unwrap_or_default()
    }

    /// The highest rank plus one.
    pub fn world_size(&self) -> u32 {
        let ranks = self.containers.iter().filter_map(|(_, container)| container.rank);
        ranks.max().map_or(0, |highest| highest.0 + 1)
    }

    /// Each container's place when all are sorted by path: parents before their children, and
    /// siblings by name, with `rank-2` before `rank-10`.
    pub fn path_order(&self) -> IdVec<ContainerId, u32> {
        let mut siblings: Vec<ContainerId> = self.containers.ids().skip(1).collect();
        siblings.sort_by(|&one, &other| {
            let [one, other] = [one, other].map(|id| &self.containers[id]);
            (one.parent.cmp(&other.parent))
                .then_with(|| natural_order(&one.name, &other.name))
                .then(one.kind.cmp(&other.kind))
        });
        let mut places = self.containers.map(|_| 0);
        let (mut pending, mut next) = (vec![ContainerId::ROOT], 0);
        while let Some(id) = pending.pop() {
            places[id] = next;
            next += 1;
            let parent_of = |child: &ContainerId| self.containers[*child].parent;
            let first = siblings.partition_point(|child| parent_of(child) < id);
            let end = siblings.partition_point(|child| parent_of(child) <= id);
            pending.extend(siblings[first..end].iter().rev());
        }
        places
    }

    /// The type that instr itself declares under `name`.
    pub fn built_in_type(&self, name: &str) -> Option<TypeId> {
        self.types
            .iter()
            .find(|(_, kind)| kind.origin == Origin::BuiltIn && kind.name == name)
            .map(|(id, _)| id)
    }

    /// The value called `name` of the type that instr itself declares under `owner`.
    pub fn built_in_value(&self, owner: &str, name: &str) -> Option<ValueId> {
        let owner = self.built_in_type(owner)?;
        let mut values = self.values.iter();
        values.find(|(_, value)| value.owner == owner && value.name == name).map(|(id, _)| id)
    }
}

/// The order of text, except that of two numbers in the same place, the shorter comes first.
fn natural_order(one: &str, other: &str) -> Ordering {
    let same = one.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
    let digits = |text: &str| text.bytes().skip(same).take_while(u8::is_ascii_digit).count();
    let (own, others) = (digits(one), digits(other));
    let is_in_number =
        own.min(others) > 0 || one.as_bytes()[..same].last().is_some_and(u8::is_ascii_digit);
    if is_in_number { own.cmp(&others) } else { Ordering::Equal }.then_with(|| one.cmp(other))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_in_names_sort_by_value_wherever_they_are() {
        let names =
            "a a-b a1 a1_UP a1b2 a1b10 a2_UP a10 a10_UP a_1 node-2.lyon node-10.lyon é9 é10";
        let names: Vec<_> = names.split(' ').enumerate().collect();
        for (one, other) in names.iter().flat_map(|one| names.iter().map(move |it| (one, it))) {
            assert_eq!(natural_order(one.1, other.1), one.0.cmp(&other.0), "{one:?} {other:?}");
        }
    }
}
