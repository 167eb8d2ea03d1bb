//! Options, under SimGrid's names.

mod filter;
pub(crate) mod text;
mod values;

use std::path::PathBuf;

pub(crate) use filter::Filter;
pub(crate) use values::FileFormat;
pub use values::{Compute, TiDialect};
use values::{FromText, HostSpeed, Precision};

use crate::Error;

/// Declares each option once: its names (today's first), its field and type, and its default.
macro_rules! options {
    ($($(#[$doc:meta])* $($name:literal)|+ => $field:ident: $kind:ty = $default:expr;)*) => {
        #[derive(Clone, Debug)]
        pub(crate) struct Options {
            $($(#[$doc])* pub $field: $kind,)*
            /// What was set, in order, so that a journal can hold it.
            pub settings: Vec<(String, String)>,
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($field: $default,)* settings: Vec::new() }
            }
        }

        impl Options {
            const NAMES: &[&str] = &[$($($name,)+)*];

            fn assign(&mut self, name: &str, value: &str) -> Result<(), String> {
                match name {
                    $($($name)|+ => self.$field = FromText::from_text(value)?,)*
                    _ => return Err(unknown(name)),
                }
                Ok(())
            }
        }
    };
}

options! {
    /// The master switch.
    "tracing" => enabled: bool = true;
    /// The output file.
    "tracing/filename" => filename: Option<PathBuf> = None;
    /// The format of that file.
    "tracing/smpi/format" => format: Option<FileFormat> = None;
    /// Decimals of times.
    "tracing/precision" => precision: Precision = Precision(9);
    /// Which call sites and states are shown.
    "tracing/filter" => filter: Filter = Filter::default();
    /// Write each state's source file and line.
    "tracing/call-location" | "smpi/trace-call-location" => call_location: bool = false;
    /// The folder of the journal, instead of the first output's.
    "tracing/journal-dir" => journal_dir: Option<PathBuf> = None;
    /// Keep the journal after a clean finish.
    "tracing/keep-journal" => keep_journal: bool = false;
    /// Write `Size` and the other fields of operations and messages.
    "tracing/smpi/display-sizes" | "tracing/smpi/display_sizes" => display_sizes: bool = true;
    /// Show the operations that others are built from.
    "tracing/smpi/internals" => internals: bool = false;
    /// Show computation as the state `computing`. Unset, only declared computation is shown.
    "tracing/smpi/computing" => computing: Option<bool> = None;
    /// Show sleep as the state `sleeping`. Unset, a sleep with a name of its own shows only that.
    "tracing/smpi/sleeping" => sleeping: Option<bool> = None;
    /// How the time between operations is measured.
    "tracing/smpi/compute" => compute: Option<Compute> = None;
    /// The flop/s at which measured time becomes work.
    "tracing/smpi/host-speed" => host_speed: HostSpeed = HostSpeed(1e9);
    /// Write all ranks to one TI file. Unset, that happens above 1,000 ranks.
    "tracing/smpi/format/ti-one-file" | "tracing/smpi/format/ti_one_file"
        => ti_one_file: Option<bool> = None;
    /// The spelling of TI actions.
    "tracing/smpi/format/ti-dialect" => ti_dialect: TiDialect = TiDialect::Current;
}

impl Options {
    pub fn set(&mut self, name: &str, value: &str) -> Result<(), Error> {
        self.assign(name, value).map_err(|reason| Error::Option { name: name.into(), reason })?;
        self.settings.push((name.into(), value.into()));
        Ok(())
    }

    fn knows(name: &str) -> bool {
        Self::NAMES.contains(&name)
    }

    /// Whether anything is recorded.
    pub fn is_on(&self) -> bool {
        self.enabled && !cfg!(feature = "off")
    }

    /// How the time between operations is measured, on a simulated clock or on the real one.
    pub fn compute_for(&self, simulated: bool) -> Compute {
        self.compute.unwrap_or(if simulated { Compute::Clock } else { Compute::CpuTime })
    }
}

fn unknown(name: &str) -> String {
    let nearest = Options::NAMES.iter().min_by_key(|known| strsim::levenshtein(name, known));
    format!("there is no such option; the nearest is `{}`", nearest.unwrap_or(&""))
}
