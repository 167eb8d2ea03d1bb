//! The types of options' values, and how they are spelled.

use std::path::PathBuf;

/// The type of an option's value.
pub(super) trait FromText: Sized {
    /// Fails with what is allowed.
    fn from_text(text: &str) -> Result<Self, String>;
}

fn expected(what: &str, text: &str) -> String {
    format!("expected {what}, found `{text}`")
}

/// How the time between a rank's operations becomes the `compute` lines of a TI trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// The spelling of TI actions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TiDialect {
    /// What SimGrid 3.32 and later replay.
    Current,
    /// That of SimGrid 3.17, with `Isend` and `waitAll` and no tags.
    Of2017,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Precision(pub u32);

/// In flop/s.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HostSpeed(pub f64);

/// Spells the variants of an option's enum.
macro_rules! spelled {
    ($kind:ident: $($variant:ident = $text:literal),+) => {
        impl $kind {
            pub(crate) fn text(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)+
                }
            }
        }

        impl FromText for $kind {
            fn from_text(text: &str) -> Result<Self, String> {
                match text {
                    $($text => Ok(Self::$variant),)+
                    _ => Err(expected(&format!("one of {}", [$($text),+].join(", ")), text)),
                }
            }
        }
    };
}

spelled!(Compute: CpuTime = "cpu-time", Clock = "clock", Declared = "declared");
spelled!(TiDialect: Current = "current", Of2017 = "2017");

impl FromText for bool {
    fn from_text(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "yes" | "on" | "true" | "1" => Ok(true),
            "no" | "off" | "false" | "0" => Ok(false),
            _ => Err(expected("yes or no (or on, off, true, false, 1, 0)", text)),
        }
    }
}

impl FromText for Precision {
    fn from_text(text: &str) -> Result<Self, String> {
        let decimals = text.parse().ok().filter(|&decimals| decimals <= 18);
        decimals.map(Self).ok_or_else(|| expected("a whole number from 0 to 18", text))
    }
}

impl FromText for HostSpeed {
    fn from_text(text: &str) -> Result<Self, String> {
        let speed = text.parse().ok().filter(|speed: &f64| speed.is_finite() && *speed > 0.0);
        speed.map(Self).ok_or_else(|| expected("flop/s above 0, such as 1e9", text))
    }
}

impl FromText for PathBuf {
    fn from_text(text: &str) -> Result<Self, String> {
        if text.is_empty() { Err(expected("a path", text)) } else { Ok(text.into()) }
    }
}

impl<T: FromText> FromText for Option<T> {
    fn from_text(text: &str) -> Result<Self, String> {
        T::from_text(text).map(Some)
    }
}

/// The name of a registered format that `tracing/smpi/format` can choose.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FileFormat(pub &'static str);

impl FromText for FileFormat {
    fn from_text(text: &str) -> Result<Self, String> {
        let found = ["paje", "ti"].into_iter().find(|name| text.eq_ignore_ascii_case(name));
        found.map(Self).ok_or_else(|| expected("Paje or TI", text))
    }
}
