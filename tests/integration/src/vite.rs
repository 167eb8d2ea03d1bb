//! A Paje file as ViTE reads it.

use std::path::Path;

use crate::scratch::{absolute, read_text};
use crate::{Scratch, Tool};

/// Has ViTE load the file `trace`, and returns its picture as SVG text.
///
/// # Panics
///
/// If ViTE finds an error, or warns of anything but comments. It warns once for each comment
/// line, and a record that it loses may be no more than another warning.
#[track_caller]
pub fn draw_with_vite(trace: impl AsRef<Path>) -> String {
    let trace = absolute(trace.as_ref());
    let comments = read_text(&trace).lines().filter(|line| line.starts_with('#')).count();

    // ViTE leaves a log in its working directory.
    let scratch = Scratch::new();
    let output = Tool::new("vite")
        .arg(&trace)
        .args(["-e", "picture.svg"])
        .env("QT_QPA_PLATFORM", "offscreen")
        .in_folder(scratch.path())
        .succeed();

    let printed = output.stdout + &output.stderr;
    assert_eq!(
        errors_and_warnings(&printed),
        Some((0, comments)),
        "ViTE's errors and warnings on {}\n{printed}\n{}",
        trace.display(),
        std::fs::read_to_string(scratch.join("log.txt")).unwrap_or_default(),
    );
    scratch.read("picture.svg")
}

/// Finds the summary: `0 errors and 2 warnings were found during parsing`.
fn errors_and_warnings(printed: &str) -> Option<(usize, usize)> {
    let (before, after) = printed.split_once(" errors and ")?;
    let errors = before.rsplit(|c: char| !c.is_ascii_digit()).next()?;
    let warnings = after.split(' ').next()?;
    Some((errors.parse().ok()?, warnings.parse().ok()?))
}
