//! The temporary journal that an archive becomes.

use std::io;

use instr_trace::journal::{self, Context, Entry, Head, Key, Payload, Stamp, Store, Window};
use instr_trace::model::{
    Color, CommunicatorDef, CommunicatorId, ContainerDef, ContainerId, Definition, FieldDef,
    FieldKind, FieldValue, LayoutDef, LayoutId, Operation, Origin, SiteDef, SiteId, Time, TypeDef,
    TypeId, TypeKind, ValueDef, ValueId, WorldRank, built_in,
};
use instr_trace::os::counter::TickSource;
use rustc_hash::FxHashMap;
use tempfile::{NamedTempFile, TempPath};

use crate::input::{Journal, ReadError};

/// The type of the regions that are no calls of MPI.
pub const STATE_TYPE: &str = "STATE";

pub struct Transcript {
    journal: journal::Journal,
    path: TempPath,
    window: Option<Window>,
    sequence: u64,
    containers: u32,
    communicators: u32,
    types: FxHashMap<(TypeKind, String), TypeId>,
    values: FxHashMap<(TypeId, String), ValueId>,
    sites: FxHashMap<(ValueId, Option<&'static str>), SiteId>,
    layouts: FxHashMap<Vec<String>, LayoutId>,
}

/// The id of the next definition of a kind that has `count`.
fn next_id(count: usize) -> io::Result<u32> {
    let id = u32::try_from(count).ok().filter(|&id| id < Head::ID_LIMIT);
    id.ok_or_else(|| io::Error::other(format!("it uses more than {} names", Head::ID_LIMIT)))
}

impl Transcript {
    pub fn new() -> io::Result<Self> {
        let (file, path) = NamedTempFile::new()?.into_parts();
        let journal =
            journal::Journal::start_temporary(Store::of_file(file, &path)?, TickSource::best())?;
        let (window, sequence, containers, communicators) = Default::default();
        let (types, values, sites, layouts) = Default::default();
        let mut transcript = Self {
            journal,
            path,
            window,
            sequence,
            containers,
            communicators,
            types,
            values,
            sites,
            layouts,
        };
        // The reader of a journal looks for these.
        transcript.type_named(TypeKind::Container, built_in::LANE)?;
        transcript.type_named(TypeKind::State, built_in::MPI_STATE)?;
        transcript.value_named(TypeKind::Link, built_in::MPI_LINK, "PTP")?;
        Ok(transcript)
    }

    fn define(&self, definition: Definition) {
        self.journal.define(&Entry::Definition(definition));
    }

    pub fn type_named(&mut self, kind: TypeKind, name: &str) -> io::Result<TypeId> {
        let (key, new) = ((kind, name.to_owned()), TypeId(next_id(self.types.len() + 1)?));
        let id = *self.types.entry(key).or_insert(new);
        if id == new {
            let is_known =
                [built_in::LANE, built_in::MPI_STATE, built_in::MPI_LINK].contains(&name);
            let origin = if is_known { Origin::BuiltIn } else { Origin::RunTime };
            let (color, name) = (Color::for_name(name), name.into());
            self.define(Definition::Type(TypeDef {
                kind,
                name,
                on: None,
                to: None,
                color,
                origin,
            }));
        }
        Ok(id)
    }

    pub fn value_named(
        &mut self,
        kind: TypeKind,
        type_name: &str,
        name: &str,
    ) -> io::Result<ValueId> {
        let (owner, new) =
            (self.type_named(kind, type_name)?, ValueId(next_id(self.values.len())?));
        let id = *self.values.entry((owner, name.into())).or_insert(new);
        if id == new {
            let (color, name) = (Color::for_name(name), name.into());
            self.define(Definition::Value(ValueDef {
                owner,
                name,
                short_name: None,
                color,
                on_demand: true,
            }));
        }
        Ok(id)
    }

    /// The call site of a state. With an operation, it is one of a real MPI library.
    pub fn site(
        &mut self,
        state: ValueId,
        operation: Option<&'static Operation>,
    ) -> io::Result<SiteId> {
        let new = SiteId(next_id(self.sites.len() + 1)?);
        let id = *self.sites.entry((state, operation.map(|it| it.name))).or_insert(new);
        if id == new {
            let function = operation.map(|it| format!("{}{}", SiteDef::REAL_MPI, it.name));
            let function = function.unwrap_or_default().into();
            self.define(Definition::Site(SiteDef { function, operation, ..SiteDef::default() }));
        }
        Ok(id)
    }

    pub fn container(
        &mut self,
        parent: ContainerId,
        type_name: &str,
        name: String,
        rank: Option<WorldRank>,
    ) -> io::Result<ContainerId> {
        let kind = self.type_named(TypeKind::Container, type_name)?;
        self.define(Definition::Container(ContainerDef { kind, parent, name, rank }));
        self.containers += 1;
        Ok(ContainerId(self.containers))
    }

    pub fn communicator(&mut self, members: Vec<WorldRank>) -> CommunicatorId {
        self.communicators += 1;
        self.define(Definition::Communicator(CommunicatorDef {
            id: self.communicators.into(),
            members,
        }));
        CommunicatorId(self.communicators)
    }

    /// A payload that starts with this extra data.
    pub fn extra(&mut self, fields: &[(&str, FieldValue<'_>)]) -> io::Result<Payload> {
        let mut payload = Payload::default();
        if fields.is_empty() {
            return Ok(payload);
        }
        let names = Vec::from_iter(fields.iter().map(|&(name, _)| name.to_owned()));
        let new = LayoutId(next_id(self.layouts.len())?);
        let id = *self.layouts.entry(names).or_insert(new);
        if id == new {
            let field =
                |&(name, _): &(&str, _)| FieldDef { name: name.into(), kind: FieldKind::Text };
            let (name, fields) = (LayoutDef::UNTYPED.into(), fields.iter().map(field).collect());
            self.define(Definition::Layout(LayoutDef { name, on_demand: true, fields }));
        }
        payload.put_unsigned(Key::Layout, id.0.into());
        fields.iter().for_each(|&(_, value)| payload.put(Key::Data, journal::Value::Given(value)));
        Ok(payload)
    }

    /// Takes a place in the order of the records. The record may be written much later.
    pub fn stamp(&mut self, time: Time) -> Stamp {
        self.sequence += 1;
        Stamp::Given(time, self.sequence)
    }

    pub fn write(&mut self, context: Context, head: Head, stamp: Stamp, payload: &Payload) {
        self.journal.append(&mut self.window, context, head, stamp, payload.bytes());
    }

    pub fn into_journal(self) -> Result<Journal, ReadError> {
        let Self { journal, path, window, .. } = self;
        journal.close();
        if let Some((_, error)) = journal.losses() {
            let reason = format!("its temporary copy doesn't fit in {}: {error}", path.display());
            return Err(io::Error::new(error.kind(), reason).into());
        }
        journal.keep(true);
        // A journal can only be opened once its writer is gone.
        drop((journal, window));
        Journal::in_copy(path)
    }
}
