//! `ret`, and the calls that leave a state and no message.

use std::io;
use std::panic::catch_unwind;

use instr_core::mpi_call;

use crate::{exchange, simulated, sizes};

/// How a call ends.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Tail,
    Return,
    Error,
    QuestionMark,
    Macro,
    Panic,
}

const WAYS: [Way; 6] =
    [Way::Tail, Way::Return, Way::Error, Way::QuestionMark, Way::Macro, Way::Panic];

macro_rules! bail {
    ($value:expr) => {
        return $value
    };
}

/// A test that only the first two ways out of a send give a message.
macro_rules! only_success_sends {
    ($($test:ident: $output:ty, $good:expr, $bad:expr, [$($keys:tt)*];)*) => {$(
        #[test]
        fn $test() {
            #[mpi_call(state = "MPI_SEND", dst = 1, $($keys)*)]
            fn send(way: Way) -> $output {
                let bad: $output = $bad;
                match way {
                    Way::Tail => {}
                    Way::Return => return $good,
                    Way::Error => return bad,
                    Way::QuestionMark => _ = bad?,
                    Way::Macro => bail!(bad),
                    Way::Panic => panic!("lost"),
                }
                $good
            }
            let trace = exchange(|| WAYS.map(|way| catch_unwind(|| send(way)).is_ok()), &[0, 0]);
            assert_eq!(sizes(&trace), [Some(8); 2]);
            assert_eq!(trace.state_names()[..6], ["MPI_SEND"; 6]);
        }
    )*};
}

type Fallible<T> = Result<T, ()>;

only_success_sends! {
    of_a_result: Result<u8, ()>, Ok(8), Err(()), [bytes = 8];
    of_an_option: Option<u8>, Some(8), None, [bytes = 8];
    of_an_alias: Fallible<u8>, Ok(8), Err(()), [bytes = 8];
    of_a_result_that_is_read: io::Result<u8>, Ok(8), Err(io::ErrorKind::Other.into()), [bytes = ret];
    of_an_option_that_is_read: Option<u8>, Some(8), None, [bytes = *ret];
    of_a_timed_call: Fallible<u8>, Ok(8), Err(()), [bytes = 8, time = 0];
}

#[test]
fn a_success_that_a_macro_returns_sends() {
    macro_rules! done {
        () => {
            return Ok(())
        };
    }
    macro_rules! choose {
        ($branch:expr) => {
            $branch
        };
    }
    #[mpi_call(state = "MPI_SEND", dst = 1, bytes = 8)]
    fn send(succeeds: bool) -> Fallible<()> {
        if succeeds {
            done!();
        }
        Err(())
    }
    #[mpi_call(state = "MPI_SEND", dst = 1, bytes = 16)]
    async fn send_later(succeeds: bool) -> Fallible<()> {
        std::future::ready(()).await;
        choose!(if succeeds {
            return Ok(());
        });
        Err(())
    }

    let context = &mut std::task::Context::from_waker(std::task::Waker::noop());
    let both = |succeeds| (send(succeeds), std::pin::pin!(send_later(succeeds)).poll(context));
    let trace = exchange(|| [false, true].map(both), &[0, 0]);
    assert_eq!(sizes(&trace), [Some(8), Some(16)]);
}

#[test]
fn a_type_that_is_only_called_result_is_a_plain_value() {
    struct Result(u8);
    #[mpi_call(state = "MPI_SEND", dst = 1, bytes = 1)]
    fn hidden_return() -> Result {
        bail!(Result(0))
    }
    #[mpi_call(state = "MPI_SEND", dst = 1, bytes = ret.0)]
    fn read() -> Result {
        bail!(Result(2))
    }
    assert_eq!(sizes(&exchange(|| (hidden_return(), read()), &[0, 0])), [Some(1), Some(2)]);
}

#[test]
fn a_generic_result_is_a_plain_value() {
    #[mpi_call(state = "MPI_SEND", dst = 1, bytes = 1)]
    fn send<R>(work: impl FnOnce() -> R) -> R {
        work()
    }
    assert_eq!(sizes(&exchange(|| send(|| None::<u8>), &[0])), [Some(1)]);
}

#[test]
fn ret_settles_a_receive() {
    struct Status {
        source: usize,
        tag: i32,
    }
    #[mpi_call(state = "MPI_SEND", dst = 2, bytes = 1)]
    fn send(tag: i32) {}
    #[mpi_call(state = "MPI_RECV", src = ret.source, tag = ret.tag)]
    fn receive(arrived: Option<Status>) -> Option<Status> {
        arrived
    }
    let trace = simulated(|tracer, clock| {
        tracer.rank(0).run(|| send(5));
        tracer.rank(1).run(|| send(6));
        for arrived in
            [None, Some(Status { source: 1, tag: 6 }), Some(Status { source: 0, tag: 5 })]
        {
            clock.advance(1.0);
            tracer.rank(2).run(|| receive(arrived));
        }
    });
    let arrows: Vec<_> = trace.links().iter().map(|link| (&*link.from, link.end)).collect();
    assert_eq!((arrows, sizes(&trace).len()), (vec![("rank-0", 3.0), ("rank-1", 2.0)], 2));
}

#[test]
fn the_other_expressions_run_before_the_body() {
    #[mpi_call(state = "MPI_SEND", dst = 1, tag = ret)]
    fn send(buf: Vec<u8>) -> usize {
        buf.into_boxed_slice().len()
    }
    assert_eq!(sizes(&exchange(|| send(vec![0; 3]), &[3])), [Some(3)]);
}

#[test]
fn when_guards_the_other_expressions() {
    #[mpi_call(state = "MPI_SEND", when = rank > 0, dst = rank - 1, bytes = 1)]
    fn before(rank: usize) {}
    #[mpi_call(state = "MPI_SEND", when = *ret > 0, dst = 1, bytes = ret - 1)]
    fn after(length: usize) -> usize {
        length
    }
    let trace = exchange(|| (before(0), before(2), after(0), after(3)), &[0, 0]);
    assert_eq!((sizes(&trace), trace.states().len()), (vec![Some(1), Some(2)], 6));
}
