//! Threads and a task that wake each other until the process is killed. It traces to `run.trace`,
//! and prints a line after as many rounds as its argument says.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::{Arc, Mutex, mpsc};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::{self, Thread};
use std::time::Duration;

use instr_core::state;

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

#[state]
fn hold(lock: &Mutex<()>) {
    let _held = lock.lock().unwrap();
    thread::sleep(Duration::from_micros(50));
}

/// Hands its waker to another thread, and is ready at its second poll.
#[state]
async fn round(helper: &mpsc::Sender<Waker>) {
    let mut is_first = true;
    poll_fn(|context| match std::mem::take(&mut is_first) {
        true => helper.send(context.waker().clone()).map_or(Poll::Ready(()), |()| Poll::Pending),
        false => Poll::Ready(()),
    })
    .await;
}

#[instr_core::main(paje = "run.trace")]
fn main() {
    static LOCK: Mutex<()> = Mutex::new(());
    let rounds: u64 = std::env::args().nth(1).unwrap().parse().unwrap();
    let (helper, wakers) = mpsc::channel::<Waker>();
    thread::spawn(|| {
        for waker in wakers {
            // Each round also starts a thread, and joins it.
            let rival = thread::spawn(|| hold(&LOCK));
            hold(&LOCK);
            rival.join().unwrap();
            waker.wake();
        }
    });
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    for done in 1.. {
        let mut task = pin!(round(&helper));
        while task.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
            thread::park();
        }
        if done == rounds {
            println!("{done}");
        }
    }
}
