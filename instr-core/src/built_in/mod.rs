//! The trace types that instr itself declares, with the derives that users have.
#![allow(
    unsafe_code,
    reason = "the link sections of linkme, in the crate that declares the slices"
)]

pub(crate) mod platform;

use instr_macros::{ContainerType, LinkType, StateType};

use crate::model::{Catalog, TypeId};
use crate::registry::{Described, name_of};

/// A built-in type's id in a journal, which another program may have written.
pub(crate) fn type_in<T: Described>(catalog: &Catalog) -> Option<TypeId> {
    catalog.built_in_type(name_of::<T>())
}

/// The container type of a rank, which [`Tracer::rank`](crate::Tracer::rank) creates. Its name in
/// a trace is `MPI`, as in SimGrid. One that `create` makes has no number, and so no messages.
#[derive(Clone, Copy, Debug, ContainerType)]
#[instr(name = "MPI")]
#[non_exhaustive]
pub struct Rank;

/// The states of `#[mpi_call]`. Each call site adds its name as a value.
#[derive(StateType)]
#[instr(name = "MPI_STATE", on = Rank)]
pub enum MpiState {
    /// Between operations, or in declared work.
    #[instr(name = "computing", color = "#00ffff")]
    Computing,
    /// In a declared sleep.
    #[instr(name = "sleeping", color = "0 0.5 0.5")]
    Sleeping,
}

/// The arrows of messages.
#[derive(LinkType)]
#[instr(name = "MPI_LINK", from = Rank, to = Rank)]
enum MpiLink {
    #[instr(name = "PTP", color = "#ffffff")]
    PointToPoint,
}

/// The states that `#[state]` gives by name. Each call site adds its name as a value.
#[derive(StateType)]
#[instr(name = "STATE")]
pub enum NamedStates {}

/// A row under a container, for a call that overlaps another there.
#[derive(ContainerType)]
#[instr(name = "LANE")]
pub(crate) struct Lane;

/// The row of a thread that has no container, under `#[instr_core::main]`.
#[derive(ContainerType)]
#[instr(name = "THREAD")]
pub(crate) struct ThreadRow;

/// The container of `capture`.
#[derive(ContainerType)]
#[instr(name = "CAPTURE")]
pub(crate) struct Captured;
