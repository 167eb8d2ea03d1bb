//! Small C programs whose simulated time is known: SimGrid ran each itself, and `reference.tsv`
//! holds the result. The replay of its trace must take the same time.
//!
//! Run with `--nocapture` to see each error.

use std::panic::catch_unwind;
use std::sync::Mutex;

use instr_tests::Scratch;

use crate::harness::{Mpi, Run, in_package};
use crate::what_if::seconds;

/// What differs most between the libraries: handles, statuses and constants.
const SAMPLE: [&str; 12] = [
    "any_source_waitall",
    "cancel_recv",
    "comm_split_undefined",
    "in_place_all",
    "in_place_rooted",
    "isend_tiny_many",
    "mprobe",
    "persistent_startall",
    "proc_null",
    "sendrecv_wildcard",
    "testsome",
    "type_struct",
];

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    ranks: usize,
    messages: usize,
    bytes: u64,
    seconds: f64,
}

fn cases() -> impl Iterator<Item = Case> + Send {
    let rows = include_str!("../../../tests/integration/tests/replay/reference.tsv").lines();
    rows.filter(|row| !row.starts_with('#')).skip(1).map(|row| {
        let cells: Vec<&str> = row.split('\t').collect();
        Case {
            name: cells[0],
            ranks: cells[1].parse().unwrap(),
            messages: cells[2].parse().unwrap(),
            bytes: cells[3].parse().unwrap(),
            seconds: cells[4].parse().unwrap(),
        }
    })
}

fn check(mpi: Mpi, case: Case) {
    let Case { name, seconds: expected, .. } = case;
    let folder = Scratch::new();
    let program = mpi.compile(format!("tests/cases/{name}.c"), &folder);
    let options = "tracing/smpi/collectives:simgrid tracing/smpi/compute:declared";
    let run = Run::with_options(mpi.preloading(case.ranks, &folder).arg(program), folder, options);

    let arrows = run.paje().messages();
    let bytes: u64 = arrows.iter().map(|arrow| arrow.bytes).sum();
    assert_eq!((arrows.len(), bytes), (case.messages, case.bytes), "{name}: {arrows:?}");

    let replayed = run.assert_sound();
    let summary = format!("{mpi:?} {name}: replayed in {replayed:.9} s, reference {expected:.9} s");
    assert!((replayed - expected).abs() <= 0.001 * expected, "{summary}");
    println!("{summary}");
}

/// Checks a few at once, since starting a run is mostly waiting. Returns how many there were.
fn check_all(mpi: Mpi, cases: impl Iterator<Item = Case> + Send) -> usize {
    let (cases, verdicts) = (Mutex::new(cases), Mutex::new(Vec::new()));
    let next = || cases.lock().unwrap().next();
    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| {
                while let Some(case) = next() {
                    let passed = catch_unwind(|| check(mpi, case)).is_ok();
                    verdicts.lock().unwrap().push((case.name, passed));
                }
            });
        }
    });
    let verdicts = verdicts.into_inner().unwrap();
    let failed: Vec<_> = verdicts.iter().filter(|(_, passed)| !passed).collect();
    assert!(failed.is_empty(), "{failed:?}");
    verdicts.len()
}

#[test]
fn all_replay_under_open_mpi() {
    let files = std::fs::read_dir(in_package("tests/cases")).unwrap();
    let programs = files.filter(|file| file.as_ref().unwrap().path().extension().unwrap() == "c");
    assert_eq!(check_all(Mpi::OpenMpi, cases()), programs.count());
}

/// With links so slow that nothing else counts, and SimGrid's plainest model.
#[test]
#[ignore = "a comparison to read, which takes minutes"]
fn the_two_engines_are_compared() {
    const PLAIN: &str =
        "--cfg network/model:CM02 --cfg network/crosstraffic:0 --cfg network/TCP-gamma:0";
    let mut close = 0;
    for Case { name, ranks, .. } in cases() {
        let folder = Scratch::new();
        let program = Mpi::OpenMpi.compile(format!("tests/cases/{name}.c"), &folder);
        let run = Run::of(Mpi::OpenMpi.preloading(ranks, &folder).arg(program), folder);
        let machine = "--latency 10s --bandwidth 125Bps --speed 1Ef";
        let own = seconds(run.folder.path(), &format!("run.trace {machine}"));
        let simgrid = seconds(run.folder.path(), &format!("run.ti {machine} {PLAIN}"));
        let is_close = (own - simgrid).abs() <= 0.05 * simgrid.max(20.0);
        close += usize::from(is_close);
        println!("{name:28}{own:12.1}{simgrid:12.1}{}", if is_close { "" } else { "  differs" });
    }
    assert!(close >= 77, "only {close} agree");
}

#[test]
fn a_sample_replays_under_mpich() {
    let sample = cases().filter(|case| SAMPLE.contains(&case.name));
    assert_eq!(check_all(Mpi::Mpich, sample), SAMPLE.len());
}

#[test]
#[ignore = "slow: MPICH's ranks spin while they wait"]
fn the_rest_replays_under_mpich() {
    let rest = cases().filter(|case| !SAMPLE.contains(&case.name));
    assert_eq!(check_all(Mpi::Mpich, rest), cases().count() - SAMPLE.len());
}

#[test]
#[ignore = "scripts/check-mpis runs it"]
fn all_replay_under_the_newer_mpis() {
    for mpi in Mpi::all().into_iter().filter(|mpi| !Mpi::BOTH.contains(mpi)) {
        assert_eq!(check_all(mpi, cases()), cases().count());
    }
}
