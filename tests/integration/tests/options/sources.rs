//! Options from code, from `INSTR_CFG` and from `--cfg=` arguments.

use instr_core::{Builder, Tracer};

use crate::run::{Run, comments, marked};
use instr_tests::in_own_process;

/// A builder that has read `arguments`, and those that it left.
pub fn from_arguments(builder: Builder, arguments: &[&str]) -> (Builder, Vec<String>) {
    let mut arguments = arguments.iter().map(|&argument| argument.into()).collect();
    (builder.args(&mut arguments), arguments)
}

/// Runs the calling test's `body` in a process that has this `INSTR_CFG`.
pub fn with_environment(text: &str, body: impl FnOnce()) {
    in_own_process(&format!("export INSTR_CFG='{text}'"), body);
}

/// The comment, and the time of the mark, which shows the precision.
fn outcome(builder: Builder) -> (String, f64) {
    let traced = marked(builder);
    (comments(&traced).concat(), traced.paje().events()[0].time)
}

#[test]
fn arguments_win_over_the_environment_and_that_over_code_in_any_order() {
    with_environment("tracing/comment:from the environment\n\ttracing/precision:2", || {
        let code =
            |it: Builder| it.option("tracing/comment", "code").option("tracing/precision", "1");
        let arguments = |builder| from_arguments(builder, &["--cfg=tracing/precision:3"]).0;
        let new = Tracer::builder;
        assert_eq!(outcome(code(new())), ("code".into(), 0.3));
        assert_eq!(outcome(arguments(code(new()))), ("code".into(), 0.333));
        assert_eq!(outcome(code(new().env())), ("from the environment".into(), 0.33));
        for builder in [arguments(code(new()).env()), code(arguments(new()).env())] {
            assert_eq!(outcome(builder), ("from the environment".into(), 0.333));
        }
    });
}

#[test]
fn the_environment_switches_tracing_on_and_may_hold_simgrids_other_options() {
    with_environment("cpu/optim:TI tracing:1 plugin:a help-nostop:1 tracing/precision:1", || {
        let off = Tracer::builder().option("tracing", "no");
        assert_eq!(marked(off.clone()).scratch.entries(), [""; 0]);
        assert_eq!(outcome(off.env()), (String::new(), 0.3));
    });
}

#[test]
fn an_empty_environment_sets_nothing() {
    with_environment(" ", || assert_eq!(outcome(Tracer::builder().env()).1, 0.333_333_333));
}

#[test]
fn within_a_source_the_last_value_wins_under_any_name() {
    let run = Run::with(&[("tracing/disable-destroy", "yes"), ("tracing/disable_destroy", "no")]);
    assert!(run.text().contains("\n7 "));
    let arguments = ["--cfg=tracing/precision:2", "--cfg=tracing/precision:1"];
    assert_eq!(outcome(from_arguments(Tracer::builder(), &arguments).0).1, 0.3);
}

#[test]
fn booleans_have_four_spellings_in_any_case() {
    for spellings in [["yes", "no"], ["on", "off"], ["true", "false"], ["1", "0"], ["Yes", "OFF"]] {
        let is_basic = |value| {
            let argument = format!("--cfg=tracing/basic:{value}");
            marked(from_arguments(Tracer::builder(), &[&argument]).0)
                .paje_text()
                .contains("EntityType")
        };
        assert_eq!(spellings.map(is_basic), [true, false]);
    }
}

#[test]
fn values_hold_blanks_commas_colons_and_quotes() {
    for (written, comment) in [
        ("run 3 of 4", "run 3 of 4"),
        ("a, b,c", "a, b,c"),
        ("note: see http://x/y at 12:30", "note: see http://x/y at 12:30"),
        ("sizes in/out: 1/2:3, training: none", "sizes in/out: 1/2:3, training: none"),
        ("'with tracing/basic:yes'", "with tracing/basic:yes"),
        ("\"it's quoted\"", "it’s quoted"),
        ("\"big\" and \"small\"", "”big” and ”small”"),
        ("'tis Ann's", "’tis Ann’s"),
        ("", ""),
    ] {
        for gap in [" ", ",", ", "] {
            let argument = format!("--cfg=tracing/comment:{written}{gap}tracing/precision:1");
            let (builder, left) = from_arguments(Tracer::builder(), &[&argument]);
            let traced = marked(builder);
            assert_eq!((comments(&traced).concat(), left), (comment.into(), vec![]), "{argument}");
            assert!(traced.paje_text().contains(" 0.3 "), "{argument}");
        }
    }
}

#[test]
fn a_filter_may_name_a_crate_that_is_called_like_an_option() {
    let argument =
        "--cfg=tracing/filter:app=on, tracing::span=off,tracking::io=off tracing/precision:1";
    let (builder, left) = from_arguments(Tracer::builder(), &[argument]);
    assert_eq!((outcome(builder).1, left), (0.3, vec![]));
}

#[test]
fn all_other_arguments_are_left_to_the_program() {
    let theirs = [
        "app",
        "--cfg=network/model:CM02",
        "--cfg=smpi/host-speed:1Gf",
        "--cfg=training/rate:0.1",
        "--cfg=",
        "--log=root.thres:debug",
        "tracing/precision:5",
        "--",
        "--cfg=tracing/precision:6",
    ];
    let (builder, left) = from_arguments(Tracer::builder(), &theirs);
    assert_eq!(left, theirs);
    assert_eq!(outcome(builder).1, 0.333_333_333);
}

#[test]
fn an_argument_of_several_items_keeps_those_of_the_program() {
    let argument = "--cfg=cpu/optim:TI,tracing/precision:1 plugin:host_energy tracing:yes path:a";
    let (builder, left) = from_arguments(Tracer::builder(), &["app", argument, "input"]);
    assert_eq!(left, ["app", "--cfg=cpu/optim:TI plugin:host_energy path:a", "input"]);
    assert_eq!(outcome(builder).1, 0.3);
}

#[test]
fn the_format_alone_chooses_a_ti_trace_and_the_default_file_is_instr_trace() {
    with_environment("", || {
        let scratch = instr_tests::Scratch::new();
        std::env::set_current_dir(scratch.path()).unwrap();
        let items = [
            "tracing:yes",
            "tracing/filename:out.txt",
            "tracing/smpi:yes",
            "tracing/smpi/format:TI",
        ];
        let mut arguments = items.map(|item| format!("--cfg={item}")).to_vec();
        let tracer = Tracer::builder().args(&mut arguments).start().unwrap();
        tracer.rank(0);
        assert!(tracer.finish().unwrap().replays());
        Tracer::builder().start().unwrap().finish().unwrap();
        assert_eq!(scratch.entries(), ["instr.trace", "out.txt", "out.txt_files"]);
    });
}
