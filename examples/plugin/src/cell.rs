//! Text as a cell of a CSV file.

/// Quotes `text`, and puts an apostrophe before it unless it starts with a letter.
///
/// A spreadsheet runs a cell that starts with `=`, `+`, `-` or `@` as a formula, quoted or not, and
/// makes a number of `007`. Text that starts with an apostrophe gets one too, so a program that
/// drops the first apostrophe always has the text back.
pub fn text(text: &str) -> String {
    let guard = if text.starts_with(char::is_alphabetic) { "" } else { "'" };
    format!("\"{guard}{}\"", text.replace('"', "\"\""))
}
