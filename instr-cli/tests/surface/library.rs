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

/// The public items of a crate, one a line.
fn items(name: &str, features: &str) -> Vec<String> {
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("surface");
    let mut rustdoc = Command::new(env!("CARGO"));
    rustdoc.args(["rustdoc", "--quiet", "-p", name, "--features", features]);
    rustdoc.arg("--target-dir").arg(&target);
    rustdoc.args(["--", "-Zunstable-options", "--output-format=json"]).env("RUSTC_BOOTSTRAP", "1");
    assert!(rustdoc.status().unwrap().success());

    let name = name.replace('-', "_");
    let json = public_api::Builder::from_rustdoc_json(target.join(format!("doc/{name}.json")));
    // Auto traits stay: a type that is no longer `Send` breaks programs too.
    let items = json.omit_blanket_impls(true).build().unwrap();
    items.items().map(|item| item.to_string().replace("instr_core::", "") + "\n").collect()
}

/// The name of the item of `instr-trace` that a line describes, or describes a member of.
fn subject(line: &str) -> Option<&str> {
    let line = line.split_once(" for ").map_or(line, |(_, implementor)| implementor);
    let path = line.split_once("instr_trace::")?.1;
    let end = path.find(|letter: char| !letter.is_alphanumeric() && !"_:".contains(letter))?;
    let mut names = path[..end].split("::");
    names.clone().find(|name| name.starts_with(char::is_uppercase)).or(names.by_ref().last())
}

#[test]
#[ignore = "it reads the JSON of Rust 1.95's rustdoc; `.ci/run` runs it"]
fn on_this_toolchain_the_public_items_are_those_listed() {
    let own = items("instr-core", "counters,perfetto,tracing");
    let is_reexported = |name: &str| {
        let ends = [format!(" {name}\n"), format!("::{name}\n")];
        own.iter().any(|it| it.starts_with("pub use") && ends.iter().any(|end| it.ends_with(end)))
    };
    let mut reexported = items("instr-trace", "perfetto");
    // The model has types of the same names, which users don't see.
    let is_namesake = |line: &str| line.contains("::model::Event") || line.contains("::journal::");
    reexported.retain(|line| subject(line).is_some_and(is_reexported) && !is_namesake(line));
    let lines = own.iter().cloned().chain(reexported).filter_map(promised);
    expect_file!["library.txt"].assert_eq(&lines.collect::<String>());
}
