//! Programs that deal with the system itself: its cores, pipes, signals and forks.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::io::{self, Read, Write};
use std::process::Command;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Barrier, Mutex};
use std::time::Duration;
use std::{mem, ptr, thread};

use instr_core::state;

use crate::cores::{compute, keep_to_one};
use crate::{on_threads, sleep};

pub fn one_core() {
    keep_to_one();
    on_threads(6, |_| compute(40));
}

#[state]
fn read_pipe(mut pipe: io::PipeReader) {
    pipe.read_exact(&mut [0]).unwrap();
}

/// No wrapper sees a `read`.
pub fn pipe() {
    let (reader, mut writer) = io::pipe().unwrap();
    thread::spawn(move || {
        sleep(300);
        writer.write_all(&[1]).unwrap();
    });
    read_pipe(reader);
    compute(30);
}

/// Each thread blocks where no wrapper sees it: before its first state, or after its last.
pub fn blocked_outside_states() {
    let pause = || assert!(Command::new("sleep").arg("0.3").status().unwrap().success());
    thread::scope(|scope| {
        scope.spawn(pause);
        scope.spawn(|| (pause(), compute(1)));
        scope.spawn(|| (compute(1), pause()));
    });
    pause();
}

/// Starts a thread for each request that another process sends.
pub fn server() {
    for _ in 0..3 {
        let (reader, writer) = io::pipe().unwrap();
        let mut client = Command::new("sh");
        let mut client = client.args(["-c", "sleep 0.3; echo"]).stdout(writer).spawn().unwrap();
        read_pipe(reader);
        thread::spawn(|| compute(1)).join().unwrap();
        client.wait().unwrap();
    }
}

static HANDLED: AtomicU32 = AtomicU32::new(0);

fn futex(word: &AtomicU32, operation: c_int, value: u32) -> io::Result<()> {
    let timeout = libc::timespec { tv_sec: 0, tv_nsec: 1000 };
    // SAFETY: the word and the timeout outlive the call.
    match unsafe { libc::syscall(libc::SYS_futex, word.as_ptr(), operation, value, &timeout) } {
        -1 => Err(io::Error::last_os_error()),
        _ => Ok(()),
    }
}

extern "C" fn handle_signal(_: c_int) {
    HANDLED.fetch_add(1, Relaxed);
    _ = futex(&HANDLED, libc::FUTEX_WAKE, 1);
}

extern "C-unwind" fn exit_early(value: *mut c_void) -> *mut c_void {
    unsafe extern "C-unwind" {
        fn pthread_exit(value: *mut c_void) -> !;
    }
    // SAFETY: no frame of this thread has a destructor.
    unsafe { pthread_exit(value) }
}

extern "C-unwind" fn sleep_until_cancelled(_: *mut c_void) -> *mut c_void {
    let time = libc::timespec { tv_sec: 1000, tv_nsec: 0 };
    // SAFETY: `time` outlives the call, and no frame of this thread has a destructor.
    unsafe { libc::nanosleep(&raw const time, ptr::null_mut()) };
    ptr::null_mut()
}

struct SleepsWhenDropped;

impl Drop for SleepsWhenDropped {
    fn drop(&mut self) {
        sleep(1);
    }
}

thread_local!(static LATE: SleepsWhenDropped = const { SleepsWhenDropped });

/// Calls the wrappers where they could do harm, and checks what they return.
pub fn unruly() {
    let word = AtomicU32::new(7);
    let error = |operation, value| futex(&word, operation, value).unwrap_err().raw_os_error();
    assert_eq!(error(libc::FUTEX_WAIT, 0), Some(libc::EAGAIN));
    assert_eq!(error(libc::FUTEX_WAIT, 7), Some(libc::ETIMEDOUT));
    // SAFETY: the pointer is valid on this thread, and the system call has no argument.
    unsafe {
        libc::__errno_location().write(1234);
        sleep(20);
        futex(&word, libc::FUTEX_WAKE, 1).unwrap();
        assert_eq!(libc::syscall(libc::SYS_getpid), std::process::id().into());
        assert_eq!(libc::__errno_location().read(), 1234);
    }

    // SAFETY: the handler is async-signal-safe.
    unsafe { libc::signal(libc::SIGUSR1, handle_signal as *const () as libc::sighandler_t) };
    let lock = Mutex::new(0);
    on_threads(4, |_| {
        LATE.with(|_| ());
        for _ in 0..50 {
            // SAFETY: the signal has a handler.
            unsafe { libc::kill(libc::getpid(), libc::SIGUSR1) };
            let mut count = lock.lock().unwrap();
            thread::sleep(Duration::from_micros(50));
            *count += 1;
        }
    });
    assert_eq!(*lock.lock().unwrap(), 200);
    assert!(HANDLED.load(Relaxed) > 0);

    // SAFETY: the child only sleeps and exits. The two kinds of function are called alike, and
    // every pointer is to a live local or is only passed back.
    unsafe {
        let (child, mut status) = (libc::fork(), -1);
        if child == 0 {
            sleep(1);
            libc::_exit(0);
        }
        assert_eq!((libc::waitpid(child, &raw mut status, 0), status), (child, 0));

        type Function = extern "C" fn(*mut c_void) -> *mut c_void;
        let function = mem::transmute::<*const (), Function>(exit_early as *const ());
        let (mut id, mut result, value) = (0, ptr::null_mut(), word.as_ptr().cast());
        assert_eq!(libc::pthread_create(&raw mut id, ptr::null(), function, value), 0);
        assert_eq!((libc::pthread_join(id, &raw mut result), result), (0, value));

        let function = mem::transmute::<*const (), Function>(sleep_until_cancelled as *const ());
        assert_eq!(libc::pthread_create(&raw mut id, ptr::null(), function, value), 0);
        sleep(50);
        assert_eq!((libc::pthread_cancel(id), libc::pthread_join(id, &raw mut result)), (0, 0));
        assert_eq!(result.addr(), usize::MAX, "PTHREAD_CANCELED");
    }
    compute(1);
}

/// Exits while two threads wait for each other's lock, and a third for input.
pub fn deadlock() {
    static LOCKS: [Mutex<()>; 2] = [const { Mutex::new(()) }; 2];
    static BOTH_LOCKED: Barrier = Barrier::new(3);
    for index in 0..2 {
        thread::spawn(move || {
            let _own = LOCKS[index].lock().unwrap();
            BOTH_LOCKED.wait();
            let _state = instr_core::scope!("stuck");
            let _other = LOCKS[1 - index].lock().unwrap();
        });
    }
    let (reader, _writer) = io::pipe().unwrap();
    thread::spawn(move || read_pipe(reader));
    BOTH_LOCKED.wait();
    sleep(500);
    std::process::exit(0);
}

/// Takes the place of the C library's. On a busy machine, a thread that yields before it parks
/// would spend its whole wait yielding, and so have no cause to show.
#[unsafe(no_mangle)]
extern "C" fn sched_yield() -> c_int {
    0
}

#[state]
fn step() {}

/// Both the flush and the exit handler have enough lines to write for a second thread.
pub fn flush_and_exit(tracer: &instr_core::Tracer) {
    (0..30_000).for_each(|_| step());
    tracer.flush().unwrap();
    step();
    std::process::exit(0);
}
