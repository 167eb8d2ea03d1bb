//! What is no trace gets an error, and never an empty result.

use std::fs;

use instr_tests::Scratch;

use crate::support::{HEADER, assert_fails, convert, instr, read, shell, trace};

fn header_only() -> &'static str {
    &HEADER[..HEADER.find("0 P 0").unwrap()]
}

#[test]
fn what_is_not_paje_is_refused_with_the_cause() {
    let good = trace("12 1 S a x; 13 2 S a");
    let converted = |name| fs::read(convert(&good, name, "").join(name)).unwrap();
    let utf16 = format!("\u{feff}{good}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let cases: [(Vec<u8>, &str); 13] = [
        (Vec::new(), "the file is empty"),
        (" \n\n".into(), "the file is empty"),
        ("# only this\n".into(), "nothing but comments"),
        (header_only().into(), "records nothing"),
        (HEADER[..HEADER.find("6 0 a").unwrap()].into(), "records nothing"),
        (
            format!("{}12 1 S a x\n", header_only()).into(),
            "none of the trace's records can be read",
        ),
        (
            good[header_only().len()..].into(),
            "no `%EventDef` header, and line 1 is `0 P 0 Process`",
        ),
        ("run.ti_files/rank-0.txt\n".into(), "`instr predict`"),
        (converted("t.csv"), "line 1 is `kind,container,"),
        (b"\n\x04\x40\x01\x50\x01".into(), "a Perfetto trace of another writer"),
        (utf16, "UTF-16"),
        (good.replace('\n', "\r").into(), "lone CR"),
        (b"\x7fELF\x02\x01\x01\0\0".into(), "binary"),
    ];
    for (bytes, cause) in cases {
        let scratch = Scratch::new();
        fs::write(scratch.join("in"), bytes).unwrap();
        for arguments in [&["check", "in"][..], &["convert", "in", "out.csv"]] {
            let output = instr(&scratch, arguments).run();
            assert_fails(&output, "instr: in: ");
            assert_fails(&output, cause);
        }
        assert_eq!(scratch.entries(), ["in"]);
    }
}

#[test]
fn endless_input_is_refused_without_reading_it_all() {
    let scratch = Scratch::new();
    scratch.write("header", HEADER);
    let cases = [
        ("yes", "not a Paje trace"),
        ("cat /dev/zero", "binary"),
        ("cat header /dev/zero", "longer than the limit of 1048576 bytes"),
        ("cat header; yes 6 1 a P a child", "nest deeper than the limit of 256"),
        ("cat header; yes 0 P P child", "nest deeper than the limit of 256"),
        ("echo %EventDef PajePopState 1; yes % more int", "longer than the limit of 256 fields"),
    ];
    for (source, cause) in cases {
        assert_fails(&shell(&scratch, &format!("$INSTR check --brief <({source})")), cause);
    }
}

#[test]
fn the_limits_themselves_are_allowed() {
    let line = |bytes: usize| trace(&format!("12 1 S a {}", "x".repeat(bytes - 9)));
    assert_eq!(read(line(1 << 20)).unwrap().counts.states, 1);
    let refusal = read(line((1 << 20) + 1)).unwrap_err().to_string();
    assert!(refusal.starts_with(&format!("line {}: ", HEADER.lines().count() + 1)), "{refusal}");
}

#[test]
fn what_cannot_be_opened_is_named() {
    let scratch = Scratch::new();
    assert_fails(&instr(&scratch, ["check", "absent"]).run(), "absent: No such file");
    assert_fails(&instr(&scratch, ["check", "."]).run(), ".: it is a folder");
    scratch.write("t", &trace("12 1 S a x"));
    let wrong_sum = "{ gzip -c t | head -c -8; echo 1234567; } > z; $INSTR check z";
    assert_fails(&shell(&scratch, wrong_sum), "z: corrupt gzip");
}
