//! What a flow does next. Times are those of the measured run, in seconds.

use instr_trace::model::WaitKind;
use instr_trace::spill::time_key;

/// A point of the run at which some flows arrive, and for which others wait.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct GateId(pub u64);

/// One of a server's jobs. They are ordered as in the measured run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobId(pub u64);

impl JobId {
    /// The job that ended at that time.
    pub fn of(reply: f64) -> Self {
        Self(time_key(reply).abs_diff(i64::MIN))
    }
}

/// Names a message at both of its ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MessageId {
    pub number: u64,
    /// 0 for a message of the trace. Within a collective, it tells the pairs of members apart.
    pub pair: u64,
}

/// Calls that should take about the same time, such as receives of one size.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct ClassId(pub u32);

impl ClassId {
    /// The class of what takes no time by itself.
    pub const NONE: Self = Self(0);
}

/// A bit for each open state among those that a scenario may make faster.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StateSet(pub u64);

impl StateSet {
    /// How many states a set can tell apart.
    pub const CAPACITY: usize = u64::BITS as usize;
}

/// How time passes that depends on no other flow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    Running,
    /// It sleeps, does I/O, or waits for something that the trace doesn't show.
    Blocked,
    /// It has no core.
    Ready,
    /// It is in a call that communicates, outside the calls that this one makes.
    Communicating,
}

/// What a stretch that may wait consists of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StretchKind {
    /// A call whose time a model of the network replaces.
    Network,
    /// Like `Network`, but the call leaves its one-sided transfer to a later call.
    OneSided,
    /// A call that only copies data within its rank.
    Copy,
    /// Any other call, such as a failed poll or a write to a file.
    Local,
    /// A wait of a thread, a task or a simulated entity.
    Wait,
}

/// A dependency on a gate.
#[derive(Clone, Copy, Debug)]
pub struct Edge {
    pub gate: GateId,
    /// How many flows must have arrived. A flow's own arrival counts, and is no dependency.
    pub arrivals: u32,
    /// An index into `WaitKind::ALL`.
    pub kind: u8,
    /// How many messages lie between the last arrival and the end of the wait.
    pub hops: u8,
    pub class: ClassId,
    /// How long after the last arrival the dependency is met, and the states which that pause is in.
    pub delay: (f64, StateSet),
}

impl Edge {
    /// A dependency that involves no message.
    pub fn to_wake_up(gate: GateId, arrivals: u32, kind: WaitKind) -> Self {
        Self {
            gate,
            arrivals,
            kind: kind as u8,
            hops: 0,
            class: ClassId::NONE,
            delay: Default::default(),
        }
    }
}

/// A member's part in a collective, for a model of the network.
#[derive(Clone, Copy, Debug)]
pub struct Participation {
    /// The gate that all members share.
    pub collective: GateId,
    /// The gate at which this member's part arrives when it is done.
    pub done: GateId,
    /// An index into the program's groups, and two indices into that group.
    pub group: u32,
    pub member: u32,
    pub root: u32,
    /// An index into the group's kinds of collective.
    pub kind: u8,
    /// The size of one block.
    pub bytes: u64,
}

/// A step with an `offset` happens that long after the start of the stretch that its flow is in.
///
/// A *stretch* is a time in which a flow may wait. The steps `Await`, `Receive`, `Complete` and
/// `Leave` name what it waits for, and `End` closes it.
#[derive(Clone, Copy, Debug)]
pub enum Step {
    Work {
        seconds: f64,
        activity: Activity,
        states: StateSet,
    },
    /// A `single` gate has one arrival and one reader. Any other needs a `Close`.
    Arrive {
        gate: GateId,
        time: f64,
        offset: f64,
        single: bool,
    },
    Await(Edge),
    /// Says how often a gate is used, so that it can be forgotten.
    Close {
        gate: GateId,
        arrivals: u32,
        readers: u32,
    },
    /// Only a message that `may_block` has a `Post` and a `Complete`.
    Send {
        message: MessageId,
        to: u32,
        bytes: u64,
        offset: f64,
        may_block: bool,
        synchronous: bool,
    },
    Post {
        message: MessageId,
        offset: f64,
    },
    /// `flight` is given where the trace shows when the message came, and not only when it was taken.
    Receive {
        message: MessageId,
        sent: f64,
        flight: Option<f64>,
        class: ClassId,
    },
    /// The sender's wait for its message.
    Complete {
        message: MessageId,
        posted: f64,
        class: ClassId,
        blocks: Blocks,
    },
    /// Data that goes to another rank, or to the neighbours, with no call there.
    Transfer {
        to: Option<u32>,
        bytes: u64,
    },
    Join(Participation),
    Leave {
        done: GateId,
    },
    End {
        time: f64,
        seconds: f64,
        kind: StretchKind,
        class: ClassId,
        states: StateSet,
    },
    /// Takes one of the program's locks, in whatever order the flows now come.
    Acquire {
        lock: u8,
        time: f64,
    },
    Release(u8),
    /// Adds a job to a server's queue.
    Ask {
        server: u32,
        job: JobId,
    },
    /// A server takes the steps up to `EndJob` when that job's turn has come.
    BeginJob(JobId),
    EndJob,
    /// Has the timeline note when the flow reaches what was this time.
    Time(f64),
}

/// When the completion of a send waits for its receive to be posted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Blocks {
    Never,
    /// Only in a model whose eager limit it exceeds, since in the run it was done before.
    InModel,
    /// Also on the measured network, if messages of its size did there.
    BySize,
    /// On the measured network whatever its size, since it did or is synchronous.
    AsMeasured,
}
