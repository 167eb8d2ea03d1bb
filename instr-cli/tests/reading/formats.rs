//! What each output format keeps.

use instr_tests::{Scratch, draw_with_vite};

use crate::support::{
    assert_fails, assert_misuse, convert, converted_rows, instr, rows, shell, trace,
};

const EXTRAS: &str = "18 1 S a x 64 \"a, b\"; 20 1 L 0 m a \"k 1\" 1024 0.5; 16 2 L 0 m b \"k 1\"; \
                      21 2 E b mark why; 8 2 V b 16777217; 19 3 S a done";

#[test]
fn paje_keeps_colours_extra_fields_and_all_digits() {
    let text =
        trace(&format!("{EXTRAS}; 17 3.000000000125 E a fine; 8 4 V a nan; 18 4 S b x NA é"));
    let scratch = convert(text, "OUT.PAJE", "");
    assert_eq!(rows(scratch.join("OUT.PAJE")), rows(scratch.join("input")));
    draw_with_vite(scratch.join("OUT.PAJE"));
    let written = scratch.read("OUT.PAJE");
    for kept in [
        "compute \"0 0.5 1\"",
        "Load \"1 0 0\"",
        "% Size int\n% Posted double",
        " 16777217\n",
        " 3.000000000125 ",
    ] {
        assert!(written.contains(kept), "{kept}");
    }
}

#[test]
fn negative_times_are_shifted_with_a_warning() {
    let (text, scratch) = (trace("20 -2 L 0 m a k 8 -1.5; 16 1 L 0 m b k"), Scratch::new());
    assert_eq!(converted_rows(&text, ""), ["Link 0 Message 0 3 3 m alpha beta k 8 0.5"]);
    scratch.write("t", &text);
    assert!(
        instr(&scratch, ["convert", "t", "t.pftrace"])
            .succeed()
            .stderr
            .contains("2 is added to all")
    );
}

#[test]
fn csv_has_a_row_for_each_thing_and_a_column_for_each_field() {
    let expected = "\
kind,container,path,type,value,start,end,duration,depth,to,to_path,key,Size,Note,Posted,Note_end
container,alpha,alpha,Process,,0,3,3,,,,,,,,
container,beta,beta,Process,,0,3,3,,,,,,,,
state,alpha,alpha,State,compute,1,3,2,0,,,,64,\"a, b\",,done
link,alpha,alpha,Message,m,1,2,1,,beta,beta,k 1,1024,,0.5,
event,beta,beta,Mark,mark,2,2,0,,,,,,why,,
variable,beta,beta,Load,16777217,2,3,1,,,,,,,,
";
    assert_eq!(
        convert(trace(EXTRAS), "t.csv", "").read("t.csv").replace(".000000000", ""),
        expected
    );
}

#[test]
fn formulas_in_csv_stay_text() {
    let records = "%EventDef PajeNewEvent 30; % Time date; % Type string; % Container string; % Value string; \
                   % =title int; %EndEventDef; 3 F P +type; 6 0 c P 0 =cmd|calc; 30 1 F c @SUM(A1) -5; \
                   30 2 F c \" =1+1\" -x; 15 2 L 0 \"\t=2\" a -1+1; 16 3 L 0 \"\t=2\" c -1+1";
    let table = convert(trace(records), "t.csv", "").read("t.csv");
    let mut reader = csv::ReaderBuilder::new().has_headers(false).from_reader(table.as_bytes());
    let cells: Vec<String> = reader.deserialize::<Vec<String>>().flat_map(Result::unwrap).collect();
    let live: Vec<_> =
        cells.iter().filter(|cell| cell.trim().starts_with(['=', '+', '-', '@'])).collect();
    assert_eq!(live, ["-5"]);
    for text in ["'=title", "'+type", "'=cmd|calc", "'@SUM(A1)", "' =1+1", "'-x", "'\t=2", "'-1+1"]
    {
        assert!(cells.iter().any(|cell| cell == text), "{text}");
    }
}

#[test]
fn folded_stacks_have_self_times_and_whole_names() {
    let records = "6 0 t T a thread; 2 P2 P Phase; 12 0 S a main; 12 1 S a \"x;y\rz\"; 13 3 S a; \
                   12 4 S a \"step 1\"; 13 4.5 S a; 12 5 S a \"x;y\rz\"; 13 6 S a; 13 7 S a; \
                   12 1 W t work; 13 1.000001 W t; 12 0 S b one; 12 0 P2 b two; 7 2 P b";
    let expected = "\
alpha;main 3500000000
alpha;main;x:y z 3000000000
alpha;main;step_1 500000000
beta;State;one 2000000000
beta;Phase;two 2000000000
alpha;thread;work 1000
";
    assert_eq!(convert(trace(records), "t.folded", "").read("t.folded"), expected);
}

#[test]
fn a_failed_conversion_loses_nothing() {
    let (text, scratch) = (trace("17 1 E a mark"), Scratch::new());
    scratch.write("t.trace", &text);
    scratch.write("old.folded", "precious;work 1");
    let misuses = [
        ("$INSTR convert t.trace t.trace", "is an input"),
        ("ln -s t.trace link.trace; $INSTR convert t.trace link.trace --to 0", "is an input"),
        ("$INSTR convert - ./t.trace < t.trace", "is an input"),
        ("$INSTR convert t.trace t.pdf", "tells no format"),
    ];
    for (line, cause) in misuses {
        assert_misuse(&shell(&scratch, line), cause);
    }
    let cases = [
        ("$INSTR convert t.trace old.folded", "no stacks to fold"),
        ("$INSTR convert t.trace t.ti", "only a journal"),
        ("$INSTR convert t.trace t.csv --cfg tracing/basic:yes", "needs a journal"),
        ("$INSTR convert t.trace absent/t.csv", "cannot write absent/t.csv"),
        ("trap '' XFSZ; ulimit -f 0; $INSTR convert t.trace t.csv", "cannot write t.csv"),
        ("trap '' XFSZ; ulimit -f 0; $INSTR convert t.trace t.paje", "cannot write t.paje"),
    ];
    for (line, cause) in cases {
        assert_fails(&shell(&scratch, line), cause);
    }
    assert_eq!(scratch.entries(), ["link.trace", "old.folded", "t.trace"]);
    assert_eq!(
        (scratch.read("t.trace"), scratch.read("old.folded")),
        (text, "precious;work 1".into())
    );
}
