//! Ranks that run on threads, and wait in ways that no message shows.

use std::sync::Mutex;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::thread;

use instr_core::{Tracer, mpi_call, scope, state};

use crate::{on_threads, sleep};

#[mpi_call(state = "MPI_Send", dst = _dst, bytes = 4)]
fn send(channel: &SyncSender<usize>, own_rank: usize, _dst: usize) {
    channel.send(own_rank).unwrap();
}

#[mpi_call(state = "MPI_Recv", src = *ret)]
fn receive(channel: &Receiver<usize>) -> usize {
    channel.recv().unwrap()
}

#[state]
fn consume() {
    sleep(30);
}

pub fn lock_advice(tracer: &Tracer) {
    let (lock, (sender, receiver)) = (Mutex::new(()), sync_channel(4));
    let work = |rank| {
        for _ in 0..5 {
            let waiting = scope!("lock wait");
            let _guard = lock.lock().unwrap();
            drop(waiting);
            let _held = scope!("lock held");
            sleep(30);
        }
        send(&sender, rank, 0);
    };
    thread::scope(|threads| {
        threads.spawn(move || tracer.rank(0).run(|| (0..4).for_each(|_| _ = receive(&receiver))));
        on_threads(4, |index| tracer.rank(index as usize + 1).run(|| work(index as usize + 1)));
    });
}

pub fn backpressure(tracer: &Tracer) {
    let (sender, receiver) = sync_channel(1);
    let consume_all = move || {
        for _ in 0..20 {
            receive(&receiver);
            consume();
        }
    };
    thread::scope(|threads| {
        threads.spawn(move || tracer.rank(1).run(consume_all));
        tracer.rank(0).run(|| (0..20).for_each(|_| send(&sender, 0, 1)));
    });
}
