//! Reads the tables that describe the trace.

use std::io;
use std::path::Path;

use rustc_hash::FxHashMap;

use super::super::cell::{Name, Names, Row};
use super::super::file::read_group;
use super::super::schema::{
    ContainerRow, GroupRow, OmissionRow, SiteRow, StuckRow, TypeRow, ValueRow,
};
use super::super::{times, words};
use super::in_file;
use crate::model::{
    Caller, Catalog, Color, ContainerDef, ContainerId, IdVec, Need, Note, Omission, OmissionKind,
    Origin, SiteDef, SiteId, Stuck, Time, TypeDef, TypeId, TypeKind, ValueDef, ValueId, WaitKind,
    WorldRank,
};

/// When a container exists, in seconds.
#[derive(Clone, Copy)]
pub struct Lifetime {
    /// When it is created. For the root, the start of the trace.
    pub start: f64,
    /// When it is destroyed. For the root, the end of the trace.
    pub end: f64,
    /// When the last of its states begins.
    pub last_state: Option<f64>,
}

/// What a name may stand for.
#[derive(Clone, Copy, Default)]
pub(super) struct Meaning {
    pub container: Option<ContainerId>,
    pub kind: Option<TypeId>,
    pub site: Option<SiteId>,
    pub wait: Option<WaitKind>,
}

#[derive(Default)]
pub(super) struct Definitions {
    pub catalog: Catalog,
    pub names: Names,
    meanings: Vec<Meaning>,
    values: FxHashMap<[Name; 2], ValueId>,
    pub labels: IdVec<ContainerId, Name>,
    pub lifetimes: IdVec<ContainerId, Lifetime>,
    pub notes: Vec<Note>,
}

/// Calls `take` with each row of a table. It returns `None` for a row that makes no sense.
pub(super) fn read_table<R: Row>(
    folder: &Path,
    index: &[GroupRow],
    mut take: impl FnMut(R) -> Option<()>,
) -> io::Result<()> {
    for group in index.iter().filter(|group| *group.folder == *R::TABLE) {
        read_group(folder, group, &Names::default(), &mut take).map_err(|it| in_file(group, it))?;
    }
    Ok(())
}

impl Definitions {
    pub fn read(folder: &Path, index: &[GroupRow]) -> io::Result<Self> {
        let mut all = Self::default();
        for (word, kind) in words::WAITS.into_iter().zip(WaitKind::ALL) {
            all.define(word).wait = Some(kind);
        }
        words::CHANGES.0.iter().for_each(|(_, word)| _ = all.define(word));
        (all.catalog.types, all.catalog.containers) = Default::default();
        read_table(folder, index, |row| all.add_type(row))?;
        read_table(folder, index, |row| all.add_container(row))?;
        if all.catalog.containers.is_empty() {
            return Err(io::Error::other("the index lists no containers"));
        }
        read_table(folder, index, |row| all.add_value(row))?;
        read_table(folder, index, |row| all.add_site(row))?;
        read_table(folder, index, |row| all.add_stuck(row))?;
        read_table(folder, index, |OmissionRow { kind, sentence }| {
            let omission = Omission { kind: OmissionKind::named(&kind), sentence: sentence.into() };
            all.notes.push(Note::Omission(omission));
            Some(())
        })?;
        Ok(all)
    }

    fn define(&mut self, text: &str) -> &mut Meaning {
        let name = self.names.intern(text);
        self.meanings.resize(self.names.texts.len(), Meaning::default());
        &mut self.meanings[name.index()]
    }

    #[inline]
    pub fn meaning(&self, name: Name) -> &Meaning {
        &self.meanings[name.index()]
    }

    fn meaning_of(&self, text: &str) -> Option<&Meaning> {
        self.names.find(text).map(|name| self.meaning(name))
    }

    /// The value of a type of this kind.
    #[inline]
    pub fn value(&self, type_and_name: [Name; 2], kind: TypeKind) -> Option<ValueId> {
        let value = *self.values.get(&type_and_name)?;
        (self.catalog.types[self.catalog.values[value].owner].kind == kind).then_some(value)
    }

    fn add_type(&mut self, row: TypeRow) -> Option<()> {
        let [on, to] = [row.parent, row.target].map(|label| self.meaning_of(&label?)?.kind);
        let kind = words::KINDS.value(&row.kind)?;
        let is_root = self.catalog.types.is_empty();
        let id = self.catalog.types.push(TypeDef {
            kind,
            name: row.name.into(),
            on,
            to,
            color: Color::parse(&row.color).unwrap_or(Color::WHITE),
            origin: words::ORIGINS.value(&row.origin).unwrap_or(Origin::RunTime),
        });
        self.define(&row.r#type).kind = Some(id);
        (!is_root || kind == TypeKind::Container).then_some(())
    }

    fn add_container(&mut self, row: ContainerRow) -> Option<()> {
        let kind = self.meaning_of(&row.r#type)?.kind?;
        let is_root = self.catalog.containers.is_empty();
        if self.catalog.types[kind].kind != TypeKind::Container || is_root != (kind == TypeId::ROOT)
        {
            return None;
        }
        let parent = match row.parent {
            Some(label) => self.meaning_of(&label)?.container?,
            None => ContainerId::ROOT,
        };
        let rank = row.rank.get().filter(|&rank| rank < WorldRank::LIMIT).map(WorldRank);
        let id = self.catalog.containers.push(ContainerDef {
            kind,
            parent,
            name: row.name.into(),
            rank,
        });
        self.define(&row.container).container = Some(id);
        self.labels.push(self.names.find(&row.container)?);
        let start = times::checked(row.start_seconds)?;
        let end = times::checked(row.end_seconds).filter(|&end| end >= start)?;
        self.lifetimes.push(Lifetime { start, end, last_state: row.last_state_seconds });
        self.notes.extend(row.is_measured.then_some(Note::Measured(id)));
        if let Some((inside, outside)) =
            row.overhead_inside_seconds.zip(row.overhead_outside_seconds)
        {
            let [inside, outside] = [times::checked(inside)?, times::checked(outside)?];
            self.notes.push(Note::Overhead(crate::model::Overhead {
                container: id,
                inside,
                outside,
            }));
        }
        Some(())
    }

    fn add_value(&mut self, row: ValueRow) -> Option<()> {
        let owner = self.meaning_of(&row.r#type)?.kind?;
        self.define(&row.name);
        let id = self.catalog.values.push(ValueDef {
            owner,
            name: (*row.name).into(),
            short_name: None,
            color: Color::parse(&row.color).unwrap_or_else(|| Color::for_name(&row.name)),
            on_demand: false,
        });
        self.values.insert([self.names.find(&row.r#type)?, self.names.find(&row.name)?], id);
        let role = row.role.and_then(|it| words::role(&it, row.operation.as_deref(), &row.name));
        self.notes.extend(role.map(|role| Note::Role(id, role)));
        Some(())
    }

    fn add_site(&mut self, row: SiteRow) -> Option<()> {
        let id = self.catalog.sites.push(SiteDef {
            file: String::from(row.file.unwrap_or_default()).into(),
            line: row.line.get().unwrap_or_default(),
            caller: Caller::Function(row.function.into()),
            ..SiteDef::default()
        });
        self.define(&row.site).site = Some(id);
        Some(())
    }

    fn add_stuck(&mut self, row: StuckRow) -> Option<()> {
        // A part of a trace may lack the container.
        let Some(container) = self.meaning_of(&row.container).and_then(|it| it.container) else {
            return Some(());
        };
        self.notes.push(Note::Stuck(Stuck {
            container,
            state: row.state.into(),
            since: Time::from_finite(times::checked(row.start_seconds)?),
            need: row.need.and_then(|it| words::NEEDS.value(&it)).unwrap_or(Need::Unknown),
            peer: row.peer.and_then(|label| self.meaning_of(&label)?.container),
            tag: row.tag.get(),
            communicator: row.communicator.get(),
            mismatch: row.mismatch.and_then(|text| words::mismatch(&text)),
        }));
        Some(())
    }
}
