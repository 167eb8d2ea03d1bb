//! The entries of the catalog stream: all that a reader needs besides the records.

use std::path::{Path, PathBuf};

use super::codec::{Decoder, Encoder, coded};
use super::definition;
use crate::journal::{Alignment, FileIdentity, Member};
use crate::model::{Definition, SiteId, Time};
use crate::os::files;
use crate::report::ProblemKind;

/// A file that the tracer means to write.
#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    /// The name of its format.
    pub format: String,
    /// Its absolute path.
    pub path: PathBuf,
}

impl Output {
    /// Its format and its path.
    pub fn as_pair(&self) -> (&str, &Path) {
        (&self.format, &self.path)
    }
}

/// One item of a journal's catalog stream.
#[derive(Clone, Debug)]
pub enum Entry {
    /// A type, value, call site, layout, container or communicator.
    Definition(Definition),
    /// An option that was set.
    Setting {
        /// The option's name.
        name: String,
        /// Its value, as text.
        value: String,
    },
    /// A file to write when the trace ends.
    Output(Output),
    /// The tracer's clock is simulated.
    Simulated,
    /// The tracer was flushed or finished: at this simulated time, or at the last reading of the
    /// real clock.
    End(Time),
    /// The file that the journal was created as.
    FileIdentity(FileIdentity),
    /// The process is a rank of a run.
    Member(Member),
    /// A comparison of the rank's clock with that of rank 0.
    Alignment(Alignment),
    /// A problem with calls that left no record, with its count when the tracer finished.
    Finding {
        /// The kind of problem.
        kind: ProblemKind,
        /// The call site where it arose.
        site: SiteId,
        /// How often it arose there.
        count: u64,
        /// What happened the first time.
        description: String,
    },
}

/// Why an entry can't be used although its checksum is right.
pub(crate) enum Unreadable {
    /// A later release wrote it.
    Unknown(String),
    Malformed,
}

coded! {
    pub(in crate::journal) enum Tag {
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
        FileIdentity = 11,
        Finding = 12,
        Member = 13,
        Alignment = 14,
    }
}

impl Entry {
    pub(super) fn encode(&self) -> Encoder {
        let mut out = Encoder::default();
        match self {
            Self::Definition(definition) => definition::encode(&mut out, definition),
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
            Self::FileIdentity(file_identity) => {
                out.byte(Tag::FileIdentity as u8);
                out.unsigned(file_identity.process.into());
                encode_path(&mut out, &file_identity.path);
                file_identity.identity.iter().for_each(|&part| out.unsigned(part));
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

    /// Decodes an entry. Bytes after the known fields are ignored, so that a later release can add
    /// fields. `unknown` is called for a part that this release doesn't know and leaves out.
    pub(crate) fn decode(bytes: &[u8], unknown: impl FnOnce(String)) -> Result<Self, Unreadable> {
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
        Some(match tag {
            Tag::Setting => {
                Self::Setting { name: input.text()?.into(), value: input.text()?.into() }
            }
            Tag::Output => {
                Self::Output(Output { format: input.text()?.into(), path: decode_path(input)? })
            }
            Tag::Simulated => Self::Simulated,
            Tag::End => Self::End(Time::from_seconds(input.float()?)?),
            Tag::FileIdentity => Self::FileIdentity(FileIdentity {
                process: input.small()?,
                path: decode_path(input)?,
                identity: [input.unsigned()?, input.unsigned()?],
            }),
            Tag::Member => Self::Member(Member::decode(input)?),
            Tag::Alignment => Self::Alignment(Alignment::decode(input)?),
            Tag::Finding => {
                let name = input.text()?;
                Self::Finding {
                    kind: known(ProblemKind::named(name), "problem", name, unknown)?,
                    site: SiteId(input.small()?),
                    // Counts are added up, and must not overflow.
                    count: input.unsigned()?.min(1 << 40),
                    description: input.text()?.into(),
                }
            }
            _ => Self::Definition(definition::decode(tag, input, unknown)?),
        })
    }
}

/// Passes `found` on. If it is `None`, describes the name in `unknown`: only a later release has
/// it.
pub(super) fn known<T>(
    found: Option<T>,
    what: &str,
    name: &str,
    unknown: &mut Option<String>,
) -> Option<T> {
    *unknown = found.is_none().then(|| format!("the {what} {name:?}"));
    found
}

pub(super) fn encode_path(out: &mut Encoder, path: &Path) {
    let bytes = path.as_os_str().as_encoded_bytes();
    out.unsigned(bytes.len() as u64);
    bytes.iter().for_each(|&byte| out.byte(byte));
}

pub(super) fn decode_path(input: &mut Decoder<'_>) -> Option<PathBuf> {
    input.list(Decoder::byte).map(files::path_from_bytes)
}
