//! Comment files as people save them. SimGrid 3.32 spoils its trace with any of them.

use std::fs;

use instr_core::{Builder, Tracer};
use instr_tests::{Scratch, draw_with_vite};

use crate::run::{comments, marked};

fn with_file(scratch: &Scratch, bytes: &[u8]) -> Builder {
    fs::write(scratch.join("notes.txt"), bytes).unwrap();
    Tracer::builder().option("tracing/comment-file", scratch.join("notes.txt").to_str().unwrap())
}

/// The comments of a trace that both readers accept.
fn accepted(builder: Builder) -> Vec<String> {
    let traced = marked(builder);
    draw_with_vite(traced.paje_file());
    assert_eq!(traced.paje().events().len(), 1);
    comments(&traced)
}

#[test]
fn line_ends_and_a_byte_order_mark_change_nothing() {
    for text in [
        "café\n\nrun 3\n",
        "café\n\nrun 3",
        "café\r\n\r\nrun 3\r\n",
        "café\r\rrun 3\r",
        "\u{feff}café\r\n\nrun 3\n",
    ] {
        assert_eq!(
            accepted(with_file(&Scratch::new(), text.as_bytes())),
            ["café", "", "run 3"],
            "{text:?}"
        );
    }
}

#[test]
fn no_line_of_the_file_is_taken_for_a_record() {
    let text = b"%EventDef PajeNewEvent 17\n17 0 1 0 2\n# 5\" isn't\tmuch\0\n";
    let expected = ["%EventDef PajeNewEvent 17", "17 0 1 0 2", "# 5” isn’t much "];
    assert_eq!(accepted(with_file(&Scratch::new(), text)), expected);
}

#[test]
fn the_comment_comes_before_the_file_which_may_be_empty() {
    for (text, expected) in [("file", &["one", "two", "file"][..]), ("", &["one", "two"])] {
        let scratch = Scratch::new();
        let builder = with_file(&scratch, text.as_bytes()).option("tracing/comment", "one\ntwo");
        assert_eq!(accepted(builder), expected);
    }
}

#[test]
fn a_large_file_with_a_long_line_is_kept_whole() {
    let text = "é123456".repeat(100_000);
    assert!(accepted(with_file(&Scratch::new(), text.as_bytes())).concat() == text);
}

#[test]
fn a_file_that_is_missing_or_not_utf_8_is_named_at_the_start() {
    let scratch = Scratch::new();
    let error = |builder: Builder| builder.paje(scratch.join("a")).start().unwrap_err().to_string();
    for bytes in [&b"caf\xe9"[..], b"\xff\xfea\0"] {
        let error = error(with_file(&scratch, bytes));
        assert!(error.contains("notes.txt") && error.contains("UTF-8"), "{error}");
    }
    let builder = with_file(&scratch, b"");
    fs::remove_file(scratch.join("notes.txt")).unwrap();
    assert!(error(builder).contains("notes.txt: No such file"));
}
