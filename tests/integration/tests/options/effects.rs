//! What each option does, under each of its names.

use std::collections::BTreeSet;

use instr_core::{Error, options};

use crate::run::Run;

pub enum Effect {
    /// Exactly these types, separated by blanks, lose their rows.
    Hides(&'static str),
    /// This holds with the option, and not without it.
    Gives(fn(&Run) -> bool),
    /// Like `Gives`, when another option is set in both runs.
    GivesBeside((&'static str, &'static str), fn(&Run) -> bool),
    /// The variable of a counter, or an error in a build or on a machine that has none.
    Counts,
    /// The output that the value names, or an error in a build without this feature.
    WritesWith(&'static str),
    /// It changes nothing in one process. The tests of `instr-mpi` show what it does to several.
    ConcernsMpi,
    /// It changes nothing on a simulated clock. `tests/threads` shows what it does on the real one.
    ConcernsThreads,
    /// It changes nothing in a short run. `tests/flight` shows what it does to a long one.
    ConcernsLongRuns,
    /// It is refused beside the TI trace that these runs write. `tests/flight` shows what it does.
    ExcludesTi,
}

use Effect::{
    ConcernsLongRuns, ConcernsMpi, ConcernsThreads, Counts, ExcludesTi, Gives, GivesBeside, Hides,
    WritesWith,
};

/// Today's name, a value, and what that does.
pub const EFFECTS: &[(&str, &str, Effect)] = &[
    ("tracing", "no", Gives(|run| run.folder.entries() == ["notes.txt", "spool"])),
    ("tracing/filename", "$/a b.paje", Gives(|run| run.has("a b.paje") && !run.has("run.trace"))),
    (
        "tracing/smpi/format",
        "TI",
        GivesBeside(("tracing/filename", "$/out"), |run| run.has("out_files")),
    ),
    ("tracing/ti", "$/b.ti", Gives(|run| run.has("b.ti_files") && run.has("run.trace"))),
    ("tracing/perfetto", "$/a.pftrace", WritesWith("perfetto")),
    ("tracing/parquet", "$/a.parquet", WritesWith("parquet")),
    ("tracing/precision", "3", Gives(|run| run.dump().events()[0].time == 0.123)),
    ("tracing/precision", "1", Gives(|run| latency(run) == 0.1)),
    ("tracing/precision", "0", Gives(|run| run.dump().events()[0].time == 0.0)),
    ("tracing/precision", "18", Gives(|run| run.text().contains(" 1.500000000000000000 "))),
    ("tracing/basic", "yes", Gives(|run| run.text().contains("% SourceContainer string"))),
    ("tracing/comment", "it's run 3", Gives(|run| run.text().contains("\n#it’s run 3\n%"))),
    (
        "tracing/comment-file",
        "$/notes.txt",
        Gives(|run| run.text().contains("\n#first note\n#second note\n%")),
    ),
    ("tracing/disable-destroy", "yes", Gives(|run| !run.text().contains("\n7 "))),
    ("tracing/filter", "nap=off", Gives(|run| !run.has_state("nap") && run.has_state("send"))),
    (
        "tracing/call-location",
        "yes",
        Gives(|run| run.dump().states().iter().any(|it| it.extra.contains(&RUN_FILE.into()))),
    ),
    (
        "tracing/journal-dir",
        "$/spool",
        GivesBeside(("tracing/keep-journal", "yes"), |run| journals_in(run, "spool") == 1),
    ),
    ("tracing/keep-last", "1MB", ExcludesTi),
    ("tracing/snapshot-if", "nap>1000s", ConcernsLongRuns),
    ("tracing/max-snapshots", "3", ConcernsLongRuns),
    ("tracing/waits", "yes", ConcernsThreads),
    ("tracing/call-depth", "2", ConcernsMpi),
    ("tracing/keep-journal", "yes", Gives(|run| journals_in(run, "") == 1)),
    (
        "tracing/platform",
        "no",
        Hides(
            "L0 L1 HOST ROUTER LINK topology speed core_count speed_used pjob \
             bandwidth latency bandwidth_used bjob",
        ),
    ),
    ("tracing/platform/topology", "no", Hides("topology")),
    (
        "tracing/platform/graphviz",
        "$/a.dot",
        Gives(|run| run.has("a.dot") && run.folder.read("a.dot").matches(" -- ").count() == 3),
    ),
    ("tracing/disable_link", "yes", Hides("bandwidth latency")),
    ("tracing/disable_power", "yes", Hides("speed core_count")),
    ("tracing/uncategorized", "no", Hides("speed_used bandwidth_used")),
    ("tracing/categorized", "no", Hides("pjob bjob")),
    ("tracing/actor", "no", Hides("ACTOR ACTOR_STATE ACTOR_LINK ACTOR_TASK_LINK")),
    ("tracing/vm", "no", Hides("VM VM_STATE VM_LINK")),
    ("tracing/msg/task", "no", Hides("TASK TASK_STATE")),
    ("tracing/msg/volume", "no", Hides("ACTOR_TASK_LINK")),
    ("tracing/smpi", "no", Hides("MPI MPI_STATE MPI_LINK")),
    ("tracing/smpi/group", "no", Gives(|run| run.parents("rank-1") == ["0"])),
    (
        "tracing/smpi/display-sizes",
        "no",
        Gives(|run| run.dump().states().iter().all(|state| state.extra.is_empty())),
    ),
    ("tracing/smpi/internals", "yes", Gives(|run| messages(run) == 2)),
    ("tracing/smpi/computing", "yes", Gives(|run| run.has_state("computing"))),
    ("tracing/smpi/sleeping", "yes", Gives(|run| run.has_state("sleeping"))),
    ("tracing/smpi/counters", "task-clock", Counts),
    ("tracing/smpi/compute", "declared", Gives(|run| !run.actions().contains("compute"))),
    ("tracing/smpi/host-speed", "300", Gives(|run| run.actions().contains("0 compute 150\n"))),
    // It changes nothing but TI lines, which `replay/collectives.rs` checks.
    ("tracing/smpi/collectives", "simgrid", ConcernsMpi),
    ("tracing/smpi/timeout", "0.5", ConcernsMpi),
    ("tracing/smpi/format/ti-one-file", "yes", Gives(|run| run.actions().contains("\n1 "))),
    (
        "tracing/smpi/format/ti-dialect",
        "2017",
        Gives(|run| run.actions().contains("0 send 1 64") && !run.actions().contains("send 1 7")),
    ),
];

const RUN_FILE: &str = "tests/integration/tests/options/run.rs";

fn latency(run: &Run) -> f32 {
    run.dump().variables().iter().find(|row| row.type_name == "latency").unwrap().value as f32
}

fn messages(run: &Run) -> usize {
    run.dump().links().iter().filter(|link| link.value == "PTP").count()
}

fn journals_in(run: &Run, folder: &str) -> usize {
    let entries = std::fs::read_dir(run.folder.join(folder)).unwrap().map(Result::unwrap);
    entries.filter(|entry| entry.file_name().to_string_lossy().ends_with(".journal")).count()
}

fn check(option: (&str, &str), effect: &Effect, plain: &Run) {
    match *effect {
        Hides(types) => {
            let (all, shown) = (plain.types(), Run::with(&[option]).types());
            let changed: BTreeSet<_> =
                all.symmetric_difference(&shown).map(String::as_str).collect();
            assert_eq!(changed, types.split(' ').collect(), "{option:?}");
            assert!(shown.is_subset(&all), "{option:?}");
        }
        Gives(holds) => {
            assert_eq!((holds(plain), holds(&Run::with(&[option]))), (false, true), "{option:?}");
        }
        GivesBeside(other, holds) => {
            let runs = [Run::with(&[other]), Run::with(&[other, option])];
            assert_eq!(runs.each_ref().map(holds), [false, true], "{option:?}");
        }
        WritesWith(feature) => match Run::try_with(&[option]) {
            Ok(run) => assert!(run.has(&option.1["$/".len()..]) && run.text() == plain.text()),
            Err(error) => {
                assert!(error.to_string().contains(&format!("feature `{feature}`")), "{error}")
            }
        },
        ExcludesTi => {
            let error = Run::try_with(&[option]).err().expect("a refusal").to_string();
            assert!(error.contains(option.0) && error.contains("run.ti"), "{error}");
        }
        ConcernsMpi | ConcernsThreads | ConcernsLongRuns => {
            assert_eq!(Run::with(&[option]).text(), plain.text())
        }
        Counts => match Run::try_with(&[option]) {
            Ok(run) => assert!(run.types().contains(option.1) && !plain.types().contains(option.1)),
            Err(error) => {
                assert!(
                    matches!(&error, Error::Counter { name, .. } if name == "task-clock"),
                    "{error}"
                );
                let causes = ["feature `counters`", "perf_event_paranoid", "doesn't have it"];
                assert!(causes.iter().any(|cause| error.to_string().contains(cause)), "{error}");
            }
        },
    }
}

#[test]
fn every_option_has_its_effect_under_every_name() {
    let plain = Run::with(&[]);
    let tested: BTreeSet<_> = EFFECTS.iter().map(|&(name, ..)| name).collect();
    assert_eq!(tested, options::all().iter().map(options::OptionInfo::name).collect());
    for option in options::all() {
        for (_, value, effect) in EFFECTS.iter().filter(|(name, ..)| *name == option.name()) {
            for name in [option.name()].iter().chain(option.earlier_names()) {
                check((name, value), effect, &plain);
            }
        }
    }
}

#[test]
fn every_name_that_simgrid_has_had_is_there() {
    let theirs = "filename precision basic comment comment-file comment_file disable-destroy \
        disable_destroy platform platform/topology disable_link disable-link disable_power \
        disable-power uncategorized categorized actor msg/process vm msg/vm msg/task msg/volume \
        smpi smpi/group smpi/computing smpi/sleeping smpi/internals smpi/display-sizes \
        smpi/display_sizes smpi/format smpi/format/ti-one-file smpi/format/ti_one_file";
    for name in theirs.split(' ').map(|name| format!("tracing/{name}")) {
        let has_it =
            |it: &options::OptionInfo| it.name() == name || it.earlier_names().contains(&&*name);
        assert_eq!(options::all().iter().filter(|option| has_it(option)).count(), 1, "{name}");
    }
}

#[test]
fn the_defaults_in_the_help_are_the_real_ones() {
    let plain = Run::with(&[]);
    let is_a_value = |text: &str| ["yes", "no", "1e9", "current", "Paje"].contains(&text);
    for option in options::all().iter().filter(|option| is_a_value(option.when_unset())) {
        let run = Run::with(&[(option.name(), option.when_unset())]);
        assert_eq!((run.text(), run.actions()), (plain.text(), plain.actions()), "{option:?}");
        assert_eq!(run.folder.entries(), plain.folder.entries(), "{option:?}");
    }
}
