//! The public items of `instr-core`, as rustdoc sees them.

use std::path::Path;
use std::process::Command;

use expect_test::expect_file;

/// The line without what users can't name: unstable auto traits, and the traits that seal ours.
fn promised(line: String) -> Option<String> {
    let is_inner = |text: &str| {
        ["registry::", "record::", "built_in::", "sealed::"].iter().any(|it| text.contains(it))
    };
    if line.starts_with("pub trait") {
        let (name, bounds) = line.trim_end().split_once(": ").unwrap_or((line.trim_end(), ""));
        let bounds =
            bounds.split(" + ").map(|bound| if is_inner(bound) { "(sealed)" } else { bound });
        return Some(
            format!("{name}: {}", bounds.collect::<Vec<_>>().join(" + "))
                .trim_end_matches([':', ' '])
                .to_owned()
                + "\n",
        );
    }
    let is_unstable =
        ["::Freeze for", "::UnsafeUnpin for", "::to_current("].iter().any(|it| line.contains(it));
    let is_ours = !line.contains("tracing_subscriber::");
    (!(is_unstable || is_inner(&line) && is_ours)).then_some(line)
}

#[test]
#[ignore = "it reads the JSON of Rust 1.95's rustdoc; `.ci/run` runs it"]
fn on_this_toolchain_the_public_items_are_those_listed() {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("surface");
    let mut rustdoc = Command::new(env!("CARGO"));
    rustdoc.args([
        "rustdoc",
        "--quiet",
        "-p",
        "instr-core",
        "--features",
        "counters,perfetto,tracing",
    ]);
    rustdoc.arg("--target-dir").arg(&target);
    rustdoc.args(["--", "-Zunstable-options", "--output-format=json"]).env("RUSTC_BOOTSTRAP", "1");
    assert!(rustdoc.status().unwrap().success());

    let json = public_api::Builder::from_rustdoc_json(target.join("doc/instr_core.json"));
    // Auto traits stay: a type that is no longer `Send` breaks programs too.
    let items = json.omit_blanket_impls(true).build().unwrap();
    let lines = items.items().map(|item| item.to_string().replace("instr_core::", "") + "\n");
    expect_file!["library.txt"].assert_eq(&lines.filter_map(promised).collect::<String>());
}
