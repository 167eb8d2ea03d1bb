//! What a tracer's program declares while it runs. Each thing gets the next id, and its definition
//! goes to the journal under the same lock, so that a reader numbers it alike.

use std::panic::Location;

use instr_trace::journal::{Entry, Head, Journal};
use instr_trace::model::{
    Color, CommunicatorDef, CommunicatorId, ContainerDef, ContainerId, Definition, IdVec, Origin,
    SiteDef, SiteId, TypeDef, TypeId, TypeKind, ValueDef, ValueId,
};
use instr_trace::options::Options;
use rustc_hash::FxHashMap;

use crate::mpi::Communicator;
use crate::registry::Registry;

/// One part in this many of a bounded journal is for the definitions of marks, each of which takes
/// about this much besides its name.
const MARKS_PART: u64 = 256;
const MARK_BYTES: u64 = 40;
/// The value of a mark that has its name in its record.
const OTHER_MARK: &str = "(other)";

/// What tells one communicator from the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct CommunicatorKey {
    pub id: u64,
    pub size: usize,
    pub ends: [usize; 2],
}

impl CommunicatorKey {
    #[inline]
    pub fn of(communicator: &dyn Communicator) -> Self {
        let (id, size) = (communicator.id(), communicator.size());
        let ends =
            size.checked_sub(1).map(|last| [0, last].map(|end| communicator.world_rank(end)));
        Self { id, size, ends: ends.unwrap_or_default() }
    }
}

/// All types and values by name, the registry's included.
pub(crate) struct Names {
    pub types: IdVec<TypeId, TypeDef>,
    pub values: IdVec<ValueId, ValueDef>,
    types_by_name: FxHashMap<String, Vec<TypeId>>,
    values_by_name: IdVec<TypeId, FxHashMap<String, ValueId>>,
}

impl Names {
    fn of_registry() -> Self {
        let catalog = &Registry::get().catalog;
        let mut names = Self {
            types: IdVec::default(),
            values: IdVec::default(),
            types_by_name: FxHashMap::default(),
            values_by_name: IdVec::default(),
        };
        catalog.types.iter().for_each(|(_, kind)| _ = names.add_type(kind.clone()));
        catalog.values.iter().for_each(|(_, value)| _ = names.add_value(value.clone()));
        names
    }

    fn add_type(&mut self, kind: TypeDef) -> TypeId {
        let id = self.values_by_name.push(FxHashMap::default());
        self.types_by_name.entry(kind.name.clone()).or_default().push(id);
        self.types.push(kind)
    }

    fn add_value(&mut self, value: ValueDef) -> ValueId {
        let id = ValueId(self.values.len() as u32);
        self.values_by_name[value.owner].insert(value.name.clone(), id);
        self.values.push(value)
    }
}

/// A type, as it is asked for by name.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub kind: TypeKind,
    pub name: &'a str,
    pub on: TypeId,
    pub color: Color,
    pub origin: Origin,
}

pub(crate) struct Tables {
    containers: u32,
    sites: u32,
    locations: FxHashMap<&'static Location<'static>, SiteId>,
    communicators: FxHashMap<CommunicatorKey, CommunicatorId>,
    last_communicator: CommunicatorId,
    /// The bytes that are left for the definitions of marks.
    room_for_marks: u64,
    /// Only made when something is first asked for by name.
    names: Option<Names>,
    #[cfg(feature = "tracing")]
    pub spans: crate::record::calls::Callsites,
}

impl Tables {
    pub fn new(registry: &Registry, options: &Options) -> Self {
        Self {
            containers: 1,
            sites: registry.catalog.sites.len() as u32,
            locations: FxHashMap::default(),
            communicators: FxHashMap::default(),
            last_communicator: CommunicatorId::WORLD,
            room_for_marks: options.keep_last.map_or(u64::MAX, |size| size.0 / MARKS_PART),
            names: None,
            #[cfg(feature = "tracing")]
            spans: crate::record::calls::Callsites::default(),
        }
    }
}

/// The tables, locked, and the journal unless the tracer doesn't record.
pub(crate) struct Declarations<'a> {
    pub tables: instr_trace::sync::Guard<'a, Tables>,
    pub journal: Option<&'a Journal>,
}

impl Declarations<'_> {
    pub fn define(&self, definition: Definition) {
        self.journal.inspect(|journal| journal.define(&Entry::Definition(definition)));
    }

    pub fn container(&mut self, container: ContainerDef) -> ContainerId {
        self.define(Definition::Container(container));
        self.tables.containers = self.tables.containers.wrapping_add(1);
        ContainerId(self.tables.containers.wrapping_sub(1))
    }

    pub fn site(&mut self, function: &'static str, file: &'static str, line: u32) -> SiteId {
        let (function, file) = (function.into(), file.into());
        self.define_site(SiteDef { function, file, line, ..SiteDef::default() })
    }

    pub fn define_site(&mut self, site: SiteDef) -> SiteId {
        if self.tables.sites == Head::ID_LIMIT {
            return SiteId::UNKNOWN;
        }
        self.define(Definition::Site(site));
        self.tables.sites += 1;
        SiteId(self.tables.sites - 1)
    }

    pub fn site_at(&mut self, location: &'static Location<'static>) -> SiteId {
        self.tables.locations.get(location).copied().unwrap_or_else(|| {
            let site = self.site("", location.file(), location.line());
            self.tables.locations.insert(location, site);
            site
        })
    }

    pub fn known_communicator(&self, key: CommunicatorKey) -> Option<CommunicatorId> {
        self.tables.communicators.get(&key).copied()
    }

    pub fn communicator(
        &mut self,
        key: CommunicatorKey,
        communicator: CommunicatorDef,
    ) -> CommunicatorId {
        self.known_communicator(key).unwrap_or_else(|| {
            let id = CommunicatorId(self.tables.last_communicator.0.wrapping_add(1));
            self.tables.last_communicator = id;
            self.define(Definition::Communicator(communicator));
            self.tables.communicators.insert(key, id);
            id
        })
    }

    /// Forgets a communicator that no new call will name.
    #[cfg(feature = "__mpi")]
    pub fn free_communicator(&mut self, key: CommunicatorKey) {
        if let Some((id, journal)) = self.tables.communicators.remove(&key).zip(self.journal) {
            journal.free_communicator(id);
        }
    }

    /// The name of the value to record a mark with: its own, unless a bounded journal has no room
    /// for more definitions.
    pub fn name_for_mark<'a>(&mut self, owner: TypeId, name: &'a str) -> &'a str {
        if self.names().values_by_name.get(owner).is_some_and(|it| it.contains_key(name)) {
            return name;
        }
        let left = self.tables.room_for_marks.checked_sub(MARK_BYTES + name.len() as u64);
        left.inspect(|&left| self.tables.room_for_marks = left).map_or(OTHER_MARK, |_| name)
    }

    pub fn names(&mut self) -> &mut Names {
        self.tables.names.get_or_insert_with(Names::of_registry)
    }

    /// The type of that kind and name that the container type has, which is declared if it is new.
    /// `None` if a record can name no more types.
    pub fn trace_type(&mut self, wanted: Wanted<'_>) -> Option<TypeId> {
        let Wanted { kind, name, on, color, origin } = wanted;
        let names = self.names();
        let is_it = |&id: &TypeId| {
            let known = &names.types[id];
            known.kind == kind
                && known.on.is_none_or(|known| known == on)
                && (known.origin == Origin::Category) == (origin == Origin::Category)
        };
        if let Some(known) =
            names.types_by_name.get(name).and_then(|ids| ids.iter().copied().find(is_it))
        {
            return Some(known);
        }
        let new = TypeDef { kind, name: name.into(), on: Some(on), to: None, color, origin };
        let id =
            (names.types.len() < Head::ID_LIMIT as usize).then(|| names.add_type(new.clone()))?;
        self.define(Definition::Type(new));
        Some(id)
    }

    /// Finds the value of `owner` that has this name, or declares it.
    pub fn value(
        &mut self,
        owner: TypeId,
        name: &str,
        color: impl FnOnce() -> Color,
    ) -> Option<ValueId> {
        let names = self.names();
        if let Some(&known) = names.values_by_name.get(owner)?.get(name) {
            return Some(known);
        }
        let new = ValueDef {
            owner,
            name: name.into(),
            color: color(),
            on_demand: true,
            short_name: None,
        };
        let id =
            (names.values.len() < Head::ID_LIMIT as usize).then(|| names.add_value(new.clone()))?;
        self.define(Definition::Value(new));
        Some(id)
    }
}
