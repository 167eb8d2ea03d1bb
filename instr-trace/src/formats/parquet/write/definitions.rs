//! Gives containers, types, values and sites the names that rows refer to them by.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::super::cell::{MaybeInteger, Name, Names, Row, Text};
use super::super::file::{write_file, write_index};
use super::super::schema::{
    ContainerRow, EventRow, FactRow, Facts, GroupRow, InferredWaitRow, KEPT_SINCE, LinkRow,
    ONLY_FILE, OmissionRow, SiteRow, StateRow, StuckRow, TypeRow, VERSION, ValueRow, VariableRow,
};
use super::super::words;
use crate::model::{
    Caller, Catalog, ContainerId, IdVec, Omission, Role, SiteId, Stuck, TypeId, ValueId, WorldRank,
};

/// The rows of all tables but those of events.
#[derive(Default)]
pub(crate) struct Description {
    pub(super) containers: Vec<ContainerRow>,
    pub(super) types: Vec<TypeRow>,
    pub(super) values: Vec<ValueRow>,
    pub(super) sites: Vec<SiteRow>,
    pub(super) omissions: Vec<OmissionRow>,
    pub(super) stuck: Vec<StuckRow>,
    pub(super) kept_since: Option<f64>,
    /// The row groups that have been written.
    pub(super) index: Vec<GroupRow>,
}

impl Description {
    pub fn add_omission(&mut self, Omission { kind, sentence }: &Omission) {
        self.omissions
            .push(OmissionRow { kind: kind.name().into(), sentence: (**sentence).into() });
    }

    /// Completes a folder whose events are written.
    pub fn write(self, folder: &Path, mut facts: Facts) -> io::Result<()> {
        fn add<R: Row>(folder: &Path, index: &mut Vec<GroupRow>, rows: &[R]) -> io::Result<()> {
            let rows = Vec::from_iter(rows);
            // A table without rows gets a file too, so that a query of it finds its columns.
            if !rows.is_empty() || !folder.join(R::TABLE).exists() {
                index.extend(write_file(
                    folder,
                    ONLY_FILE,
                    &Vec::from_iter(rows.chunks(1 << 20)),
                    &[],
                )?);
            }
            Ok(())
        }
        facts.insert("version".into(), VERSION.to_string());
        facts.extend(self.kept_since.map(|seconds| (KEPT_SINCE.into(), seconds.to_string())));
        let facts =
            facts.into_iter().map(|(key, it)| FactRow { key: key.into(), value: it.into() });
        let mut index = self.index;
        add::<StateRow>(folder, &mut index, &[])?;
        add::<LinkRow>(folder, &mut index, &[])?;
        add::<VariableRow>(folder, &mut index, &[])?;
        add::<EventRow>(folder, &mut index, &[])?;
        add::<InferredWaitRow>(folder, &mut index, &[])?;
        add(folder, &mut index, &self.containers)?;
        add(folder, &mut index, &self.types)?;
        add(folder, &mut index, &self.values)?;
        add(folder, &mut index, &self.sites)?;
        add(folder, &mut index, &self.omissions)?;
        add(folder, &mut index, &self.stuck)?;
        add(folder, &mut index, &Vec::from_iter(facts))?;
        write_index(folder, &index)
    }
}

/// Makes labels unique: `worker`, `worker#2`, `worker#3`.
#[derive(Default)]
struct Labels(FxHashMap<String, u64>);

impl Labels {
    fn unique(&mut self, wanted: String) -> String {
        let mut label = wanted.clone();
        while self.0.contains_key(&label) {
            let uses = self.0.entry(wanted.clone()).or_default();
            *uses += 1;
            label = format!("{wanted}#{uses}");
        }
        self.0.insert(label.clone(), 1);
        label
    }
}

#[derive(Default)]
pub(super) struct Definitions {
    pub names: Names,
    /// Given if these are the definitions of one rank's part, whose labels must be no other rank's.
    pub rank: Option<WorldRank>,
    /// The label of each container, and that of the rank which it is or is in.
    containers: IdVec<ContainerId, (Name, Option<Name>)>,
    container_labels: Labels,
    types: IdVec<TypeId, Name>,
    type_labels: Labels,
    /// The label of the type, and the name.
    values: IdVec<ValueId, Option<[Name; 2]>>,
    sites: IdVec<SiteId, Option<Name>>,
    pub container_rows: BTreeMap<ContainerId, ContainerRow>,
    /// In the order of their creation, by which the reader of a Paje file numbers them too.
    created: Vec<ContainerId>,
    value_rows: BTreeMap<ValueId, ValueRow>,
    /// Only those of values that are used are written.
    pub roles: BTreeMap<ValueId, Role>,
    pub description: Description,
}

impl Definitions {
    fn text(&self, name: Name) -> Text {
        self.names.text(name).into()
    }

    #[inline]
    pub fn container(&mut self, id: ContainerId, catalog: &Catalog) -> Name {
        if !self.containers.contains(id) {
            self.label_containers(catalog);
        }
        self.containers[id].0
    }

    #[cold]
    fn label_containers(&mut self, catalog: &Catalog) {
        for id in (self.containers.len()..catalog.containers.len()).map(|it| ContainerId(it as u32))
        {
            let container = &catalog.containers[id];
            let around = self.containers.get(container.parent).and_then(|parent| parent.1);
            let wanted = match (around, self.rank) {
                _ if container.rank.is_some() || id == ContainerId::ROOT => container.name.clone(),
                (Some(rank), _) => format!("{}/{}", self.names.text(rank), container.name),
                (None, Some(rank)) => format!("{}@{rank}", container.name),
                (None, None) => container.name.clone(),
            };
            let label = self.names.intern(&self.container_labels.unique(wanted));
            self.containers.push((label, container.rank.map(|_| label).or(around)));
        }
    }

    pub fn create(&mut self, id: ContainerId, time: f64, catalog: &Catalog) {
        let container = &catalog.containers[id];
        let (label, kind) = (self.container(id, catalog), self.kind(container.kind, catalog));
        let parent = (id != ContainerId::ROOT).then(|| self.containers[container.parent].0);
        let row = ContainerRow {
            container: self.text(label),
            name: (*container.name).into(),
            r#type: self.text(kind),
            parent: parent.map(|parent| self.text(parent)),
            rank: MaybeInteger::new(container.rank.map(|rank| rank.0)),
            start_seconds: time,
            end_seconds: time,
            last_state_seconds: None,
            is_measured: false,
            overhead_inside_seconds: None,
            overhead_outside_seconds: None,
        };
        self.container_rows.insert(id, row);
        self.created.push(id);
    }

    #[inline]
    pub fn kind(&mut self, id: TypeId, catalog: &Catalog) -> Name {
        if !self.types.contains(id) {
            self.define_types(catalog);
        }
        self.types[id]
    }

    #[cold]
    fn define_types(&mut self, catalog: &Catalog) {
        for id in (self.types.len()..catalog.types.len()).map(|it| TypeId(it as u32)) {
            let kind = &catalog.types[id];
            let label = self.type_labels.unique(kind.name.clone());
            let [parent, target] =
                [kind.on, kind.to].map(|end| Some(self.text(*self.types.get(end?)?)));
            self.types.push(self.names.intern(&label));
            self.description.types.push(TypeRow {
                r#type: label.into(),
                name: (*kind.name).into(),
                kind: words::KINDS.word(kind.kind).unwrap_or_default().into(),
                parent,
                target,
                color: words::color_text(kind.color),
                origin: words::ORIGINS.word(kind.origin).unwrap_or_default().into(),
            });
        }
    }

    /// The label of the value's type, and its name.
    #[inline]
    pub fn value(&mut self, id: ValueId, catalog: &Catalog) -> [Name; 2] {
        self.values.get(id).copied().flatten().unwrap_or_else(|| self.define_value(id, catalog))
    }

    #[cold]
    fn define_value(&mut self, id: ValueId, catalog: &Catalog) -> [Name; 2] {
        let value = &catalog.values[id];
        let names = [self.kind(value.owner, catalog), self.names.intern(&value.name)];
        let [r#type, name] = names.map(|name| self.text(name));
        let color = words::color_text(value.color);
        self.value_rows.insert(id, ValueRow { r#type, name, color, role: None, operation: None });
        *self.values.grow_to(id).insert(names)
    }

    /// `None` unless it is a place from which the program calls a real MPI.
    #[inline]
    pub fn site(&mut self, id: SiteId, catalog: &Catalog) -> Option<Name> {
        let known = self.sites.get(id).copied().flatten();
        known.or_else(|| catalog.has_caller(id).then(|| self.define_site(id, catalog))?)
    }

    #[cold]
    fn define_site(&mut self, id: SiteId, catalog: &Catalog) -> Option<Name> {
        let site = &catalog.sites[id];
        let Caller::Function(function) = &site.caller else { return None };
        let file = Some(&*site.file).filter(|file| !file.is_empty());
        let label = file.map_or(function.clone(), |it| format!("{function} at {it}:{}", site.line));
        *self.sites.grow_to(id) = Some(self.names.intern(&label));
        self.description.sites.push(SiteRow {
            site: label.into(),
            function: (**function).into(),
            file: file.map(Into::into),
            line: MaybeInteger::new(file.and(Some(site.line))),
        });
        self.sites[id]
    }

    pub fn add_stuck(&mut self, stuck: &Stuck, catalog: &Catalog) {
        let container = self.container(stuck.container, catalog);
        let peer = stuck.peer.map(|peer| self.container(peer, catalog));
        self.description.stuck.push(StuckRow {
            container: self.text(container),
            state: (*stuck.state).into(),
            start_seconds: stuck.since.seconds(),
            need: words::NEEDS.word(stuck.need).map(Into::into),
            peer: peer.map(|peer| self.text(peer)),
            tag: MaybeInteger::new(stuck.tag),
            communicator: MaybeInteger::new(stuck.communicator),
            mismatch: stuck.mismatch.map(words::mismatch_text),
        });
    }

    pub fn finish(mut self) -> Description {
        for (id, role) in self.roles {
            self.value_rows.entry(id).and_modify(|row| {
                row.role = Some(words::role_word(role).into());
                row.operation = role.operation().map(|operation| operation.name.into());
            });
        }
        let mut description = Description {
            containers: self
                .created
                .iter()
                .filter_map(|id| self.container_rows.remove(id))
                .collect(),
            values: self.value_rows.into_values().collect(),
            ..self.description
        };
        description.remove_repeats();
        description
    }
}

impl Description {
    /// Keeps the first row of each type, value and site.
    pub fn remove_repeats(&mut self) {
        fn keep_first<R, K: Eq + std::hash::Hash>(rows: &mut Vec<R>, key: fn(&R) -> K) {
            let mut seen = rustc_hash::FxHashSet::default();
            rows.retain(|row| seen.insert(key(row)));
        }
        keep_first(&mut self.types, |row| row.r#type.clone());
        keep_first(&mut self.values, |row| (row.r#type.clone(), row.name.clone()));
        keep_first(&mut self.sites, |row| row.site.clone());
    }
}
