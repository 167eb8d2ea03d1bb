//! Finds the library that traces an unchanged MPI program.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, bail, ensure};

use super::launcher::{is_launcher, program_named};
use crate::terminal;

const NAME: &str = "libinstr_mpi.so";
const VARIABLE: &str = "LD_PRELOAD";

/// AddressSanitizer refuses to start if a library is loaded before its own, unless it is told so.
const ASAN_OPTIONS: &str = "ASAN_OPTIONS";
const ASAN_ALLOWS_PRELOAD: &str = "verify_asan_link_order=0";

/// Only programs that call MPI without having `instr-mpi` linked in need the library.
pub enum Preload {
    Found(PathBuf),
    /// Why there is none, and what to do.
    Missing(String),
}

impl Preload {
    pub fn find(named: Option<&Path>) -> anyhow::Result<Self> {
        if let Some(path) = named {
            return usable(path).map(Self::Found);
        }
        let program = env::current_exe().context("cannot tell where instr is")?;
        let beside = program.parent().unwrap_or(Path::new("."));
        let folders = [beside.to_owned(), beside.parent().unwrap_or(beside).join("lib")];
        let found = folders.iter().map(|folder| folder.join(NAME)).find(|path| path.exists());
        Ok(match found.map(|path| usable(&path)) {
            Some(Ok(path)) => Self::Found(path),
            Some(Err(error)) => Self::Missing(format!("{error:#}")),
            None => Self::Missing(format!(
                "there is no {NAME} in {} or {}; `scripts/install` in instr's sources installs it, \
                 and `--library` names another",
                folders[0].display(),
                folders[1].display()
            )),
        })
    }

    /// What the command's environment must hold.
    pub fn variables(&self) -> Vec<(OsString, OsString)> {
        let Self::Found(path) = self else { return Vec::new() };
        // The user's come first: a sanitizer insists on it.
        let all: Vec<OsString> = env::var_os(VARIABLE).into_iter().chain([path.into()]).collect();
        let asan: Vec<OsString> =
            [ASAN_ALLOWS_PRELOAD.into()].into_iter().chain(env::var_os(ASAN_OPTIONS)).collect();
        let joined =
            |(name, parts): (&str, Vec<OsString>)| (name.into(), parts.join(OsStr::new(":")));
        [(VARIABLE, all), (ASAN_OPTIONS, asan)].map(joined).into()
    }

    /// Warns before a run that will record nothing, since it may be long. It isn't refused: a script
    /// may start a program that needs no library.
    pub fn warn_if_missed_by(&self, command: &[OsString]) {
        if let Self::Missing(why) = self
            && is_launcher(&command[0])
            && !command[1..].iter().any(|word| has_instr_linked_in(word))
        {
            terminal::warn(format_args!("only ranks with instr-mpi linked in are traced: {why}"));
        }
    }
}

/// The library's absolute path, if the loader can take it.
fn usable(path: &Path) -> anyhow::Result<PathBuf> {
    let cannot = || format!("cannot preload {}", path.display());
    let bytes = fs::read(path).with_context(cannot)?;
    ensure!(
        bytes.starts_with(b"\x7fELF") && has_instr(&bytes),
        "{}: it is not instr's {NAME}",
        cannot()
    );
    let absolute = std::path::absolute(path).with_context(cannot)?;
    if absolute.as_os_str().as_encoded_bytes().iter().any(|byte| b" :".contains(byte)) {
        bail!(
            "cannot preload {}: {VARIABLE} takes no path with a blank or a colon; give `--library` \
             a link to it that has none",
            absolute.display()
        );
    }
    Ok(absolute)
}

/// Whether a word of the command names a program that has instr in it.
fn has_instr_linked_in(word: &OsStr) -> bool {
    program_named(word).and_then(|path| fs::read(path).ok()).is_some_and(|bytes| has_instr(&bytes))
}

fn has_instr(program: &[u8]) -> bool {
    memchr::memmem::find(program, b"INSTR_RECORD").is_some()
}
