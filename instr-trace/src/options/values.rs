//! The types of options' values, and how they are option_enum.

use std::path::PathBuf;
use std::time::Duration;

use super::CounterKind;

/// The type of an option's value.
pub(super) trait FromText: Sized {
    /// A short description of the allowed values, for the help.
    const VALUES: &str;

    fn parse(text: &str) -> Option<Self>;

    /// A full description of the allowed values, for error messages.
    fn allowed() -> String {
        Self::VALUES.into()
    }

    fn from_text(text: &str) -> Result<Self, String> {
        Self::parse(text).ok_or_else(|| format!("expected {}, found `{text}`", Self::allowed()))
    }
}

/// How the time between a rank's operations becomes the `compute` lines of a TI trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Compute {
    /// The CPU time of the rank's thread. This is the default under real time: unlike wall time,
    /// it doesn't grow when ranks share a core.
    CpuTime,
    /// The tracer's clock, real or simulated. This is the default under simulated time.
    Clock,
    /// Nothing is measured. Only the amounts of `op = "compute"` are written.
    Declared,
}

/// How collectives are made of messages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Algorithms {
    /// As real MPIs make them.
    Tuned,
    /// As SimGrid does by default.
    Simgrid,
}

/// The spelling of TI actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum TiDialect {
    /// The default, which SimGrid replays from 3.32 on.
    Current,
    /// The dialect of SimGrid 3.17, with `Isend` and `waitAll` and no tags.
    Of2017,
}

/// The number of decimals that times are written with.
#[derive(Clone, Copy, Debug)]
pub struct Precision(pub u32);

/// The speed of a host, in flop/s.
#[derive(Clone, Copy, Debug)]
pub struct HostSpeed(pub f64);

/// How long to wait for other ranks.
#[derive(Clone, Copy, Debug)]
pub struct Timeout(pub Duration);

/// What an output is written as.
#[derive(Clone, Debug, PartialEq)]
pub enum FormatName {
    /// A Paje file.
    Paje,
    /// A time-independent trace, which SimGrid replays.
    Ti,
    /// A Perfetto trace.
    Perfetto,
    /// A graph of the platform.
    Graphviz,
    /// A plug-in's format. Whether one has this name is checked later.
    Plugin(String),
}

impl FormatName {
    /// The name under which it is registered.
    pub const fn as_str(&self) -> &str {
        match self {
            Self::Paje => "paje",
            Self::Ti => "ti",
            Self::Perfetto => "perfetto",
            Self::Graphviz => "graphviz",
            Self::Plugin(name) => name.as_str(),
        }
    }
}

/// The performance counters to record.
#[derive(Clone, Debug, Default)]
pub struct Counters(pub Vec<CounterKind>);

/// A number of stack frames.
#[derive(Clone, Copy, Debug)]
pub struct CallDepth(pub usize);

/// Gives each variant of an option's enum its text, for parsing and printing.
macro_rules! option_enum {
    ($kind:ident: $first:ident = $first_text:literal $(, $variant:ident = $text:literal)*) => {
        impl $kind {
            /// The value as an option spells it.
            pub fn text(self) -> &'static str {
                match self {
                    Self::$first => $first_text,
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl FromText for $kind {
            const VALUES: &str = concat!($first_text $(, " or ", $text)*);

            fn parse(text: &str) -> Option<Self> {
                [Self::$first $(, Self::$variant)*].into_iter().find(|value| value.text() == text)
            }
        }
    };
}

option_enum!(Compute: CpuTime = "cpu-time", Clock = "clock", Declared = "declared");
option_enum!(Algorithms: Tuned = "tuned", Simgrid = "simgrid");
option_enum!(TiDialect: Current = "current", Of2017 = "2017");

impl FromText for bool {
    const VALUES: &str = "yes or no";

    fn parse(text: &str) -> Option<Self> {
        match text.to_ascii_lowercase().as_str() {
            "yes" | "on" | "true" | "1" => Some(true),
            "no" | "off" | "false" | "0" => Some(false),
            _ => None,
        }
    }

    fn allowed() -> String {
        "yes or no, on or off, true or false, or 1 or 0".into()
    }
}

impl FromText for Precision {
    const VALUES: &str = "a whole number from 0 to 18";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|&decimals| decimals <= 18).map(Self)
    }
}

impl FromText for CallDepth {
    const VALUES: &str = "a whole number from 1 to 64";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|depth| (1..=64).contains(depth)).map(Self)
    }
}

impl FromText for HostSpeed {
    const VALUES: &str = "a number above 0";

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|speed: &f64| speed.is_finite() && *speed > 0.0).map(Self)
    }
}

impl FromText for Timeout {
    const VALUES: &str = "a number above 0";

    fn parse(text: &str) -> Option<Self> {
        let time = Duration::try_from_secs_f64(text.parse().ok()?).ok()?;
        (!time.is_zero()).then_some(Self(time))
    }
}

impl FromText for FormatName {
    const VALUES: &str = "Paje, TI, Perfetto, Parquet or a plug-in's format";

    fn parse(text: &str) -> Option<Self> {
        let mut built_in = [Self::Paje, Self::Ti, Self::Perfetto].into_iter();
        let found = built_in.find(|format| text.eq_ignore_ascii_case(format.as_str()));
        Some(found.unwrap_or_else(|| Self::Plugin(text.into())))
    }
}

impl FromText for Counters {
    const VALUES: &str = "names of counters, separated by commas";

    fn parse(text: &str) -> Option<Self> {
        let mut counters = Vec::new();
        for name in text.split(',').map(str::trim).filter(|name| !name.is_empty()) {
            let kind = CounterKind::all().find(|kind| kind.name() == name)?;
            counters.extend((!counters.contains(&kind)).then_some(kind));
        }
        Some(Self(counters))
    }

    fn allowed() -> String {
        let names: Vec<_> = CounterKind::all().map(CounterKind::name).collect();
        format!("some of {}", names.join(", "))
    }
}

impl FromText for PathBuf {
    const VALUES: &str = "a path";

    fn parse(text: &str) -> Option<Self> {
        (!text.is_empty()).then(|| text.into())
    }
}

impl FromText for String {
    const VALUES: &str = "any text";

    fn parse(text: &str) -> Option<Self> {
        Some(text.into())
    }
}

impl<T: FromText> FromText for Option<T> {
    const VALUES: &str = T::VALUES;

    fn parse(text: &str) -> Option<Self> {
        T::parse(text).map(Some)
    }

    fn allowed() -> String {
        T::allowed()
    }
}
