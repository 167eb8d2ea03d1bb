//! The entries of the catalog stream: all that a reader needs besides the records.

use std::path::{Path, PathBuf};

use super::codec::{Decoder, Encoder, coded};
use super::{Alignment, Birthplace, Member};
use crate::model::{
    Color, CommunicatorDef, ContainerDef, ContainerId, Definition, FieldDef, FieldKind, LayoutDef,
    Origin, SiteDef, SiteId, Time, TypeDef, TypeId, TypeKind, ValueDef, WorldRank,
};
use crate::os::files;
use crate::registry;
use crate::report::ProblemKind;

/// A file that the tracer means to write.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Output {
    pub format: String,
    pub path: PathBuf,
}

impl Output {
    pub fn as_pair(&self) -> (&str, &Path) {
        (&self.format, &self.path)
    }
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
    Birthplace(Birthplace),
    /// The process is a rank of a run.
    Member(Member),
    Alignment(Alignment),
    /// A problem of calls that leave no record, as it stood at the finish.
    Finding {
        kind: ProblemKind,
        site: SiteId,
        count: u64,
        description: String,
    },
}

/// Why an entry that has its checksum can't be used.
pub(super) enum Unreadable {
    /// A later release wrote it.
    Unknown(String),
    Malformed,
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
        Birthplace = 11,
        Finding = 12,
        Member = 13,
        Alignment = 14,
    }
}

// Each is stored as its place in its list, so a list may only grow at its end.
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
                encode_path(&mut out, &output.path);
            }
            Self::Simulated => out.byte(Tag::Simulated as u8),
            Self::End(time) => {
                out.byte(Tag::End as u8);
                out.float(time.seconds());
            }
            Self::Birthplace(birthplace) => {
                out.byte(Tag::Birthplace as u8);
                out.unsigned(birthplace.process.into());
                encode_path(&mut out, &birthplace.path);
                birthplace.identity.iter().for_each(|&part| out.unsigned(part));
            }
            Self::Member(member) => {
                out.byte(Tag::Member as u8);
                member.encode(&mut out);
            }
            Self::Alignment(alignment) => {
                out.byte(Tag::Alignment as u8);
                alignment.encode(&mut out);
            }
            Self::Finding { kind, site, count, description } => {
                out.byte(Tag::Finding as u8);
                out.text(kind.name());
                out.unsigned(site.0.into());
                out.unsigned(*count);
                out.text(description);
            }
        }
        out
    }

    /// Bytes after the known fields are ignored, so that a later release can add some. `unknown`
    /// hears of parts that the entry does without.
    pub(super) fn decode(bytes: &[u8], unknown: impl FnOnce(String)) -> Result<Self, Unreadable> {
        let input = &mut Decoder(bytes);
        let code = input.byte().ok_or(Unreadable::Malformed)?;
        let tag = Tag::from_code(code)
            .ok_or_else(|| Unreadable::Unknown(format!("entries of tag {code}")))?;
        let mut name = None;
        match (Self::decode_fields(tag, input, &mut name), name) {
            (Some(entry), name) => Ok(entry).inspect(|_| name.map_or((), unknown)),
            (None, name) => Err(name.map_or(Unreadable::Malformed, Unreadable::Unknown)),
        }
    }

    fn decode_fields(
        tag: Tag,
        input: &mut Decoder<'_>,
        unknown: &mut Option<String>,
    ) -> Option<Self> {
        let definition = match tag {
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
                operation: match input.text()? {
                    "" => None,
                    name => known(registry::operation(name), "operation", name, unknown),
                },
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
                return Some(Self::Output(Output { format, path: decode_path(input)? }));
            }
            Tag::Simulated => return Some(Self::Simulated),
            Tag::End => return Time::from_seconds(input.float()?).map(Self::End),
            Tag::Birthplace => {
                let (process, path) = (input.small()?, decode_path(input)?);
                let identity = [input.unsigned()?, input.unsigned()?];
                return Some(Self::Birthplace(Birthplace { process, path, identity }));
            }
            Tag::Member => return Member::decode(input).map(Self::Member),
            Tag::Alignment => return Alignment::decode(input).map(Self::Alignment),
            Tag::Finding => {
                let name = input.text()?;
                let kind = known(ProblemKind::named(name), "problem", name, unknown)?;
                // Counts are added up, and must not overflow.
                let (site, count) = (SiteId(input.small()?), input.unsigned()?.min(1 << 40));
                return Some(Self::Finding {
                    kind,
                    site,
                    count,
                    description: input.text()?.into(),
                });
            }
        };
        Some(Self::Definition(definition))
    }
}

fn encode_definition(out: &mut Encoder, definition: &Definition) {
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

fn known<T>(found: Option<T>, what: &str, name: &str, unknown: &mut Option<String>) -> Option<T> {
    *unknown = found.is_none().then(|| format!("the {what} {name:?}"));
    found
}

fn place_in<T: PartialEq>(list: &[T], item: T) -> u8 {
    list.iter().take_while(|&other| *other != item).count() as u8
}

fn encode_path(out: &mut Encoder, path: &Path) {
    let bytes = path.as_os_str().as_encoded_bytes();
    out.unsigned(bytes.len() as u64);
    bytes.iter().for_each(|&byte| out.byte(byte));
}

fn decode_path(input: &mut Decoder<'_>) -> Option<PathBuf> {
    decode_list(input, Decoder::byte).map(files::path_from_bytes)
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

fn decode_list<'a, T>(
    input: &mut Decoder<'a>,
    item: impl Fn(&mut Decoder<'a>) -> Option<T>,
) -> Option<Vec<T>> {
    (0..input.unsigned()?).map(|_| item(input)).collect()
}
