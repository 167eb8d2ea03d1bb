//! Makes each kind of record that a wait has, for a stored journal.

use std::thread;
use std::time::Duration;

use instr_core::{StateType, Tracer, mpi_call, state};

instr_core::trace_waits!();

#[derive(StateType)]
#[instr(on = instr_core::mpi::Rank)]
struct Job;

#[mpi_call(op = "MPI_SEND", message = job)]
fn submit(job: u64) {}

#[mpi_call(op = "MPI_RECV", message = job)]
fn take(job: u64) {}

#[state]
async fn receive(receiver: tokio::sync::oneshot::Receiver<()>) {
    receiver.await.unwrap();
}

#[state]
fn pause() {
    thread::sleep(Duration::from_millis(50));
}

#[state]
fn wake_a_task() {
    let (sender, receiver) = tokio::sync::oneshot::channel();
    let waker = thread::spawn(|| {
        pause();
        sender.send(()).unwrap();
        pause();
    });
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
    runtime.block_on(receive(receiver));
    waker.join().unwrap();
}

#[state]
fn wake_a_thread() {
    let (sender, receiver) = std::sync::mpsc::channel();
    thread::spawn(move || {
        pause();
        sender.send(()).unwrap();
    });
    receiver.recv().unwrap();
}

fn main() -> Result<(), instr_core::Error> {
    let tracer = Tracer::builder().env().start()?;
    wake_a_thread();
    wake_a_task();

    let [first, second] = [0, 1].map(|rank| tracer.rank(rank));
    first.start_state(Job, 1);
    let waiting = second.wait("job", 1);
    first.run(|| submit(1));
    first.end_state::<Job>(1);
    first.wake(1);
    drop(waiting);
    second.run(|| take(1));
    tracer.finish().map(drop)
}
