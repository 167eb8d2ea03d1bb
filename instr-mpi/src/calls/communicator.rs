//! The members of communicators, and identities on which they agree without a message.
//!
//! All members of a new communicator made it in the same call on the same parent. So each can name it
//! by that parent, the members, and how many such it has made before.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_int};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, RwLock};

use instr_core::__private::mpi::RealCall;
use instr_core::__private::{Fields, Key};
use instr_core::mpi::Peer;
use instr_trace::sync::lock;

use super::exchange::Neighbors;
use crate::library::{
    Comm, Group, PMPI_Comm_group, PMPI_Comm_rank, PMPI_Comm_remote_group, PMPI_Comm_test_inter,
    PMPI_Group_free, PMPI_Group_size, PMPI_Group_translate_ranks, abi,
};
use crate::run;

const WORLD_ID: u64 = 0;

static WORLD: LazyLock<Arc<Communicator>> = LazyLock::new(|| {
    let (own, size) = (run::world().rank.0 as usize, run::world().size as usize);
    let members = Members { ranks: (0..size).collect(), own, scope: Scope::OneGroup };
    Arc::new(Communicator::new(WORLD_ID, members))
});
/// The others, by handle.
static KNOWN: RwLock<BTreeMap<u64, Arc<Communicator>>> = RwLock::new(BTreeMap::new());

pub struct Communicator {
    id: u64,
    pub members: Members,
    /// It is set at the first neighbourhood collective.
    pub neighbors: OnceLock<Neighbors>,
    /// How many communicators of each kind were made from it.
    children: Mutex<BTreeMap<u64, u64>>,
    /// Whether no other will ever have its id.
    is_unique: bool,
}

#[derive(Clone)]
pub struct Members {
    /// World ranks. Those of an inter-communicator's two groups follow each other.
    ranks: Arc<[usize]>,
    /// This process's rank in its group.
    pub own: usize,
    pub scope: Scope,
}

/// Whom a communicator connects.
#[derive(Clone, Copy, PartialEq)]
pub enum Scope {
    OneGroup,
    /// Peers are ranks of the other group, whose first member has this place.
    TwoGroups {
        remote: usize,
        remote_size: usize,
    },
    /// Some members belong to another run, as spawned processes do.
    BeyondWorld,
}

/// How a communicator comes from its parent. Those of one origin are made in the same order by all
/// their members.
#[derive(Clone, Copy)]
pub enum Origin<'a> {
    /// A collective call on the parent.
    Collective,
    /// A call with a tag. Threads may make such calls at once if their tags differ.
    Tag(c_int),
    /// A call with a string for its tag.
    Name(&'a CStr),
    /// A call that connects two groups.
    Connection,
    /// A persistent collective, which is matched apart from all others.
    PersistentCollective,
    /// One side of a partitioned message, which is matched apart from all others.
    Partitioned { peer: c_int, tag: c_int, is_send: bool },
}

impl Members {
    pub unsafe fn of(handle: Comm) -> Self {
        let (mut own, mut is_inter) = (0, 0);
        // SAFETY: The handle is valid, and only an inter-communicator is asked for its remote group.
        let (local, remote) = unsafe {
            PMPI_Comm_rank(handle, &raw mut own);
            PMPI_Comm_test_inter(handle, &raw mut is_inter);
            let remote = (is_inter != 0).then(|| world_ranks(handle, PMPI_Comm_remote_group));
            (world_ranks(handle, PMPI_Comm_group), remote)
        };
        let (ranks, scope) = match (local, remote) {
            (Some(local), None) => (local, Scope::OneGroup),
            (Some(local), Some(Some(remote))) if local < remote => {
                let scope = Scope::TwoGroups { remote: local.len(), remote_size: remote.len() };
                ([local, remote].concat(), scope)
            }
            (Some(local), Some(Some(remote))) => {
                let scope = Scope::TwoGroups { remote: 0, remote_size: remote.len() };
                ([remote, local].concat(), scope)
            }
            _ => (Vec::new(), Scope::BeyondWorld),
        };
        Self { ranks: ranks.into(), own: own as usize, scope }
    }

    pub fn len(&self) -> usize {
        self.ranks.len()
    }

    /// This process's place among the members of both groups.
    pub fn own_index(&self) -> usize {
        match self.scope {
            Scope::TwoGroups { remote: 0, remote_size } => remote_size + self.own,
            _ => self.own,
        }
    }

    /// The members that `group` holds, as ranks of this communicator.
    pub unsafe fn ranks_of(&self, group: Group) -> Vec<i64> {
        let local = |world: &usize| Some(self.ranks.iter().position(|rank| rank == world)? as i64);
        // SAFETY: The caller's contract.
        unsafe { world_ranks_in(group) }.iter().flatten().filter_map(local).collect()
    }

    fn digest(&self, seed: u64) -> u64 {
        self.ranks.iter().fold(mix(seed, self.len() as u64), |hash, &rank| mix(hash, rank as u64))
    }
}

/// The world ranks of one of a communicator's groups, if all have one.
unsafe fn world_ranks(
    handle: Comm,
    group_of: unsafe fn(Comm, *mut Group) -> c_int,
) -> Option<Vec<usize>> {
    let mut group = Group::UNSET;
    // SAFETY: The handle is valid, and the group is set before its use.
    unsafe {
        group_of(handle, &raw mut group);
        let ranks = world_ranks_in(group);
        PMPI_Group_free(&raw mut group);
        ranks
    }
}

/// The world ranks of a group's members, if all have one.
unsafe fn world_ranks_in(group: Group) -> Option<Vec<usize>> {
    // SAFETY: The group is valid, the other is set before its use, and both lists have `size` items.
    let ranks = unsafe {
        let (mut world, mut size) = (Group::UNSET, 0);
        PMPI_Comm_group(run::world().comm, &raw mut world);
        PMPI_Group_size(group, &raw mut size);
        let local = Vec::from_iter(0..size);
        let mut ranks = local.clone();
        PMPI_Group_translate_ranks(group, size, local.as_ptr(), world, ranks.as_mut_ptr());
        PMPI_Group_free(&raw mut world);
        ranks
    };
    ranks.into_iter().map(|rank| rank.try_into().ok()).collect()
}

/// A hash that is the same in every build, since the ranks of a run may be different programs.
fn mix(hash: u64, number: u64) -> u64 {
    (hash ^ number).wrapping_add(1).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(29)
}

impl Communicator {
    fn new(id: u64, members: Members) -> Self {
        Self {
            id,
            members,
            neighbors: OnceLock::new(),
            children: Mutex::default(),
            is_unique: false,
        }
    }

    pub fn world() -> &'static Self {
        &WORLD
    }

    /// The communicator of a handle that was seen before. The handle need not be valid.
    #[inline(always)]
    pub fn known(handle: Comm) -> Option<Cow<'static, Arc<Self>>> {
        if handle == abi().comm_world {
            return Some(Cow::Borrowed(&WORLD));
        }
        let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
        known.get(&handle.id()).cloned().map(Cow::Owned)
    }

    /// The communicator of a handle that the library has accepted.
    pub unsafe fn find(handle: Comm) -> Cow<'static, Arc<Self>> {
        // One that no traced call has made, such as `MPI_COMM_SELF`, is known by its members alone.
        Self::known(handle).unwrap_or_else(|| {
            // SAFETY: The caller's contract.
            let members = unsafe { Members::of(handle) };
            let id = members.digest(WORLD_ID).max(WORLD_ID + 1);
            Cow::Owned(Self::new(id, members).register(handle))
        })
    }

    /// The next communicator that is made from this one.
    pub fn child(&self, members: Members, origin: Origin<'_>) -> Self {
        let hash = |numbers: &[i64]| numbers.iter().fold(self.id, |hash, &it| mix(hash, it as u64));
        let seed = match origin {
            Origin::Collective => hash(&[0]),
            Origin::Tag(tag) => hash(&[1, tag.into()]),
            Origin::Name(name) => {
                name.to_bytes().iter().fold(hash(&[2]), |hash, &byte| mix(hash, byte.into()))
            }
            Origin::Connection => hash(&[3]),
            Origin::PersistentCollective => hash(&[4]),
            Origin::Partitioned { peer, tag, is_send } => {
                let (own, peer) = (self.members.own as i64, i64::from(peer));
                let (from, to) = if is_send { (own, peer) } else { (peer, own) };
                hash(&[5, from, to, tag.into()])
            }
        };
        let kind = members.digest(seed);
        // A rank that sends to itself counts its two sides apart.
        let side = u64::from(matches!(origin, Origin::Partitioned { is_send: true, .. }));
        let mut children = lock(&self.children);
        let made = children.entry(kind ^ side).or_default();
        *made += 1;
        let mut child = Self::new(mix(kind, *made).max(WORLD_ID + 1), members);
        child.is_unique = true;
        child
    }

    /// A child with the same members.
    pub fn copy(&self, origin: Origin<'_>) -> Self {
        self.child(self.members.clone(), origin)
    }

    /// A twin for the parts of its collectives, which must not be paired with its own messages.
    pub fn channel(&self) -> Self {
        Self::new(mix(self.id, u64::MAX).max(WORLD_ID + 1), self.members.clone())
    }

    /// Makes this the communicator that `handle` stands for.
    pub fn register(self, handle: Comm) -> Arc<Self> {
        let new = Arc::new(self);
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        known.insert(handle.id(), Arc::clone(&new));
        new
    }

    /// The handle is about to be freed, and may then be given to another.
    pub fn forget(handle: Comm) {
        KNOWN.write().unwrap_or_else(PoisonError::into_inner).remove(&handle.id());
    }

    /// Says that a call is on this communicator, or else that a replay leaves it out.
    #[inline(always)]
    pub fn name(&self, fields: &mut Fields) {
        match self.members.scope {
            Scope::BeyondWorld => fields.flag(Key::LeftOut),
            _ if self.id == WORLD_ID => {}
            _ => fields.communicator(Key::Comm, Some(self)),
        }
    }

    /// The member that a call means by `rank`.
    #[inline(always)]
    pub fn peer(&self, rank: c_int) -> Peer {
        match self.members.scope {
            _ if rank == abi().proc_null => Peer::Nobody,
            _ if rank == abi().any_source => Peer::Any,
            Scope::TwoGroups { remote, .. } => Peer::Rank(remote as i64 + i64::from(rank)),
            Scope::OneGroup | Scope::BeyondWorld => Peer::Rank(rank.into()),
        }
    }

    /// What to add to the source in a status to get the member.
    pub fn first_peer(&self) -> Option<u64> {
        match self.members.scope {
            Scope::TwoGroups { remote, .. } => Some(remote as u64),
            Scope::OneGroup | Scope::BeyondWorld => None,
        }
    }
}

/// By now it is freed, and no persistent request can start a call on it.
impl Drop for Communicator {
    fn drop(&mut self) {
        if let Some(rank) = run::rank().filter(|_| self.is_unique) {
            RealCall::free_communicator(rank, self);
            RealCall::free_communicator(rank, &self.channel());
        }
    }
}

impl instr_core::mpi::Communicator for Communicator {
    fn id(&self) -> u64 {
        self.id
    }

    fn size(&self) -> usize {
        self.members.len()
    }

    fn world_rank(&self, local: usize) -> usize {
        self.members.ranks[local]
    }
}
