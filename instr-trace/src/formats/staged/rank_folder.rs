//! The folder of a TI trace, with a file for each rank. The user's other files in it are kept.

use std::fs::{self, File, Metadata};
use std::io::{self, BufRead, ErrorKind};
use std::path::{Path, PathBuf};

use super::names::{OLD, PART, create_temporary, follow_links, replace_folder, temporaries};
use super::target::regular_file;
use super::{FileKind, JournalTag, Target};
use crate::os::access::{self, Mode};
use crate::os::files;

/// The name of the one file that all ranks may share.
const SHARED_FILE: &str = "ranks.txt";

const RANK_FILE: FileKind = FileKind::new("a rank's TI actions", |bytes| {
    let first = bytes.lines().next().and_then(Result::ok).unwrap_or_default();
    let mut words = first.split_whitespace();
    words.next().is_some_and(|rank| rank.parse::<u32>().is_ok()) && words.next() == Some("init")
});

/// The folder that belongs to the TI index at `index`.
pub(crate) fn folder_of(index: &Path) -> PathBuf {
    files::with_suffix(index, "_files")
}

fn is_rank_file(name: &str) -> bool {
    let rank = name.strip_prefix("rank-").and_then(|rest| rest.strip_suffix(".txt"));
    name == SHARED_FILE || rank.is_some_and(|rank| rank.parse::<u32>().is_ok())
}

/// The ranks' files in a folder with a temporary name, which dropping it removes.
pub(crate) struct RankFolder {
    /// After the rename, this name holds the earlier folder.
    temporary: PathBuf,
    /// Where the user's files in `temporary` belong.
    home: PathBuf,
    names: Vec<String>,
}

impl RankFolder {
    /// Creates the empty files of `ranks`, or one for all if they share it.
    pub fn create(index: &Target, ranks: u32, is_shared: bool) -> io::Result<Self> {
        let earlier = location(index, index.number());
        if earlier.exists() && !earlier.is_dir() {
            return Err(io::Error::other(format!("{} is not a folder", earlier.display())));
        }
        let index_model = index.model();
        let model_for = |path: &Path| path.metadata().ok().or_else(|| index_model.clone());
        let mode_for =
            |model: &Option<Metadata>| model.as_ref().map_or(index.new_mode, |_| Mode::PRIVATE);

        let (home, model) = (location(index, 1), model_for(&earlier));
        let ((), temporary) =
            create_temporary(&home, index.journal, |path| mode_for(&model).create_folder(path))?;
        model.inspect(|model| access::copy(model, &temporary));
        let names = match is_shared {
            true => (0..ranks.min(1)).map(|_| SHARED_FILE.into()).collect(),
            false => (0..ranks).map(|rank| format!("rank-{rank}.txt")).collect(),
        };
        let folder = Self { temporary, home, names };
        // A rank that the earlier trace lacked is treated like its first.
        let first =
            ["rank-0.txt", SHARED_FILE].iter().find_map(|it| earlier.join(it).metadata().ok());
        for name in &folder.names {
            let model =
                earlier.join(name).metadata().ok().or(first.clone()).or(index_model.clone());
            let path = folder.temporary.join(name);
            mode_for(&model).create_file(&path)?;
            model.inspect(|model| access::copy(model, &path));
        }
        Ok(folder)
    }

    /// Fails if the folder of `index` has a file that is named like a rank's, and is something else.
    pub fn check_earlier(index: &Target) -> io::Result<()> {
        let entries = fs::read_dir(location(index, index.number())).into_iter().flatten().flatten();
        for entry in entries.filter(|it| it.file_name().to_str().is_some_and(is_rank_file)) {
            let path = entry.path();
            let explain = |error: io::Error| {
                io::Error::new(
                    error.kind(),
                    format!("it would replace {}: {error}", path.display()),
                )
            };
            match regular_file(&path)?.map(|_| RANK_FILE.check(&path)) {
                // Another run may be replacing the folder.
                Some(Err(error)) if error.kind() != ErrorKind::NotFound => {
                    return Err(explain(error));
                }
                _ => {}
            }
        }
        Ok(())
    }

    pub fn file_count(&self) -> usize {
        self.names.len()
    }

    pub fn append(&self, file: usize, bytes: &[u8]) -> io::Result<()> {
        let file = File::options().append(true).open(self.temporary.join(&self.names[file]))?;
        files::append(&file, bytes)
    }

    /// The text of the index whose name has `number`.
    pub fn index(&self, index: &Target, number: u32) -> io::Result<String> {
        let folder = folder_of(&index.name_with(number));
        let is_plain = |name: &&str| !name.contains(char::is_control) && name.trim_start() == *name;
        let reason =
            "an index can't list a name with a leading blank, a control character or invalid UTF-8";
        let folder = folder.file_name().and_then(|name| name.to_str()).filter(is_plain);
        let folder = folder.ok_or_else(|| io::Error::new(ErrorKind::InvalidInput, reason))?;
        Ok(self.names.iter().map(|name| format!("{folder}/{name}\n")).collect())
    }

    /// Gives the folder its name. It replaces only the folder of the claimed index.
    pub(super) fn rename(&mut self, index: &Target, number: u32) -> io::Result<()> {
        self.home = location(index, number);
        replace_folder(&self.temporary, &self.home, number == index.number() && self.home.exists())
    }

    pub(super) fn sweep(index: &Path, tag: JournalTag) {
        let home = follow_links(&folder_of(index));
        for temporary in [PART, OLD].into_iter().flat_map(|end| temporaries(&home, tag, end)) {
            drop(Self { temporary, home: home.clone(), names: Vec::new() });
        }
    }
}

/// The folder of the index whose name has `number`.
pub(super) fn location(index: &Target, number: u32) -> PathBuf {
    match number {
        1 => follow_links(&folder_of(index.path())),
        _ => folder_of(&index.location(number)),
    }
}

impl Drop for RankFolder {
    fn drop(&mut self) {
        for entry in fs::read_dir(&self.temporary).into_iter().flatten().flatten() {
            let (name, path) = (entry.file_name(), entry.path());
            if name.to_str().is_some_and(is_rank_file) {
                _ = fs::remove_file(path);
            } else if !self.home.join(&name).exists() {
                _ = fs::create_dir(&self.home);
                _ = fs::rename(path, self.home.join(name));
            }
        }
        _ = fs::remove_dir(&self.temporary);
    }
}
