//! The records that create and destroy containers, and how others refer to them.

use instr_trace::model::{ContainerDef, ContainerId, TypeId, TypeKind};

use super::definitions::new_type;
use super::fields::Fields;
use super::header::Field;
use super::lines::Token;
use super::records::Records;
use crate::input::dialect::rank_named;
use crate::input::text::Quoted;
use crate::input::{ReadError, RepairKind};

impl Records<'_, '_> {
    #[inline(always)]
    fn find_container(&mut self, token: Token<'_>) -> Option<ContainerId> {
        self.known.containers.get((), token).or_else(|| self.container_by_name(token))
    }

    #[cold]
    fn container_by_name(&mut self, name: Token<'_>) -> Option<ContainerId> {
        let found = self.known.container_names.get((), name);
        found.inspect(|_| self.note_name_for_alias("container", name))
    }

    pub fn create(&mut self, time: f64, fields: &Fields<'_>) -> Result<(), ReadError> {
        let (name, alias) = fields.name_and_alias(&mut self.tracks.log);
        let Some(parent) = self.living_parent(fields.get(Field::Container)) else { return Ok(()) };
        let parent_type = self.tracks.catalog.containers[parent].kind;
        let mut kind = self.container_type(fields.get(Field::Type), Some(parent_type))?;
        if kind == TypeId::ROOT {
            self.tracks.log.add(
                RepairKind::WrongType,
                format_args!("{} has the type of the root; it gets its own", Quoted(name)),
            );
            kind = self.add_type(new_type(TypeKind::Container, name, parent_type), parent_type)?;
        }
        self.check_place(kind, self.known.homes[kind].parent, parent);
        let text = name.text();
        let rank = rank_named(&text);
        let definition = ContainerDef { kind, parent, name: text, rank };
        if let Some(earlier) = self.known.containers.get((), alias) {
            self.tracks.log.add(
                RepairKind::DefinedTwice,
                format_args!("the container {}; the later one holds", Quoted(alias)),
            );
            if self.tracks.is_alive(earlier)
                && self.tracks.catalog.containers[earlier] == definition
            {
                return Ok(());
            }
            self.forget_lookups();
        }
        let container = self.tracks.catalog.containers.push(definition);
        self.known.containers.insert((), alias, container);
        self.known.container_names.insert((), name, container);
        self.tracks.create(time, container)
    }

    /// The container that `token` names, or else the nearest above it that is alive.
    fn living_parent(&mut self, token: Token<'_>) -> Option<ContainerId> {
        let Some(named) = self.find_container(token) else {
            let detail = format!("there is no container {}", Quoted(token));
            if self.may_be_cut {
                self.skip(RepairKind::Undefined, detail);
                return None;
            }
            self.tracks.log.add(
                RepairKind::Undefined,
                format_args!("{detail}; its child is put under the root"),
            );
            return Some(ContainerId::ROOT);
        };
        let mut parent = named;
        while parent != ContainerId::ROOT && !self.tracks.is_alive(parent) {
            parent = self.tracks.catalog.containers[parent].parent;
        }
        if parent != named {
            let [named, parent] =
                [named, parent].map(|id| Quoted(&self.tracks.catalog.containers[id].name));
            self.tracks.log.add(
                RepairKind::AfterDestroy,
                format_args!("{named} is already destroyed; its child is put under {parent}"),
            );
        }
        Some(parent)
    }

    /// Reports a use of `kind`, which wants a container of the type `wanted`, with another.
    #[inline]
    pub fn check_place(&mut self, kind: TypeId, wanted: TypeId, container: ContainerId) {
        let catalog = &self.tracks.catalog;
        let container = &catalog.containers[container];
        if container.kind != wanted {
            let [kind, wanted, found] =
                [kind, wanted, container.kind].map(|id| Quoted(&catalog.types[id].name));
            let (name, another) =
                (Quoted(&container.name), if wanted.0 == found.0 { "another " } else { "" });
            self.tracks.log.add(RepairKind::WrongType, format_args!(
                "{kind} is defined for the container type {wanted}, but {name} has {another}type \
                 {found}; the record is kept"
            ));
        }
    }

    #[inline(always)]
    pub fn container(&mut self, token: Token<'_>) -> Option<ContainerId> {
        let container = self.find_container(token);
        if container.is_none() {
            self.skip(
                RepairKind::Undefined,
                format_args!("there is no container {}", Quoted(token)),
            );
        }
        container
    }

    pub fn destroy(&mut self, fields: &Fields<'_>) -> Result<(), ReadError> {
        let Some(container) = self.container(fields.get(Field::Name)) else { return Ok(()) };
        let (token, catalog) = (fields.get(Field::Type), &self.tracks.catalog);
        let kind = catalog.containers[container].kind;
        if self.find_type(token, Some(self.known.homes[kind].parent)) != Some(kind) {
            let (name, token) = (Quoted(fields.get(Field::Name)), Quoted(token));
            let detail = format!("the container {name} is not of the type {token}");
            if self.may_be_cut {
                self.skip(RepairKind::WrongType, detail);
                return Ok(());
            }
            self.tracks.log.add(RepairKind::WrongType, format_args!("{detail}; it is destroyed"));
        }
        let time = self.time(fields);
        self.tracks.destroy(time, container)
    }
}
