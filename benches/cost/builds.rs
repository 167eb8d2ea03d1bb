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

pub fn build_times(effort: Effort) -> anyhow::Result<Vec<Row>> {
    let start = "let _tracer = instr_core::Tracer::builder().paje(\"a.trace\").start().unwrap();";
    let main = program("#[instr_core::state]", start);
    let instr = create("instr", &instr_core(""), "Cargo.lock", ("main.rs", &main))?;

    let (attribute, lock) = ("#[tracing::instrument]", "benches/peers/Cargo.lock");
    let tracing =
        create("tracing", "tracing = \"0.1\"", lock, ("main.rs", &program(attribute, "")))?;
    let dependencies = "tracing = \"0.1\"\ntracing-chrome = \"0.7\"\ntracing-subscriber = \
        { version = \"0.3\", default-features = false, features = [\"registry\"] }";
    let start = "use tracing_subscriber::layer::SubscriberExt;\n\
        let (layer, _writer) = tracing_chrome::ChromeLayerBuilder::new().build();\n\
        tracing::subscriber::set_global_default(tracing_subscriber::registry().with(layer)).unwrap();";
    let chrome = create("chrome", dependencies, lock, ("main.rs", &program(attribute, start)))?;

    output_of(&mut cargo(&tracing, "build --offline"))?;
    let clean = time([&instr, &chrome], "clean --offline", effort.rounds(2))?;
    let alone = time([&instr, &tracing], "clean --offline -p annotated", effort.rounds(4))?;
    println!("seconds of a debug build of {FUNCTIONS} functions, least and median");
    println!("{:<40}{:.2}", "clean, #[state]", clean[0]);
    println!("{:<40}{:.2}", "clean, #[instrument] and tracing-chrome", clean[1]);
    println!("{:<40}{:.2}", "the crate only, #[state]", alone[0]);
    println!("{:<40}{:.2}", "the crate only, #[instrument]", alone[1]);
    Ok(vec![
        Goal::AtMost(0.5)
            .for_figure("building the crate only, instr / tracing", alone[0] / alone[1]),
        Goal::AtMost(1.0)
            .for_figure("a clean build, instr / tracing with tracing-chrome", clean[0] / clean[1]),
    ])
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
