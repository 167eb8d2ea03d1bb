//! Finds out why a command has left no journal, where none of its processes has said why.

use std::ffi::OsString;
use std::fs::File;
use std::process::ExitStatus;

use object::{Object, ObjectSymbol, ReadCache};

use super::Preload;
use super::launcher::{is_launcher, program_named};

/// The names under which C and Fortran programs start MPI.
const INITS: [&str; 3] = ["mpi_init", "pmpi_init", "mpi_session_init"];

/// How a program gets its MPI.
enum Linkage {
    Shared,
    Static,
}

/// The most likely cause, given how `command` has ended.
pub fn why_nothing(command: &[OsString], status: ExitStatus, preload: &Preload) -> String {
    let mut programs = command.iter().filter(|word| !is_launcher(word));
    let program = programs.find_map(|word| Some((word.display(), linkage_of(word)?)));
    match (program, preload) {
        (Some((name, Linkage::Static)), _) => format!(
            "{name} has its MPI linked in statically, so no library can stand between them. Link \
             it with the shared MPI library"
        ),
        (_, Preload::Missing(why)) => format!("an unchanged MPI program needs the library, but {why}"),
        _ if !status.success() => {
            format!("the command ended ({status}) before any process had finished MPI_Init")
        }
        (Some((name, Linkage::Shared)), _) => format!(
            "{name} uses MPI, but no process that shares this folder finished MPI_Init with the \
             library loaded. If it got that far, then either its ranks all ran on hosts with other \
             disks, or LD_PRELOAD did not reach it, as under `env -i`, `sudo` or in a container"
        ),
        (None, _) => "no process called MPI_Init with the library loaded, or had \
                      `#[instr_core::main]` with tracing on. A program that builds its own `Tracer` \
                      writes its own files, and needs no `instr record`"
            .into(),
    }
}

/// `None` if the word names no program that starts MPI itself.
fn linkage_of(word: &OsString) -> Option<Linkage> {
    let file = ReadCache::new(File::open(program_named(word)?).ok()?);
    let program = object::File::parse(&file).ok()?;
    let symbols = || program.dynamic_symbols().chain(program.symbols());
    let is_init = |name: &str| INITS.iter().any(|init| name.to_lowercase().starts_with(init));
    // instr-mpi and other tools define `MPI_Init`, but only an MPI defines this one.
    if symbols().any(|it| it.is_definition() && it.name() == Ok("PMPI_Comm_rank")) {
        return Some(Linkage::Static);
    }
    symbols().any(|it| it.is_undefined() && it.name().is_ok_and(is_init)).then_some(Linkage::Shared)
}
