//! What the shapes are judged with.

use std::cell::RefCell;
use std::future::Future;
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};

/// Whether this is any build but that of the `off` fixture.
pub fn is_on() -> bool {
    env!("CARGO_PKG_NAME") != "off"
}

#[track_caller]
pub fn recording<R>(technique: &str, states: &[&str], work: impl FnOnce() -> R) -> R {
    let ((value, after), trace) = instr_core::capture(|| (work(), instr_core::scope!("after")));
    drop(after);
    let mut expected = if technique == "bare" { Vec::new() } else { states.to_vec() };
    expected.push("after");
    expected.retain(|_| is_on());
    assert_eq!(trace.state_names(), expected);
    if let [calls @ .., after] = trace.states() {
        assert!(calls.iter().all(|call| call.end <= after.start), "a state was left open");
    }
    assert!(trace.report().problems().is_empty(), "{}", trace.report());
    value
}

thread_local! {
    static LOG: RefCell<Vec<&'static str>> = const { RefCell::new(Vec::new()) };
}

/// Logs its name when it is dropped.
pub struct Noisy(pub &'static str);

impl Noisy {
    pub fn len(&self) -> usize {
        self.0.len()
    }
}

impl Drop for Noisy {
    fn drop(&mut self) {
        LOG.with_borrow_mut(|log| log.push(self.0));
    }
}

/// The names that `work` drops, in order.
pub fn dropped_by<R>(work: impl FnOnce() -> R) -> Vec<&'static str> {
    LOG.with_borrow_mut(Vec::clear);
    drop(work());
    LOG.take()
}

pub fn poll_once<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

pub fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        if let Poll::Ready(value) = poll_once(future.as_mut()) {
            return value;
        }
    }
}

/// Is pending once.
pub fn pause() -> impl Future<Output = ()> {
    let mut polls = [Poll::Pending, Poll::Ready(())].into_iter();
    std::future::poll_fn(move |_| polls.next().expect("polled after completion"))
}
