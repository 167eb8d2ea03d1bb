//! The wrappers. Each has the contract of the C function of its name, and passes its arguments on.
#![allow(unsafe_code, missing_docs, clippy::missing_safety_doc)]

use std::ffi::{c_char, c_int, c_long, c_uint, c_void};
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::Relaxed;

use instr_trace::journal::{WaitObject, WaitOutcome};
use libc::{clockid_t, epoll_event, pthread_attr_t, pthread_t, timespec};

use super::next::{self, ThreadFunction};
use crate::built_in::WaitState;
use crate::record::ASKS_FOR_WAITS;
use crate::record::blocking::{self, SpawnRequest};
use crate::record::census;

/// The value of a futex mutex that has waiters, as in Drepper's "Futexes Are Tricky". Whether the
/// object is used as a lock only shows when the trace is written.
const CONTENDED: u32 = 2;

/// Runs before `main`.
pub extern "C" fn prepare() {
    next::look_up_all();
}

/// Runs before `main` in place of `prepare`, where the program itself calls `trace_waits!`.
pub extern "C" fn prepare_for_all_tracers() {
    prepare();
    ASKS_FOR_WAITS.store(true, Relaxed);
}

/// Both processors pass the arguments of a variadic function as they pass fixed ones.
pub unsafe extern "C-unwind" fn syscall(
    number: c_long,
    a: c_long,
    b: c_long,
    c: c_long,
    d: c_long,
    e: c_long,
    f: c_long,
) -> c_long {
    // SAFETY: the caller's arguments are passed on.
    let call = || unsafe { next::system_call(number, [a, b, c, d, e, f]) };
    let result = match number {
        libc::SYS_futex => {
            // It has a timeout, or another process may wake it.
            census::note_futex_wait(d != 0 || b as c_int & libc::FUTEX_PRIVATE_FLAG == 0);
            futex(WaitObject::Address(a as u64), b as c_int, c as u32, call)
        }
        _ => call(),
    };
    if !(-4095..0).contains(&result) {
        return result;
    }
    // SAFETY: the pointer is valid for as long as this thread lives.
    unsafe { libc::__errno_location().write(-result as c_int) };
    -1
}

fn futex(
    object: WaitObject,
    operation: c_int,
    value: u32,
    call: impl FnOnce() -> c_long + Copy,
) -> c_long {
    match operation & libc::FUTEX_CMD_MASK {
        libc::FUTEX_WAIT | libc::FUTEX_WAIT_BITSET => {
            let state = if value == CONTENDED { WaitState::Lock } else { WaitState::Wait };
            blocking::wait((state, Some(object)), call, |result| match -result as c_int {
                0 => WaitOutcome::Woken,
                libc::EAGAIN => WaitOutcome::Skipped,
                _ => WaitOutcome::NotWoken,
            })
        }
        libc::FUTEX_WAKE | libc::FUTEX_WAKE_BITSET => {
            blocking::wake(object, value);
            call()
        }
        _ => call(),
    }
}

fn sleep(call: impl FnOnce() -> c_int + Copy) -> c_int {
    blocking::wait((WaitState::Sleep, None), call, |_| WaitOutcome::NotWoken)
}

pub unsafe extern "C-unwind" fn nanosleep(time: *const timespec, left: *mut timespec) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    sleep(|| unsafe { next::nanosleep()(time, left) })
}

pub unsafe extern "C-unwind" fn clock_nanosleep(
    clock: clockid_t,
    flags: c_int,
    time: *const timespec,
    left: *mut timespec,
) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    sleep(|| unsafe { next::clock_nanosleep()(clock, flags, time, left) })
}

pub unsafe extern "C-unwind" fn sched_yield() -> c_int {
    // SAFETY: the call has no argument.
    blocking::yielding(|| unsafe { next::sched_yield()() })
}

#[derive(Clone, Copy)]
struct NewThread {
    function: ThreadFunction,
    argument: *mut c_void,
    request: SpawnRequest,
}

pub unsafe extern "C-unwind" fn pthread_create(
    thread: *mut pthread_t,
    attributes: *const pthread_attr_t,
    function: ThreadFunction,
    argument: *mut c_void,
) -> c_int {
    // The program's own allocator must not run on a thread that std hasn't set up yet.
    // SAFETY: the call takes no pointer.
    let new = unsafe { libc::malloc(size_of::<NewThread>()) }.cast::<NewThread>();
    if new.is_null() {
        return libc::EAGAIN;
    }
    census::count_new_thread(true);
    // SAFETY: `new` has room and alignment for the struct. The new thread frees it, if there is one.
    // "C" and "C-unwind" functions are called alike.
    unsafe {
        new.write(NewThread { function, argument, request: SpawnRequest::new() });
        let start = std::mem::transmute::<*const (), ThreadFunction>(run_thread as *const ());
        let error = next::pthread_create()(thread, attributes, start, new.cast());
        if error != 0 {
            census::count_new_thread(false);
            libc::free(new.cast());
        }
        error
    }
}

unsafe extern "C-unwind" fn run_thread(new: *mut c_void) -> *mut c_void {
    // SAFETY: `pthread_create` has filled it in, and handed it over.
    let NewThread { function, argument, request } = unsafe {
        let read = new.cast::<NewThread>().read();
        libc::free(new);
        read
    };
    request.begin_thread();
    // SAFETY: the caller of `pthread_create` has asked for this call.
    let result = unsafe { function(argument) };
    // SAFETY: the call has no argument, and can't fail.
    blocking::end_thread(unsafe { libc::pthread_self() });
    result
}

pub unsafe extern "C-unwind" fn pthread_join(thread: pthread_t, result: *mut *mut c_void) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    let call = || unsafe { next::pthread_join()(thread, result) };
    let outcome = |error| if error == 0 { WaitOutcome::Woken } else { WaitOutcome::Skipped };
    blocking::wait((WaitState::Join, Some(WaitObject::Thread(thread))), call, outcome)
}

pub unsafe extern "C-unwind" fn pthread_setname_np(
    thread: pthread_t,
    name: *const c_char,
) -> c_int {
    // SAFETY: the call has no argument, and can't fail.
    if thread == unsafe { libc::pthread_self() } {
        blocking::name_thread();
    }
    // SAFETY: the caller's arguments are passed on.
    unsafe { next::pthread_setname_np()(thread, name) }
}

/// For each low descriptor that is an `eventfd`, the `epoll` instance that a write to it wakes.
static POLLERS: [AtomicI32; 1024] = [const { AtomicI32::new(NO_EVENTFD) }; 1024];
const NO_EVENTFD: c_int = -1;
const NO_POLLER: c_int = -2;

fn poller_of(descriptor: c_int) -> Option<&'static AtomicI32> {
    POLLERS.get(usize::try_from(descriptor).ok()?)
}

pub unsafe extern "C-unwind" fn eventfd(count: c_uint, flags: c_int) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    let descriptor = unsafe { next::eventfd()(count, flags) };
    poller_of(descriptor).inspect(|poller| poller.store(NO_POLLER, Relaxed));
    descriptor
}

pub unsafe extern "C-unwind" fn epoll_ctl(
    epoll: c_int,
    operation: c_int,
    descriptor: c_int,
    event: *mut epoll_event,
) -> c_int {
    if let Some(poller) = poller_of(descriptor).filter(|_| operation == libc::EPOLL_CTL_ADD) {
        // A descriptor that is added a second time has been closed and reused.
        let is_new = poller.load(Relaxed) == NO_POLLER;
        poller.store(if is_new { epoll } else { NO_EVENTFD }, Relaxed);
    }
    // SAFETY: the caller's arguments are passed on.
    unsafe { next::epoll_ctl()(epoll, operation, descriptor, event) }
}

pub unsafe extern "C-unwind" fn epoll_wait(
    epoll: c_int,
    events: *mut epoll_event,
    room: c_int,
    timeout: c_int,
) -> c_int {
    // SAFETY: the caller's arguments are passed on.
    let call = || unsafe { next::epoll_wait()(epoll, events, room, timeout) };
    if timeout == 0 {
        return call();
    }
    let outcome = |ready| if ready > 0 { WaitOutcome::Woken } else { WaitOutcome::NotWoken };
    blocking::wait((WaitState::Poll, Some(WaitObject::Poller(epoll as u64))), call, outcome)
}

pub unsafe extern "C-unwind" fn write(
    descriptor: c_int,
    bytes: *const c_void,
    length: usize,
) -> isize {
    if length == size_of::<u64>()
        && let Some(epoll @ 0..) = poller_of(descriptor).map(|poller| poller.load(Relaxed))
    {
        blocking::wake(WaitObject::Poller(epoll as u64), 1);
    }
    // SAFETY: the caller's arguments are passed on.
    unsafe { next::write()(descriptor, bytes, length) }
}
