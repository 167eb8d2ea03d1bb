//! The records that define types and values, and how later ones refer to them.

use instr_trace::formats::paje::model::NOTE_TYPE;
use instr_trace::model::{
    Color, ContainerId, IdVec, Note, Origin, Role, TypeDef, TypeId, TypeKind, ValueDef, ValueId,
};

use super::fields::Fields;
use super::header::Field;
use super::lines::Token;
use super::names::Names;
use super::numbers;
use super::records::Records;
use crate::input::dialect::{Writer, operation_named};
use crate::input::text::Quoted;
use crate::input::{Limit, ReadError, RepairKind};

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
    pub container_names: Names<ContainerId>,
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

    pub fn note_name_for_alias(&mut self, what: &str, token: Token<'_>) {
        self.tracks.log.add(
            RepairKind::NameForAlias,
            format_args!("the {what} {} has an alias; it is found by name", Quoted(token)),
        );
    }

    /// A container type that a definition needs, which is made up if there is none.
    pub fn container_type(
        &mut self,
        token: Token<'_>,
        parent: Option<TypeId>,
    ) -> Result<TypeId, ReadError> {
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

    pub fn add_type(&mut self, definition: TypeDef, parent: TypeId) -> Result<TypeId, ReadError> {
        let depth = self.known.homes[parent].depth + 1;
        if definition.kind == TypeKind::Container && depth > Limit::ContainerDepth.most() {
            return Err(self.tracks.log.past(Limit::ContainerDepth));
        }
        self.known.homes.push(Home { parent, depth });
        Ok(self.tracks.catalog.types.push(definition))
    }

    pub fn define_type(&mut self, kind: TypeKind, fields: &Fields<'_>) -> Result<(), ReadError> {
        let (name, alias) = fields.name_and_alias(&mut self.tracks.log);
        if name.bytes() == NOTE_TYPE.as_bytes() {
            return Ok(());
        }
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
        if Writer::may_define(&name.text())
            && let Some(writer) = Writer::of_types(&self.tracks.catalog)
        {
            self.tracks.recognise(writer);
        }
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
        let ((name, alias), token) =
            (fields.name_and_alias(&mut self.tracks.log), fields.get(Field::Type));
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
        if earlier.is_none() && self.known.values.get(owner, name).is_some() {
            self.tracks.log.remark("pj_dump refuses a value whose name is the alias of another");
        } else if earlier.is_none() && self.known.value_names.get(owner, name).is_some() {
            self.tracks
                .log
                .remark("pj_dump refuses two values of one type that have the same name");
        }
        let is_same = |&value: &ValueId| self.tracks.catalog.values[value].name == name.text();
        let value = earlier.filter(is_same).unwrap_or_else(|| self.add_value(owner, name));
        let definition = &mut self.tracks.catalog.values[value];
        (definition.color, definition.on_demand) = (color.unwrap_or(definition.color), false);
        self.known.values.insert(owner, alias, value);
        self.known.value_names.insert(owner, name, value);
        if let Some(writer) = Writer::of_alias(&alias.text()) {
            self.tracks.recognise(writer);
            // Its names are words such as `Receiving`, and its aliases name the calls.
            if let Some(operation) = operation_named(&alias.text()) {
                self.tracks.note(Note::Role(value, Role::InferredOperation(operation)));
            }
        }
    }

    fn add_value(&mut self, owner: TypeId, name: Token<'_>) -> ValueId {
        let name = name.text();
        let color = Color::for_name(&name);
        self.tracks.catalog.values.push(ValueDef {
            owner,
            name,
            color,
            on_demand: true,
            short_name: None,
        })
    }

    /// Values need not be defined: a token that is no alias is the value's name.
    #[inline(always)]
    pub fn value(&mut self, owner: TypeId, token: Token<'_>) -> ValueId {
        self.known.values.get(owner, token).unwrap_or_else(|| self.value_by_name(owner, token))
    }

    #[cold]
    fn value_by_name(&mut self, owner: TypeId, name: Token<'_>) -> ValueId {
        self.tracks.log.check_encoding(name);
        let named = self.known.value_names.get(owner, name);
        let value = named.unwrap_or_else(|| self.add_value(owner, name));
        self.known.values.insert(owner, name, value);
        value
    }
}

pub(super) fn new_type(kind: TypeKind, name: Token<'_>, parent: TypeId) -> TypeDef {
    let name = name.text();
    let color = Color::for_name(&name);
    // The catalog has no place for a link type's owner, so it can only be written where it is used.
    let origin = if kind == TypeKind::Link { Origin::RunTime } else { Origin::Derived };
    TypeDef { kind, name, on: Some(parent), to: None, color, origin }
}
