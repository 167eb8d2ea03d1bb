//! Every option, declared once. Parsing, the help and the manual's table all come from here.

use std::num::NonZeroU32;
use std::path::PathBuf;

use super::Filter;
use super::flight::{DEFAULT_SNAPSHOTS, JournalSize, SnapshotRules};
use super::help::OptionInfo;
use super::values::{
    Algorithms, CallDepth, Compute, Counters, FormatName, FromText, HostSpeed, Precision,
    TiDialect, Timeout,
};

/// Each row has the help (a first line, then details), the names (today's first), the field, and
/// the default as a value and as text.
macro_rules! options {
    ($($(#[doc = $help:literal])+ $name:literal $(| $earlier:literal)* => $field:ident: $kind:ty = $default:expr, $shown:literal;)*) => {
        /// The values of all options.
        #[derive(Clone, Debug)]
        pub struct Options {
            $(
                #[doc = concat!("The value of `", $name, "`.")]
                pub $field: $kind,
            )*
            /// What was set, in order, so that a journal can hold it.
            pub settings: Vec<(String, String)>,
        }

        impl Default for Options {
            fn default() -> Self {
                Self { $($field: $default,)* settings: Vec::new() }
            }
        }

        /// All options.
        ///
        /// [`detailed_help`](super::detailed_help) also has the values that each takes.
        ///
        /// | Option | Default | Meaning |
        /// |---|---|---|
        $(#[doc = concat!(" | `", $name, "` | ", $shown, " |", $($help),+, " |")])*
        pub fn all() -> &'static [OptionInfo] {
            &[$(OptionInfo {
                name: $name,
                earlier_names: &[$($earlier),*],
                values: <$kind>::VALUES,
                default: $shown,
                help: &[$($help),+],
            }),*]
        }

        impl Options {
            /// `None` if there is no such option.
            pub(super) fn assign(&mut self, name: &str, value: &str) -> Option<Result<(), String>> {
                Some(match name {
                    $($name $(| $earlier)* => FromText::from_text(value).map(|value| self.$field = value),)*
                    _ => return None,
                })
            }
        }
    };
}

options! {
    /// The master switch.
    /// It is off under an `instr_core::main` that names no output.
    "tracing" => enabled: bool = true, "yes";
    /// The output file.
    /// It replaces the one that the code gives for its format.
    "tracing/filename" => filename: Option<PathBuf> = None, "instr.trace";
    /// The format of that file.
    /// A TI trace is an index, and a file for each rank in `<filename>_files/`.
    /// With no `tracing/filename`, a plug-in's format goes to `instr.<format>`.
    /// Unset, a name that ends in `.pftrace` chooses Perfetto, and one in `.parquet` tables.
    "tracing/smpi/format" => format: Option<FormatName> = None, "Paje";
    /// Also write a TI trace with this index.
    "tracing/ti" => ti: Option<PathBuf> = None, "none";
    /// Also write a Perfetto trace to this file.
    /// Like every Perfetto output, it needs the feature `perfetto`.
    "tracing/perfetto" => perfetto: Option<PathBuf> = None, "none";
    /// Write Parquet tables to this folder, in place of the default output.
    /// It needs the feature `parquet`, which instr-mpi turns on.
    "tracing/parquet" => parquet: Option<PathBuf> = None, "none";
    /// Decimals of times.
    /// Once it is set, it applies to variables too, which otherwise keep all their digits.
    "tracing/precision" => precision: Option<Precision> = None, "9";
    /// Write the field names of old Paje versions.
    /// `pj_dump` then needs `-n`.
    "tracing/basic" => basic: bool = false, "no";
    /// Text for comments before the header.
    /// Quotes become typographic ones, since ViTE refuses an unpaired one.
    "tracing/comment" => comment: String = String::new(), "none";
    /// A UTF-8 file for comments before the header.
    /// It is read at the start.
    "tracing/comment-file" | "tracing/comment_file" => comment_file: Option<PathBuf> = None, "none";
    /// Write no record that destroys a container.
    /// Of the states that begin at the trace's last instant, `pj_dump` then lists one per container.
    "tracing/disable-destroy" | "tracing/disable_destroy" => disable_destroy: bool = false, "no";
    /// Choose states and arrows by module or by name.
    /// As in `mylib=off,mylib::io=on,solve=off`. The TI trace stays whole.
    "tracing/filter" => filter: Filter = Filter::default(), "all";
    /// Write each state's source file and line.
    /// They are its last two extra fields, `Fname` and `Lnumber`.
    "tracing/call-location" | "smpi/trace-call-location" => call_location: bool = false, "no";
    /// How many of the program's functions make up the place of a real MPI call.
    /// With more than one, the file and line are those of the outermost.
    "tracing/call-depth" => call_depth: CallDepth = CallDepth(1), "1";
    /// Record when threads are blocked or have no core, and who wakes them.
    /// It needs Linux and the real clock. Unset, it is on for a tracer that the main thread starts,
    /// for that of `#[instr_core::main]`, and in a program that has `trace_waits!`.
    "tracing/waits" => waits: Option<bool> = None, "unset";
    /// The folder of the journal.
    "tracing/journal-dir" => journal_dir: Option<PathBuf> = None, "beside the output";
    /// Keep the journal after a clean finish.
    "tracing/keep-journal" => keep_journal: bool = false, "no";
    /// Keep only the latest records, in a journal of this size.
    /// As in `64MB`. Each rank of an MPI run has a journal of its own. It excludes a TI trace.
    "tracing/keep-last" => keep_last: Option<JournalSize> = None, "all records";
    /// Write a snapshot when a state lasts too long.
    /// As in `request>50ms,query>2s`. For `run.trace` it is `run.snapshot-1.trace`, and so on.
    "tracing/snapshot-if" => snapshot_if: SnapshotRules = SnapshotRules::default(), "none";
    /// How many of those snapshots are kept.
    /// A new one then replaces the oldest.
    "tracing/max-snapshots" => max_snapshots: NonZeroU32 = DEFAULT_SNAPSHOTS, "10";

    /// Write zones, hosts, routers and links, with all that is on them.
    /// Without it, actors and ranks move to the top. Setting `uncategorized` or `categorized` to yes
    /// brings the platform back; `actor`, `vm` or `smpi/group` do so without its capacities.
    "tracing/platform" => platform: bool = true, "yes";
    /// Write the arrows that join links to what they connect.
    /// The Graphviz file has its edges from them.
    "tracing/platform/topology" => topology: bool = true, "yes";
    /// Also write the platform to this Graphviz file.
    "tracing/platform/graphviz" => graphviz: Option<PathBuf> = None, "none";
    /// Leave out `bandwidth` and `latency`.
    "tracing/disable_link" | "tracing/disable-link" => disable_link: bool = false, "no";
    /// Leave out `speed` and `core_count`.
    "tracing/disable_power" | "tracing/disable-power" => disable_power: bool = false, "no";
    /// Write all use of resources, as `speed_used` and `bandwidth_used`.
    "tracing/uncategorized" => uncategorized: Option<bool> = None, "yes";
    /// Write the use of resources by category, as `p<category>` and `b<category>`.
    "tracing/categorized" => categorized: Option<bool> = None, "yes";
    /// Write actors.
    "tracing/actor" | "tracing/msg/process" => actor: Option<bool> = None, "yes";
    /// Write virtual machines.
    /// Without it, their actors are on their hosts.
    "tracing/vm" | "tracing/msg/vm" => vm: Option<bool> = None, "yes";
    /// Write tasks.
    "tracing/msg/task" => task: bool = true, "yes";
    /// Write the arrows of transfers between actors, with their volumes.
    "tracing/msg/volume" => volume: bool = true, "yes";

    /// Write ranks, with their states and messages.
    /// The TI trace stays whole.
    "tracing/smpi" => smpi: bool = true, "yes";
    /// Write ranks under the hosts that they were placed on.
    /// Setting it to yes implies `smpi`.
    "tracing/smpi/group" => group: Option<bool> = None, "yes";
    /// Write `Size` on operations and messages.
    /// `Comm`, `Root` and `Posted`, which follow it, go with it.
    "tracing/smpi/display-sizes" | "tracing/smpi/display_sizes" => display_sizes: bool = true, "yes";
    /// Show the operations that others are built from.
    /// Those inside collectives get their arrows too.
    "tracing/smpi/internals" => internals: bool = false, "no";
    /// Show the time between operations as the state `computing`.
    /// Unset, only an `op = "compute"` with no name of its own is shown so.
    "tracing/smpi/computing" => computing: Option<bool> = None, "unset";
    /// Show every `op = "sleep"` as the state `sleeping`.
    /// Unset, only one with no name of its own is shown so.
    "tracing/smpi/sleeping" => sleeping: Option<bool> = None, "unset";
    /// Performance counters to keep for each rank, as variables.
    /// They have the names of `perf list`, are read around operations, and need the feature `counters`.
    "tracing/smpi/counters" => counters: Counters = Counters::default(), "none";
    /// How the time between operations is measured for a TI trace.
    "tracing/smpi/compute" => compute: Option<Compute> = None, "cpu-time, or clock if that is simulated";
    /// The flop/s at which that time becomes work.
    "tracing/smpi/host-speed" => host_speed: HostSpeed = HostSpeed(1e9), "1e9";
    /// The algorithms of the collectives that a TI trace writes as messages.
    /// Tuned ones are like those of real MPIs; SimGrid's own defaults are mostly linear.
    "tracing/smpi/collectives" => collectives: Algorithms = Algorithms::Tuned, "tuned";
    /// The seconds that the tracers of an MPI run wait for each other.
    /// Once it is set, it also bounds the wait for the last rank to reach `MPI_Finalize`.
    "tracing/smpi/timeout" => timeout: Option<Timeout> = None, "60";
    /// Write all ranks to one TI file.
    "tracing/smpi/format/ti-one-file" | "tracing/smpi/format/ti_one_file" => ti_one_file: Option<bool> = None, "above 1,000 ranks";
    /// The spelling of TI actions.
    /// That of 2017 is for SimGrid 3.17 and its like.
    "tracing/smpi/format/ti-dialect" => ti_dialect: TiDialect = TiDialect::Current, "current";
}

/// The starts of the names that SimGrid once had, and what takes their place.
pub(super) const REMOVED: &[(&str, &str)] = &[
    ("tracing/buffer", "a trace is always in time order"),
    ("tracing/onelink_only", "the topology is what the program connects"),
    ("tracing/onelink-only", "the topology is what the program connects"),
    ("tracing/platform/method", "there is one way to write the platform"),
    ("triva/", "`tracing/platform/graphviz` writes the platform as a graph"),
    ("viva/", "`tracing/platform/graphviz` writes the platform as a graph"),
];
