//! One catalog for all ranks, which may be different programs.

use std::path::Path;

use rustc_hash::FxHashMap;

use crate::journal::{Context, Field, Flag, Head, Key, Kind, Payload, Record};
use crate::journal::{Subject, Value, fields_in};
use crate::model::{
    Caller, Catalog, CommunicatorId, ContainerDef, ContainerId, FieldValue, Id, IdVec, LayoutId,
    Origin, SiteId, TypeDef, TypeId, ValueDef, ValueId, WorldRank, built_in,
};
use crate::symbols::{Location, Resolver};

/// The state of an OpenMP region, as `instr-mpi` records it.
const REGION: &str = "omp parallel";

/// A site's function, file, line, operation and caller.
type SiteKey = (String, String, u32, Option<&'static str>, Caller);

/// What the ranks so far define, with equal definitions made one.
#[derive(Default)]
pub(super) struct Union {
    catalog: Catalog,
    types: FxHashMap<String, Vec<TypeId>>,
    values: FxHashMap<(TypeId, String), ValueId>,
    sites: FxHashMap<SiteKey, SiteId>,
    resolver: Resolver,
    communicators: FxHashMap<u64, Vec<CommunicatorId>>,
    ranks: FxHashMap<WorldRank, ContainerId>,
    /// The rank whose process records each container.
    owners: IdVec<ContainerId, WorldRank>,
}

/// The union's id for each of one rank's.
pub(super) struct Renumbering {
    types: IdVec<TypeId, TypeId>,
    values: IdVec<ValueId, ValueId>,
    sites: IdVec<SiteId, SiteId>,
    /// By the rank's own site, the state of an OpenMP region that is named after its place.
    regions: FxHashMap<SiteId, ValueId>,
    layouts: IdVec<LayoutId, LayoutId>,
    communicators: IdVec<CommunicatorId, CommunicatorId>,
    containers: IdVec<ContainerId, ContainerId>,
    /// The rows that threads had before their process became a rank, and that are now the rank's.
    is_absorbed: IdVec<ContainerId, bool>,
    /// Whether layouts and communicators keep their ids, as they mostly do.
    keeps_fields: bool,
}

impl Union {
    /// Adds the catalog of the process that is `rank`, whose call sites are `call_depth` frames deep.
    pub fn add(&mut self, own: &Catalog, rank: WorldRank, call_depth: usize) -> Renumbering {
        let mut types = IdVec::from_iter([TypeId::ROOT]);
        for (_, kind) in own.types.iter().skip(1) {
            let [on, to] = [kind.on, kind.to].map(|end| end.map(|end| types[end]));
            types.push(self.add_type(TypeDef { on, to, ..kind.clone() }));
        }
        let row_type = own.built_in_type(built_in::THREAD);
        let is_absorbed =
            own.containers.map(|row| Some(row.kind) == row_type && row.parent == ContainerId::ROOT);
        let mut containers = IdVec::from_iter([ContainerId::ROOT]);
        for (id, container) in own.containers.iter().skip(1) {
            let (kind, parent) = (types[container.kind], containers[container.parent]);
            containers.push(match is_absorbed[id] {
                true => self.add_rank(rank),
                false => self.add_container(ContainerDef { kind, parent, ..container.clone() }),
            });
        }
        containers.iter().skip(1).for_each(|(_, &id)| *self.owners.grow_to(id) = rank);
        let layouts: IdVec<LayoutId, _> =
            own.layouts.ids().map(|id| self.add_layout(own, id)).collect();
        let communicators: IdVec<CommunicatorId, _> =
            own.communicators.ids().map(|id| self.add_communicator(own, id)).collect();
        let values = (own.values)
            .map(|value| self.add_value(ValueDef { owner: types[value.owner], ..value.clone() }));
        let sites: IdVec<SiteId, _> =
            own.sites.ids().map(|site| self.add_site(own, site, call_depth)).collect();
        Renumbering {
            regions: sites
                .iter()
                .filter_map(|(own, &new)| Some((own, self.add_region(new)?)))
                .collect(),
            values,
            sites,
            keeps_fields: layouts.iter().all(|(own, &new)| own == new)
                && communicators.iter().all(|(own, &new)| own == new),
            layouts,
            communicators,
            types,
            containers,
            is_absorbed,
        }
    }

    /// The container of a rank, which it gets even if it left no journal.
    pub fn add_rank(&mut self, rank: WorldRank) -> ContainerId {
        self.add_container(ContainerDef {
            kind: self.catalog.built_in_type(built_in::RANK).unwrap_or_default(),
            parent: ContainerId::ROOT,
            name: format!("rank-{rank}"),
            rank: Some(rank),
        })
    }

    fn add_container(&mut self, container: ContainerDef) -> ContainerId {
        let containers = &mut self.catalog.containers;
        match container.rank {
            Some(rank) => *self.ranks.entry(rank).or_insert_with(|| containers.push(container)),
            None => containers.push(container),
        }
    }

    fn add_type(&mut self, mut new: TypeDef) -> TypeId {
        let types = &mut self.catalog.types;
        let namesakes = self.types.entry(new.name.clone()).or_default();
        // One program may derive a type that another declares while it runs.
        let identity = |kind: &TypeDef| {
            let origin = if kind.origin == Origin::RunTime { Origin::Derived } else { kind.origin };
            (kind.kind, kind.on, kind.to, origin)
        };
        if let Some(&known) = namesakes.iter().find(|&&id| identity(&types[id]) == identity(&new)) {
            return known;
        }
        // Within a program, the registry gives derived types distinct names.
        if new.origin == Origin::Derived && !namesakes.is_empty() {
            new.name = format!("{}:{}", new.name, namesakes.len() + 1);
        }
        let id = types.push(new);
        namesakes.push(id);
        id
    }

    fn add_value(&mut self, new: ValueDef) -> ValueId {
        let (values, on_demand) = (&mut self.catalog.values, new.on_demand);
        let key = (new.owner, new.name.clone());
        let id = *self.values.entry(key).or_insert_with(|| values.push(new));
        values[id].on_demand &= on_demand;
        id
    }

    fn add_site(&mut self, own: &Catalog, id: SiteId, call_depth: usize) -> SiteId {
        if id == SiteId::UNKNOWN {
            return id;
        }
        let mut site = own.sites[id].clone();
        if let Caller::Addresses(addresses) = &site.caller {
            let Location { function, file, line } = self.resolver.resolve(addresses, call_depth);
            (site.caller, site.file, site.line) = (Caller::Function(function), file.into(), line);
        } else if site.is_real_mpi() {
            // These are a place in `instr-mpi`.
            (site.file, site.line) = ("".into(), 0);
        }
        let operation = site.operation.map(|operation| operation.name);
        let key = (
            site.function.to_string(),
            site.file.to_string(),
            site.line,
            operation,
            site.caller.clone(),
        );
        *self.sites.entry(key).or_insert_with(|| self.catalog.sites.push(site))
    }

    /// If `site` starts OpenMP regions, a state for just those: `omp parallel at solve.c:12`.
    fn add_region(&mut self, site: SiteId) -> Option<ValueId> {
        let site = &self.catalog.sites[site];
        let Caller::Function(function) = &site.caller else { return None };
        site.function.rsplit("::").next().filter(|&state| state == REGION)?;
        let name = match Path::new(&*site.file).file_name() {
            Some(file) => format!("{REGION} at {}:{}", file.display(), site.line),
            None => format!("{REGION} in {function}"),
        };
        let (_, general) = self.catalog.values.iter().find(|(_, value)| value.name == REGION)?;
        Some(self.add_value(ValueDef { name, on_demand: true, ..general.clone() }))
    }

    fn add_layout(&mut self, own: &Catalog, id: LayoutId) -> LayoutId {
        let (layouts, new) = (&mut self.catalog.layouts, &own.layouts[id]);
        let known = layouts.iter().find(|(_, known)| *known == new).map(|(id, _)| id);
        known.unwrap_or_else(|| layouts.push(new.clone()))
    }

    fn add_communicator(&mut self, own: &Catalog, id: CommunicatorId) -> CommunicatorId {
        if id == CommunicatorId::WORLD {
            return id;
        }
        let (all, new) = (&mut self.catalog.communicators, &own.communicators[id]);
        let namesakes = self.communicators.entry(new.id).or_default();
        namesakes.iter().copied().find(|&known| all[known] == *new).unwrap_or_else(|| {
            let id = all.push(new.clone());
            namesakes.push(id);
            id
        })
    }

    /// The catalog, and the rank whose process records each container.
    pub fn finish(mut self) -> (Catalog, IdVec<ContainerId, WorldRank>) {
        self.owners.grow_to(ContainerId::ROOT);
        self.ranks.iter().for_each(|(&rank, &id)| *self.owners.grow_to(id) = rank);
        (self.catalog, self.owners)
    }
}

impl Renumbering {
    pub fn site(&self, own: SiteId) -> SiteId {
        self.sites.get(own).copied().unwrap_or(SiteId::UNKNOWN)
    }

    /// Calls `write` with `record` in the union's numbers, unless it is left out.
    #[inline]
    pub fn apply(&self, record: &Record<'_>, write: impl FnOnce(&Record<'_>)) {
        let Record { kind, head, context, .. } = *record;
        if self.is_absorbed[context.container] && matches!(kind, Kind::Create | Kind::Destroy) {
            return;
        }
        let subject = match kind.subject() {
            Subject::Type(_) => self.types[head.type_id()].0,
            Subject::Value(_) if kind == Kind::PushState => {
                self.regions.get(&head.site()).unwrap_or(&self.values[head.value()]).0
            }
            Subject::Value(_) => self.values[head.value()].0,
            Subject::None => 0,
        };
        let head = Head::new(kind, self.sites[head.site()], subject)
            .with(Flag::Hidden, head.has(Flag::Hidden))
            .with(Flag::Clamped, head.has(Flag::Clamped))
            .with_nesting(head.nesting());
        let context = Context { container: self.containers[context.container], ..context };
        if self.keeps_fields && kind != Kind::Migrate {
            return write(&Record { head, context, ..*record });
        }
        let mut payload = Payload::default();
        fields_in(record.payload).for_each(|field| payload.put(field.key, self.value_of(field)));
        write(&Record { head, context, payload: payload.bytes(), ..*record });
    }

    fn value_of<'a>(&self, Field { key, value }: Field<'a>) -> Value<'a> {
        fn renumber<'a, I: Id>(ids: &IdVec<I, I>, value: Value<'a>) -> Value<'a> {
            let Some(own) = value.unsigned() else { return value };
            // What the rank's catalog has lost must not pass for another rank's.
            let new = u32::try_from(own).ok().and_then(|own| ids.get(I::from_index(own as usize)));
            Value::Given(FieldValue::Unsigned(new.map_or(u64::MAX, |new| new.index() as u64)))
        }
        match key {
            Key::Comm | Key::NewComm => renumber(&self.communicators, value),
            Key::Layout | Key::ActionLayout => renumber(&self.layouts, value),
            Key::Container => renumber(&self.containers, value),
            _ => value,
        }
    }
}
