//! The entries that define types, values, call sites, layouts, containers and communicators.

use super::codec::{Decoder, Encoder};
use super::entry::{Tag, decode_path, encode_path, known};
use crate::model::{Caller, CodeAddress, Operation};
use crate::model::{
    Color, CommunicatorDef, ContainerDef, ContainerId, Definition, FieldDef, FieldKind, LayoutDef,
    Origin, SiteDef, TypeDef, TypeId, TypeKind, ValueDef, WorldRank,
};

// Each value is stored as its index in its list, so a list may only grow at its end.
pub(super) const TYPE_KINDS: [TypeKind; 5] =
    [TypeKind::Container, TypeKind::State, TypeKind::Event, TypeKind::Variable, TypeKind::Link];
pub(super) const ORIGINS: [Origin; 4] =
    [Origin::Derived, Origin::BuiltIn, Origin::RunTime, Origin::Category];
pub(super) const FIELD_KINDS: [FieldKind; 3] =
    [FieldKind::Integer, FieldKind::Float, FieldKind::Text];

pub(super) fn encode(out: &mut Encoder, definition: &Definition) {
    match definition {
        Definition::Type(kind) => {
            out.byte(Tag::Type as u8);
            out.byte(place_in(&TYPE_KINDS, kind.kind));
            out.text(&kind.name);
            encode_optional(out, kind.on.map(|on| on.0));
            encode_optional(out, kind.to.map(|to| to.0));
            encode_color(out, kind.color);
            out.byte(place_in(&ORIGINS, kind.origin));
        }
        Definition::Value(value) => {
            out.byte(Tag::Value as u8);
            out.unsigned(value.owner.0.into());
            out.text(&value.name);
            encode_color(out, value.color);
            out.byte(value.on_demand.into());
            value.short_name.iter().for_each(|name| out.text(name));
        }
        Definition::Site(site) => {
            out.byte(Tag::Site as u8);
            out.text(&site.function);
            out.text(&site.file);
            out.unsigned(site.line.into());
            out.text(site.operation.map_or("", |operation| operation.name));
            if let Caller::Addresses(addresses) = &site.caller {
                out.unsigned(addresses.len() as u64);
                addresses.iter().for_each(|address| encode_address(out, address));
            } else if site.is_scope {
                out.unsigned(0);
                out.byte(true.into());
            }
        }
        Definition::Layout(layout) => {
            out.byte(Tag::Layout as u8);
            out.text(&layout.name);
            out.byte(layout.on_demand.into());
            out.unsigned(layout.fields.len() as u64);
            for field in &layout.fields {
                out.byte(place_in(&FIELD_KINDS, field.kind));
                out.text(&field.name);
            }
        }
        Definition::Container(container) => {
            out.byte(Tag::Container as u8);
            out.unsigned(container.kind.0.into());
            out.unsigned(container.parent.0.into());
            out.text(&container.name);
            encode_optional(out, container.rank.map(|rank| rank.0));
        }
        Definition::Communicator(communicator) => {
            out.byte(Tag::Communicator as u8);
            out.unsigned(communicator.id);
            out.unsigned(communicator.members.len() as u64);
            communicator.members.iter().for_each(|member| out.unsigned(member.0.into()));
        }
    }
}

/// Reads what follows `tag`.
pub(super) fn decode(
    tag: Tag,
    input: &mut Decoder<'_>,
    unknown: &mut Option<String>,
) -> Option<Definition> {
    Some(match tag {
        Tag::Type => Definition::Type(TypeDef {
            kind: *TYPE_KINDS.get(usize::from(input.byte()?))?,
            name: input.text()?.into(),
            on: decode_optional(input)?.map(TypeId),
            to: decode_optional(input)?.map(TypeId),
            color: decode_color(input)?,
            origin: *ORIGINS.get(usize::from(input.byte()?))?,
        }),
        Tag::Value => Definition::Value(ValueDef {
            owner: TypeId(input.small()?),
            name: input.text()?.into(),
            color: decode_color(input)?,
            on_demand: input.byte()? != 0,
            short_name: input.text().filter(|name| !name.is_empty()).map(Into::into),
        }),
        Tag::Site => Definition::Site(SiteDef {
            function: input.text()?.to_owned().into(),
            file: input.text()?.to_owned().into(),
            line: input.small()?,
            operation: match input.text()? {
                "" => None,
                name => known(Operation::find(name), "operation", name, unknown),
            },
            // An entry without the list ends here, or goes on with zeros.
            caller: (input.list(decode_address).filter(|addresses| !addresses.is_empty()))
                .map_or(Caller::Unknown, Caller::Addresses),
            is_scope: input.byte().is_some_and(|flag| flag != 0),
        }),
        Tag::Layout => Definition::Layout(LayoutDef {
            name: input.text()?.into(),
            on_demand: input.byte()? != 0,
            fields: input.list(|input| {
                let kind = *FIELD_KINDS.get(usize::from(input.byte()?))?;
                Some(FieldDef { kind, name: input.text()?.into() })
            })?,
        }),
        Tag::Container => Definition::Container(ContainerDef {
            kind: TypeId(input.small()?),
            parent: ContainerId(input.small()?),
            name: input.text()?.into(),
            rank: decode_optional(input)?.map(WorldRank),
        }),
        Tag::Communicator => Definition::Communicator(CommunicatorDef {
            id: input.unsigned()?,
            members: input.list(|input| input.small().map(WorldRank))?,
        }),
        _ => return None,
    })
}

/// The parts of a definition that give records their meaning. Reading them allocates nothing.
pub(in crate::journal) enum Outline<'a> {
    Value { owner: TypeId, name: &'a str, short_name: Option<&'a str> },
    Site { function: &'a str, operation: &'a str },
    Container { parent: ContainerId, is_rank: bool },
}

impl<'a> Outline<'a> {
    /// `None` for any other entry.
    pub fn of(entry: &'a [u8]) -> Option<Self> {
        let input = &mut Decoder(entry);
        match Tag::from_code(input.byte()?)? {
            Tag::Value => {
                let (owner, name) = (TypeId(input.small()?), input.text()?);
                decode_color(input).zip(input.byte())?;
                Some(Self::Value { owner, name, short_name: input.text() })
            }
            Tag::Site => {
                let (function, _file, _line) = (input.text()?, input.text()?, input.small()?);
                Some(Self::Site { function, operation: input.text()? })
            }
            Tag::Container => {
                let (_kind, parent, _name) = (input.small()?, input.small()?, input.text()?);
                let is_rank = decode_optional(input)?.is_some();
                Some(Self::Container { parent: ContainerId(parent), is_rank })
            }
            _ => None,
        }
    }
}

fn encode_address(out: &mut Encoder, address: &CodeAddress) {
    encode_path(out, &address.module);
    out.unsigned(address.build_id.len() as u64);
    address.build_id.iter().for_each(|&byte| out.byte(byte));
    out.unsigned(address.offset);
}

fn decode_address(input: &mut Decoder<'_>) -> Option<CodeAddress> {
    let (module, build_id) = (decode_path(input)?, input.list(Decoder::byte)?);
    Some(CodeAddress { module, build_id, offset: input.unsigned()? })
}

fn place_in<T: PartialEq>(list: &[T], item: T) -> u8 {
    list.iter().take_while(|&other| *other != item).count() as u8
}

fn encode_optional(out: &mut Encoder, id: Option<u32>) {
    out.unsigned(id.map_or(0, |id| u64::from(id) + 1));
}

fn decode_optional(input: &mut Decoder<'_>) -> Option<Option<u32>> {
    Some(input.small()?.checked_sub(1))
}

fn encode_color(out: &mut Encoder, color: Color) {
    color.0.iter().for_each(|part| out.unsigned(part.to_bits().into()));
}

fn decode_color(input: &mut Decoder<'_>) -> Option<Color> {
    let parts = [input.small()?, input.small()?, input.small()?].map(f32::from_bits);
    parts.iter().all(|part| (0.0..=1.0).contains(part)).then_some(Color(parts))
}
