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

/// The types of what instr adds to the program's own states and links.
const ADDED_TYPES: [&str; 3] = ["WAIT", "WAIT_LINK", "INSTR_POLL"];

/// The name of a kind of record, and those of its fields.
type Definition = (String, Vec<String>);

fn count_records(path: &Path) -> anyhow::Result<[u64; 4]> {
    let (mut definitions, mut last_id) = (HashMap::<String, Definition>::new(), String::new());
    let (mut added, mut counts) = (Vec::new(), [0; 4]);
    for_each_line(path, |mut words| match words.next() {
        Some("%EventDef") => {
            let [name, id] = [(); 2].map(|()| words.next().unwrap_or_default().to_owned());
            last_id.clone_from(&id);
            definitions.insert(id, (name, Vec::new()));
        }
        Some("%") => {
            let fields = &mut definitions.entry(last_id.clone()).or_default().1;
            fields.extend(words.next().map(String::from));
        }
        id => {
            let Some((name, fields)) = id.and_then(|id| definitions.get(id)) else { return };
            let field = |wanted: &str| {
                let word = words.clone().nth(fields.iter().position(|field| field == wanted)?)?;
                Some(word.trim_matches('"'))
            };
            if let Some(kind) = RECORDS.iter().position(|record| record == name) {
                let state_type = field("Type");
                counts[kind] +=
                    u64::from(!added.iter().any(|it: &String| Some(&**it) == state_type));
            } else if field("Name").is_some_and(|it| ADDED_TYPES.contains(&it)) {
                added.extend(field("Alias").map(String::from));
            }
        }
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
