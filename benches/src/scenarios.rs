//! Programs of threads and tasks, which run the same under instr, a peer, or no tracer.

use std::future::poll_fn;
use std::hint::black_box;
use std::pin::pin;
use std::sync::{Mutex, mpsc};
use std::task::{Context, Poll, Waker};
use std::thread;

use crate::echo::{self, Connection};
use crate::{Recorded, Stopwatch, repeat};

/// What a scenario does once is a *round*.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scenario {
    /// A call of a function.
    Function,
    /// A call of an `async fn` that is ready at once.
    PolledOnce,
    /// A wake-up and a further poll of one `async fn`.
    FurtherPoll,
    /// An addition under a mutex that no other thread uses.
    FreeLock,
    /// The same on each of two threads that share the mutex.
    ContendedLock,
    /// A send and a receive on one thread, so that neither blocks.
    FreeChannel,
    /// A message to another thread and its answer, for which both threads block.
    BlockingChannel,
    /// A request to a tokio echo server.
    Echo,
}

/// The parts of the scenarios that a tracer annotates or wraps.
pub trait Annotated: 'static {
    /// A tiny function.
    fn function(a: u32, b: u32, c: u32) -> u32;

    /// The same as an `async fn`.
    fn ready(a: u32, b: u32, c: u32) -> impl Future<Output = u32>;

    /// Awaits [`yield_times`].
    fn yielding(times: u64) -> impl Future<Output = ()>;

    /// Awaits [`Connection::echo`].
    fn handle(connection: &mut Connection) -> impl Future<Output = ()> + Send;

    /// Makes a number under a mutex, and returns the function that adds to it.
    fn counter() -> impl Fn() + Sync {
        let count = Mutex::new(0_u64);
        move || *count.lock().unwrap() += 1
    }

    /// Makes a channel, and returns the functions that send and receive.
    fn channel() -> (impl Fn(u32) + Send, impl Fn() -> u32 + Send) {
        let (sender, receiver) = mpsc::channel();
        (move |value| sender.send(value).unwrap(), move || receiver.recv().unwrap())
    }
}

/// Wakes itself and is pending, that many times.
pub fn yield_times(times: u64) -> impl Future<Output = ()> {
    let mut left = 0..times;
    poll_fn(move |context| {
        left.next().map_or(Poll::Ready(()), |_| {
            context.waker().wake_by_ref();
            Poll::Pending
        })
    })
}

#[inline(never)]
fn poll_until_ready<F: Future>(future: F) -> F::Output {
    let (mut future, mut context) = (pin!(future), Context::from_waker(Waker::noop()));
    loop {
        if let Poll::Ready(result) = black_box(future.as_mut()).poll(&mut context) {
            return result;
        }
    }
}

impl Scenario {
    /// Every scenario.
    pub const ALL: [Self; 8] = [
        Self::Function,
        Self::PolledOnce,
        Self::FurtherPoll,
        Self::FreeLock,
        Self::ContendedLock,
        Self::FreeChannel,
        Self::BlockingChannel,
        Self::Echo,
    ];

    /// The scenario that `Debug` gives this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|scenario| format!("{scenario:?}") == name)
    }

    /// Its rounds in a run of `calls` calls. Slow scenarios have fewer.
    pub fn rounds(self, calls: u64) -> u64 {
        match self {
            Self::FurtherPoll => calls / 10,
            Self::BlockingChannel => calls / 100,
            Self::Echo => (calls / 20).next_multiple_of(echo::CONNECTIONS),
            _ => calls,
        }
    }

    /// How many annotated calls such a run makes.
    pub fn annotated_calls(self, calls: u64) -> u64 {
        match self {
            Self::Function | Self::PolledOnce | Self::Echo => self.rounds(calls),
            Self::FurtherPoll => 1,
            _ => 0,
        }
    }

    /// Runs it, and times a round. The tracer must be running.
    pub fn run<A: Annotated>(self, calls: u64) -> Recorded {
        let rounds = self.rounds(calls);
        let stopwatch = Stopwatch::start(rounds);
        match self {
            Self::Function => repeat(rounds, A::function),
            Self::PolledOnce => repeat(rounds, |a, b, c| poll_until_ready(A::ready(a, b, c))),
            Self::FurtherPoll => poll_until_ready(A::yielding(rounds)),
            Self::FreeLock => {
                let add = A::counter();
                (0..rounds).for_each(|_| black_box(&add)());
            }
            Self::ContendedLock => {
                let add = A::counter();
                let add_all = || (0..rounds).for_each(|_| black_box(&add)());
                thread::scope(|threads| {
                    threads.spawn(add_all);
                    add_all();
                });
            }
            Self::FreeChannel => {
                let (send, receive) = A::channel();
                repeat(rounds, |value, _, _| {
                    send(value);
                    receive()
                });
            }
            Self::BlockingChannel => thread::scope(|threads| {
                let ((ask, question), (reply, answer)) = (A::channel(), A::channel());
                threads.spawn(move || (0..rounds).for_each(|_| reply(question())));
                repeat(rounds, |value, _, _| {
                    ask(value);
                    answer()
                });
            }),
            Self::Echo => echo::run::<A>(rounds),
        }
        stopwatch.stop()
    }
}
