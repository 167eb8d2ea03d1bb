//! Any bytes as a journal. Under `--cfg fuzzing`, instr-core takes every checksum as right.
#![no_main]

use std::fs;

use instr_cli::__private::Source;
use instr_trace::recovery::{JournalFile};
use instr_fuzz::{FOLDER, seeds, sparse};

const CORPUS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/journal");

libfuzzer_sys::fuzz_target!(init: seeds::write(CORPUS.as_ref()), |bytes: &[u8]| {
    let (path, rescued) = (FOLDER.join("input.journal"), FOLDER.join("rescued"));
    fs::write(&path, sparse::expand(bytes)).unwrap();
    let Ok(journal) = JournalFile::open(&path) else { return };
    let choice = bytes.iter().fold(0, |sum, byte| sum ^ byte);
    if choice < 128 {
        drop(journal);
        if let Ok(source) = Source::open(&path) {
            instr_fuzz::exercise(source, choice);
        }
    } else {
        fs::create_dir(&rescued).unwrap();
        _ = journal.recover(Some(&rescued));
        fs::remove_dir_all(&rescued).unwrap();
    }
});
