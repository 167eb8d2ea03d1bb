//! Async code on a real runtime.
#![deny(warnings, clippy::pedantic)]

mod async_traits;
mod messages;
mod runtime;

fn runtime() -> tokio::runtime::Runtime {
    tokio::runtime::Builder::new_multi_thread().worker_threads(4).build().unwrap()
}
