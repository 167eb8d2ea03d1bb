//! Checks that the files of a timed run hold all its calls.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, ensure};

pub const PAJE_FILE: &str = "run.trace";
pub const TI_FILE: &str = "run.ti";

#[derive(Clone, Copy)]
pub struct Contents {
    pub states: u64,
    pub links: u64,
    /// Whether a TI trace has a send and a receive for each link.
    pub has_ti: bool,
}

impl Contents {
    pub fn check(self, folder: &Path) -> anyhow::Result<()> {
        let expected = [self.states, self.states, self.links, self.links];
        let found = count_records(&folder.join(PAJE_FILE))?;
        ensure!(found == expected, "the trace has {found:?} of {RECORDS:?}, and not {expected:?}");
        if self.has_ti {
            let found = count_messages(folder)?;
            ensure!(found == [self.links; 2], "the TI trace has {found:?} sends and receives");
        }
        Ok(())
    }
}

const RECORDS: [&str; 4] = ["PajePushState", "PajePopState", "PajeStartLink", "PajeEndLink"];

fn count_records(path: &Path) -> anyhow::Result<[u64; 4]> {
    let (mut kinds, mut counts) = (HashMap::<String, usize>::new(), [0; 4]);
    for_each_line(path, |mut words| match words.next() {
        Some("%EventDef") => {
            let name = words.next();
            let kind = RECORDS.iter().position(|&record| Some(record) == name);
            kinds.extend(words.next().map(String::from).zip(kind));
        }
        id => id.and_then(|id| kinds.get(id)).into_iter().for_each(|&kind| counts[kind] += 1),
    })?;
    Ok(counts)
}

fn count_messages(folder: &Path) -> anyhow::Result<[u64; 2]> {
    let mut counts = [0; 2];
    for file in fs::read_to_string(folder.join(TI_FILE))?.lines() {
        for_each_line(&folder.join(file), |mut words| match words.nth(1) {
            Some("send") => counts[0] += 1,
            Some("recv") => counts[1] += 1,
            _ => {}
        })?;
    }
    Ok(counts)
}

fn for_each_line(
    path: &Path,
    mut take: impl FnMut(std::str::SplitAsciiWhitespace<'_>),
) -> anyhow::Result<()> {
    let file = File::open(path).with_context(|| format!("there is no {}", path.display()))?;
    let (mut file, mut line) = (BufReader::new(file), String::new());
    while file.read_line(&mut line)? > 0 {
        take(line.split_ascii_whitespace());
        line.clear();
    }
    Ok(())
}
