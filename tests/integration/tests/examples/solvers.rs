//! The examples that run on the small MPI: wildcards, and non-blocking halos.

use instr_tests::{Message, PajeDump};

use crate::run::{Run, count_states};

/// Runs an example that checks its own answer. Returns the run and its Paje rows, once the TI trace
/// has replayed with a message for each arrow.
fn solved(name: &'static str, verdict: &str) -> (Run, PajeDump) {
    let run = Run::of(name);
    assert!(run.stdout.contains(verdict), "{}", run.stdout);
    run.assert_wrote_both_traces();
    let paje = run.paje();
    assert_eq!(run.ti().paired_messages(), paje.messages());
    assert!(run.replay().with_compute().seconds() > run.replay().seconds());
    (run, paje)
}

#[test]
fn each_result_of_the_master_comes_from_the_worker_that_did_the_job() {
    let (_run, paje) = solved("master_worker", "49098 primes below 600000");

    let jobs_done = [1, 2, 3].map(|worker| (worker, count_states(&paje, worker, "count primes")));
    assert_eq!(jobs_done.iter().map(|(_, jobs)| jobs).sum::<usize>(), 30);

    let mut expected = Vec::new();
    for (worker, jobs) in jobs_done {
        let job = Message { from: 0, to: worker, bytes: 8 };
        let result = Message { from: worker, to: 0, bytes: size_of::<usize>() as u64 };
        expected.extend([job, result].repeat(jobs));
        expected.push(Message { bytes: 0, ..job });
    }
    expected.sort();
    assert_eq!(paje.messages(), expected);
}

#[test]
fn each_halo_of_the_conjugate_gradient_arrives_in_a_waitall() {
    let (run, paje) = solved("conjugate_gradient", "equal to the known solution");
    let iterations: usize = run.stdout.split(' ').next().unwrap().parse().unwrap();
    assert!(iterations > 10);

    let messages = paje.messages();
    assert_eq!(messages.len(), 6 * iterations);
    assert!(messages.iter().all(|halo| halo.from.abs_diff(halo.to) == 1 && halo.bytes == 96 * 8));

    let mut waits = paje.states();
    waits.retain(|state| state.value == "MPI_Waitall");
    assert_eq!(waits.len(), 4 * iterations);
    for arrow in paje.links() {
        let ends_a_wait =
            waits.iter().any(|wait| wait.container == arrow.to && wait.end == arrow.end);
        assert!(ends_a_wait, "{arrow:?}");
    }
}
