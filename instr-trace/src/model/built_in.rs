//! The names of the types that `instr-core` declares, by which a journal's reader finds them.

/// The container type of a rank.
pub const RANK: &str = "MPI";
/// The state type of operations.
pub const MPI_STATE: &str = "MPI_STATE";
/// The link type of messages.
pub const MPI_LINK: &str = "MPI_LINK";
/// The container type of a row for calls that overlap.
pub const LANE: &str = "LANE";
/// The container type of an automatic thread row.
pub const THREAD: &str = "THREAD";
/// The type of the container that holds the states of the tasks that run on automatic thread rows.
pub const TASKS: &str = "INSTR_TASKS";
/// The state type of a poll of a task.
pub const POLL: &str = "INSTR_POLL";
/// The fields of a poll: the number of the task's lane, how many states there lie under the task's
/// own, and how many it has.
pub const POLL_FIELDS: [&str; 3] = ["INSTR_Lane", "INSTR_Depth", "INSTR_States"];
/// The container type of a part of the network.
pub const ZONE: &str = "ZONE";
/// The container type of a machine.
pub const HOST: &str = "HOST";
/// The container type of a router.
pub const ROUTER: &str = "ROUTER";
/// The container type of a network link.
pub const NET_LINK: &str = "LINK";
/// The container type of a virtual machine.
pub const VM: &str = "VM";
/// The container type of a simulated process.
pub const ACTOR: &str = "ACTOR";
/// The container type of a piece of work.
pub const TASK: &str = "TASK";
/// The variable of a host's speed.
pub const SPEED: &str = "speed";
/// The variable of a host's cores.
pub const CORE_COUNT: &str = "core_count";
/// The variable of a host's load.
pub const SPEED_USED: &str = "speed_used";
/// The variable of a link's bandwidth.
pub const BANDWIDTH: &str = "bandwidth";
/// The variable of a link's latency.
pub const LATENCY: &str = "latency";
/// The variable of a link's load.
pub const BANDWIDTH_USED: &str = "bandwidth_used";
/// The link type that joins a network link to what it connects.
pub const TOPOLOGY: &str = "TOPOLOGY";
/// The link type of data that goes between actors.
pub const TRANSFER: &str = "ACTOR_TASK_LINK";
/// The state type of the times in which a thread or a task doesn't run.
pub const WAIT: &str = "WAIT";
/// The link type that leads from a wake-up to the end of a wait.
pub const WAIT_LINK: &str = "WAIT_LINK";
