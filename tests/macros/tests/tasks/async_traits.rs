//! Methods under `async_trait`, whichever attribute expands first.

use async_trait::async_trait;
use instr_core::{Extra, SimClock, Tracer, current, state};
use tokio::task::yield_now;

use crate::runtime;

#[derive(Extra)]
struct Stored {
    length: usize,
}

/// Each `put` takes one second.
#[async_trait]
trait Store: Send + Sync {
    async fn put(&mut self, text: String, (count, _): (usize, u8)) -> Option<usize>;

    #[state]
    async fn flush(&self) {
        yield_now().await;
    }
}

macro_rules! store {
    ($name:ident, [$(#[$on_block:meta])*], [$(#[$on_method:meta])*]) => {
        struct $name(SimClock);

        $(#[$on_block])*
        impl Store for $name {
            $(#[$on_method])*
            async fn put(&mut self, text: String, (count, _): (usize, u8)) -> Option<usize> {
                yield_now().await;
                self.0.advance(1.0);
                text.len().checked_mul(count)
            }
        }
    };
}

store!(OnMethod, [#[async_trait]], [#[state]]);
store!(Above, [#[state] #[async_trait]], []);
store!(Below, [#[async_trait] #[state]], []);

struct WithKeys {
    now: f64,
}

#[async_trait]
impl Store for WithKeys {
    #[state(time = self.now, when = count > 0, extra = Stored { length: ret + text.len() })]
    async fn put(&mut self, text: String, (count, _): (usize, u8)) -> Option<usize> {
        yield_now().await;
        self.now += 1.0;
        Some(text.len().checked_mul(count)? + 1)
    }
}

/// Asserts that `put` and `flush` are one state each, on another thread. Returns the extra data.
#[track_caller]
fn traced_whole<S: Store + 'static>(make: fn(SimClock) -> S) -> Vec<(String, String)> {
    let clock = SimClock::new();
    let (mut store, later): (Box<dyn Store>, _) = (Box::new(make(clock.clone())), clock.clone());
    let task = async move {
        drop(store.put("never polled".into(), (1, 0)));
        assert!(store.put("ab".into(), (2, 0)).await.is_some());
        later.set(2.0);
        store.flush().await;
    };
    let spawned = async { tokio::spawn(current().run_async(task)).await.unwrap() };
    let work = |tracer: &Tracer| runtime().block_on(tracer.rank(0).run_async(spawned));
    let ((), trace) = Tracer::builder().clock(clock).capture(work).unwrap();
    let states = trace.states().iter().map(|state| (&*state.name, state.start, state.end));
    assert_eq!(states.collect::<Vec<_>>(), [("put", 0.0, 1.0), ("flush", 2.0, 2.0)]);
    trace.states()[0].extra.clone()
}

#[test]
fn the_attribute_on_a_method() {
    assert_eq!(traced_whole(OnMethod), []);
}

#[test]
fn the_attribute_on_the_block_in_either_order() {
    assert_eq!((traced_whole(Above), traced_whole(Below)), (vec![], vec![]));
}

#[test]
fn keys_see_self_patterns_and_the_result() {
    assert_eq!(traced_whole(|_| WithKeys { now: 0.0 }), [("length".into(), "7".into())]);
}
