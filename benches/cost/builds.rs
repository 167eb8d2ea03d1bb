//! The parts of the benchmark that compile a crate of 200 annotated functions.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::ensure;

use crate::goals::{Figure, Goal, Row};
use crate::series::Effort;
use crate::tools::{built, cargo, output_of, source};

const FUNCTIONS: usize = 200;

/// Each has one of `attributes` in turn.
fn functions(attributes: &[&str]) -> String {
    let function = |(number, attribute)| {
        format!(
            "{attribute}\npub fn f{number}(dst: u32, tag: u32, bytes: u32) -> u32 {{\n    \
             (dst ^ tag).wrapping_mul(bytes).wrapping_add({number})\n}}\n"
        )
    };
    (0..FUNCTIONS).zip(attributes.iter().cycle()).map(function).collect()
}

fn instr_core(features: &str) -> String {
    format!("instr-core = {{ path = {:?}, features = [{features}] }}", source("instr-core"))
}

/// Writes a crate that uses the versions of the lock file `lock`, and fetches them.
fn create(
    name: &str,
    dependencies: &str,
    lock: &str,
    file: (&str, &str),
) -> anyhow::Result<PathBuf> {
    let folder = built("builds").join(name);
    fs::create_dir_all(folder.join("src"))?;
    let head = "[workspace]\n[package]\nname = \"annotated\"\nedition = \"2024\"";
    // Cargo builds no dependency from a registry or from git incrementally, only one from a path.
    let alike = "[profile.dev.package.\"*\"]\nincremental = false";
    fs::write(
        folder.join("Cargo.toml"),
        format!("{head}\n{alike}\n[dependencies]\n{dependencies}\n"),
    )?;
    fs::copy(source(lock), folder.join("Cargo.lock"))?;
    fs::write(folder.join("src").join(file.0), file.1)?;
    output_of(&mut cargo(&folder, "fetch"))?;
    Ok(folder)
}

/// A program that runs `start`, and calls all the functions.
fn program(attribute: &str, start: &str) -> String {
    let calls: String =
        (0..FUNCTIONS).map(|number| format!("sum ^= f{number}(sum, 7, 8);\n")).collect();
    let main = format!("{start}\nlet mut sum = 1;\n{calls}println!(\"{{sum}}\");");
    format!("{}fn main() {{\n{main}\n}}\n", functions(&[attribute]))
}

/// The seconds of debug builds that each follow the command `clean`, in turns.
fn time<const N: usize>(
    folders: [&Path; N],
    clean: &str,
    rounds: usize,
) -> anyhow::Result<[Figure; N]> {
    let mut times = folders.map(|_| Vec::new());
    for _ in 0..rounds {
        for (folder, times) in folders.iter().zip(&mut times) {
            output_of(&mut cargo(folder, clean))?;
            let start = Instant::now();
            output_of(&mut cargo(folder, "build --offline"))?;
            times.push(start.elapsed().as_secs_f64());
        }
    }
    Ok(times.map(Figure::of))
}

/// Both sides start a tracer that writes a file, and record the same fields.
pub fn build_times(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let start = "let _tracer = instr_core::Tracer::builder().paje(\"a.trace\").start().unwrap();";
    let instr = |attribute| {
        create("instr", &instr_core(""), "Cargo.lock", ("main.rs", &program(attribute, start)))
    };
    let dependencies = "tracing = \"0.1\"\ntracing-chrome = \"0.7\"\ntracing-subscriber = \
        { version = \"0.3\", default-features = false, features = [\"registry\"] }";
    let start = "use tracing_subscriber::layer::SubscriberExt;\n\
        let (layer, _writer) = tracing_chrome::ChromeLayerBuilder::new().build();\n\
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer)).unwrap();";
    let tracing = |attribute| {
        let main = program(attribute, start);
        create("tracing", dependencies, "benches/peers/Cargo.lock", ("main.rs", &main))
    };

    println!("seconds of a debug build of {FUNCTIONS} functions, least and median");
    println!("{:<40}{:>18}{:>18}", "", "instr", "tracing");
    let no_fields = ["#[instr_core::state]", "#[tracing::instrument(skip_all)]"];
    let three_fields = ["#[instr_core::state(fields(dst, tag, bytes))]", "#[tracing::instrument]"];
    let only_the_crate = "clean --offline -p annotated";
    let builds = [
        ("a clean build", no_fields, "clean --offline", 3, 1.2),
        ("the crate only, with no fields", no_fields, only_the_crate, 7, 0.6),
        ("the crate only, with three fields", three_fields, only_the_crate, 7, 0.6),
    ];
    let mut rows = Vec::new();
    for (what, [ours, theirs], clean, rounds, goal) in builds {
        let [ours, theirs] =
            time([&instr(ours)?, &tracing(theirs)?], clean, effort.rounds(rounds))?;
        println!("{what:<40}{ours:.2}{theirs:.2}");
        rows.push(Goal::AtMost(goal).for_figure(format!("{what}, instr / tracing"), ours / theirs));
    }
    Ok(rows)
}

/// Compares the optimised code of the functions with `off`, and without their attributes.
pub fn off(_: Effort) -> anyhow::Result<Vec<Row>> {
    let instructions = |attributes: [&str; 2]| {
        let attributes = attributes.map(|attribute| format!("#[inline(never)] {attribute}"));
        let library = functions(&attributes.each_ref().map(String::as_str));
        let folder = create("off", &instr_core("\"off\""), "Cargo.lock", ("lib.rs", &library))?;
        let flags =
            "-O -C debug-assertions=off -C debuginfo=0 -C codegen-units=1 --emit asm=code.s";
        output_of(
            cargo(&folder, &format!("rustc --offline -- {flags}")).env("CARGO_INCREMENTAL", "0"),
        )?;
        let code = fs::read_to_string(folder.join("code.s"))?;
        let is_instruction = |line: &&str| line.starts_with('\t') && !line.starts_with("\t.");
        anyhow::Ok(code.lines().filter(is_instruction).map(String::from).collect::<Vec<_>>())
    };
    let bare = instructions(["", ""])?;
    let off =
        instructions(["#[instr_core::state]", "#[instr_core::mpi_call(state = \"MPI_Send\")]"])?;
    ensure!(bare.len() > FUNCTIONS, "the functions' code was not found");
    println!(
        "{FUNCTIONS} functions have {} instructions bare, and {} with `off`",
        bare.len(),
        off.len()
    );
    let differing = (0..bare.len().max(off.len())).filter(|&at| bare.get(at) != off.get(at));
    let figure = Figure::single(differing.count() as f64);
    Ok(vec![
        Goal::AtMost(0.0)
            .for_figure("instructions with `off` that differ from the bare ones", figure),
    ])
}
