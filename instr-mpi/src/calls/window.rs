//! One-sided communication.
//!
//! The target of a transfer makes no call for it. So a rank adds up what it moves to and from each
//! member, and a replay exchanges that where the window is next synchronized.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::mem;
use std::sync::{Arc, Mutex, PoisonError, RwLock};

use instr_core::__private::mpi::{PartSpan, RealCall};
use instr_core::__private::{Fields, Key, Outcome};
use instr_trace::sync::lock;

use super::communicator::{Communicator, Origin, Scope};
use super::parts::{self, Parts};
use super::sizes::Elements;
use super::{Blocking, Call, outcome_of_poll};
use crate::library::{Comm, Group, Handles, SUCCESS, Win};
use crate::site::site;

/// The tags of the parts by which a target opens its window, and an origin ends its access.
const POSTED: i64 = 0;
const COMPLETED: i64 = 1;

/// By handle.
static WINDOWS: RwLock<BTreeMap<u64, Arc<Window>>> = RwLock::new(BTreeMap::new());

struct Window {
    comm: Communicator,
    epoch: Mutex<Epoch>,
}

#[derive(Default)]
struct Epoch {
    /// The bytes that this rank has moved to or from each member, and that no part holds yet.
    moved: BTreeMap<i64, u64>,
    /// The members that `MPI_Win_start` has named.
    targets: Vec<i64>,
    /// How many members `MPI_Win_post` has named.
    origins: usize,
}

impl Window {
    fn of(handle: Win) -> Option<Arc<Self>> {
        WINDOWS.read().unwrap_or_else(PoisonError::into_inner).get(&handle.id()).cloned()
    }

    /// The owner of the receives that last from `MPI_Win_post` to `MPI_Win_wait`.
    fn id(&self) -> u64 {
        std::ptr::from_ref(self).addr() as u64
    }

    /// All members exchange what they have moved, and wait for each other.
    fn fence(&self, call: &RealCall<'_>) {
        let (moved, mut fields) =
            (mem::take(&mut lock(&self.epoch).moved), parts::part_on(call, &self.comm));
        let to = |member: usize| Some(moved.get(&(member as i64)).copied().unwrap_or(0));
        fields.numbers(Key::BytesTo, Vec::from_iter((0..self.comm.members.len()).map(to)));
        call.add_hidden_part(site!(MPI_Alltoallv as itself), &fields, PartSpan::Start);
        parts::synchronize(call, &self.comm);
    }

    fn end_exposure(&self, call: &RealCall<'_>, span: PartSpan) {
        let origins = mem::take(&mut lock(&self.epoch).origins);
        parts::wait_for(call, self.id(), origins, span);
    }
}

impl Call<'_> {
    pub unsafe fn create_window(self, comm: Comm, new: Handles<Win>) -> c_int {
        // SAFETY: The caller's contract. The library has set the handle.
        self.record_with_parts(|call, fields| unsafe {
            let (comm, Some(new)) = (Communicator::find(comm), new.get(0)) else { return };
            if comm.members.scope != Scope::OneGroup {
                return fields.flag(Key::LeftOut);
            }
            let window = Window { comm: comm.copy(Origin::Collective), epoch: Mutex::default() };
            parts::synchronize(call, &window.comm);
            WINDOWS
                .write()
                .unwrap_or_else(PoisonError::into_inner)
                .insert(new.id(), Arc::new(window));
        })
    }

    pub unsafe fn free_window(self, handle: Handles<Win>) -> c_int {
        let forget = |handle: Win| {
            WINDOWS.write().unwrap_or_else(PoisonError::into_inner).remove(&handle.id())
        };
        // SAFETY: The caller's contract.
        self.on_window(unsafe { handle.get(0) }.and_then(forget), |call, _, window| {
            window.fence(call)
        })
    }

    /// A put, a get or an atomic operation.
    pub unsafe fn transfer(self, data: Elements, target: c_int, handle: Win) -> c_int {
        self.on_window(Window::of(handle), |_, fields, window| {
            // SAFETY: The caller's contract.
            let bytes = unsafe { data.bytes() };
            window.comm.name(fields);
            fields.peer(Key::Dst, window.comm.peer(target));
            fields.number(Key::Bytes, Some(bytes));
            let mut epoch = lock(&window.epoch);
            let moved = epoch.moved.entry(target.into()).or_default();
            *moved = moved.saturating_add(bytes);
        })
    }

    pub fn fence(self, handle: Win) -> c_int {
        self.on_window(Window::of(handle), |call, _, window| window.fence(call))
    }

    /// `MPI_Win_post`: the members of `group` may access this rank's memory.
    pub unsafe fn expose(self, group: Group, handle: Win) -> c_int {
        self.on_window(Window::of(handle), |call, _, window| {
            let mut receives = Parts::default();
            // SAFETY: The library has accepted the group.
            for origin in unsafe { window.comm.members.ranks_of(group) } {
                let notice = parts::send_to(call, &window.comm, [origin, POSTED], 0);
                call.add_hidden_part(site!(MPI_Bsend as itself), &notice, PartSpan::Start);
                receives.receive(call, &window.comm, [origin, COMPLETED]);
            }
            let origins = receives.owned_by(window.id()).start(call);
            lock(&window.epoch).origins = origins;
        })
    }

    /// `MPI_Win_start`, which may wait until the members of `group` have exposed their memory.
    pub unsafe fn begin_access(self, group: Group, handle: Win) -> c_int {
        self.on_window(Window::of(handle), |call, _, window| {
            // SAFETY: The library has accepted the group.
            let (targets, mut notices) =
                (unsafe { window.comm.members.ranks_of(group) }, Parts::default());
            targets
                .iter()
                .for_each(|&target| notices.receive(call, &window.comm, [target, POSTED]));
            notices.run(call);
            lock(&window.epoch).targets = targets;
        })
    }

    /// `MPI_Win_complete`.
    pub fn end_access(self, handle: Win) -> c_int {
        self.on_window(Window::of(handle), |call, _, window| {
            let (mut epoch, mut sends) = (lock(&window.epoch), Parts::default());
            let targets = mem::take(&mut epoch.targets).into_iter();
            let moved: Vec<_> =
                targets.map(|target| (target, epoch.moved.remove(&target).unwrap_or(0))).collect();
            drop(epoch);
            moved.into_iter().for_each(|(target, bytes)| {
                sends.send(call, &window.comm, [target, COMPLETED], bytes)
            });
            sends.run(call);
        })
    }

    /// `MPI_Win_wait`.
    pub fn end_exposure(self, handle: Win) -> c_int {
        self.on_window(Window::of(handle), |call, _, window| {
            window.end_exposure(call, PartSpan::WholeCall)
        })
    }

    /// `MPI_Win_test`.
    pub unsafe fn test_exposure(self, handle: Win, is_done: *const c_int) -> c_int {
        self.begin(Blocking::Polls).record_any(|call, _, code| {
            if code != SUCCESS {
                return Outcome::Failed;
            }
            // SAFETY: The library has set the flag.
            let outcome = unsafe { outcome_of_poll(is_done) };
            if let Some(window) = Window::of(handle).filter(|_| outcome == Outcome::Done) {
                window.end_exposure(call, PartSpan::Start);
            }
            outcome
        })
    }

    fn on_window(
        self,
        window: Option<Arc<Window>>,
        describe: impl FnOnce(&RealCall<'_>, &mut Fields, &Window),
    ) -> c_int {
        let Some(window) = window else { return self.left_out() };
        self.record_with_parts(|call, fields| describe(call, fields, &window))
    }
}
