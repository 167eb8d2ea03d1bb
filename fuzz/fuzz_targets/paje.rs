//! Any bytes as a Paje file.
#![no_main]

use instr_cli::__private::Source;

const HEADER: &[u8] = include_bytes!("../../instr-cli/tests/reading/header.trace");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // What brings no header gets ours, so that short inputs reach the records.
    let has_header = matches!(bytes.first(), Some(b'%' | b'#' | 0x1f | 0xef));
    let text = [if has_header { &[] } else { HEADER }, bytes].concat();
    if let Ok(source) = Source::of(&text[..]) {
        instr_fuzz::exercise(source, bytes.len() as u8);
    }
});
