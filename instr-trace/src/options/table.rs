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
    /// Turn tracing on or off.
    /// The default is no if `#[instr_core::main]` names no output.
    "tracing" => enabled: bool = true, "yes";
    /// The output file.
    /// It overrides the path that the code gives for the same format.
    "tracing/filename" => filename: Option<PathBuf> = None, "instr.trace";
    /// The format of the output file.
    /// By default, a name that ends in `.pftrace` selects Perfetto, and `.parquet` selects Parquet.
    /// A TI trace is an index, and a file for each rank in `<filename>_files/`. Without
    /// `tracing/filename`, a plug-in writes `instr.<format>`.
    "tracing/smpi/format" => format: Option<FormatName> = None, "Paje";
    /// Also write a TI trace, with its index file at this path.
    "tracing/ti" => ti: Option<PathBuf> = None, "none";
    /// Also write a Perfetto trace to this file.
    /// It needs the feature `perfetto`.
    "tracing/perfetto" => perfetto: Option<PathBuf> = None, "none";
    /// Write Parquet tables to this folder, in place of the default output.
    /// It needs the feature `parquet`, which instr-mpi turns on.
    "tracing/parquet" => parquet: Option<PathBuf> = None, "none";
    /// The number of decimal places in times.
    /// If you set it, it also rounds variables, which otherwise keep all their digits.
    "tracing/precision" => precision: Option<Precision> = None, "9";
    /// Write the field names of old Paje versions.
    /// `pj_dump` then needs `-n`.
    "tracing/basic" => basic: bool = false, "no";
    /// Text to write as a comment before the header.
    /// Straight quotes become curly quotes, because ViTE rejects an unpaired quote.
    "tracing/comment" => comment: String = String::new(), "none";
    /// A UTF-8 file for comments before the header.
    /// It is read at the start.
    "tracing/comment-file" | "tracing/comment_file" => comment_file: Option<PathBuf> = None, "none";
    /// Leave out the records that destroy containers.
    /// If several states of a container begin at the very end of the trace, `pj_dump` then lists
    /// only one.
    "tracing/disable-destroy" | "tracing/disable_destroy" => disable_destroy: bool = false, "no";
    /// Show or hide states and arrows by module or by name.
    /// An example is `mylib=off,mylib::io=on,solve=off`. It doesn't affect a TI trace.
    "tracing/filter" => filter: Filter = Filter::default(), "all";
    /// Write each state's source file and line.
    /// They become its last two extra fields, `Fname` and `Lnumber`.
    "tracing/call-location" | "smpi/trace-call-location" => call_location: bool = false, "no";
    /// The number of callers to record for each call to a real MPI.
    /// The file and line are those of the outermost recorded caller.
    "tracing/call-depth" => call_depth: CallDepth = CallDepth(1), "1";
    /// Record when threads are blocked or have no core, and who wakes them.
    /// It needs Linux and the real clock. By default, it is on if the main thread or
    /// `#[instr_core::main]` starts the tracer, or if the program has `trace_waits!`.
    "tracing/waits" => waits: Option<bool> = None, "unset";
    /// The folder of the journal.
    "tracing/journal-dir" => journal_dir: Option<PathBuf> = None, "beside the output";
    /// Keep the journal after a clean finish.
    "tracing/keep-journal" => keep_journal: bool = false, "no";
    /// Keep only the latest records, in a journal of this size.
    /// Each MPI rank has its own journal. You can't combine it with a TI trace.
    "tracing/keep-last" => keep_last: Option<JournalSize> = None, "all records";
    /// Write a snapshot when a state lasts too long.
    /// The snapshots of `run.trace` are `run.snapshot-1.trace`, and so on.
    "tracing/snapshot-if" => snapshot_if: SnapshotRules = SnapshotRules::default(), "none";
    /// The number of automatic snapshots to keep.
    /// At this limit, a new one replaces the oldest.
    "tracing/max-snapshots" => max_snapshots: NonZeroU32 = DEFAULT_SNAPSHOTS, "10";

    /// Write zones, hosts, routers and links, with their variables.
    /// Without it, actors and ranks move to the top level. Setting `uncategorized` or `categorized`
    /// to yes turns it back on. So does setting `actor`, `vm` or `smpi/group`, but without speeds
    /// and bandwidths.
    "tracing/platform" => platform: bool = true, "yes";
    /// Write the arrows that join links to what they connect.
    /// They are also the edges of the Graphviz file.
    "tracing/platform/topology" => topology: bool = true, "yes";
    /// Also write the platform to this Graphviz file.
    "tracing/platform/graphviz" => graphviz: Option<PathBuf> = None, "none";
    /// Leave out `bandwidth` and `latency`.
    "tracing/disable_link" | "tracing/disable-link" => disable_link: bool = false, "no";
    /// Leave out `speed` and `core_count`.
    "tracing/disable_power" | "tracing/disable-power" => disable_power: bool = false, "no";
    /// Write the total use of each resource, as `speed_used` and `bandwidth_used`.
    "tracing/uncategorized" => uncategorized: Option<bool> = None, "yes";
    /// Write the use of resources by category, as `p<category>` and `b<category>`.
    "tracing/categorized" => categorized: Option<bool> = None, "yes";
    /// Write actors.
    "tracing/actor" | "tracing/msg/process" => actor: Option<bool> = None, "yes";
    /// Write virtual machines.
    /// Without it, their actors appear directly on the hosts.
    "tracing/vm" | "tracing/msg/vm" => vm: Option<bool> = None, "yes";
    /// Write tasks.
    "tracing/msg/task" => task: bool = true, "yes";
    /// Write the arrows of transfers between actors, with their volumes.
    "tracing/msg/volume" => volume: bool = true, "yes";

    /// Write ranks, with their states and messages.
    /// It doesn't affect a TI trace.
    "tracing/smpi" => smpi: bool = true, "yes";
    /// Write ranks under the hosts that they were placed on.
    /// Setting it to yes implies `smpi`.
    "tracing/smpi/group" => group: Option<bool> = None, "yes";
    /// Write `Size` on operations and messages.
    /// Turning it off also removes `Comm`, `Root` and `Posted`.
    "tracing/smpi/display-sizes" | "tracing/smpi/display_sizes" => display_sizes: bool = true, "yes";
    /// Show operations that are called inside other operations.
    /// Messages inside collectives then get arrows too.
    "tracing/smpi/internals" => internals: bool = false, "no";
    /// Show the time between operations as the state `computing`.
    /// By default, only an unnamed `op = "compute"` has this state.
    "tracing/smpi/computing" => computing: Option<bool> = None, "unset";
    /// Show every `op = "sleep"` as the state `sleeping`.
    /// By default, only an unnamed one has this state.
    "tracing/smpi/sleeping" => sleeping: Option<bool> = None, "unset";
    /// Performance counters to record for each rank, as variables.
    /// Use the names from `perf list`. They are read before and after each operation, and need the
    /// feature `counters`.
    "tracing/smpi/counters" => counters: Counters = Counters::default(), "none";
    /// How the time between operations is measured for a TI trace.
    "tracing/smpi/compute" => compute: Option<Compute> = None, "cpu-time, or clock if that is simulated";
    /// The speed in flop/s that converts measured time into work in a TI trace.
    "tracing/smpi/host-speed" => host_speed: HostSpeed = HostSpeed(1e9), "1e9";
    /// The algorithms for collectives that a TI trace writes as separate messages.
    /// `tuned` resembles real MPI libraries. `simgrid` uses SimGrid's defaults, which are mostly
    /// linear.
    "tracing/smpi/collectives" => collectives: Algorithms = Algorithms::Tuned, "tuned";
    /// How many seconds the tracers of an MPI run wait for each other.
    /// If you set it, it also limits the wait for the last rank to reach `MPI_Finalize`.
    "tracing/smpi/timeout" => timeout: Option<Timeout> = None, "60";
    /// Write all ranks to one TI file.
    "tracing/smpi/format/ti-one-file" | "tracing/smpi/format/ti_one_file" => ti_one_file: Option<bool> = None, "above 1,000 ranks";
    /// The syntax of TI actions.
    /// Use `2017` for old SimGrid releases, such as 3.17.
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
