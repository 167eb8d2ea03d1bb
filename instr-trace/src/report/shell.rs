//! Paths in the commands that messages suggest.

use std::path::Path;

/// `path` as one word of a POSIX shell.
pub fn shell_word(path: &Path) -> String {
    shell_words::quote(&path.to_string_lossy()).into()
}
