//! Paths in the commands that messages suggest.

use std::path::Path;

/// `path` as one word of a POSIX shell.
pub fn shell_word(path: &Path) -> String {
    let text = path.to_string_lossy();
    match text.chars().all(|letter| letter.is_alphanumeric() || "/._-+,:".contains(letter)) {
        true => text.into(),
        false => format!("'{}'", text.replace('\'', r"'\''")),
    }
}
