//! Operations that are awaited.

use std::future::pending;
use std::task::{Context, Waker};

use instr_core::mpi::Communicator;
use instr_core::{Tracer, mpi_call};
use tokio::sync::mpsc::{Receiver, Sender, channel};

use crate::runtime;

type Wire = Sender<Vec<u8>>;

#[mpi_call(state = "MPI_RECV", src = 0, tag = ret[0])]
async fn receive(wire: &mut Receiver<Vec<u8>>) -> Option<Vec<u8>> {
    tokio::select! {
        message = wire.recv() => message,
        () = pending() => None,
    }
}

/// The sizes of the arrows that `send` makes, in a task of rank 0. A message's tag is its first byte.
#[track_caller]
fn sizes<F: Future<Output = ()> + Send + 'static>(send: impl FnOnce(Wire) -> F) -> Vec<u64> {
    let (wire, mut other_end) = channel(1);
    let work = |tracer: &Tracer| {
        let runtime = runtime();
        let sender = runtime.spawn(tracer.rank(0).run_async(send(wire)));
        let receiver = async { while receive(&mut other_end).await.is_some() {} };
        runtime.block_on(tracer.rank(1).run_async(receiver));
        runtime.block_on(sender).unwrap();
    };
    let ((), trace) = Tracer::builder().capture(work).unwrap();
    assert!(trace.report().problems().is_empty(), "{}", trace.report());
    trace.links().iter().map(|link| link.bytes.unwrap()).collect()
}

#[test]
fn an_async_function_sends_unless_it_fails_or_is_cancelled() {
    #[mpi_call(state = "MPI_SEND")]
    async fn send(wire: Option<&Wire>, dst: usize, tag: u8, mut buf: Vec<u8>) -> Option<()> {
        tokio::task::yield_now().await;
        buf[0] = tag;
        wire?.send(buf).await.ok()
    }
    let sizes = sizes(|wire| async move {
        assert_eq!(send(None, 1, 4, vec![0; 1]).await, None);
        let mut cancelled = Box::pin(send(Some(&wire), 1, 5, vec![0; 2]));
        assert!(cancelled.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        drop(cancelled);
        assert_eq!(send(Some(&wire), 1, 6, vec![0; 3]).await, Some(()));
    });
    assert_eq!(sizes, [3]);
}

#[test]
fn a_returned_future_need_not_hold_the_parameters_that_give_its_fields() {
    struct World(Wire);
    impl Communicator for World {
        fn id(&self) -> u64 {
            0
        }
        fn size(&self) -> usize {
            2
        }
        fn world_rank(&self, local: usize) -> usize {
            local
        }
    }
    impl World {
        #[mpi_call(state = "MPI_SEND", when = !buf.is_empty(), tag = buf[0])]
        fn send(&self, dst: usize, buf: &[u8]) -> impl Future<Output = ()> + use<> {
            let (wire, message) = (self.0.clone(), buf.to_vec());
            async move {
                if !message.is_empty() {
                    wire.send(message).await.unwrap();
                }
            }
        }
    }
    let sizes = sizes(|wire| {
        // No container is current here.
        let world = World(wire);
        let sends = [world.send(1, &[7, 0]), world.send(1, &[]), world.send(1, &[8; 5])];
        async {
            for send in sends {
                send.await;
            }
        }
    });
    assert_eq!(sizes, [2, 5]);
}
