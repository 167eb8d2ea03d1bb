//! Files from real writers.

use std::fs;
use std::path::{Path, PathBuf};

use instr_cli::__private::RepairKind;
use instr_tests::{PajeDump, Scratch, Tool, draw_with_vite};

use crate::support::{convert, counts, counts_of, instr, read, rows, rows_of, sample};

/// Files that `pj_dump` refuses, with their one kind of fault and their counts once it is repaired.
const INVALID: [(&str, RepairKind, [u64; 5]); 6] = [
    ("invalid-call-location.trace", RepairKind::TooManyFields, [5, 40, 8, 0, 0]),
    ("invalid-comment-file.trace", RepairKind::BrokenHeader, [5, 40, 8, 0, 0]),
    ("invalid-grouped-p2p.trace", RepairKind::WrongType, [10, 40, 13, 0, 0]),
    ("invalid-sendrecv.trace", RepairKind::HalfLink, [5, 24, 0, 0, 0]),
    ("invalid-wildcard.trace", RepairKind::HalfLink, [5, 40, 4, 0, 0]),
    ("native_paje.trace", RepairKind::TimeGoesBack, [34, 66, 0, 1553, 2]),
];

fn traces_in(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { traces_in(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|extension| extension == "trace")).collect()
}

fn reads_and_converts(path: &Path) {
    println!("{}", path.display());
    let bytes = fs::read(path).unwrap();
    let reading = read(&bytes).unwrap();
    let scratch = convert(&bytes, "out.paje", "");
    let converted = PajeDump::of(scratch.join("out.paje"));
    draw_with_vite(scratch.join("out.paje"));
    let verdict = instr(&scratch, ["check", "input"]).run();
    if let Some(&(_, fault, expected)) = INVALID.iter().find(|(name, ..)| path.ends_with(name)) {
        assert_eq!(reading.repairs.counts().map(|(kind, _)| kind).collect::<Vec<_>>(), [fault]);
        assert_eq!((counts(reading.counts), counts_of(&converted)), (expected, expected));
        assert_eq!(verdict.status.code(), Some(1));
        return;
    }
    let original = PajeDump::with_flags(path, &["-n"]);
    assert_eq!(counts(reading.counts), counts_of(&original));
    assert!(verdict.status.success() && verdict.stdout.contains("is valid"), "{verdict:?}");

    // `pj_dump` sums variables as 32-bit floats, and leaves out rows at the last instant.
    let (before, after) = (original.variables(), converted.variables());
    assert_eq!(before.len(), after.len());
    let largest = before.iter().map(|row| row.value.abs()).fold(0.0, f64::max);
    let (mut was, mut is) = (rows_of(&original), rows_of(&converted));
    let key = |row: &instr_tests::VariableRow| {
        (row.container.clone(), row.type_name.clone(), row.start.to_bits())
    };
    let values: std::collections::HashMap<_, _> =
        after.iter().map(|row| (key(row), row.value)).collect();
    for row in &before {
        assert!((row.value - values[&key(row)]).abs() <= largest * 1e-6, "{row:?}");
    }
    [&mut was, &mut is]
        .into_iter()
        .for_each(|rows| rows.retain(|row| !row.starts_with("Variable")));
    if verdict.stdout.contains("last instant") {
        assert!(was.len() < is.len() && was.iter().all(|row| is.contains(row)));
    } else {
        assert_eq!(was, is);
    }
}

#[test]
fn simgrid_s_files_read_with_pj_dump_s_counts_and_convert() {
    let paths = traces_in(&sample(""));
    assert_eq!(paths.len(), 13);
    paths.iter().for_each(|path| reads_and_converts(path));
}

#[test]
#[ignore = "needs the reference material"]
fn the_shared_files_of_other_writers_do_too() {
    let shared = PathBuf::from(std::env::var_os("INSTR_SHARED").expect("INSTR_SHARED is set"));
    let paths = traces_in(&shared.join("paje-samples/public"));
    assert_eq!(paths.len(), 13);
    paths.iter().for_each(|path| reads_and_converts(path));
}

#[test]
fn a_header_that_starts_in_a_comment_gives_the_intact_trace() {
    let scratch = convert(fs::read(sample("invalid-comment-file.trace")).unwrap(), "out.trace", "");
    assert_eq!(rows(scratch.join("out.trace")), rows(sample("mpi-ring.trace")));
}

#[test]
fn the_way_a_file_is_saved_changes_nothing() {
    for name in ["mpi-sizes.trace", "actors.trace"] {
        let clean = fs::read_to_string(sample(name)).unwrap();
        let expected = convert(&clean, "out.trace", "").read("out.trace");
        let unquoted_parts = clean.split('"').enumerate();
        let tabs = unquoted_parts.map(|(index, part)| part.replace(' ', ["\t", " "][index % 2]));
        let scratch = Scratch::new();
        Tool::new("gzip").arg(scratch.write("trace", &clean)).succeed();
        let variants = [
            clean.replace('\n', "\r\n").into_bytes(),
            format!("\u{feff}{clean}").into_bytes(),
            format!("\u{feff}{}", &clean[clean.find("\n%").unwrap() + 1..]).into_bytes(),
            tabs.collect::<Vec<_>>().join("\"").into_bytes(),
            clean.replace('\n', " \t\n\n  ").into_bytes(),
            clean.trim_end().into(),
            fs::read(scratch.join("trace.gz")).unwrap(),
        ];
        for variant in variants {
            assert_eq!(read(&variant).unwrap().repairs.total(), 0);
            assert_eq!(convert(variant, "out.trace", "").read("out.trace"), expected);
        }
    }
}

#[test]
fn a_cut_last_line_costs_only_itself() {
    let whole = fs::read_to_string(sample("mpi-sizes.trace")).unwrap();
    let start = whole.rfind("\n12 ").unwrap() + 1;
    let last_token = start + whole[start..].lines().next().unwrap().rfind(' ').unwrap();
    let before = read(&whole[..start]).unwrap();
    for end in start + 1..=last_token + 1 {
        let cut = read(&whole[..end]).unwrap();
        let repairs: Vec<_> = cut.repairs.iter().map(|repair| (repair.line, repair.kind)).collect();
        assert_eq!(repairs, [(whole[..end].lines().count() as u64, RepairKind::CutShort)]);
        assert_eq!((cut.counts, cut.end), (before.counts, before.end));
    }
}
