//! What is known of an archive before its first event is written.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::locations::Locations;
use crate::otf2::records::{CommRef, Ticks};

pub const TICKS_PER_SECOND: u64 = 1_000_000_000;

/// One end of a message.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct MessageEnd {
    pub peer: u32,
    pub communicator: CommRef,
    pub tag: u32,
    pub bytes: u64,
    /// No other message has it.
    pub number: u64,
}

/// The fields of a collective, or of a one-sided access.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Arguments {
    pub communicator: CommRef,
    pub root: Option<u32>,
    pub bytes: u64,
    /// How many non-blocking collectives the rank has started on the communicator before.
    pub ordinal: u64,
}

/// Values and types are their numbers in the catalog, and extra data is packed.
#[derive(Serialize, Deserialize)]
pub enum Step {
    /// The container exists at this time.
    Alive,
    /// Comes first: some call waits until this time for a send or a collective to be able to end.
    Awaited(Ticks),
    /// The tests from now until this time fail.
    Polling(Ticks),
    Enter(u32, Vec<u8>, Option<Arguments>),
    /// With the time until which the call waited.
    Leave(u32, Vec<u8>, Option<Ticks>),
    Instant(u32, Vec<u8>),
    Variable(u32, f64),
    /// With the time at which its receive was posted.
    Send(MessageEnd, Option<Ticks>),
    /// The receive of the message with this number is posted.
    Post(u64),
    /// With whether it was posted by an earlier call.
    Receive(MessageEnd, bool),
}

/// When the members entered a non-blocking collective.
#[derive(Default)]
pub struct Entries {
    pub latest: Ticks,
    pub root: Ticks,
    /// Only a scan needs the time of each rank.
    pub by_rank: Vec<(u32, Ticks)>,
}

/// What the events of a location depend on, besides its steps.
pub struct Plan<'a> {
    pub locations: Locations<'a>,
    /// The members of each, in order. The first is the world, and none stands for all ranks.
    pub communicators: Vec<Vec<u32>>,
    /// By communicator and ordinal.
    pub started: FxHashMap<(CommRef, u64), Entries>,
    /// How many links are no messages between ranks.
    pub other_links: u64,
    pub end: Ticks,
}
