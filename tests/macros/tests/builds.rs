//! The crates under `fixtures`, built in each profile, with each linker, and with `off`.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Once;

use instr_tests::{PajeDump, Scratch, Tool};

fn target() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("fixtures")
}

/// Cargo, with the versions that the main workspace has locked.
fn cargo(arguments: &str) -> Tool {
    static LOCKED: Once = Once::new();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures");
    LOCKED.call_once(|| {
        fs::copy(fixtures.join("../../../Cargo.lock"), fixtures.join("Cargo.lock")).unwrap();
    });
    let cargo = Tool::new(env!("CARGO")).arg("--offline").args(arguments.split_whitespace());
    cargo.env("CARGO_TARGET_DIR", target()).in_folder(fixtures)
}

fn contains(binary: &Path, text: &str) -> bool {
    fs::read(binary).unwrap().windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
#[cfg_attr(
    not(all(target_os = "linux", target_arch = "x86_64", target_env = "gnu")),
    ignore = "Rust links with lld only on x86_64-unknown-linux-gnu"
)]
fn a_dependencys_entries_are_there_in_every_profile_and_with_both_linkers() {
    let fat = r#"--release --config profile.release.lto="fat""#;
    for (profile, folder) in [("", "debug"), ("--release", "release"), (fat, "release")] {
        for (linker, is_lld) in [("", true), ("-C linker-features=-lld", false)] {
            println!("building with `{profile}` and `{linker}`");
            cargo(&format!("rustc -p program {profile} -- {linker}")).succeed();
            let program = target().join(folder).join("program");
            assert_eq!(contains(&program, "Linker: LLD"), is_lld);
            assert_has_every_entry(&program);
        }
    }
}

fn assert_has_every_entry(program: &Path) {
    let scratch = Scratch::new();
    let refusal = Tool::new(program).in_folder(scratch.path()).succeed().stdout;
    assert!(refusal.contains("linked.pftrace: Perfetto output needs the feature `perfetto`"));
    let states = PajeDump::of(scratch.join("linked.trace")).states();
    let mut names: Vec<_> = states.iter().map(|state| &*state.value).collect();
    names.sort_unstable();
    assert_eq!(names, ["MPI_BARRIER", "Solve", "assemble", "mesh"]);
    assert!(states.iter().any(|state| state.value == "Solve" && state.extra == ["4"]));
    let trace = scratch.read("linked.trace");
    for (name, color) in [("assemble", "\"1 0 0\""), ("Solve", "\"0 1 0\"")] {
        let defines = |line: &str| line.contains(name) && line.ends_with(color);
        assert!(trace.lines().any(defines), "`{name}` lacks its colour in\n{trace}");
    }
    assert!(contains(program, "Solver::never_called"));
}

#[test]
fn off_leaves_no_call_site_and_runs_no_expression() {
    cargo("build -p off").succeed();
    let (program, scratch) = (target().join("debug/off"), Scratch::new());
    let output = Tool::new(&program).in_folder(scratch.path()).succeed();
    assert!(output.stdout.contains("compiled out"), "{}", output.stdout);
    assert!(scratch.entries().is_empty());
    assert!(!contains(&program, "a name that is compiled out"));
}

#[test]
fn off_still_checks_the_arguments() {
    let errors = cargo("build -p off --features mistakes").run().stderr;
    assert!(errors.contains("`str` is not a rank"), "{errors}");
    assert!(errors.contains("no method named `lenght`"), "{errors}");
}

#[test]
fn off_keeps_every_shape() {
    let output = cargo("test -p off --test shapes").succeed();
    assert!(output.stdout.contains("closure::drops::an_early_return ... ok"), "{}", output.stdout);
}

#[test]
fn an_annotated_library_runs_as_webassembly_and_traces_nothing() {
    // `scripts/test` puts a Rust there if it can't add the target to the usual one.
    let tools = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target/wasm-rust/bin");
    let module = target().join("wasm32-unknown-unknown/debug/portable.wasm");
    let script = "const bytes = fs.readFileSync(process.argv[1]);
        console.log(new WebAssembly.Instance(new WebAssembly.Module(bytes)).exports.run())";
    for features in ["", "--features off"] {
        let mut build =
            cargo(&format!("build -p portable --target wasm32-unknown-unknown {features}"));
        if tools.exists() {
            let path = format!("{}:{}", tools.display(), std::env::var("PATH").unwrap());
            build = build.env("PATH", path).env("RUSTC", tools.join("rustc"));
        }
        let warnings = build.succeed().stderr;
        assert!(!warnings.contains("warning"), "{warnings}");
        assert_eq!(Tool::new("node").args(["-e", script]).arg(&module).succeed().stdout, "42\n");
    }
}
