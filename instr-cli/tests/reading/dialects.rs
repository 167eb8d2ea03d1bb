//! What is valid, though no writer of ours would write it so.

use instr_cli::__private::RepairKind;
use instr_tests::{PajeDump, Scratch};
use instr_trace::model::{Color, WorldRank};

use crate::support::{
    HEADER, convert, converted_rows, counts, counts_of, instr, read, shell, trace,
};

#[test]
fn counts_are_pj_dump_s_and_nothing_is_repaired() {
    let cases = [
        "12 1 S a x; 12 2 S a compute; 11 3 S a \"with # and '\"; 14 4 S a",
        "12 1e-3 S a x # a comment; 13 +2. S a#another; 12 2.5E0 S b \"\"",
        "6 -5 c P 0 early; 12 -4.5 S c x; 13 -.5 S c; 17 0 E a end",
        "8 1 V a 1; 9 1 V a 2; 10 2 V a 3; 8 3 V a nan; 8 4 V a inf; 8 4 V b -1e3",
        "16 1 L 0 m b k; 15 2 L 0 m a k; 7 3 P a; 15 4 L 0 m a j; 16 5 L 0 m b j",
        "18 1 S a x NA \"a note\"; 18 2 S a x many _; 19 3 S a done; 21 4 E a mark note",
        "12 5 S a x; 12 1 S b x; 13 2 S b; 13 6 S a",
        "6 1 t T a thread; 12 2 W t w; 7 3 P a; 7 4 T t; 7 5 0 0",
        "6 1 c P 0 alpha; 2 Z T State; 6 1 t T c alpha; 12 2 Z t x; 17 3 E a end",
        "2 R 0 Phase; 12 1 R 0 setup; 13 2 R 0",
        "12 1 S a x; 12 1 S a x; 12 1 S b x; 17 1 E a e; 17 1 E a e; 17 1 E a e",
        "15 1 L 0 m a k; 16 1 L 0 m b k; 15 1 L 0 m a j; 16 1 L 0 m b j",
        "%EventDef PajePushState push; % Value string; % Container string; % Type string; \
         % Time date; %EndEventDef; push x a S 1",
        "6 1 a-container-with-a-long-alias P 0 c; 12 2 S a-container-with-a-long-alias a-long-value",
    ];
    for records in cases {
        let (text, scratch) = (trace(records), Scratch::new());
        let (reading, dump) = (read(&text).unwrap(), PajeDump::of(scratch.write("t", &text)));
        assert_eq!(
            (counts(reading.counts), reading.repairs.total()),
            (counts_of(&dump), 0),
            "{records}"
        );
        let converted = converted_rows(&text, "");
        assert!(converted.len() as u64 >= counts_of(&dump)[1..].iter().sum(), "{records}");
    }
}

#[test]
fn what_pj_dump_leaves_out_at_the_last_instant_is_converted_and_named() {
    let (text, scratch) = (trace("17 1 E a one; 17 1 E a two"), Scratch::new());
    assert_eq!(converted_rows(&text, ""), ["Event alpha Mark 1 one", "Event alpha Mark 1 two"]);
    scratch.write("t", &text);
    assert!(instr(&scratch, ["check", "t"]).succeed().stdout.contains("pj_dump leaves out 1 of"));
}

#[test]
fn types_without_aliases_are_told_apart_by_their_parents() {
    let records = "% EventDef PajeDefineStateType 30; % Name string; % ContainerType string; \
                   % EndEventDef; 30 Run P; 30 Run T; 6 0 t T a thread; 12 1 Run a x; 12 2 Run t y; 7 3 P a";
    assert_eq!(
        converted_rows(trace(records), ""),
        ["State alpha Run 1 3 2 0 x", "State thread Run 2 3 1 0 y"]
    );
    let repairs = read(trace(records)).unwrap().repairs;
    assert_eq!(repairs.counts().collect::<Vec<_>>(), [(RepairKind::DefinedTwice, 1)]);
}

#[test]
fn the_catalog_has_names_colours_and_ranks() {
    let mut bytes = trace("5 y S red \"255,0,0\"; 6 0 r P 0 rank-12").into_bytes();
    bytes.extend(b"6 0 \xe8 P 0 caf\xc3\xa9\n6 0 \xe9 P 0 other\n");
    let reading = read(bytes).unwrap();
    let colors: Vec<_> = reading.catalog.values.iter().map(|(_, value)| value.color).collect();
    assert_eq!(colors, [Color([0.0, 0.5, 1.0]), Color([1.0, 0.0, 0.0])]);
    let containers = reading.catalog.containers.iter().skip(3);
    let found: Vec<_> = containers.map(|(_, found)| (found.name.as_str(), found.rank)).collect();
    assert_eq!(found, [("rank-12", Some(WorldRank(12))), ("café", None), ("other", None)]);
    assert_eq!(reading.repairs.total(), 0);
}

#[test]
fn text_in_another_encoding_stays_distinct_and_gets_a_warning() {
    let mut bytes = HEADER.as_bytes().to_vec();
    for (time, letter) in [(1, 0xe8), (2, 0xe9)] {
        let records = format!(
            "6 0 c? P 0 p?; 2 T? P t?; 5 v? T? d? 0,0,1; 12 {time} T? c? v?; \
             18 {time} S a s? 1 n?; 15 {time} L 0 m a k?; 16 {time} L 0 m b k?; "
        );
        let records = records.replace("; ", "\n").into_bytes();
        bytes.extend(records.into_iter().map(|byte| if byte == b'?' { letter } else { byte }));
    }
    let repairs = read(&bytes).unwrap().repairs;
    assert_eq!(repairs.counts().collect::<Vec<_>>(), [(RepairKind::NotUtf8, 8)]);
    let scratch = convert(&bytes, "t.csv", "");
    for start in "ptdsnk".chars() {
        let has = |letter| scratch.read("t.csv").contains(&format!(r",{start}\x{letter}"));
        assert!(has("e8") && has("e9"), "{start}");
    }
    let verdict = instr(&scratch, ["check", "input"]).succeed().stdout;
    assert!(verdict.contains(r"not UTF-8: a name is read as `p\xe8`"), "{verdict}");
}

#[test]
fn another_file_is_named_and_not_followed() {
    let scratch = Scratch::new();
    scratch.write("other", &trace("12 1 S a x"));
    let records = "%EventDef PajeTraceFile 30; % Container string; % Type string; \
                   % Filename string; %EndEventDef; 30 0 0 other";
    scratch.write("t", &trace(records));
    let printed = instr(&scratch, ["check", "t"]).succeed().stdout;
    assert!(printed.contains("names `other`, which is not read") && printed.contains(" 0 states"));
}

#[test]
fn gzip_and_pipes_give_the_same_as_a_file_of_many_blocks() {
    let scratch = Scratch::new();
    let calls = (0..20_000).map(|call| format!("12 {call} S a x; 13 {call}.5 S a"));
    scratch.write("t", &trace(&calls.collect::<Vec<_>>().join("; ")));
    for line in [
        "$INSTR check t",
        "$INSTR check - < t",
        "gzip -c t | $INSTR check -",
        "$INSTR check <(cat t)",
        "{ head -c 9999 t | gzip; tail -c +10000 t | gzip; } > z; $INSTR check z",
        "{ gzip -c t; head -c 100000 /dev/zero; } | $INSTR check -",
        "{ head -c 9999 t | gzip; head -c 7 /dev/zero; tail -c +10000 t | gzip; } | $INSTR check -",
    ] {
        let output = shell(&scratch, line);
        assert!(
            output.stdout.contains("is valid: 2 containers, 20000 states"),
            "{line}: {output:?}"
        );
    }
    let more = shell(&scratch, "{ gzip -c t; echo 12 1 S a x; } | $INSTR summary -");
    assert!(more.stdout.contains("20000 states") && more.stderr.contains("gzip"), "{more:?}");
    let cut = shell(&scratch, "gzip -c t > z; head -c 50000 z | $INSTR check -").stdout;
    assert!(
        cut.contains("the gzip data stops here") && cut.contains("invalid: 1 fault\n"),
        "{cut}"
    );
}
