//! The index and the ranks' files.

use std::fs;

use instr_core::{Builder, ProblemKind, Tracer};
use instr_tests::calls::{self, Group};
use instr_tests::{Replay, Scratch, Traced};

use crate::assert_replays;

const ONE_FILE: &str = "tracing/smpi/format/ti-one-file";

fn ring(builder: Builder, ranks: usize) -> Traced {
    Traced::in_turn(builder, ranks, |rank, _| {
        calls::sendrecv((rank + 1) % ranks, (rank + ranks - 1) % ranks, 1000);
    })
}

fn listed_files(traced: &Traced) -> usize {
    let listed = traced.scratch.read("run.ti").lines().count();
    assert_eq!(fs::read_dir(traced.scratch.join("run.ti_files")).unwrap().count(), listed);
    listed
}

#[test]
fn one_file_replays_as_a_file_for_each_rank_does() {
    let (one, each) =
        (ring(Tracer::builder().option(ONE_FILE, "yes"), 4), ring(Tracer::builder(), 4));
    assert_eq!((listed_files(&one), listed_files(&each)), (1, 4));
    assert_eq!(one.kinds(), []);
    assert_eq!(assert_replays(&one), assert_replays(&each));
}

#[test]
fn above_a_thousand_ranks_one_file_is_the_default_and_the_report_says_so() {
    let traced = ring(Tracer::builder(), 1001);
    assert_eq!((listed_files(&traced), traced.kinds()), (1, vec![ProblemKind::OneTiFile]));
    assert!(assert_replays(&traced) > 0.0);

    for (builder, ranks) in
        [(Tracer::builder(), 1000), (Tracer::builder().option(ONE_FILE, "no"), 1001)]
    {
        let traced = ring(builder, ranks);
        assert_eq!((listed_files(&traced), traced.kinds()), (ranks, vec![]));
    }
}

#[test]
fn a_rank_that_was_never_created_has_a_file_too() {
    let traced = Traced::ranks(Tracer::builder(), |tracer| {
        tracer.rank(0).run(|| calls::send(2, 0, 8));
        tracer.rank(2).run(|| calls::recv(0, 0));
    });
    assert_eq!(traced.scratch.read("run.ti_files/rank-1.txt"), "1 init\n1 finalize\n");
    assert!(assert_replays(&traced) > 0.0);
}

/// `smpirun` splits the index's own path at blanks and commas, but not the paths in it.
#[test]
fn an_odd_name_replays_from_a_copy_of_the_index() {
    for name in ["my run.ti", "#1, é & 'co'.ti"] {
        let scratch = Scratch::new();
        let tracer = Tracer::builder().ti(scratch.join(name)).start().unwrap();
        (0..2).for_each(|rank| tracer.rank(rank).run(|| calls::barrier(&Group::world(2))));
        let report = tracer.finish().unwrap();
        assert!(report.replays() && report.to_string().contains("copy the index"), "{report}");

        let index = scratch.read(name);
        assert_eq!(index, format!("{name}_files/rank-0.txt\n{name}_files/rank-1.txt\n"));
        assert!(Replay::of(scratch.write("plain.ti", &index)).seconds() > 0.0);
    }
}

#[test]
fn a_name_that_an_index_cannot_list_fails_the_start() {
    for name in [" run.ti", "a\nb.ti"] {
        let scratch = Scratch::new();
        let error = Tracer::builder().ti(scratch.join(name)).start().unwrap_err().to_string();
        assert!(error.contains(name) && error.contains("an index can't list"), "{error}");
        assert_eq!(scratch.entries(), [""; 0]);
    }
}
