//! Changes to the bytes of a small folder of Parquet tables. A build for fuzzing ignores checksums.
#![no_main]

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{fs, panic};

use instr_cli::__private::Source;
use instr_fuzz::FOLDER;

const TABLES: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/../instr-cli/tests/tables/version-1/run.parquet");

/// Where the copy of each file goes, and what the original holds.
static FILES: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    let inside = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let files = inside(TABLES.as_ref()).flat_map(|table| inside(&table)).map(|file| {
        let copy = FOLDER.join("run.parquet").join(file.strip_prefix(TABLES).unwrap());
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        (copy, fs::read(file).unwrap())
    });
    let mut files = Vec::from_iter(files);
    files.sort();
    files.iter().for_each(|(copy, bytes)| fs::write(copy, bytes).unwrap());
    files
});

/// The reader turns the panics of the `parquet` crate into errors.
fn allow_panics_of_parquet() {
    let abort = panic::take_hook();
    panic::set_hook(Box::new(move |info| {
        if !info.location().is_some_and(|place| place.file().contains("/parquet-")) {
            abort(info);
        }
    }));
}

// The first byte picks a file. Each further three are an offset into it, and the bits to flip there.
libfuzzer_sys::fuzz_target!(init: allow_panics_of_parquet(), |bytes: &[u8]| {
    let [file, changes @ ..] = bytes else { return };
    let (path, original) = &FILES[usize::from(*file) % FILES.len()];
    let mut changed = original.clone();
    for &[low, high, bits] in changes.as_chunks().0 {
        changed[usize::from(u16::from_le_bytes([low, high])) % original.len()] ^= bits;
    }
    fs::write(path, changed).unwrap();
    if let Ok(source) = Source::open(&FOLDER.join("run.parquet")) {
        instr_fuzz::exercise(source, bytes.len() as u8);
    }
    fs::write(path, original).unwrap();
});
