//! Each fault is named with its line, and repaired into a file that `pj_dump` accepts.

use instr_cli::__private::RepairKind::{self, *};
use instr_tests::Scratch;

use crate::support::{HEADER, converted_rows, instr, read, trace};

const STATE: &str = "State alpha State 1 2 1 0 compute";

/// The records, the one repair with its line among them, and the rows afterwards.
const CASES: &[(&str, RepairKind, u64, &[&str])] = &[
    ("12 1 S a x; 99 1 2; 13 2 S a", UnknownRecord, 2, &[STATE]),
    ("12 1 S a x; 12 1 S; 13 2 S a", TooFewFields, 2, &[STATE]),
    ("18 1 S a x 7; 13 2 S a", TooFewFields, 1, &["State alpha State 1 2 1 0 compute 7 NA"]),
    ("12 1 S a x; 13 2 S a file.c 8", TooManyFields, 2, &[STATE]),
    (
        "5 y S two words \"0 0 1\"; 12 1 S a y; 13 2 S a",
        TooManyFields,
        1,
        &["State alpha State 1 2 1 0 two words"],
    ),
    ("5 y S compute 0 0 1; 12 1 S a y; 13 2 S a", TooManyFields, 1, &[STATE]),
    ("6 0 c P 0 \"a \\\"b\\\"\"; 17 1 E c e", TooManyFields, 1, &["Event a \\'b\\'' Mark 1 e"]),
    ("12 1 S a \"compute; 13 2 S a", OpenQuote, 1, &[STATE]),
    ("12 1,0 S a x; 13 2 S a", BadNumber, 1, &[STATE]),
    ("6 1 c P 0 c; 12 nan S a x; 13 2 S a", BadNumber, 2, &[STATE]),
    (
        "8 1 V a 3; 8 2 V a lots",
        BadNumber,
        2,
        &["Variable alpha Load 1 2 1 3", "Variable alpha Load 2 2 0 3"],
    ),
    ("5 y S compute red; 12 1 S a y; 13 2 S a", BadColor, 1, &[STATE]),
    ("12 1 S a x; 12 1 S nobody x; 13 2 S a", Undefined, 2, &[STATE]),
    ("12 1 S a x; 12 1 nothing a x; 13 2 S a", Undefined, 2, &[STATE]),
    ("6 0 c P nobody orphan; 17 1 E c e", Undefined, 1, &["Event orphan Mark 1 e"]),
    ("12 1 S alpha x; 13 2 S a", NameForAlias, 1, &[STATE]),
    ("12 1 S a x; 13 2 State a", NameForAlias, 2, &[STATE]),
    (
        "17 1 E a e; 7 2 P a; 6 3 a P 0 again; 17 4 E a e",
        DefinedTwice,
        3,
        &["Event again Mark 4 e", "Event alpha Mark 1 e"],
    ),
    ("12 1 S a x; 2 S P State; 13 2 S a", DefinedTwice, 2, &[STATE]),
    ("12 1 S a x; 12 1 V a x; 13 2 S a", WrongType, 2, &[STATE]),
    ("6 0 t T a thread; 17 1 E t e", WrongType, 2, &["Event thread Mark 1 e"]),
    (
        "6 0 t T a thread; 15 1 L 0 m t k; 16 2 L 0 m b k",
        WrongType,
        2,
        &["Link 0 Message 1 2 1 m thread beta k"],
    ),
    ("12 2 S a x; 13 1 S a", TimeGoesBack, 2, &["State alpha State 2 2 0 0 compute"]),
    ("12 1 S a x; 13 2 S a; 7 1.5 P a", TimeGoesBack, 3, &[STATE]),
    (
        "17 2 E a late; 17 1 E a early",
        TimeGoesBack,
        2,
        &["Event alpha Mark 1 early", "Event alpha Mark 2 late"],
    ),
    (
        "9 2 V a 1; 8 1 V a 5",
        TimeGoesBack,
        2,
        &["Variable alpha Load 1 2 1 5", "Variable alpha Load 2 2 0 6"],
    ),
    ("12 1 S a x; 7 2 P a; 12 3 S a x", AfterDestroy, 3, &[STATE]),
    ("13 0 S a; 12 1 S a x; 13 2 S a", PopWithoutPush, 1, &[STATE]),
    ("10 1 V a 4; 7 2 P a", ChangeWithoutSet, 1, &["Variable alpha Load 1 2 1 -4"]),
    ("15 1 L 0 m a k; 12 1 S a x; 13 2 S a", HalfLink, 1, &[STATE]),
    ("12 1 S a x; 13 2 S a; 16 2 L 0 m a k", HalfLink, 3, &[STATE]),
    (
        "15 1 L 0 m a k; 15 2 L 0 m b k; 16 3 L 0 m b k; 16 4 L 0 m a k",
        KeyReused,
        2,
        &["Link 0 Message 1 3 2 m alpha beta k", "Link 0 Message 2 4 2 m beta alpha k_1"],
    ),
    (
        "15 1 L 0 m a k; 16 2 L 0 n b k",
        LinkValuesDiffer,
        2,
        &["Link 0 Message 1 2 1 m alpha beta k"],
    ),
    (
        "%EventDef PajePopState 30; % Time date; % Type string; % Container string; 12 1 S a x; 30 2 S a",
        BrokenHeader,
        5,
        &[STATE],
    ),
    ("%EventDef PajeWhistle 30; %EndEventDef; 12 1 S a x; 13 2 S a", BrokenHeader, 1, &[STATE]),
    (
        "%EventDef PajePopState 30; % Time date; %EndEventDef; 12 1 S a x; 13 2 S a",
        BrokenHeader,
        1,
        &[STATE],
    ),
];

#[test]
fn each_fault_is_named_and_repaired() {
    let before = HEADER.lines().count() as u64;
    for &(records, kind, line, expected) in CASES {
        let repairs = read(trace(records)).unwrap().repairs;
        let found: Vec<_> =
            repairs.iter().map(|repair| (repair.kind, repair.line - before)).collect();
        assert_eq!(found, [(kind, line)], "{records}");
        assert_eq!(converted_rows(trace(records), ""), expected, "{records}");
    }
}

#[test]
fn a_line_that_comes_again_is_read_by_the_definitions_of_its_moment() {
    let again = |between: &str| {
        let records = format!("12 1 S a x; 13 2 S a; {between}; 12 3 S a x; 13 4 S a");
        let repairs = read(trace(&records)).unwrap().repairs.total();
        let mut rows = converted_rows(trace(&records), "");
        rows.retain(|row| row != STATE);
        (rows.join("; "), repairs)
    };
    assert_eq!(again("5 x S other \"0 0 0\""), ("State alpha State 3 4 1 0 other".into(), 1));
    assert_eq!(again("6 2 a P 0 new"), ("State new State 3 4 1 0 compute".into(), 1));
    assert_eq!(again("2 S P Phase"), ("State alpha Phase 3 4 1 0 x".into(), 1));
    assert_eq!(again("7 2 P a"), (String::new(), 2));
    let event = "%EventDef PajeWhistle 12; %EndEventDef";
    assert_eq!(again(event), (String::new(), 4));
    assert_eq!(
        read(trace("12 1 S alpha x; 12 2 S alpha x; 13 3 S a 7; 13 4 S a 7"))
            .unwrap()
            .repairs
            .total(),
        4
    );
}

#[test]
fn text_before_the_header_is_skipped() {
    let repairs = read(format!("\nStarting up\nReady\n{}", trace("12 1 S a x"))).unwrap().repairs;
    let found: Vec<_> = repairs.iter().map(|repair| (repair.kind, repair.line)).collect();
    assert_eq!(found, [(UnknownRecord, 2)]);
}

#[test]
fn check_lists_every_fault_and_the_others_a_few() {
    let scratch = Scratch::new();
    scratch.write("t", &trace(&["13 1 S a"; 50].join("; ")));
    let all = instr(&scratch, ["check", "t"]).run();
    assert_eq!(all.status.code(), Some(1));
    for line in (1..=50).map(|line| HEADER.lines().count() + line) {
        assert!(
            all.stdout.contains(&format!("t: line {line}: pop without push: no state is open"))
        );
    }
    assert!(all.stdout.contains("t is invalid: 50 faults"));
    assert_eq!(
        instr(&scratch, ["check", "--brief", "t"]).run().stdout.matches(": line ").count(),
        3
    );
    let warnings = instr(&scratch, ["convert", "t", "t.csv"]).succeed().stderr;
    assert_eq!(warnings.lines().count(), 4);
    assert!(warnings.ends_with("t: and 47 more, which `instr check` lists\n"));
}

#[test]
fn check_finds_a_key_that_is_used_again_after_its_link_has_ended() {
    let (text, scratch) =
        (trace("15 1 L 0 m a k; 16 2 L 0 m b k; 15 3 L 0 m a k; 16 4 L 0 m b k"), Scratch::new());
    scratch.write("t", &text);
    assert!(instr(&scratch, ["check", "t"]).run().stdout.contains("key used twice: `k`"));
    assert_eq!(converted_rows(text, "").len(), 2);
}

#[test]
fn check_says_what_other_readers_mind_in_a_valid_file() {
    let scratch = Scratch::new();
    scratch.write("t", &format!("\u{feff}# it's\n{}", trace("14 1 S a")).replace('\n', "\r\n"));
    let printed = instr(&scratch, ["check", "t"]).succeed().stdout;
    for remark in ["byte-order mark", "CRLF", "unpaired quote", "ResetState"] {
        assert_eq!(printed.matches(remark).count(), 1, "{printed}");
    }
}
