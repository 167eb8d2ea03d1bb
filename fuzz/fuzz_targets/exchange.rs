//! Any bytes that are taken for Chrome's JSON or for a Perfetto file.
#![no_main]

use instr_cli::__private::Source;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(source @ (Source::Chrome(_) | Source::Perfetto(_))) = Source::of(bytes) {
        instr_fuzz::exercise(source, bytes.len() as u8);
    }
});
