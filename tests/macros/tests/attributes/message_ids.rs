//! `message = …`.

use instr_core::captured::Trace;
use instr_core::{ProblemKind, mpi_call};

use crate::{problems, simulated};

#[mpi_call("MPI_SEND", message = id)]
fn send(dst: usize, id: u32, bytes: u64) {}

#[mpi_call("MPI_RECV", message = id)]
fn receive(src: usize, id: u64) {}

fn arrows(trace: &Trace) -> Vec<(&str, &str, Option<u64>)> {
    trace.links().iter().map(|link| (&*link.from, &*link.to, link.bytes)).collect()
}

#[test]
fn each_sender_may_number_its_own_messages() {
    let trace = simulated(|tracer, _| {
        tracer.rank(0).run(|| (send(2, 1, 10), send(3, 1, 20)));
        tracer.rank(1).run(|| send(2, 1, 30));
        tracer.rank(2).run(|| (receive(1, 1), receive(0, 1)));
        tracer.rank(3).run(|| receive(0, 1));
    });
    let expected = [
        ("rank-0", "rank-2", Some(10)),
        ("rank-0", "rank-3", Some(20)),
        ("rank-1", "rank-2", Some(30)),
    ];
    assert_eq!((arrows(&trace), problems(&trace)), (expected.to_vec(), vec![]));
}

#[test]
fn a_wait_tells_which_message_its_request_got() {
    #[mpi_call("MPI_IRECV", src = 0)]
    fn post() {}
    #[mpi_call("MPI_WAIT", message = ret)]
    fn wait(arrived: u32) -> u32 {
        arrived
    }
    let trace = simulated(|tracer, clock| {
        tracer.rank(0).run(|| (send(1, 1, 10), send(1, 2, 20)));
        for (time, id) in [(1.0, 2), (2.0, 1)] {
            clock.set(time);
            tracer.rank(1).run(|| (post(), wait(id)));
        }
    });
    let ends = trace.links().iter().map(|link| (link.bytes, link.end)).collect::<Vec<_>>();
    assert_eq!((ends, problems(&trace)), (vec![(Some(10), 2.0), (Some(20), 1.0)], vec![]));
}

#[test]
fn a_lost_message_is_named_and_shifts_no_other() {
    // A parameter called `message` gives no id.
    #[mpi_call("MPI_SEND", dst = 1, bytes = message)]
    fn plain(message: u64) {}
    let trace = simulated(|tracer, _| {
        tracer.rank(0).run(|| (send(1, 1, 10), plain(30), send(1, 2, 20)));
        tracer.rank(1).run(|| (crate::receive(0, 0), receive(0, 2)));
    });
    assert_eq!(
        trace.links().iter().map(|link| link.bytes).collect::<Vec<_>>(),
        [Some(30), Some(20)]
    );
    assert_eq!(problems(&trace), [ProblemKind::UnreceivedSend]);
    assert!(trace.report().to_string().contains("message 1 from rank 0 has no receive"));
}
