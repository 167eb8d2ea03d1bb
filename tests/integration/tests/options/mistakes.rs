//! Unknown names, bad values and removed options.

use instr_core::{Builder, Error, Tracer, options};
use instr_tests::Scratch;

use crate::sources::{from_arguments, with_environment};

#[track_caller]
fn error_of(builder: Builder) -> String {
    let scratch = Scratch::new();
    let error = builder.paje(scratch.join("run.trace")).start().unwrap_err();
    assert!(matches!(error, Error::Option { .. }), "{error}");
    assert_eq!(scratch.entries(), [""; 0]);
    error.to_string()
}

/// The error for `name:value`, which is the same in code and in an argument.
#[track_caller]
fn error_for(name: &str, value: &str) -> String {
    let error = error_of(Tracer::builder().option(name, value));
    let (builder, left) = from_arguments(Tracer::builder(), &[&format!("--cfg={name}:{value}")]);
    assert_eq!((error_of(builder), left), (error.clone(), vec![]));
    error
}

#[test]
fn an_unknown_name_gives_the_nearest_right_one() {
    for (given, nearest) in [
        ("tracing/precison", "tracing/precision"),
        ("tracnig/filename", "tracing/filename"),
        ("Tracing/Basic", "tracing/basic"),
        ("traceing", "tracing"),
        ("tracing/file", "tracing/filename"),
        ("tracing/topology", "tracing/platform/topology"),
        ("tracing/group", "tracing/smpi/group"),
        ("tracing/compute", "tracing/smpi/compute"),
        ("tracing/categorised", "tracing/categorized"),
        ("tracing/msg/proces", "tracing/actor"),
        ("tracing/smpi/display-size", "tracing/smpi/display-sizes"),
    ] {
        let expected =
            format!("option `{given}`: there is no such option; the nearest is `{nearest}`");
        assert_eq!(error_for(given, "1"), expected);
    }
}

#[test]
fn a_name_without_its_family_is_a_mistake_in_the_environment() {
    with_environment("precision:3", || {
        assert!(error_of(Tracer::builder().env()).ends_with("nearest is `tracing/precision`"));
    });
}

#[test]
fn a_bad_value_gives_what_is_allowed() {
    let booleans = "yes or no, on or off, true or false, or 1 or 0";
    for (name, value, allowed) in [
        ("tracing", "maybe", booleans),
        ("tracing/msg/process", "", booleans),
        ("tracing/precision", "-1", "a whole number from 0 to 18"),
        ("tracing/precision", "19", "a whole number from 0 to 18"),
        ("tracing/smpi/format", "OTF2", "one of graphviz, paje, parquet, perfetto, ti"),
        ("tracing/smpi/compute", "wall", "cpu-time or clock or declared"),
        ("tracing/smpi/host-speed", "0", "a number above 0"),
        ("tracing/smpi/host-speed", "inf", "a number above 0"),
        ("tracing/filename", "", "a path"),
    ] {
        let expected = format!("option `{name}`: expected {allowed}, found `{value}`");
        assert_eq!(error_for(name, value), expected);
    }
    assert!(error_for("tracing/smpi/counters", "cycles,speed").contains("some of cycles, instr"));
}

#[test]
fn only_text_and_paths_take_any_value() {
    for option in options::all().iter().filter(|it| !["any text", "a path"].contains(&it.values()))
    {
        assert!(error_for(option.name(), "?").ends_with("found `?`"), "{option:?}");
    }
}

#[test]
fn an_item_without_a_colon_says_what_is_missing() {
    let error =
        |item: &str| error_of(from_arguments(Tracer::builder(), &[&format!("--cfg={item}")]).0);
    assert!(error("tracing=yes").ends_with("as in `tracing:yes`"));
    assert!(error("tracing:yes tracing/precision=3").ends_with("as in `tracing/precision:3`"));
    assert!(error("tracing/basic").contains("expected yes or no"));
}

#[test]
fn a_removed_option_says_so() {
    let in_family = ["buffer", "onelink_only", "onelink-only", "platform/method"];
    let names = in_family.map(|name| format!("tracing/{name}"));
    for name in names.iter().map(String::as_str).chain(["triva/categorized", "viva/uncategorized"])
    {
        assert!(error_for(name, "1").starts_with(&format!("option `{name}`: it was removed")));
    }
}

#[test]
fn a_mistake_fails_the_start_also_when_tracing_is_off_or_it_is_overridden() {
    let off = Tracer::builder().option("tracing", "no");
    assert!(error_of(off.option("tracing/basci", "1")).contains("`tracing/basic`"));
    let bad = Tracer::builder().option("tracing/precision", "many");
    assert!(error_of(from_arguments(bad, &["--cfg=tracing/precision:3"]).0).contains("`many`"));
}
