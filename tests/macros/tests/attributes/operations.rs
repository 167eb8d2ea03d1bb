//! Where an operation's fields come from.
#![allow(
    unused_variables,
    clippy::needless_pass_by_value,
    reason = "only the attributes read them"
)]

use instr_core::mpi::{Buffer, Communicator, Peer, Plain, ToPeer};
use instr_core::{ProblemKind, mpi_call};

use crate::{exchange, problems, receive, simulated, sizes};

#[test]
fn parameters_count_by_their_names() {
    #[mpi_call(state = "MPI_SEND")]
    fn standard(dst: usize, tag: i32, buf: &[f64]) {}
    #[mpi_call(state = "mpi_send")]
    fn synonyms(dest: &u128, data: Vec<[u16; 3]>) {}
    #[mpi_call(state = "post", op = "MPI_Send")]
    fn sized(dst: i128, tag: u64, bytes: i16) {}
    let send = || (standard(1, 7, &[0.0; 4]), synonyms(&1, vec![[0; 3]]), sized(1, 2, 100));
    let trace = exchange(send, &[7, 0, 2]);
    assert_eq!(sizes(&trace), [Some(32), Some(6), Some(100)]);
    assert_eq!(trace.state_names()[..3], ["MPI_SEND", "mpi_send", "post"]);
}

#[test]
fn a_key_wins_over_a_parameter() {
    #[mpi_call(state = "MPI_SEND", dst = dst - 4, bytes = 1)]
    fn send(dst: usize, tag: i32, buf: &[f64]) {}
    assert_eq!(sizes(&exchange(|| send(5, 3, &[0.0]), &[3])), [Some(1)]);
}

#[test]
fn no_size_is_guessed() {
    #[mpi_call(state = "MPI_SEND")]
    fn ambiguous(dst: usize, size: usize, count: usize) {}
    #[mpi_call(state = "MPI_SEND")]
    fn pointers(dst: usize, buf: &[String], data: &[&[f64]]) {}
    #[mpi_call(state = "MPI_SEND")]
    fn generic<T>(dst: usize, buf: &[T]) {}
    let send = || (ambiguous(1, 8, 8), pointers(1, &[], &[]), generic(1, &[0_u8]));
    let trace = exchange(send, &[0; 3]);
    assert_eq!(trace.links().iter().map(|link| link.bytes).collect::<Vec<_>>(), [None; 3]);
    assert_eq!(problems(&trace), [ProblemKind::MissingField; 3]);
    let report = trace.report().to_string();
    assert!(report.contains("operations::pointers") && report.contains("`bytes"), "{report}");
}

#[test]
fn without_a_peer_there_is_only_a_state() {
    #[mpi_call(state = "MPI_SEND")]
    fn send(dst: &str, buf: &[u8]) {}
    let trace = exchange(|| send("far", &[0]), &[]);
    assert_eq!((trace.state_names(), trace.links()), (vec!["MPI_SEND"], &[][..]));
    assert_eq!(problems(&trace), [ProblemKind::MissingField]);
    assert!(trace.report().to_string().contains("`dst"), "{}", trace.report());
}

#[test]
fn generic_code_gives_a_bound_or_a_key() {
    #[mpi_call(state = "MPI_SEND")]
    fn bounded<T: Plain>(dst: impl ToPeer, buf: &[T]) {}
    #[mpi_call(state = "MPI_SEND", bytes = size_of_val(buf))]
    fn keyed<T>(dst: usize, buf: &[T]) {}
    let send = || (bounded(1, &[0_u32; 2]), keyed(1, &[0_u16; 2]));
    assert_eq!(sizes(&exchange(send, &[0, 0])), [Some(8), Some(4)]);
}

#[test]
fn users_types_count_once_they_have_the_trait() {
    struct Next;
    impl ToPeer for Next {
        fn to_peer(&self) -> Peer {
            Peer::Rank(1)
        }
    }
    struct Packet;
    impl Buffer for Packet {
        fn size_in_bytes(&self) -> usize {
            1500
        }
    }
    #[derive(Plain)]
    struct Particle(#[expect(dead_code)] [f64; 3]);
    #[mpi_call(state = "MPI_SEND")]
    fn packet(dst: Next, data: &mut Packet) {}
    #[mpi_call(state = "MPI_SEND")]
    fn particles(dst: &Next, buf: &[Particle]) {}
    let send = || (packet(Next, &mut Packet), particles(&Next, &[Particle([0.0; 3])]));
    assert_eq!(sizes(&exchange(send, &[0, 0])), [Some(1500), Some(24)]);
}

#[test]
fn a_parameter_of_another_type_leaves_the_default_and_a_note() {
    #[mpi_call(state = "MPI_SEND")]
    fn send(dst: usize, tag: &str, bytes: usize) {}
    let trace = exchange(|| send(1, "urgent", 8), &[0]);
    assert_eq!(sizes(&trace), [Some(8)]);
    assert_eq!(trace.report().notes()[0].kind(), ProblemKind::IgnoredParameter);
}

#[test]
fn self_counts_as_the_communicator_when_it_is_one() {
    struct Reversed;
    impl Communicator for Reversed {
        fn id(&self) -> u64 {
            1
        }
        fn size(&self) -> usize {
            2
        }
        fn world_rank(&self, local: usize) -> usize {
            1 - local
        }
    }
    impl Reversed {
        #[mpi_call(state = "MPI_SEND")]
        fn send(&self, dst: usize, bytes: usize) {}
        #[mpi_call(state = "MPI_RECV")]
        fn receive(&self, source: usize) {}
    }
    struct Wire;
    impl Wire {
        #[mpi_call(state = "MPI_SEND")]
        fn send(&self, dst: usize, bytes: usize) {}
    }
    let trace = simulated(|tracer, _| {
        tracer.rank(0).run(|| (Reversed.send(0, 1), Wire.send(1, 2)));
        tracer.rank(1).run(|| (Reversed.receive(1), receive(0, 0)));
    });
    assert_eq!(sizes(&trace), [Some(1), Some(2)]);
}

#[test]
fn lists_are_read_without_being_used_up() {
    #[mpi_call(state = "MPI_ISEND", dst = 1, bytes = 1, request = ret)]
    fn start(id: u32) -> u32 {
        id
    }
    #[mpi_call(state = "MPI_WAITALL")]
    fn owned(requests: Vec<u32>) -> usize {
        requests.into_boxed_slice().len()
    }
    #[mpi_call(state = "MPI_WAITALL")]
    fn range(requests: std::ops::Range<u32>) -> usize {
        requests.count()
    }
    #[mpi_call(state = "MPI_WAITALL", requests = pending.iter().map(|(id, _)| id))]
    fn mapped(pending: &[(u32, &str)]) {}
    let send = || {
        assert_eq!([1, 2, 3, 4].map(start), [1, 2, 3, 4]);
        assert_eq!((owned(vec![4]), range(2..4)), (1, 2));
        mapped(&[(1, "first")]);
    };
    let trace = exchange(send, &[0; 4]);
    assert_eq!((sizes(&trace).len(), trace.report().notes().len()), (4, 0));
}

#[test]
fn only_the_outermost_operation_counts() {
    #[mpi_call(state = "MPI_SEND")]
    fn piece(dst: usize, bytes: usize) {}
    #[mpi_call(state = "MPI_SEND")]
    fn whole(dst: usize, bytes: usize) {
        piece(dst, bytes / 2);
        piece(dst, bytes / 2);
    }
    assert_eq!(sizes(&exchange(|| whole(1, 8), &[0])), [Some(8)]);
}
