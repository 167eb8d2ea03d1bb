//! The members of communicators, and identities on which they agree without a message.
//!
//! All members of a new communicator made it in the same call on the same parent. So each can name it
//! by that parent, the members, and how many such it has made before.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, RwLock};

use instr_core::__private::{Fields, Key};
use instr_core::mpi::Peer;
use mpi_sys::{
    MPI_Comm, MPI_Group, PMPI_Comm_group, PMPI_Comm_rank, PMPI_Comm_remote_group,
    PMPI_Comm_test_inter, PMPI_Group_free, PMPI_Group_size, PMPI_Group_translate_ranks,
};

use super::handles;

const WORLD_ID: u64 = 0;

// SAFETY: It is first used in a call that the library has accepted, so the world exists.
static WORLD: LazyLock<Arc<Communicator>> =
    LazyLock::new(|| Communicator::new(WORLD_ID, unsafe { Members::of(handles::world()) }));
/// The others, by handle.
static KNOWN: RwLock<BTreeMap<u64, Arc<Communicator>>> = RwLock::new(BTreeMap::new());

pub struct Communicator {
    id: u64,
    pub members: Members,
    /// How many communicators of each kind were made from it.
    children: Mutex<BTreeMap<u64, u64>>,
}

#[derive(Clone)]
pub struct Members {
    /// World ranks. Those of an inter-communicator's two groups follow each other.
    ranks: Vec<usize>,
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
    },
    /// Some members belong to another run, as spawned processes do.
    BeyondWorld,
}

impl Members {
    pub unsafe fn of(handle: MPI_Comm) -> Self {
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
                let scope = Scope::TwoGroups { remote: local.len() };
                ([local, remote].concat(), scope)
            }
            (Some(local), Some(Some(remote))) => {
                ([remote, local].concat(), Scope::TwoGroups { remote: 0 })
            }
            _ => (Vec::new(), Scope::BeyondWorld),
        };
        Self { ranks, own: own as usize, scope }
    }

    pub fn len(&self) -> usize {
        self.ranks.len()
    }

    fn digest(&self, seed: u64) -> u64 {
        self.ranks.iter().fold(mix(seed, self.len() as u64), |hash, &rank| mix(hash, rank as u64))
    }
}

/// The world ranks of one of a communicator's groups, if all have one.
unsafe fn world_ranks(
    handle: MPI_Comm,
    group_of: unsafe extern "C" fn(MPI_Comm, *mut MPI_Group) -> c_int,
) -> Option<Vec<usize>> {
    // SAFETY: The handle is valid, each group is set before its use, and both lists have `size` items.
    let ranks = unsafe {
        let (mut group, mut world, mut size) = (std::mem::zeroed(), std::mem::zeroed(), 0);
        group_of(handle, &raw mut group);
        PMPI_Comm_group(handles::world(), &raw mut world);
        PMPI_Group_size(group, &raw mut size);
        let local = Vec::from_iter(0..size);
        let mut ranks = local.clone();
        PMPI_Group_translate_ranks(group, size, local.as_ptr(), world, ranks.as_mut_ptr());
        PMPI_Group_free(&raw mut group);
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
    fn new(id: u64, members: Members) -> Arc<Self> {
        Arc::new(Self { id, members, children: Mutex::default() })
    }

    pub fn world() -> &'static Self {
        &WORLD
    }

    /// Lends the communicator of a handle to `work`.
    #[inline(always)]
    pub unsafe fn with<R>(handle: MPI_Comm, work: impl FnOnce(&Arc<Self>) -> R) -> R {
        // SAFETY: The caller's contract.
        if handle == handles::world() { work(&WORLD) } else { work(&unsafe { Self::find(handle) }) }
    }

    unsafe fn find(handle: MPI_Comm) -> Arc<Self> {
        let known = KNOWN.read().unwrap_or_else(PoisonError::into_inner);
        let found = known.get(&handles::of_communicator(handle)).cloned();
        drop(known);
        // One that no traced call has made, such as `MPI_COMM_SELF`, is known by its members alone.
        found.unwrap_or_else(|| {
            // SAFETY: The caller's contract.
            let members = unsafe { Members::of(handle) };
            Self::keep(handle, members.digest(WORLD_ID), members)
        })
    }

    /// Takes note of a communicator made from this one. Threads may do that at once if each has a
    /// `tag` of its own.
    pub fn add_child(&self, handle: MPI_Comm, members: Members, tag: Option<c_int>) -> Arc<Self> {
        let kind = members.digest(mix(self.id, tag.map_or(u64::MAX, |tag| tag as u64)));
        let mut children = self.children.lock().unwrap_or_else(PoisonError::into_inner);
        let made = children.entry(kind).or_default();
        *made += 1;
        Self::keep(handle, mix(kind, *made), members)
    }

    fn keep(handle: MPI_Comm, hash: u64, members: Members) -> Arc<Self> {
        let new = Self::new(hash.max(WORLD_ID + 1), members);
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        known.insert(handles::of_communicator(handle), Arc::clone(&new));
        new
    }

    /// The handle is about to be freed, and may then be given to another.
    pub fn forget(handle: MPI_Comm) {
        let mut known = KNOWN.write().unwrap_or_else(PoisonError::into_inner);
        known.remove(&handles::of_communicator(handle));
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
            _ if rank == handles::no_process() => Peer::Nobody,
            _ if rank == handles::any_source() => Peer::Any,
            Scope::TwoGroups { remote } => Peer::Rank(remote as i64 + i64::from(rank)),
            Scope::OneGroup | Scope::BeyondWorld => Peer::Rank(rank.into()),
        }
    }

    /// What to add to the source in a status to get the member.
    pub fn first_peer(&self) -> Option<u64> {
        match self.members.scope {
            Scope::TwoGroups { remote } => Some(remote as u64),
            Scope::OneGroup | Scope::BeyondWorld => None,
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
