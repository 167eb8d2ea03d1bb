//! Gives complete outputs their names.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::{RankFolder, Staged, rank_folder};
use crate::model::SiteId;
use crate::os::files;
use crate::report::{Findings, ProblemKind};

/// Any program can lock a folder, so the wait for it is limited.
const MAX_WAIT: Duration = Duration::from_secs(5);

/// Publishes the outputs of one run, and returns the names that they got. Those whose names have
/// been taken since they were claimed all get the same free number.
///
/// An error comes with the index of its output.
pub(crate) fn publish(
    mut outputs: Vec<Staged>,
    findings: &mut Findings,
) -> Result<Vec<PathBuf>, (usize, io::Error)> {
    let _lock = outputs.first().and_then(|first| FolderLock::take(&first.target.folder()));
    outputs.iter().for_each(|output| output.target.claim_own_file());
    let keeps_name: Vec<bool> = outputs.iter().map(may_keep_name).collect();
    let displaced = outputs.iter().zip(&keeps_name).filter(|(_, keeps)| !**keeps).map(|it| it.0);
    let spare = free_number(&Vec::from_iter(displaced), 1);
    let number_of = |output: &Staged, index: usize| {
        if keeps_name[index] { output.target.number() } else { spare }
    };

    // No output replaces an earlier one before all are complete.
    for (index, output) in outputs.iter_mut().enumerate() {
        output.complete(number_of(output, index)).map_err(|error| (index, error))?;
    }
    let mut names = Vec::new();
    for (index, mut output) in outputs.into_iter().enumerate() {
        let number = number_of(&output, index);
        let number = rename(&mut output, number, keeps_name[index]).map_err(|it| (index, it))?;
        output.target.record_published(number);
        let name = output.target.name_with(number);
        if let Some(wanted) = output.target.lost_name() {
            findings.add(ProblemKind::MovedOutput, SiteId::UNKNOWN, || {
                let [wanted, name] = [&wanted, &name].map(|path| path.display());
                format!("something else wrote {wanted} meanwhile, so this output is {name}")
            });
        }
        names.push(name);
    }
    Ok(names)
}

fn may_keep_name(output: &Staged) -> bool {
    output.target.is_still_claimed()
        && (output.folder.is_none() || RankFolder::check_earlier(&output.target).is_ok())
}

/// The first number after `last` under which nothing has the name of any of `outputs`.
fn free_number(outputs: &[&Staged], last: u32) -> u32 {
    let is_free = |output: &Staged, number| {
        let folder = output.folder.as_ref().map(|_| rank_folder::location(&output.target, number));
        let mut paths = folder.into_iter().chain([output.target.location(number)]);
        number > output.target.number() && paths.all(|path| fs::symlink_metadata(path).is_err())
    };
    let mut numbers = last + 1..u32::MAX;
    numbers.find(|&number| outputs.iter().all(|output| is_free(output, number))).unwrap_or(u32::MAX)
}

/// Returns the number that the output got. The folder's lock doesn't hold back other hosts, which
/// may take a name first.
fn rename(output: &mut Staged, mut number: u32, keeps_name: bool) -> io::Result<u32> {
    let mut replaces = keeps_name && output.target.earlier().is_some();
    loop {
        match output.rename(number, replaces) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {
                (number, replaces) = (free_number(&[output], number), false);
                output.complete(number)?;
            }
            renamed => return renamed.map(|()| number),
        }
    }
}

/// Keeps other tracers from publishing in a folder.
struct FolderLock(File);

impl FolderLock {
    fn take(folder: &Path) -> Option<Self> {
        let (folder, began) = (File::open(folder).ok()?, Instant::now());
        while !files::try_lock(&folder) && began.elapsed() < MAX_WAIT {
            std::thread::sleep(Duration::from_millis(1));
        }
        Some(Self(folder))
    }
}

impl Drop for FolderLock {
    fn drop(&mut self) {
        // Closing isn't enough if the program has forked meanwhile.
        _ = self.0.unlock();
    }
}
