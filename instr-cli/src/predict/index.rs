//! Finds the files that hold a trace's actions.

use std::collections::HashSet;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{bail, ensure};

use super::action::Action;
use super::lines::for_each_line;
use crate::input::{excerpt, is_standard_stream, name_of};

/// The files that the index `trace` lists, each once, or `trace` itself if it holds actions.
pub fn files_of(trace: &Path) -> anyhow::Result<Vec<PathBuf>> {
    // It is read twice, so it can't be a pipe.
    let is_file = trace.is_file() || !trace.exists() && !is_standard_stream(trace);
    ensure!(is_file, "{} is not a regular file; name a TI trace's index", name_of(trace));
    let folders = folders_of(trace);
    let (mut files, mut seen) = (Vec::new(), HashSet::new());
    for_each_line(trace, |line| {
        let is_path = line.contains('/') || line.ends_with(".txt");
        if let Some(file) = find(Path::new(line), &folders) {
            files.extend(seen.insert(file.clone()).then_some(file));
        } else if line.starts_with('#') && !line.contains("_files/") {
            // A comment.
        } else if files.is_empty() && line.starts_with("%EventDef") {
            bail!("this is a Paje trace, whose name must not end in .ti");
        } else if files.is_empty() && is_action(line, is_path) {
            files.push(trace.into());
            return Ok(ControlFlow::Break(()));
        } else if is_path && !line.starts_with(['<', '{', '[']) || !files.is_empty() {
            let line = excerpt(line);
            bail!("the rank file `{line}` is neither beside the index nor in the current folder");
        } else {
            bail!("this is no TI trace: `{}` is not an action, and names no file", excerpt(line));
        }
        Ok(ControlFlow::Continue(()))
    })?;
    ensure!(!files.is_empty(), "{} is no TI trace: it is empty", trace.display());
    Ok(files)
}

/// Whether a file is named like a TI trace, or starts like one.
pub fn is_ti_trace(path: &Path) -> bool {
    let name = path.as_os_str().as_encoded_bytes();
    let mut is_ti = name.ends_with(b".ti") || name.ends_with(b".ti.gz");
    let look = |line: &str| {
        if line.starts_with('#') && !line.contains("_files/") {
            return Ok(ControlFlow::Continue(()));
        }
        let is_path =
            (line.contains('/') || line.ends_with(".txt")) && !line.starts_with(['%', '{', '[']);
        is_ti |= !line.contains(|letter: char| letter < '\t')
            && (is_path
                || is_action(line, is_path)
                || find(Path::new(line), &folders_of(path)).is_some());
        Ok(ControlFlow::Break(()))
    };
    // Whoever then reads the file says what is wrong with it.
    _ = path.is_file().then(|| for_each_line(path, look));
    is_ti
}

/// A path may begin with a number and a blank too.
fn is_action(line: &str, is_path: bool) -> bool {
    Action::parse(line).is_some_and(|action| action.known.is_some() || !is_path)
}

/// The folder of the index, and that of its target if it is a link.
fn folders_of(index: &Path) -> Vec<PathBuf> {
    let paths = [index.into()].into_iter().chain(index.canonicalize());
    paths.filter_map(|path: PathBuf| path.parent().map(PathBuf::from)).collect()
}

/// instr writes entries relative to the index. SimGrid writes them as its `tracing/filename` was
/// given, from a working directory that may be gone, but the ranks' folder is beside the index.
fn find(entry: &Path, folders: &[PathBuf]) -> Option<PathBuf> {
    let parts = entry.components();
    let tail: PathBuf = parts.clone().skip(parts.count().saturating_sub(2)).collect();
    let beside = folders.iter().flat_map(|folder| [folder.join(entry), folder.join(&tail)]);
    let or_gzipped = |path: PathBuf| {
        let mut gzipped = path.clone().into_os_string();
        gzipped.push(".gz");
        [path, gzipped.into()]
    };
    beside.chain([entry.into()]).flat_map(or_gzipped).find(|path| path.is_file())
}
