//! The files: what a start refuses, what a finish replaces, and what becomes of the journal.

use std::fs;
use std::path::Path;

use instr_core::{Builder, Error, Report, Tracer};
use instr_tests::{PajeDump, Scratch, TiTrace};

use crate::types::step;

fn both(scratch: &Scratch) -> Builder {
    Tracer::builder().paje(scratch.join("run.trace")).ti(scratch.join("run.ti"))
}

/// Starts a tracer, and makes one call on each rank.
fn started(builder: Builder, ranks: usize) -> Tracer {
    let tracer = builder.start().unwrap();
    (0..ranks).for_each(|rank| tracer.rank(rank).run(step));
    tracer
}

fn journals(scratch: &Scratch) -> Vec<String> {
    scratch.entries().into_iter().filter(|name| name.ends_with(".journal")).collect()
}

#[test]
fn a_start_that_fails_names_the_path_and_leaves_nothing() {
    let scratch = Scratch::new();
    let (file, missing) = (scratch.write("file", "mine"), scratch.join("missing/run"));
    scratch.write("taken.ti_files", "mine");
    let (below_file, same) = (file.join("run"), scratch.join("run.trace"));
    let with_journal_in =
        |folder: &Path| both(&scratch).option("tracing/journal-dir", folder.to_str().unwrap());
    let cases: [(Builder, &Path); 7] = [
        (both(&scratch).paje(&missing), &missing),
        (both(&scratch).ti(&missing), &missing),
        (both(&scratch).paje(&below_file), &below_file),
        (both(&scratch).paje(scratch.path()), scratch.path()),
        (both(&scratch).ti(&same), &same),
        (both(&scratch).ti(scratch.join("taken.ti")), &scratch.join("taken.ti")),
        (with_journal_in(&missing), &missing),
    ];
    for (builder, culprit) in cases {
        let error = builder.start().unwrap_err();
        assert!(matches!(&error, Error::Create { path, .. } if path == culprit), "{error}");
        assert!(error.to_string().contains(culprit.to_str().unwrap()), "{error}");
        assert_eq!(scratch.entries(), ["file", "taken.ti_files"]);
    }
}

#[test]
fn a_bad_option_fails_the_start_and_says_what_is_allowed() {
    let scratch = Scratch::new();
    for (name, value, hint) in [
        ("tracing/precison", "6", "the nearest is `tracing/precision`"),
        ("tracing/precision", "-1", "from 0 to 18"),
        ("tracing/smpi/host-speed", "NaN", "above 0"),
        ("tracing/filter", "solve=maybe", "`solve=maybe`"),
    ] {
        let error = both(&scratch).option(name, value).start().unwrap_err().to_string();
        assert!(error.contains(name) && error.contains(hint), "{error}");
    }
    assert_eq!(scratch.entries(), [""; 0]);
}

#[test]
fn only_the_journal_exists_while_recording_and_only_the_outputs_after() {
    let scratch = Scratch::new();
    let tracer = started(both(&scratch), 1);
    assert_eq!((journals(&scratch).len(), scratch.entries().len()), (1, 1));
    let report = tracer.finish().unwrap();
    assert_eq!(report.files(), [scratch.join("run.trace"), scratch.join("run.ti")]);
    assert_eq!(scratch.entries(), ["run.ti", "run.ti_files", "run.trace"]);
}

#[test]
fn the_journal_can_be_put_elsewhere_and_kept() {
    let (scratch, elsewhere) = (Scratch::new(), Scratch::new());
    let builder = both(&scratch).option("tracing/journal-dir", elsewhere.path().to_str().unwrap());
    let report = started(builder.option("tracing/keep-journal", "yes"), 1).finish().unwrap();
    assert_eq!(journals(&scratch), [""; 0]);
    assert_eq!(report.files().last(), Some(&elsewhere.join(&journals(&elsewhere)[0])));
}

#[test]
fn a_finish_that_fails_keeps_the_journal_and_the_earlier_outputs() {
    let scratch = Scratch::new();
    scratch.write("run.trace", "%EventDef");
    let tracer = started(both(&scratch), 1);
    fs::create_dir(scratch.join("run.ti")).unwrap();

    let error = tracer.finish().unwrap_err();
    let Error::Finish { path, journal: Some(journal), .. } = &error else { panic!("{error}") };
    assert_eq!([path, journal], [&scratch.join("run.ti"), &scratch.join(&journals(&scratch)[0])]);
    assert!(error.to_string().contains(journal.to_str().unwrap()), "{error}");
    assert_eq!((scratch.read("run.trace"), scratch.entries().len()), ("%EventDef".into(), 3));
}

#[test]
fn earlier_outputs_are_replaced_whole_and_only_at_the_finish() {
    let scratch = Scratch::new();
    started(both(&scratch), 3).finish().unwrap();
    scratch.write("run.ti_files/notes.md", "mine");
    let ranks = || {
        let in_paje = PajeDump::of(scratch.join("run.trace")).containers().len();
        (in_paje, TiTrace::read(scratch.join("run.ti")).ranks())
    };

    let tracer = started(both(&scratch), 2);
    assert_eq!(ranks(), (3, 3));
    tracer.finish().unwrap();
    assert_eq!(ranks(), (2, 2));
    assert!(!scratch.join("run.ti_files/rank-2.txt").exists());
    assert_eq!(scratch.read("run.ti_files/notes.md"), "mine");
    assert_eq!(scratch.entries(), ["run.ti", "run.ti_files", "run.trace"]);
}

#[test]
fn of_two_tracers_with_one_output_the_last_to_finish_takes_another_name() {
    let scratch = Scratch::new();
    let (first, second) = (started(both(&scratch), 2), started(both(&scratch), 1));
    let states = |report: Report| PajeDump::of(&report.files()[0]).states().len();
    assert_eq!(states(second.flush().unwrap()), 1);
    assert_eq!(states(first.flush().unwrap()), 2);

    // Each replaces the files of its own flush.
    let [second, first] = [second, first].map(|tracer| tracer.finish().unwrap());
    assert_eq!(second.files(), [scratch.join("run.trace"), scratch.join("run.ti")]);
    assert_eq!(first.files(), [scratch.join("run.2.trace"), scratch.join("run.2.ti")]);
    assert_eq!([first, second].map(states), [2, 1]);
    assert_eq!(scratch.entries().len(), 6);
}
