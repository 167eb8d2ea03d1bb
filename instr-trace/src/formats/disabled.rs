//! Stands in for a format whose feature is off, and tells how to turn that on.

use std::io;

/// Registers a format that refuses every output. Its `kind` should accept any file, since the refusal
/// gives the better reason.
macro_rules! register {
    ($title:literal, feature $feature:literal, $name:expr, $kind:expr) => {
        inventory::submit! {
            $crate::formats::FormatEntry {
                name: $name,
                replays: false,
                kind: $kind,
                check: |_| Err($crate::formats::disabled::refusal($title, $feature)),
                open: |_, _, _| Err($crate::formats::disabled::refusal($title, $feature)),
            }
        }
    };
}

pub(super) use register;

pub(super) fn refusal(title: &str, feature: &str) -> io::Error {
    let reason = format!(
        "{title} output needs the feature `{feature}` of instr-core; turn it on with \
         `cargo add instr-core --features {feature}`"
    );
    io::Error::new(io::ErrorKind::Unsupported, reason)
}
