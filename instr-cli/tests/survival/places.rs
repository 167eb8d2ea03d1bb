//! Where a recovery writes, and what it leaves alone.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use instr_core::plugin::{self, Event, Format, FormatPlugin};
use instr_core::{Builder, Error, ProblemKind, Report, Tracer, recover, scope};
use instr_tests::{PajeDump, Scratch};

use crate::doomed::*;

fn has_note(report: &Report, kind: ProblemKind) -> bool {
    report.notes().iter().any(|note| note.kind() == kind)
}

/// The journal of a finished run of one state, without its outputs.
fn kept(builder: Builder) -> PathBuf {
    let tracer = builder.option("tracing/keep-journal", "yes").start().unwrap();
    tracer.rank(0).run(|| drop(scope!("step")));
    let mut files = tracer.finish().unwrap().files().to_vec();
    let journal = files.pop().unwrap();
    files.iter().for_each(|output| fs::remove_file(output).unwrap());
    journal
}

#[test]
fn a_journal_in_its_place_writes_where_the_process_would_have_and_stays() {
    let (outputs, journals) = (Scratch::new(), Scratch::new());
    tool(outputs.path(), &[], "finish", 1).succeed();
    let options = format!("tracing/journal-dir:{}", journals.path().display());
    let mut running = Running::with_options(outputs.path(), "wait", 2, &options);
    running.line();
    running.kill();

    let journal = journal_in(journals.path()).unwrap();
    let bytes = fs::read(&journal).unwrap();
    for _ in 0..2 {
        let report = recover(&journal).unwrap();
        assert_eq!(report.files(), [outputs.join("run.trace"), outputs.join("run.ti")]);
        assert!(report.problems().is_empty() && has_note(&report, ProblemKind::RecoveredTrace));
        assert_whole(&outputs.join("run.trace"), 2);
    }
    assert!(fs::read(&journal).unwrap() == bytes);

    // With the outputs' folder gone, they go beside the journal.
    drop(outputs);
    recover(&journal).unwrap();
    assert_whole(&journals.join("run.trace"), 2);
}

#[test]
fn the_outputs_of_a_later_run_stay() {
    let scratch = Scratch::new();
    let journal = killed(scratch.path(), 2, "");
    // File times are too coarse for runs that follow each other at once.
    let earlier = SystemTime::now() - Duration::from_secs(60);
    File::open(&journal).unwrap().set_modified(earlier).unwrap();
    tool(scratch.path(), &[], "finish", 3).succeed();
    for name in ["run.recovered", "run.recovered-2"] {
        let report = recover(&journal).unwrap();
        assert_eq!(
            report.files(),
            ["trace", "ti"].map(|end| scratch.join(format!("{name}.{end}")))
        );
        assert!(has_note(&report, ProblemKind::MovedOutput), "{report}");
        assert_whole(&report.files()[0], 2);
    }
    assert_whole(&scratch.join("run.trace"), 3);
}

#[test]
fn a_copied_or_moved_journal_writes_only_beside_itself_and_replaces_nothing() {
    let (home, copies) = (Scratch::new(), Scratch::new());
    fs::create_dir(home.join("out")).unwrap();
    let journal = killed(&home.join("out"), 2, "");
    fs::copy(&journal, copies.join("copy.journal")).unwrap();
    std::os::unix::fs::symlink(home.join("elsewhere"), copies.join("run.trace")).unwrap();
    let report = recover(copies.join("copy.journal")).unwrap();
    assert_eq!(report.files(), [copies.join("run.recovered.trace"), copies.join("run.ti")]);
    assert_whole(&report.files()[0], 2);

    fs::rename(home.join("out"), home.join("moved")).unwrap();
    fs::create_dir(home.join("out")).unwrap();
    recover(journal_in(&home.join("moved")).unwrap()).unwrap();
    assert_whole(&home.join("moved/run.trace"), 2);
    assert_eq!(home.entries(), ["moved", "out"]);
    assert_eq!(fs::read_dir(home.join("out")).unwrap().count(), 0);
}

#[test]
fn a_journal_from_elsewhere_is_not_trusted_for_lying_at_the_path_that_it_names() {
    let (journals, private) = (Scratch::new(), Scratch::new());
    let builder = Tracer::builder().paje(private.join(".profile"));
    let journal = kept(builder.option("tracing/journal-dir", journals.path().to_str().unwrap()));
    fs::copy(&journal, journals.join("copy")).unwrap();
    fs::rename(journals.join("copy"), &journal).unwrap();
    assert_eq!(recover(journal).unwrap().files(), [journals.join("recovered.profile")]);
    assert_eq!(private.entries(), [""; 0]);
}

#[test]
fn paths_need_not_be_text_and_the_options_are_the_journals_own() {
    let scratch = Scratch::new();
    let folder = scratch.join(OsStr::from_bytes(b"caf\xe9"));
    fs::create_dir(&folder).unwrap();
    let (trace, comment) =
        (folder.join(OsStr::from_bytes(b"\xff.trace")), scratch.write("c", "why"));
    let builder = Tracer::builder().paje(&trace);
    let journal = kept(builder.option("tracing/comment-file", comment.to_str().unwrap()));
    fs::remove_file(comment).unwrap();

    let report = recover(journal).unwrap();
    assert_eq!((report.files(), report.notes().len()), ([trace.clone()].as_slice(), 0));
    assert_eq!(PajeDump::of(&trace).states().len(), 1);
    assert!(fs::read_to_string(trace).unwrap().lines().any(|line| line == "#why"));
}

#[test]
fn a_journal_is_refused_while_its_process_runs_and_a_copy_is_not() {
    let (scratch, copies) = (Scratch::new(), Scratch::new());
    let mut running = Running::start(scratch.path(), "wait", 2);
    running.line();
    let journal = journal_in(scratch.path()).unwrap();
    let error = recover(&journal).unwrap_err();
    assert!(matches!(&error, Error::Read { path, .. } if *path == journal), "{error}");
    assert!(error.to_string().contains("still runs"), "{error}");

    fs::copy(journal, copies.join("copy.journal")).unwrap();
    recover(copies.join("copy.journal")).unwrap();
    assert_whole(&copies.join("run.trace"), 2);
    assert!(running.finish().0.success());
    assert_eq!(scratch.entries(), OUTPUTS);
}

struct Dots;

impl Format for Dots {
    fn event(&mut self, out: &mut dyn Write, _: f64, _: &Event<'_>) -> io::Result<()> {
        out.write_all(b".")
    }
}

plugin::submit!(FormatPlugin::new("dots", || Box::new(Dots)));

#[test]
fn a_format_that_the_command_lacks_is_named_and_left_to_a_program_that_has_it() {
    let scratch = Scratch::new();
    let dots = || Tracer::builder().output("dots", scratch.join("run.dots"));
    let printed = |journal: &Path| {
        let output = instr_recover(journal);
        (output.status.success(), output.stdout + &output.stderr)
    };
    let (succeeded, error) = printed(&kept(dots()));
    assert!(!succeeded && error.contains("there is no format `dots`"), "{error}");

    let journal = kept(dots().paje(scratch.join("run.trace")));
    let (_, report) = printed(&journal);
    assert!(report.contains("run.dots") && report.contains("links that plug-in"), "{report}");
    assert_eq!(PajeDump::of(scratch.join("run.trace")).states().len(), 1);
    recover(journal).unwrap();
    assert_eq!(scratch.read("run.dots"), "....");
}

#[test]
fn a_kept_journal_gives_the_same_file_and_the_same_problems() {
    let scratch = Scratch::new();
    let builder = Tracer::builder().paje(scratch.join("run.trace"));
    let tracer = builder.option("tracing/keep-journal", "yes").start().unwrap();
    tracer.rank(0).run(|| (0..50_000).for_each(|_| drop(scope!("step"))));
    tracer.declare_mark("phase", "solve", "no colour");
    let finished = tracer.finish().unwrap();
    let written = scratch.read("run.trace");

    let recovered = recover(&finished.files()[1]).unwrap();
    assert!(scratch.read(&recovered.files()[0]) == written);
    let [before, after] = [finished, recovered].map(|report| report.problems()[0].to_string());
    assert_eq!(before, after);
}
