//! A thread of each name ends a wait of the main thread, in a state of that name.

use std::sync::{Arc, Barrier, Condvar, Mutex, mpsc};
use std::thread;

use crate::sleep;

macro_rules! wait {
    ($name:literal, $waker:expr, $waiter:expr) => {
        thread::scope(|scope| {
            let waker = || {
                sleep(100);
                $waker;
            };
            thread::Builder::new().name($name.into()).spawn_scoped(scope, waker).unwrap();
            let _state = instr_core::scope!($name);
            $waiter;
        });
    };
}

pub fn wait_in_each() {
    let (sender, receiver) = mpsc::channel();
    wait!("std channel", sender.send(()).unwrap(), receiver.recv().unwrap());

    let (sender, receiver) = crossbeam_channel::bounded(0);
    wait!("crossbeam", sender.send(()).unwrap(), receiver.recv().unwrap());

    let barrier = Barrier::new(2);
    wait!("barrier", barrier.wait(), barrier.wait());

    let (is_set, changed) = (Mutex::new(false), Condvar::new());
    let set = || {
        *is_set.lock().unwrap() = true;
        changed.notify_one();
    };
    wait!("condvar", set(), drop(changed.wait_while(is_set.lock().unwrap(), |it| !*it)));

    let (is_set, changed) = (parking_lot::Mutex::new(false), parking_lot::Condvar::new());
    let set = || {
        *is_set.lock() = true;
        changed.notify_one();
    };
    wait!("parking_lot", set(), changed.wait_while(&mut is_set.lock(), |it| !*it));

    // With I/O, the runtime waits in `epoll`.
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
    let notify = Arc::new(tokio::sync::Notify::new());
    wait!("tokio", notify.notify_one(), runtime.block_on(notify.notified()));

    let joined = thread::Builder::new().name("join".into()).spawn(|| sleep(100)).unwrap();
    let _state = instr_core::scope!("join");
    joined.join().unwrap();
}
