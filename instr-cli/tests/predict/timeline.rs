//! The predicted run as a trace.

use instr_tests::{Message, PajeDump, draw_with_vite};

use crate::Desk;

fn predicted(desk: &Desk, arguments: &[&str]) -> PajeDump {
    let output = desk.run(&[arguments, &["-o", "run, 1.trace"]].concat());
    assert!(output.status.success(), "{}", output.stderr);
    draw_with_vite(desk.scratch.join("run, 1.trace"));
    PajeDump::of(desk.scratch.join("run, 1.trace"))
}

fn names(paje: &PajeDump, rank: &str) -> Vec<String> {
    paje.states_on(rank).into_iter().map(|state| state.value).collect()
}

#[test]
fn it_has_the_states_the_arrows_and_the_predicted_time() {
    let desk = Desk::new();
    assert_eq!(desk.seconds(&["app.txt", "-o", "quiet.trace"]), desk.reference());
    let paje = predicted(&desk, &["app.txt"]);
    assert_eq!(names(&paje, "rank-0"), ["MPI_Init", "computing", "MPI_Send", "MPI_Finalize"]);
    assert_eq!(names(&paje, "rank-1"), ["MPI_Init", "MPI_Recv", "MPI_Finalize"]);
    assert_eq!(paje.messages(), [Message { from: 0, to: 1, bytes: 1_000_000 }]);
    assert_eq!((paje.links()[0].start, paje.links()[0].end), (1.0, desk.reference()));
}

#[test]
fn every_action_is_named_and_the_file_is_valid_where_simgrids_is_not() {
    let actions = [
        ("sleep 0.5", "sleeping"),
        ("irecv PEER 1 8 6", "MPI_Irecv"),
        ("isend PEER 1 8 6", "MPI_Isend"),
        ("wait PEER SELF 1", "MPI_Wait"),
        ("waitall", "MPI_Waitall"),
        // SimGrid gives the two ends of these arrows different keys.
        ("sendRecv 8 PEER 8 PEER 6 6", "MPI_Sendrecv"),
        ("barrier", "MPI_Barrier"),
        ("bcast 8 0 6", "MPI_Bcast"),
        ("reduce 8 0 0 6", "MPI_Reduce"),
        ("allreduce 8 0 6", "MPI_Allreduce"),
        ("scan 8 0 6", "MPI_Scan"),
        ("exscan 8 0 6", "MPI_Exscan"),
        ("gather 8 8 0 6 6", "MPI_Gather"),
        ("scatter 8 8 0 6 6", "MPI_Scatter"),
        ("allgather 8 8 6 6", "MPI_Allgather"),
        ("alltoall 8 8 6 6", "MPI_Alltoall"),
        ("gatherv 8 8 8 0 6 6", "MPI_Gatherv"),
        ("scatterv 8 8 8 0 6 6", "MPI_Scatterv"),
        ("allgatherv 8 8 8 6 6", "MPI_Allgatherv"),
        ("alltoallv 16 8 8 16 8 8 6 6", "MPI_Alltoallv"),
        ("reducescatter 8 8 0 6", "MPI_Reduce_scatter"),
    ];
    let (desk, mut text) = (Desk::new(), String::from("0 init\n1 init\n"));
    for (own, peer) in [("0", "1"), ("1", "0")] {
        for (action, _) in actions {
            text += &format!("{own} {}\n", action.replace("SELF", own).replace("PEER", peer));
        }
    }
    desk.write("all.txt", &text);
    let expected =
        [&["MPI_Init"][..], &actions.map(|(_, state)| state), &["MPI_Finalize"]].concat();
    for more in [&[][..], &["--cfg=tracing/smpi/group:yes", "--cfg=tracing/uncategorized:yes"]] {
        let paje = predicted(&desk, &[&["all.txt"], more].concat());
        assert_eq!(names(&paje, "rank-1"), expected);
        assert_eq!(paje.variables().is_empty(), more.is_empty());
    }
}
