//! Runs two tasks under `#[instr_core::main]`, above `#[tokio::main]` or, given an argument, below.

use std::process::ExitCode;

use instr_core::state;
use tokio::sync::oneshot;

/// Runs until the runtime shuts down.
#[state]
async fn background(begun: oneshot::Sender<()>) {
    let _cleanup = Cleanup;
    begun.send(()).unwrap();
    std::future::pending().await
}

struct Cleanup;

#[state]
impl Drop for Cleanup {
    fn drop(&mut self) {}
}

#[state]
async fn serve() -> ExitCode {
    let (begun, has_begun) = oneshot::channel();
    tokio::spawn(background(begun));
    has_begun.await.unwrap();
    ExitCode::from(3)
}

#[instr_core::main]
#[tokio::main]
async fn above(tracer: &instr_core::Tracer) -> ExitCode {
    tokio::spawn(async { tracer.mark("runtime", "started") }).await.unwrap();
    serve().await
}

#[tokio::main]
#[instr_core::main(paje = format!("{name}.trace"), ti = "below.ti", crate = instr_core)]
async fn below(name: &str) -> ExitCode {
    serve().await
}

fn main() -> ExitCode {
    std::env::args().nth(1).map_or_else(above, |name| below(&name))
}
