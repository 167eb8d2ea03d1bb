//! What was wrong with a trace, where, and what was done about it.

use std::collections::BTreeMap;
use std::fmt;

use super::read_error::{Limit, LinePrefix, ReadError};
use super::text::Quoted;
use crate::terminal;

/// How many repairs of each kind are kept. The others are counted.
const KEPT: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The file is valid, but PajeNG or ViTE stumbles on it.
    Remark,
    /// The file is valid, but what is read of it is not all that was meant.
    Warning,
    /// The file is invalid.
    Fault,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RepairKind {
    BrokenHeader,
    UnknownRecord,
    TooFewFields,
    TooManyFields,
    OpenQuote,
    BadEvent,
    BadNumber,
    BadColor,
    Undefined,
    NameForAlias,
    DefinedTwice,
    WrongType,
    TimeGoesBack,
    AfterDestroy,
    PopWithoutPush,
    ChangeWithoutSet,
    HalfLink,
    KeyReused,
    LinkValuesDiffer,
    CutShort,
    DamagedJournal,
    DamagedTable,
    Reported,
    OtherFile,
    NotUtf8,
    Unportable,
}

impl RepairKind {
    pub fn severity(self) -> Severity {
        match self {
            Self::Unportable => Severity::Remark,
            Self::Reported | Self::OtherFile | Self::NotUtf8 => Severity::Warning,
            _ => Severity::Fault,
        }
    }
}

impl fmt::Display for RepairKind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::BrokenHeader => "broken header",
            Self::UnknownRecord => "unknown record",
            Self::TooFewFields => "too few fields",
            Self::TooManyFields => "too many fields",
            Self::OpenQuote => "open quote",
            Self::BadEvent => "bad event",
            Self::BadNumber => "bad number",
            Self::BadColor => "bad colour",
            Self::Undefined => "undefined name",
            Self::NameForAlias => "name instead of alias",
            Self::DefinedTwice => "defined twice",
            Self::WrongType => "wrong type",
            Self::TimeGoesBack => "time goes back",
            Self::AfterDestroy => "destroyed container",
            Self::PopWithoutPush => "pop without push",
            Self::ChangeWithoutSet => "change without set",
            Self::HalfLink => "incomplete link",
            Self::KeyReused => "key used twice",
            Self::LinkValuesDiffer => "link with two values",
            Self::CutShort => "cut short",
            Self::DamagedJournal => "damaged journal",
            Self::DamagedTable => "damaged table",
            Self::Reported => "reported by the tracer",
            Self::OtherFile => "other file",
            Self::NotUtf8 => "not UTF-8",
            Self::Unportable => "not portable",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Repair {
    /// Counted from 1. A journal has no lines, and gives 0.
    pub line: u64,
    pub kind: RepairKind,
    /// What was found, and what was done.
    pub detail: String,
}

impl fmt::Display for Repair {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            formatter,
            "{}{}: {}",
            LinePrefix(self.line),
            self.kind,
            terminal::Plain(&self.detail)
        )
    }
}

/// The first few repairs of each kind, and how many there were.
#[derive(Clone, Debug, Default)]
pub struct Repairs {
    /// By line.
    first: Vec<Repair>,
    counts: BTreeMap<RepairKind, u64>,
}

impl Repairs {
    pub fn total(&self) -> u64 {
        self.counts.values().sum()
    }

    pub fn iter(&self) -> impl Iterator<Item = &Repair> {
        self.first.iter()
    }

    pub fn counts(&self) -> impl Iterator<Item = (RepairKind, u64)> {
        self.counts.iter().map(|(&kind, &count)| (kind, count))
    }
}

/// Takes the repairs while a file is read.
#[derive(Default)]
pub(super) struct Log<'a> {
    /// The line that is being read.
    pub line: u64,
    pub repairs: Repairs,
    listener: Option<&'a mut dyn FnMut(&Repair)>,
    remarks: Vec<String>,
}

impl<'a> Log<'a> {
    pub fn telling(listener: &'a mut dyn FnMut(&Repair)) -> Self {
        Self { listener: Some(listener), ..Self::default() }
    }

    /// Whether somebody wants to hear of every fault, even those that cost nothing to ignore.
    pub fn is_thorough(&self) -> bool {
        self.listener.is_some()
    }

    pub fn add(&mut self, kind: RepairKind, detail: fmt::Arguments<'_>) {
        self.add_at(self.line, kind, detail);
    }

    #[cold]
    pub fn add_at(&mut self, line: u64, kind: RepairKind, detail: fmt::Arguments<'_>) {
        let repair = || Repair { line, kind, detail: detail.to_string() };
        if let Some(listener) = &mut self.listener {
            listener(&repair());
        }
        let Repairs { first, counts } = &mut self.repairs;
        let count = counts.entry(kind).or_default();
        *count += 1;
        if *count <= KEPT as u64 {
            first.insert(first.partition_point(|earlier| earlier.line <= line), repair());
        }
    }

    /// Tells the listener, once, of something that only other readers mind.
    #[cold]
    pub fn remark(&mut self, text: &str) {
        if let Some(listener) =
            self.listener.as_mut().filter(|_| self.remarks.iter().all(|old| old != text))
        {
            self.remarks.push(text.into());
            listener(&Repair {
                line: self.line,
                kind: RepairKind::Unportable,
                detail: text.into(),
            });
        }
    }

    /// Warns if a name is in another encoding.
    pub fn check_encoding(&mut self, name: impl AsRef<[u8]>) {
        if str::from_utf8(name.as_ref()).is_err() {
            let cure = "for its own letters, convert the file with `iconv`";
            self.add(
                RepairKind::NotUtf8,
                format_args!("a name is read as {}; {cure}", Quoted(name)),
            );
        }
    }

    pub fn past(&self, limit: Limit) -> ReadError {
        ReadError::PastLimit { line: self.line, limit }
    }
}
