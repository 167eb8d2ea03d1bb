//! The types of a simulated platform, under SimGrid's names and in its colours.

use instr_macros::{ContainerType, LinkType, StateType, VariableType};

use crate::registry::{ChildOf, Root};

/// A part of the network, which holds hosts, routers, links and other zones. Its type in a Paje
/// trace is `L0` at the top, `L1` inside that, and so on.
#[derive(Clone, Copy, Debug, ContainerType)]
#[instr(name = "ZONE")]
#[non_exhaustive]
pub struct Zone;

/// A machine.
#[derive(Clone, Copy, Debug, ContainerType)]
#[instr(name = "HOST", parent = Zone)]
#[non_exhaustive]
pub struct Host;

/// A point of the network that computes nothing.
#[derive(Clone, Copy, Debug, ContainerType)]
#[instr(name = "ROUTER", parent = Zone)]
#[non_exhaustive]
pub struct Router;

/// A link of the network. An arrow in a trace is a [`LinkType`](trait@crate::LinkType) instead.
#[derive(Clone, Copy, Debug, ContainerType)]
#[instr(name = "LINK", parent = Zone)]
#[non_exhaustive]
pub struct NetLink;

/// A virtual machine, on a host.
#[derive(Clone, Copy, Debug, ContainerType)]
#[instr(name = "VM", parent = Host)]
#[non_exhaustive]
pub struct Vm;

/// A simulated process: on a host, in a virtual machine, or at the top.
#[derive(Clone, Copy, Debug, ContainerType)]
#[instr(name = "ACTOR", parent = Host)]
#[non_exhaustive]
pub struct Actor;

/// A piece of work: on a host, in a virtual machine, with an actor, or at the top.
#[derive(Clone, Copy, Debug, ContainerType)]
#[instr(name = "TASK", parent = Host)]
#[non_exhaustive]
pub struct Task;

impl ChildOf<Zone> for Zone {}
impl ChildOf<Vm> for Actor {}
impl ChildOf<Root> for Actor {}
impl ChildOf<Vm> for Task {}
impl ChildOf<Actor> for Task {}
impl ChildOf<Root> for Task {}

macro_rules! activities {
    ($($(#[$doc:meta])* $name:ident: $paje:literal on $container:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, StateType)]
        #[instr(name = $paje, on = $container)]
        #[non_exhaustive]
        pub enum $name {
            /// Stopped by another, or waiting for its turn.
            #[instr(name = "suspend", color = "1 0 1")]
            Suspend,
            /// Letting time pass.
            #[instr(name = "sleep", color = "1 1 0")]
            Sleep,
            /// Receiving.
            #[instr(name = "receive", color = "1 0 0")]
            Receive,
            /// Sending.
            #[instr(name = "send", color = "0 0 1")]
            Send,
            /// Computing.
            #[instr(name = "execute", color = "0 1 1")]
            Execute,
        }
    )*};
}

activities! {
    /// What an [`Actor`] is doing.
    ActorState: "ACTOR_STATE" on Actor;
    /// What a [`Vm`] is doing.
    VmState: "VM_STATE" on Vm;
    /// What is being done with a [`Task`].
    TaskState: "TASK_STATE" on Task;
}

/// The category of an actor, a task or a virtual machine. Each category adds its name as a value.
#[derive(StateType)]
#[instr(name = "CATEGORY")]
pub(crate) enum Categories {}

macro_rules! types {
    ($derive:ident: $($name:ident($($key:tt)*),)*) => {$(
        #[derive($derive)]
        #[instr($($key)*)]
        pub(crate) struct $name;
    )*};
}

types! { VariableType:
    Speed(name = "speed", on = Host),
    CoreCount(name = "core_count", on = Host),
    SpeedUsed(name = "speed_used", on = Host, color = "0.5 0.5 0.5"),
    Bandwidth(name = "bandwidth", on = NetLink),
    Latency(name = "latency", on = NetLink),
    BandwidthUsed(name = "bandwidth_used", on = NetLink, color = "0.5 0.5 0.5"),
}

macro_rules! links {
    ($($(#[$doc:meta])* $name:ident: $paje:literal, $value:literal;)*) => {$(
        $(#[$doc])*
        #[derive(LinkType)]
        #[instr(name = $paje, color = "1 1 1")]
        pub(crate) enum $name {
            #[instr(name = $value)]
            Arrow,
        }
    )*};
}

links! {
    /// Joins a link of the network to what it connects.
    Topology: "TOPOLOGY", "topology";
    /// Data that goes from one actor to another.
    Transfer: "ACTOR_TASK_LINK", "SR";
    ActorMigration: "ACTOR_LINK", "M";
    TaskMigration: "TASK_LINK", "M";
    VmMigration: "VM_LINK", "M";
}
