//! The records that define types, values and containers, and how later ones refer to them.

use instr_core::__private::tools::{
    Color, ContainerDef, ContainerId, IdVec, Origin, TypeDef, TypeId, TypeKind, ValueDef, ValueId,
    WorldRank,
};

use super::fields::Fields;
use super::header::Field;
use super::lines::Token;
use super::names::Names;
use super::numbers;
use super::records::Records;
use crate::input::repair::Quoted;
use crate::input::{Limit, Refusal, RepairKind};

/// Higher numbers in names such as `rank-7` are not taken for ranks, which index tables.
const MAX_RANK: u32 = 1 << 20;

/// Where a type is in the tree of types.
#[derive(Clone, Copy, Default)]
pub(super) struct Home {
    pub parent: TypeId,
    depth: usize,
}

/// What tokens stand for. Whatever has no alias is listed among the aliases under its name.
#[derive(Default)]
pub(super) struct Definitions {
    pub types: Names<TypeId>,
    /// The same by parent, for files that use one name under several.
    types_under: Names<TypeId, TypeId>,
    type_names: Names<TypeId>,
    pub homes: IdVec<TypeId, Home>,
    pub containers: Names<ContainerId>,
    container_names: Names<ContainerId>,
    pub values: Names<ValueId, TypeId>,
    value_names: Names<ValueId, TypeId>,
}

impl Definitions {
    pub fn with_root() -> Self {
        let mut known = Self::default();
        known.homes.push(Home::default());
        Token::with_all(b"0 /", |names| {
            for &name in names {
                known.types.insert((), name, TypeId::ROOT);
                known.containers.insert((), name, ContainerId::ROOT);
            }
        });
        known
    }
}

pub(super) fn kind_name(kind: TypeKind) -> &'static str {
    match kind {
        TypeKind::Container => "container",
        TypeKind::State => "state",
        TypeKind::Event => "event",
        TypeKind::Variable => "variable",
        _ => "link",
    }
}

impl Records<'_, '_> {
    /// The type that `token` names, if possible the one that is defined under `parent`.
    pub fn find_type(&mut self, token: Token<'_>, parent: Option<TypeId>) -> Option<TypeId> {
        let under = parent.and_then(|parent| self.known.types_under.get(parent, token));
        under.or_else(|| self.known.types.get((), token)).or_else(|| {
            self.known
                .type_names
                .get((), token)
                .inspect(|_| self.note_name_for_alias("type", token))
        })
    }

    #[inline(always)]
    pub fn find_container(&mut self, token: Token<'_>) -> Option<ContainerId> {
        self.known.containers.get((), token).or_else(|| self.container_by_name(token))
    }

    #[cold]
    fn container_by_name(&mut self, name: Token<'_>) -> Option<ContainerId> {
        let found = self.known.container_names.get((), name);
        found.inspect(|_| self.note_name_for_alias("container", name))
    }

    fn note_name_for_alias(&mut self, what: &str, token: Token<'_>) {
        self.tracks.log.add(
            RepairKind::NameForAlias,
            format_args!("the {what} {} has an alias; it is found by name", Quoted(token)),
        );
    }

    /// A container type that a definition needs, which is made up if there is none.
    fn container_type(
        &mut self,
        token: Token<'_>,
        parent: Option<TypeId>,
    ) -> Result<TypeId, Refusal> {
        let found = self.find_type(token, parent);
        let is_container =
            |&kind: &TypeId| self.tracks.catalog.types[kind].kind == TypeKind::Container;
        if let Some(kind) = found.filter(is_container) {
            return Ok(kind);
        }
        self.tracks.log.add(
            RepairKind::Undefined,
            format_args!("there is no container type {}; it is added", Quoted(token)),
        );
        let parent = parent.unwrap_or(TypeId::ROOT);
        let kind = self.add_type(new_type(TypeKind::Container, token, parent), parent)?;
        if found.is_none() {
            self.known.types.insert((), token, kind);
        }
        Ok(kind)
    }

    fn add_type(&mut self, definition: TypeDef, parent: TypeId) -> Result<TypeId, Refusal> {
        let depth = self.known.homes[parent].depth + 1;
        if definition.kind == TypeKind::Container && depth > Limit::ContainerDepth.most() {
            return Err(self.tracks.log.past(Limit::ContainerDepth));
        }
        self.known.homes.push(Home { parent, depth });
        Ok(self.tracks.catalog.types.push(definition))
    }

    pub fn define_type(&mut self, kind: TypeKind, fields: &Fields<'_>) -> Result<(), Refusal> {
        let (name, alias) = fields.name_and_alias();
        let parent = self.container_type(fields.get(Field::Type), None)?;
        let mut definition = new_type(kind, name, parent);
        definition.color = self.color(fields).unwrap_or(definition.color);
        if kind == TypeKind::Link {
            definition.on = Some(self.container_type(fields.get(Field::From), None)?);
            definition.to = Some(self.container_type(fields.get(Field::To), None)?);
        }
        if self.known.types.get((), alias).is_some() {
            self.tracks.log.add(
                RepairKind::DefinedTwice,
                format_args!("the type {}; the later definition holds", Quoted(alias)),
            );
            self.forget_lookups();
        }
        let is_same = |&earlier: &TypeId| self.tracks.catalog.types[earlier] == definition;
        let id = match self.known.types_under.get(parent, alias).filter(is_same) {
            Some(earlier) => earlier,
            None => self.add_type(definition, parent)?,
        };
        self.known.types.insert((), alias, id);
        self.known.types_under.insert(parent, alias, id);
        self.known.type_names.insert((), name, id);
        Ok(())
    }

    fn color(&mut self, fields: &Fields<'_>) -> Option<Color> {
        let text = fields.optional(Field::Color)?.text();
        let color = numbers::color(&text);
        if color.is_none() && !text.is_empty() {
            self.tracks.log.add(
                RepairKind::BadColor,
                format_args!("{} is not `\"r g b\"`; another is chosen", Quoted(text)),
            );
        }
        color
    }

    pub fn define_value(&mut self, fields: &Fields<'_>) {
        let ((name, alias), token) = (fields.name_and_alias(), fields.get(Field::Type));
        let Some(owner) = self.find_type(token, None) else {
            return self
                .skip(RepairKind::Undefined, format_args!("there is no type {}", Quoted(token)));
        };
        let kind = self.tracks.catalog.types[owner].kind;
        if matches!(kind, TypeKind::Container | TypeKind::Variable) {
            return self.skip(
                RepairKind::WrongType,
                format_args!("the {} type {} has no values", kind_name(kind), Quoted(token)),
            );
        }
        let (color, earlier) = (self.color(fields), self.known.values.get(owner, alias));
        if earlier.is_some() {
            self.tracks.log.add(
                RepairKind::DefinedTwice,
                format_args!("the value {}; the later definition holds", Quoted(alias)),
            );
            self.forget_lookups();
        }
        let is_same = |&value: &ValueId| self.tracks.catalog.values[value].name == name.text();
        let value = earlier.filter(is_same).unwrap_or_else(|| self.add_value(owner, name));
        let definition = &mut self.tracks.catalog.values[value];
        (definition.color, definition.on_demand) = (color.unwrap_or(definition.color), false);
        self.known.values.insert(owner, alias, value);
        self.known.value_names.insert(owner, name, value);
    }

    fn add_value(&mut self, owner: TypeId, name: Token<'_>) -> ValueId {
        let name = name.text();
        let color = Color::for_name(&name);
        self.tracks.catalog.values.push(ValueDef { owner, name, color, on_demand: true })
    }

    /// Values need not be defined: a token that is no alias is the value's name.
    #[inline(always)]
    pub fn value(&mut self, owner: TypeId, token: Token<'_>) -> ValueId {
        self.known.values.get(owner, token).unwrap_or_else(|| self.value_by_name(owner, token))
    }

    #[cold]
    fn value_by_name(&mut self, owner: TypeId, name: Token<'_>) -> ValueId {
        let named = self.known.value_names.get(owner, name);
        let value = named.unwrap_or_else(|| self.add_value(owner, name));
        self.known.values.insert(owner, name, value);
        value
    }

    pub fn create(&mut self, time: f64, fields: &Fields<'_>) -> Result<(), Refusal> {
        let (name, alias) = fields.name_and_alias();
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
        let rank = text.strip_prefix("rank-").and_then(|rank| rank.parse().ok());
        let rank = rank.filter(|&rank| rank < MAX_RANK).map(WorldRank);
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
}

fn new_type(kind: TypeKind, name: Token<'_>, parent: TypeId) -> TypeDef {
    let name = name.text();
    let color = Color::for_name(&name);
    // The catalog has no place for a link type's owner, so it can only be written where it is used.
    let origin = if kind == TypeKind::Link { Origin::RunTime } else { Origin::Derived };
    TypeDef { kind, name, on: Some(parent), to: None, color, origin }
}
