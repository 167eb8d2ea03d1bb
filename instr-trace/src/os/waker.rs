//! A waker that reports a wake-up and passes it on to the executor's.
//!
//! It allocates once for a future that is suspended, and never for a poll. It holds the executor's
//! waker only for as long as the future's wakers exist, because some executors drop a task when its
//! last waker is dropped.
#![allow(unsafe_code, reason = "a waker is a pointer and a table of functions")]

use std::cell::{RefCell, UnsafeCell};
use std::mem::ManuallyDrop;
use std::num::NonZeroU64;
use std::panic::RefUnwindSafe;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Arc, OnceLock};
use std::task::{RawWaker, RawWakerVTable, Waker};

/// How many unused relays a thread keeps for the next futures.
const MAX_SPARE: usize = 16;

// The values of `Relay::users`.
const VACANT: usize = 0;
const ONE_WAKER: usize = 2;

// The values of `Relay::state`, besides a token.
const DISARMED: u64 = 0;
const WOKEN: u64 = u64::MAX;

thread_local! {
    static SPARE: RefCell<Vec<Arc<Relay>>> = const { RefCell::new(Vec::new()) };
}

/// What the wakers of one future share. Together they hold one count of its `Arc`.
struct Relay {
    /// [`VACANT`], or one more than the number of wakers. It is 1 while the last is being dropped.
    users: AtomicUsize,
    /// The executor's waker. It is read while there are wakers, taken by the last of them, and set
    /// by the relay's owner while the relay is vacant.
    target: UnsafeCell<Option<Waker>>,
    state: AtomicU64,
    report: fn(NonZeroU64),
}

// SAFETY: `users` gives access to `target` either to any number of readers or to one writer.
unsafe impl Sync for Relay {}
impl RefUnwindSafe for Relay {}

/// The wakers of one future.
#[derive(Default)]
pub struct Wakers(Option<Arc<Relay>>);

impl Wakers {
    /// Runs `poll` with a waker that wakes `target`. `report` gets the token of [`arm`](Self::arm).
    #[inline]
    pub fn poll<R>(
        &mut self,
        target: &Waker,
        report: fn(NonZeroU64),
        poll: impl FnOnce(&Waker) -> R,
    ) -> R {
        if let Some(relay) = &mut self.0 {
            return poll(&waker_for(relay, target));
        }
        let mut lazy = Lazy { target, report, made: OnceLock::new() };
        let raw = RawWaker::new(std::ptr::from_ref(&lazy).cast(), &LAZY);
        // SAFETY: `poll` only borrows the waker, so `lazy` outlives it, and `Lazy` is `Sync`.
        let result = poll(&ManuallyDrop::new(unsafe { Waker::from_raw(raw) }));
        if lazy.made.get().is_some() {
            self.0 = lazy.made.take().map(|(relay, _)| relay);
        }
        result
    }

    /// Has the next wake-up reported with `token`, which must not be `u64::MAX`. Returns false if
    /// there has been one since [`disarm`](Self::disarm).
    pub fn arm(&self, token: NonZeroU64) -> bool {
        self.0.as_ref().is_none_or(|relay| {
            relay.state.compare_exchange(DISARMED, token.get(), AcqRel, Acquire).is_ok()
        })
    }

    /// Tells whether there has been a wake-up since this was last called.
    #[inline]
    pub fn disarm(&self) -> bool {
        self.0.as_ref().is_some_and(|relay| relay.state.swap(DISARMED, AcqRel) == WOKEN)
    }
}

impl Drop for Wakers {
    #[inline]
    fn drop(&mut self) {
        self.0.take().into_iter().for_each(keep_if_unused);
    }
}

fn keep_if_unused(mut relay: Arc<Relay>) {
    let Some(unused) = Arc::get_mut(&mut relay) else { return };
    *unused.state.get_mut() = DISARMED;
    _ = SPARE.try_with(|spare| {
        let spare = spare.try_borrow_mut().ok().filter(|spare| spare.len() < MAX_SPARE);
        spare.map(|mut spare| spare.push(relay))
    });
}

fn vacant_relay(report: fn(NonZeroU64)) -> Arc<Relay> {
    let spare = SPARE.try_with(|spare| spare.try_borrow_mut().ok()?.pop()).ok().flatten();
    let fresh = Relay {
        users: AtomicUsize::new(VACANT),
        target: UnsafeCell::new(None),
        state: AtomicU64::new(DISARMED),
        report,
    };
    let Some(mut relay) = spare else { return Arc::new(fresh) };
    Arc::get_mut(&mut relay).into_iter().for_each(|unused| unused.report = report);
    relay
}

/// A waker of `relay` that wakes `target`. The relay is replaced if its wakers wake something else.
fn waker_for(relay: &mut Arc<Relay>, target: &Waker) -> Waker {
    let add = |users| (users >= ONE_WAKER).then_some(users + 1);
    match relay.users.fetch_update(Acquire, Acquire, add) {
        Ok(_) => {
            // SAFETY: It has just been counted, and the other wakers hold a count of the `Arc`.
            let waker = unsafe { Waker::new(Arc::as_ptr(relay).cast(), &RELAY) };
            // SAFETY: `target` isn't written while `waker` exists.
            if unsafe { &*relay.target.get() }.as_ref().is_some_and(|it| it.will_wake(target)) {
                return waker;
            }
            *relay = vacant_relay(relay.report);
        }
        Err(VACANT) => {}
        Err(_) => *relay = vacant_relay(relay.report),
    }
    // SAFETY: The relay is vacant, and only its owner, who has lent it to us, changes that.
    unsafe { *relay.target.get() = Some(target.clone()) };
    relay.users.store(ONE_WAKER, Release);
    // SAFETY: It has just been counted, and takes the wakers' count of the `Arc`.
    unsafe { Waker::new(Arc::into_raw(Arc::clone(relay)).cast(), &RELAY) }
}

/// The table of a waker whose data is a `Relay` that counts it among its `users`.
static RELAY: RawWakerVTable =
    RawWakerVTable::new(clone_relay, wake_and_drop_relay, wake_relay, drop_relay);

unsafe fn clone_relay(data: *const ()) -> RawWaker {
    // SAFETY: The waker keeps the relay alive.
    let users = unsafe { &*data.cast::<Relay>() }.users.fetch_add(1, Acquire);
    if users > isize::MAX as usize {
        std::process::abort();
    }
    RawWaker::new(data, &RELAY)
}

unsafe fn wake_relay(data: *const ()) {
    // SAFETY: The waker keeps the relay alive.
    let relay = unsafe { &*data.cast::<Relay>() };
    let state = NonZeroU64::new(relay.state.swap(WOKEN, AcqRel));
    state.filter(|token| token.get() != WOKEN).into_iter().for_each(relay.report);
    // SAFETY: `target` isn't written while the waker exists.
    unsafe { &*relay.target.get() }.iter().for_each(Waker::wake_by_ref);
}

unsafe fn wake_and_drop_relay(data: *const ()) {
    // SAFETY: The caller gives up its waker. It is then dropped even if the executor panics.
    unsafe { Waker::new(data, &RELAY) }.wake_by_ref();
}

unsafe fn drop_relay(data: *const ()) {
    let relay = data.cast::<Relay>();
    // SAFETY: The waker keeps the relay alive until it is no longer counted.
    if unsafe { &(*relay).users }.fetch_sub(1, AcqRel) == ONE_WAKER {
        // SAFETY: This was the last waker, so it has their count of the `Arc`.
        let relay = unsafe { Arc::from_raw(relay) };
        // SAFETY: No waker is left to read `target`, and the relay is not yet vacant.
        let target = unsafe { (*relay.target.get()).take() };
        relay.users.store(VACANT, Release);
        // Dropping the executor's waker may drop the future, which can then reuse the relay.
        drop((relay, target));
    }
}

/// The waker of a future that has no relay yet. Most futures finish without using their waker.
struct Lazy<'a> {
    target: &'a Waker,
    report: fn(NonZeroU64),
    made: OnceLock<(Arc<Relay>, Waker)>,
}

impl Lazy<'_> {
    fn waker(&self) -> &Waker {
        let make = || {
            let mut relay = vacant_relay(self.report);
            let waker = waker_for(&mut relay, self.target);
            (relay, waker)
        };
        &self.made.get_or_init(make).1
    }
}

/// The table of a borrowed waker whose data is a `Lazy`.
static LAZY: RawWakerVTable = RawWakerVTable::new(clone_lazy, wake_lazy, wake_lazy, |_| ());

unsafe fn clone_lazy(data: *const ()) -> RawWaker {
    // SAFETY: The `Lazy` outlives its waker.
    let waker = ManuallyDrop::new(unsafe { &*data.cast::<Lazy<'_>>() }.waker().clone());
    RawWaker::new(waker.data(), waker.vtable())
}

unsafe fn wake_lazy(data: *const ()) {
    // SAFETY: The `Lazy` outlives its waker.
    unsafe { &*data.cast::<Lazy<'_>>() }.waker().wake_by_ref();
}
