//! The entries of the catalog stream: all that a reader needs besides the records.

use std::path::PathBuf;

use super::codec::{Decoder, Encoder, coded};
use crate::model::{
    Color, CommunicatorDef, ContainerDef, ContainerId, Definition, FieldDef, FieldKind, LayoutDef,
    Origin, SiteDef, Time, TypeDef, TypeId, TypeKind, ValueDef, WorldRank,
};
use crate::registry;

/// A file that the tracer means to write.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Output {
    pub format: String,
    pub path: PathBuf,
}

#[derive(Clone, Debug)]
pub(crate) enum Entry {
    Definition(Definition),
    Setting {
        name: String,
        value: String,
    },
    Output(Output),
    /// The tracer's clock is simulated.
    Simulated,
    /// The tracer was flushed or finished: at this simulated time, or at the last reading of the
    /// real clock.
    End(Time),
}

coded! {
    enum Tag {
        Type = 1,
        Value = 2,
        Site = 3,
        Layout = 4,
        Container = 5,
        Communicator = 6,
        Setting = 7,
        Output = 8,
        Simulated = 9,
        End = 10,
    }
}

/// Stored as their places in these lists.
const TYPE_KINDS: [TypeKind; 5] =
    [TypeKind::Container, TypeKind::State, TypeKind::Event, TypeKind::Variable, TypeKind::Link];
const ORIGINS: [Origin; 4] = [Origin::Derived, Origin::BuiltIn, Origin::RunTime, Origin::Category];
const FIELD_KINDS: [FieldKind; 3] = [FieldKind::Integer, FieldKind::Float, FieldKind::Text];

impl Entry {
    pub(super) fn encode(&self) -> Encoder {
        let mut out = Encoder::default();
        match self {
            Self::Definition(definition) => encode_definition(&mut out, definition),
            Self::Setting { name, value } => {
                out.byte(Tag::Setting as u8);
                out.text(name);
                out.text(value);
            }
            Self::Output(output) => {
                out.byte(Tag::Output as u8);
                out.text(&output.format);
                out.text(&output.path.to_string_lossy());
            }
            Self::Simulated => out.byte(Tag::Simulated as u8),
            Self::End(time) => {
                out.byte(Tag::End as u8);
                out.float(time.seconds());
            }
        }
        out
    }

    pub(super) fn decode(bytes: &[u8]) -> Option<Self> {
        let input = &mut Decoder(bytes);
        let definition = match Tag::from_code(input.byte()?)? {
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
            }),
            Tag::Site => Definition::Site(SiteDef {
                function: input.text()?.to_owned().into(),
                file: input.text()?.to_owned().into(),
                line: input.small()?,
                operation: registry::operation(input.text()?),
            }),
            Tag::Layout => Definition::Layout(LayoutDef {
                name: input.text()?.into(),
                on_demand: input.byte()? != 0,
                fields: decode_list(input, |input| {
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
                members: decode_list(input, |input| input.small().map(WorldRank))?,
            }),
            Tag::Setting => {
                let name = input.text()?.into();
                return Some(Self::Setting { name, value: input.text()?.into() });
            }
            Tag::Output => {
                let format = input.text()?.into();
                return Some(Self::Output(Output { format, path: input.text()?.into() }));
            }
            Tag::Simulated => return Some(Self::Simulated),
            Tag::End => return Time::from_seconds(input.float()?).map(Self::End),
        };
        Some(Self::Definition(definition))
    }
}

fn encode_definition(out: &mut Encoder, definition: &Definition) {
    match definition {
        Definition::Type(kind) => {
            out.byte(Tag::Type as u8);
            out.byte(kind.kind as u8);
            out.text(&kind.name);
            encode_optional(out, kind.on.map(|on| on.0));
            encode_optional(out, kind.to.map(|to| to.0));
            encode_color(out, kind.color);
            out.byte(kind.origin as u8);
        }
        Definition::Value(value) => {
            out.byte(Tag::Value as u8);
            out.unsigned(value.owner.0.into());
            out.text(&value.name);
            encode_color(out, value.color);
            out.byte(value.on_demand.into());
        }
        Definition::Site(site) => {
            out.byte(Tag::Site as u8);
            out.text(&site.function);
            out.text(&site.file);
            out.unsigned(site.line.into());
            out.text(site.operation.map_or("", |operation| operation.name));
        }
        Definition::Layout(layout) => {
            out.byte(Tag::Layout as u8);
            out.text(&layout.name);
            out.byte(layout.on_demand.into());
            out.unsigned(layout.fields.len() as u64);
            for field in &layout.fields {
                out.byte(field.kind as u8);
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
    Some(Color([input.small()?, input.small()?, input.small()?].map(f32::from_bits)))
}

fn decode_list<'a, T>(
    input: &mut Decoder<'a>,
    item: impl Fn(&mut Decoder<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    (0..input.unsigned()?).map(|_| item(input)).collect()
}
