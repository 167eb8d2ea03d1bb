//! What an analysis learns. Serialised, these types are `instr summary --json`, whose keys are
//! frozen. Times are in seconds.

mod communication;
mod contention;
mod names;
mod omissions;
mod statistics;
mod tasks;
mod what_if;

use serde::Serialize;

pub use communication::*;
pub use contention::*;
pub use names::*;
pub use omissions::*;
pub use statistics::*;
pub use tasks::*;
pub use what_if::*;

/// What [`Imbalance::among`] calls the ranks.
pub const RANKS: &str = "ranks";

#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub start: f64,
    pub end: f64,
    pub seconds: f64,
    /// False if the run hung or died, or if records are lost.
    pub complete: bool,
    /// The most important first.
    pub findings: Vec<Finding>,
    pub omissions: Vec<Omission>,
    pub notes: Vec<Note>,
    /// By rank.
    pub stuck: Vec<Stuck>,
    /// The most self time first.
    pub states: Vec<StateTimes>,
    /// The calls of a real MPI by their place in the program, the most time first.
    pub sites: Vec<SiteTimes>,
    /// Depth first, and siblings with the most total time first.
    pub call_tree: Vec<CallPath>,
    /// The ranks, and the other containers that have states, in the order of their paths.
    pub containers: Vec<ContainerTimes>,
    /// The asynchronous tasks by their outermost states, the most time in polls first.
    pub tasks: Vec<TaskTimes>,
    /// The most time first.
    pub long_polls: Vec<LongPolls>,
    /// The greatest excess first.
    pub imbalance: Vec<Imbalance>,
    /// The cells of the communication matrix that aren't empty, the most bytes first.
    pub traffic: Vec<Traffic>,
    /// The most time first.
    pub waits: Vec<Wait>,
    /// What holds threads up, the most time first.
    pub contention: Vec<Contention>,
    /// The root causes of the waits, the greatest first.
    pub delays: Vec<Delay>,
    /// `None` unless calls exchange messages or take part in collectives.
    pub critical_path: Option<CriticalPath>,
    /// `None` unless several ranks communicate.
    pub efficiency: Option<Efficiency>,
    /// The states on the critical path whose speed-up would shorten the run most, the best first.
    pub speedups: Vec<Speedup>,
    /// `None` unless latency would slow the run down.
    pub latency_tolerance: Option<LatencyTolerance>,
    /// The slowest calls of each state, the slowest first.
    pub slowest: Vec<SlowCall>,
    /// The most frequent type first.
    pub links: Vec<LinkLatency>,
    /// In the order of their paths.
    pub utilisation: Vec<Utilisation>,
    /// The most used first.
    pub resources: Vec<Resource>,
    pub variables: Vec<Variable>,
    /// The most frequent first.
    pub events: Vec<Events>,
}

impl Summary {
    /// All messages or collectives, and the bytes of those that have a size.
    pub fn all_traffic(&self, kind: TrafficKind) -> (u64, Option<u64>) {
        let rows = || self.traffic.iter().filter(|row| row.kind == kind);
        let bytes = rows().filter_map(|row| row.bytes).reduce(u64::saturating_add);
        (rows().map(|row| row.messages).sum(), bytes)
    }
}

/// A sentence that is worth reading first. It holds the trace's names as they are, unescaped.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    pub kind: FindingKind,
    pub sentence: String,
    /// Where it shows best.
    pub place: Option<Place>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FindingKind {
    Incomplete,
    TagMismatch,
    CommunicatorMismatch,
    CollectiveMismatch,
    Deadlock,
    PossibleDeadlock,
    EarlyFinalize,
    OutsideMpi,
    BlockingPoll,
    Lock,
    Cores,
    Wait,
    Delay,
    Idle,
    Communication,
    Imbalance,
    CriticalPath,
    State,
    Traffic,
    Resource,
    Variable,
    Event,
    Contents,
    Duration,
    Container,
}

/// What the analysis had to guess or leave out.
#[derive(Clone, Debug, Serialize)]
pub struct Note {
    pub kind: NoteKind,
    pub sentence: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteKind {
    BackwardMessages,
    UnmatchedCollectives,
    InferredCollectives,
    OverlappingStates,
    PartialCallTree,
    TimeUnit,
    MissingLinks,
}

/// A state's time in all containers.
#[derive(Clone, Debug, Serialize)]
pub struct StateTimes {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: State,
    pub calls: u64,
    /// Recursive calls count once.
    pub total_seconds: f64,
    pub self_seconds: f64,
    /// Its part of all self time, from 0 to 1. Containers inside others count apart from those.
    pub share: f64,
    /// The time for which it is the innermost state of a suspended task, which is no self time.
    pub suspended_seconds: f64,
    /// The part of its self time that is spent in wait states.
    pub wait_seconds: f64,
    /// The part of its self time in which it ran, if that is measured.
    pub running_seconds: Option<f64>,
    /// Of the durations of its calls.
    #[serde(flatten)]
    pub percentiles: Percentiles,
    pub longest: Place,
    #[serde(skip)]
    pub is_work: bool,
    /// Whether it starts or ends MPI.
    #[serde(skip)]
    pub is_setup: bool,
}

/// The calls of one function that come from one place, on all ranks.
#[derive(Clone, Debug, Serialize)]
pub struct SiteTimes {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: State,
    /// The calling function, or in a stripped program, its module and the offset.
    pub function: String,
    /// `None` without debug information.
    pub file: Option<String>,
    pub line: Option<u32>,
    pub calls: u64,
    pub total_seconds: f64,
    pub wait_seconds: f64,
}

/// A node of the call tree. Its parent is the last node before it with a lesser depth.
#[derive(Clone, Debug, Serialize)]
pub struct CallPath {
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: State,
    pub depth: usize,
    pub calls: u64,
    pub total_seconds: f64,
    pub self_seconds: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct ContainerTimes {
    pub container: Container,
    #[serde(rename = "type")]
    pub container_type: String,
    pub rank: Option<u32>,
    /// From its creation to the end of its last state or message.
    pub seconds: f64,
    /// The part of that in calls that communicate, and in polling or idling until one.
    pub communication_seconds: f64,
    /// The part of that in states in which it has nothing to do.
    pub idle_seconds: f64,
    /// The time in which it ran, if that is measured.
    pub running_seconds: Option<f64>,
    /// The time in which it waited for another thread, slept or did I/O.
    pub blocked_seconds: Option<f64>,
    /// The time in which it could have run, but had no core.
    pub ready_seconds: Option<f64>,
    pub wait_seconds: f64,
    /// How long others wait for it.
    pub caused_wait_seconds: f64,
    /// When it was created.
    #[serde(skip)]
    pub start: f64,
    /// Whether it is a thread that another has started.
    #[serde(skip)]
    pub is_spawned: bool,
    /// How many containers with states it is inside.
    #[serde(skip)]
    pub level: usize,
    /// When its last call that communicates ended, and that call's state.
    #[serde(skip)]
    pub last_call: Option<(f64, State)>,
    /// Whether that call was `MPI_Finalize`.
    #[serde(skip)]
    pub has_finalized: bool,
    /// The state that it works in at the end of the trace.
    #[serde(skip)]
    pub final_state: Option<State>,
}

impl ContainerTimes {
    pub fn work_seconds(&self) -> f64 {
        (self.seconds - self.communication_seconds - self.idle_seconds).max(0.0)
    }
}

/// How a state's self time differs between like containers.
#[derive(Clone, Debug, Serialize)]
pub struct Imbalance {
    /// `None` is the time outside all states.
    #[serde(flatten, serialize_with = "state_keys")]
    pub state: Option<State>,
    /// `ranks`, or the name of a container type.
    pub among: String,
    /// How many containers are compared.
    pub members: usize,
    pub min_seconds: f64,
    pub mean_seconds: f64,
    pub max_seconds: f64,
    /// The one with the most.
    pub container: Container,
    /// How many of them have any time in the state.
    #[serde(skip)]
    pub present: usize,
    /// Its longest time in the state.
    #[serde(skip)]
    pub place: Place,
    /// False for a state that communicates or is idle, whose time is others' doing.
    #[serde(skip)]
    pub is_work: bool,
}

impl Imbalance {
    /// What an even split would take off the container with the most.
    pub fn excess(&self) -> f64 {
        self.max_seconds - self.mean_seconds
    }
}

/// A variable of one container, from its first value to the container's end.
#[derive(Clone, Debug, Serialize)]
pub struct Variable {
    pub container: Container,
    pub variable: String,
    pub min: f64,
    /// Weighted by time.
    pub mean: f64,
    pub max: f64,
    /// When it first has its maximum.
    #[serde(skip)]
    pub place: Place,
    /// Whether it records the use of a [`Resource`].
    #[serde(skip)]
    pub is_use: bool,
}

/// A capacity such as `speed`, and the use that `speed_used` or its categories record.
#[derive(Clone, Debug, Serialize)]
pub struct Resource {
    pub container: Container,
    pub variable: String,
    /// Its mean; for a host, of all cores together.
    pub capacity: f64,
    /// Shares of the capacity, where 1 is all of it.
    pub mean_use: f64,
    /// `None` where the use is the sum of several categories.
    pub max_use: Option<f64>,
    /// When it first has its maximum.
    #[serde(skip)]
    pub place: Place,
}

/// The instant events of one value.
#[derive(Clone, Debug, Serialize)]
pub struct Events {
    pub event: String,
    #[serde(rename = "type")]
    pub event_type: String,
    pub count: u64,
    pub first: Place,
}
