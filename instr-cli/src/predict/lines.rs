//! The lines of a text file, however it was saved.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::ops::ControlFlow;
use std::path::Path;

use anyhow::{Context, ensure};

use crate::input::{GZIP_MAGIC, Gunzip, decode};

/// Enough for an `alltoallv` of a million ranks.
const LINE_BYTES: u64 = 32 << 20;

fn open(path: &Path) -> io::Result<Box<dyn BufRead>> {
    let mut file = BufReader::new(File::open(path)?);
    Ok(match file.fill_buf()?.starts_with(GZIP_MAGIC) {
        true => Box::new(BufReader::new(Gunzip::new(file))),
        false => Box::new(file),
    })
}

/// Hands `take` each line that isn't blank, trimmed, until it breaks. An error gets its place.
pub fn for_each_line(
    path: &Path,
    mut take: impl FnMut(&str) -> anyhow::Result<ControlFlow<()>>,
) -> anyhow::Result<()> {
    let cannot_read = || format!("cannot read {}", path.display());
    let mut file = open(path).with_context(cannot_read)?;
    let (mut bytes, mut number) = (Vec::new(), 0_u64);
    loop {
        bytes.clear();
        let length = (&mut file).take(LINE_BYTES).read_until(b'\n', &mut bytes);
        let length = length.with_context(cannot_read)?;
        if length == 0 {
            return Ok(());
        }
        let place = |number| format!("{}, line {number}", path.display());
        ensure!(
            !bytes.contains(&0),
            "{}: this is not UTF-8 text, plain or gzipped",
            place(number + 1)
        );
        ensure!((length as u64) < LINE_BYTES, "{}: the line is over 32 MB", place(number + 1));
        let text = decode(&bytes);
        for line in text.trim_end_matches(['\r', '\n']).split('\r') {
            number += 1;
            let line = line.trim_start_matches('\u{feff}').trim();
            if !line.is_empty() && take(line).with_context(|| place(number))?.is_break() {
                return Ok(());
            }
        }
    }
}
