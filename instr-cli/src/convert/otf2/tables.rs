//! Numbers the definitions of an archive as they are first used.

use instr_trace::model::{
    Behavior, Catalog, Collective, FieldValue, IdVec, Operation, TypeId, TypeKind, ValueId,
};
use rustc_hash::FxHashMap;

use super::plan::{Plan, TICKS_PER_SECOND};
use crate::convert::extra::Extra;
use crate::input::mpi_function;
use crate::otf2::records::{
    Definition, Group, Location, Region, RegionRef, StringRef, Value, group_type, location_type,
    paradigm, region_role,
};

/// The fields of an operation that OTF2's events hold.
const OPERATION_FIELDS: [&str; 3] = ["Size", "Comm", "Root"];

pub struct Tables<'a> {
    catalog: &'a Catalog,
    strings: FxHashMap<String, StringRef>,
    /// By name and type.
    attributes: FxHashMap<(StringRef, u8), u32>,
    regions: IdVec<ValueId, Option<RegionRef>>,
    region_count: u32,
    metrics: FxHashMap<TypeId, u32>,
    has_window: bool,
    /// Each after those that it refers to.
    definitions: Vec<Definition>,
}

fn role_of(operation: &Operation) -> u8 {
    match operation.behavior {
        Behavior::Collective(Collective::Barrier) => region_role::BARRIER,
        Behavior::Collective(Collective::Scan | Collective::Exscan) => {
            region_role::OTHER_COLLECTIVE
        }
        Behavior::Collective(kind) if kind.is_sized_by_root() => region_role::ONE_TO_ALL,
        Behavior::Collective(kind) if kind.has_root() => region_role::ALL_TO_ONE,
        Behavior::Collective(_) => region_role::ALL_TO_ALL,
        Behavior::Send(_) | Behavior::Recv | Behavior::Sendrecv => region_role::POINT_TO_POINT,
        _ => region_role::FUNCTION,
    }
}

impl<'a> Tables<'a> {
    pub fn new(catalog: &'a Catalog) -> Self {
        let (strings, attributes, regions, region_count, metrics, has_window, definitions) =
            Default::default();
        let mut tables = Self {
            catalog,
            strings,
            attributes,
            regions,
            region_count,
            metrics,
            has_window,
            definitions,
        };
        tables.string("");
        tables
    }

    pub fn string(&mut self, text: &str) -> StringRef {
        self.strings.get(text).copied().unwrap_or_else(|| {
            let id = self.strings.len() as StringRef;
            self.definitions.push(Definition::String(id, text.into()));
            *self.strings.entry(text.into()).or_insert(id)
        })
    }

    /// The operation of MPI that a state stands for.
    pub fn operation(&self, state: ValueId) -> Option<&'static Operation> {
        self.catalog.role(state).operation().filter(|operation| operation.is_mpi())
    }

    pub fn is_start(&self, state: ValueId) -> bool {
        self.catalog.values[state].name == "MPI_Start"
    }

    /// The region of a state or an event, and its extra data as attributes.
    pub fn region(&mut self, value: ValueId, extra: &[u8]) -> (RegionRef, Vec<(u32, Value)>) {
        let (catalog, extra, mut attributes) = (self.catalog, Extra::unpack(extra), Vec::new());
        let is_operation = self.operation(value).is_some();
        let data = extra.data();
        for (field, &value) in
            data.iter().flat_map(|it| catalog.layouts[it.layout].fields.iter().zip(it.values))
        {
            let value = match value {
                _ if is_operation && OPERATION_FIELDS.contains(&&*field.name) => continue,
                FieldValue::Unsigned(number) => Value::Unsigned(number),
                FieldValue::Signed(number) => Value::Signed(number),
                FieldValue::Single(number) => Value::Double(number.into()),
                FieldValue::Double(number) => Value::Double(number),
                FieldValue::Text(text) => Value::Text(self.string(text)),
                _ => continue,
            };
            let (name, next) = (self.string(&field.name), self.attributes.len() as u32);
            let id = *self.attributes.entry((name, value.encode().0)).or_insert_with(|| {
                self.definitions.push(Definition::Attribute(next, name, value));
                next
            });
            // An event has each attribute once.
            if attributes.iter().all(|&(other, _)| other != id) {
                attributes.push((id, value));
            }
        }
        let known = *self.regions.grow_to(value);
        (known.unwrap_or_else(|| self.define_region(value)), attributes)
    }

    fn define_region(&mut self, value: ValueId) -> RegionRef {
        let (catalog, operation) = (self.catalog, self.operation(value));
        let (name, owner) =
            (&catalog.values[value].name, &catalog.types[catalog.values[value].owner]);
        let standard =
            operation.filter(|_| mpi_function(name).is_none()).map_or(&**name, |it| it.name);
        let region = Region {
            name: self.string(name),
            canonical_name: self.string(standard),
            description: self.string(&owner.name),
            role: match owner.kind {
                TypeKind::Event => region_role::ARTIFICIAL,
                _ => operation.map_or(region_role::FUNCTION, role_of),
            },
            paradigm: if catalog.role(value).communicates() {
                paradigm::MPI
            } else {
                paradigm::USER
            },
        };
        self.definitions.push(Definition::Region(self.region_count, region));
        self.region_count += 1;
        *self.regions[value].insert(self.region_count - 1)
    }

    pub fn metric(&mut self, variable: TypeId) -> u32 {
        self.metrics.get(&variable).copied().unwrap_or_else(|| {
            let (id, name) =
                (self.metrics.len() as u32, self.string(&self.catalog.types[variable].name));
            let unit = self.string("#");
            self.definitions.extend([
                Definition::MetricMember(id, name, unit),
                Definition::Metric(id, vec![id]),
            ]);
            *self.metrics.entry(variable).or_insert(id)
        })
    }

    /// A trace doesn't tell windows apart, so all accesses are on one, which spans the world.
    pub fn window(&mut self) -> u32 {
        self.has_window = true;
        0
    }

    fn define(&mut self, name: &str, make: impl FnOnce(StringRef) -> Definition) {
        let name = self.string(name);
        self.definitions.push(make(name));
    }

    fn define_communicators(&mut self, plan: &Plan<'_>) {
        let world = Vec::from_iter(0..plan.locations.world_size() as u64);
        let group = |kind, members| Group {
            kind,
            paradigm: paradigm::MPI,
            has_world_ranks: false,
            members,
        };
        self.define("MPI", Definition::Paradigm);
        self.define("", |name| {
            Definition::Group(0, name, group(group_type::LOCATIONS, world.clone()))
        });
        for (members, id) in plan.communicators.iter().zip(0..) {
            let members = match &members[..] {
                [] => world.clone(),
                _ => members.iter().map(|&rank| rank.into()).collect(),
            };
            self.define("", |name| {
                Definition::Group(id + 1, name, group(group_type::RANKS, members))
            });
            let name = if id == 0 { "MPI_COMM_WORLD".into() } else { format!("Comm {id}") };
            self.define(&name, |name| Definition::Communicator(id, name, id + 1, None));
        }
        self.definitions.extend(self.has_window.then_some(Definition::Window(0, 0)));
    }

    /// `counts` are the numbers of events of the locations.
    pub fn into_definitions(mut self, plan: &Plan<'_>, counts: &[u64]) -> Vec<Definition> {
        let clock =
            Definition::Clock { ticks_per_second: TICKS_PER_SECOND, start: 0, length: plan.end };
        self.definitions.insert(0, clock);
        self.define("machine", Definition::Machine);
        for ((name, _), id) in plan.locations.processes.iter().zip(0..) {
            self.define(name, |name| Definition::Process(id, name));
        }
        for ((location, &events), id) in plan.locations.all.iter().zip(counts).zip(0..) {
            let (kind, process) = (location_type::THREAD, location.process as u32);
            self.define(&location.name, |name| {
                Definition::Location(Location { id, name, kind, events, process })
            });
        }
        if plan.locations.world_size() > 0 {
            self.define_communicators(plan);
        }
        self.definitions
    }
}
