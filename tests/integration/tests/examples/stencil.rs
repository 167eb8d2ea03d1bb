//! `examples/stencil.rs`, the README's first command. One run serves all the checks.

use instr_tests::{Message, PajeDump, Replay, Tool};

use crate::run::{Run, count_states};

const RANKS: usize = 4;
const STEPS: usize = 100;
const ROW_BYTES: u64 = 768 * 8;

#[test]
fn the_stencil_solves_opens_and_replays() {
    let run = Run::of("stencil");
    assert!(run.stdout.contains("equal to the serial solve"), "{}", run.stdout);
    run.assert_wrote_both_traces();

    let paje = run.paje();
    assert_eq!(paje.messages(), halo_messages());
    assert_eq!(run.ti().paired_messages(), halo_messages());
    for rank in 0..RANKS {
        assert_states(&paje, rank);
        assert_actions(&run, rank);
    }

    let with_compute = run.replay().with_compute().seconds();
    assert!(with_compute > run.replay().seconds(), "the computation takes no time");
    assert_printed_replay_command_works(&run, with_compute);
}

/// At each step, a row goes each way between neighbours. The collectives' own sends don't count.
fn halo_messages() -> Vec<Message> {
    let pairs = (1..RANKS).flat_map(|rank| [(rank - 1, rank), (rank, rank - 1)]);
    let one_step = pairs.map(|(from, to)| Message { from, to, bytes: ROW_BYTES });
    let mut messages = Vec::from_iter(one_step).repeat(STEPS);
    messages.sort();
    messages
}

fn neighbours(rank: usize) -> usize {
    usize::from(rank > 0) + usize::from(rank + 1 < RANKS)
}

fn assert_states(paje: &PajeDump, rank: usize) {
    let halos = neighbours(rank) * STEPS;
    let expected = [
        ("MPI_Init", 1),
        ("MPI_Bcast", 1),
        ("MPI_Barrier", 1),
        ("ExchangeHalos", STEPS),
        ("MPI_Send", halos),
        ("MPI_Recv", halos),
        ("Relax", STEPS),
        ("MPI_Allreduce", STEPS),
        ("MPI_Finalize", 1),
    ];
    assert_eq!(expected.map(|(value, _)| (value, count_states(paje, rank, value))), expected);

    let states = paje.states_on(&format!("rank-{rank}"));
    assert_eq!(states.len(), expected.iter().map(|(_, count)| count).sum::<usize>());
    for (step, relax) in states.iter().filter(|state| state.value == "Relax").enumerate() {
        assert_eq!(relax.extra[0], step.to_string());
        assert!(relax.extra[1].parse::<f64>().unwrap() > 0.0, "{relax:?}");
    }
}

fn assert_actions(run: &Run, rank: usize) {
    let mut step = ["send", "recv"].map(|name| vec![name; neighbours(rank)]).concat();
    step.push("allreduce 8 0 6");
    let expected =
        [vec!["init", "bcast 8 0 6", "barrier"], step.repeat(STEPS), vec!["finalize"]].concat();

    let lines = run.ti().lines_without_compute(rank);
    assert_eq!(lines.len(), expected.len());
    for (line, start) in lines.iter().zip(expected) {
        assert!(line.starts_with(start), "rank {rank} has `{line}` in place of `{start}`");
    }
}

/// The examples' platform is the one of [`Replay`], so both must give the same time.
fn assert_printed_replay_command_works(run: &Run, expected_seconds: f64) {
    let mut lines = run.stdout.lines().map(str::trim);
    let command = lines.find(|line| line.starts_with("smpirun ")).expect("no command is printed");
    let output = Tool::new("sh").args(["-c", command]).in_folder(run.scratch.path()).run();
    let seconds = Replay::judge(&output).unwrap_or_else(|failure| panic!("{command}: {failure}"));
    assert!((seconds - expected_seconds).abs() < 1e-6, "{seconds} s, not {expected_seconds} s");
}
