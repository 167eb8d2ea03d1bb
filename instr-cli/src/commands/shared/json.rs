//! What `--json` prints.

use std::io::{self, Write};

use serde::Serialize;

use crate::terminal;

#[derive(Serialize)]
struct Document<H, B> {
    /// Rises only if a key changes its meaning.
    version: u32,
    #[serde(flatten)]
    head: H,
    #[serde(flatten)]
    body: B,
}

/// Prints the keys of both parts as one object.
pub fn print(head: impl Serialize, body: impl Serialize) -> io::Result<()> {
    let mut out = terminal::stdout();
    serde_json::to_writer_pretty(&mut out, &Document { version: 1, head, body })?;
    writeln!(out)?;
    out.flush()
}
