//! `examples/ping.rs`: two states, one arrow, and a trace that replays.

use instr_tests::Message;

use crate::run::Run;

const PING: Message = Message { from: 0, to: 1, bytes: 1024 };

#[test]
fn the_paje_file_has_two_states_and_one_arrow() {
    let run = Run::of("ping");
    run.assert_wrote_both_traces();
    let paje = run.paje();

    let containers = paje.containers();
    let ranks = containers.iter().filter(|row| row.type_name == "MPI");
    assert_eq!(Vec::from_iter(ranks.map(|row| &row.name)), ["rank-0", "rank-1"]);

    let states = paje.states();
    let rows = states
        .iter()
        .map(|row| (&*row.container, &*row.type_name, &*row.value, row.depth, &*row.extra[0]));
    assert_eq!(
        Vec::from_iter(rows),
        [
            ("rank-0", "MPI_STATE", "MPI_SEND", 0, "1024"),
            ("rank-1", "MPI_STATE", "MPI_RECV", 0, "1024")
        ]
    );

    assert_eq!(paje.messages(), [PING]);
    let [arrow] = &paje.links()[..] else { panic!("more than one link") };
    assert_eq!(arrow.value, "PTP");
    assert_eq!((arrow.start, arrow.end), (states[0].start, states[1].end));
    assert!(paje.variables().is_empty() && paje.events().is_empty());
}

#[test]
fn the_ti_trace_has_a_file_for_each_rank_and_replays() {
    let run = Run::of("ping");
    assert_eq!(run.scratch.read("ping.ti"), "ping.ti_files/rank-0.txt\nping.ti_files/rank-1.txt\n");

    let ti = run.ti();
    assert_eq!(ti.paired_messages(), [PING]);
    // Tags are renumbered: any will do on which both ends agree.
    let tag = ti.actions(0).iter().find(|action| action.name == "send").unwrap().number(1);
    assert_eq!(ti.lines_without_compute(0), ["init", &format!("send 1 {tag} 1024 6"), "finalize"]);
    assert_eq!(ti.lines_without_compute(1), ["init", &format!("recv 0 {tag} 1024 6"), "finalize"]);

    let at_full_bandwidth = 1024.0 / 125e6;
    assert!(run.replay().seconds() > at_full_bandwidth);
}
