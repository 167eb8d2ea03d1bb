//! What `instr summary` says about asynchronous programs. They run on the real clock, so the tests
//! rely only on the order of events, and on sleeps lasting at least as long as they should.

mod bottlenecks;
mod predictions;
mod rows;
mod run;
mod spans;
mod wakers;

use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use tokio::runtime::{Builder, Runtime};

fn ms(count: u64) -> Duration {
    Duration::from_millis(count)
}

fn one_thread() -> Runtime {
    Builder::new_current_thread().enable_time().build().unwrap()
}

fn two_workers() -> Runtime {
    Builder::new_multi_thread().worker_threads(2).enable_time().build().unwrap()
}

/// Is pending once, and wakes nobody.
async fn pause() {
    let mut polls = 0..1;
    std::future::poll_fn(|_| polls.next().map_or(Poll::Ready(()), |_| Poll::Pending)).await;
}

/// Polls a future once, on a new thread of this name.
fn poll_on(thread: &str, future: Pin<&mut (impl Future + Send)>) {
    let poll = || _ = future.poll(&mut Context::from_waker(Waker::noop()));
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name(thread.into());
        builder.spawn_scoped(scope, poll).unwrap().join().unwrap();
    });
}
