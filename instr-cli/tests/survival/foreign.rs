//! Entries that have their checksums, though no tracer of this release would write them.

use instr_core::ProblemKind::{LostDefinitions, NewerJournal};
use instr_core::{ProblemKind, Report};

use crate::damage::{HEADER, PAGE, recovered};

const SITE: u8 = 3;
const CONTAINER: u8 = 5;
const OPTION: u8 = 7;

fn checksum(bytes: &[u8]) -> [u8; 4] {
    let mut crc = flate2::Crc::new();
    crc.update(bytes);
    crc.sum().to_le_bytes()
}

/// A text, or several, as entries hold them.
fn texts(texts: &[&str]) -> Vec<u8> {
    texts.iter().flat_map(|text| [&[text.len() as u8], text.as_bytes()].concat()).collect()
}

/// Recovers a killed journal whose catalog has one more entry, with `skipped` numbers before it.
/// The states must be as they were.
fn with_entry(tag: u8, skipped: u32, fields: &[u8]) -> Report {
    let mut journal = crate::version_1::bytes("killed");
    let whole = recovered(&journal).unwrap().1.states();
    let words =
        |journal: &[u8], at: usize| u32::from_le_bytes(*journal[at..].first_chunk().unwrap());
    let (mut at, end, mut number) =
        (PAGE + HEADER, PAGE + 8 * words(&journal, PAGE) as usize, skipped);
    while at < end {
        number += u32::from(journal[at + 16] == tag);
        at += 16 + 8 * words(&journal, at) as usize;
    }
    let mut body = [&[tag], fields].concat();
    body.resize(body.len().next_multiple_of(8), 0);
    let first = [body.len() as u32 / 8, number].map(u32::to_le_bytes).concat();
    let entry = [&first[..], &checksum(&first), &checksum(&body), &body].concat();
    journal[end..][..entry.len()].copy_from_slice(&entry);
    let length = ((end + entry.len() - PAGE) / 8) as u32;
    journal[PAGE..][..4].copy_from_slice(&length.to_le_bytes());

    let (report, paje) = recovered(&journal).unwrap();
    assert_eq!(paje.states(), whole);
    report
}

#[track_caller]
fn assert_says(report: &Report, kind: ProblemKind, text: &str) {
    let found = report.problems().iter().find(|problem| problem.kind() == kind);
    assert!(found.is_some_and(|problem| problem.to_string().contains(text)), "{report}");
}

#[test]
fn what_a_later_release_adds_is_passed_over_and_named() {
    assert_says(&with_entry(200, 0, b"new"), NewerJournal, "entries of tag 200");
    let option = texts(&["tracing/new", "yes"]);
    assert_says(&with_entry(OPTION, 0, &option), NewerJournal, "tracing/new:yes");
    let site = [texts(&["function", "file"]), vec![1], texts(&["MPI_New"])].concat();
    assert_says(&with_entry(SITE, 0, &site), NewerJournal, "the operation \"MPI_New\"");

    let longer = with_entry(OPTION, 0, &texts(&["tracing/comment", "known", "a new field"]));
    assert!(longer.problems().iter().all(|problem| problem.kind() != NewerJournal), "{longer}");
}

#[test]
fn absurd_definitions_take_no_memory_to_speak_of() {
    // A type, a parent, a name and an optional rank.
    let container = |kind: u8, parent: u8, rank: &[u8]| [&[kind, parent, 1, b'c'], rank].concat();
    for (skipped, fields) in [
        (0, container(1, 0, &[0xff, 0xff, 0xff, 0x07])),
        (0, container(127, 0, &[0])),
        (0, container(0, 0, &[0])),
        (0, container(1, 127, &[0])),
        (u32::MAX - 100, container(1, 0, &[0])),
    ] {
        let report = with_entry(CONTAINER, skipped, &fields);
        assert_says(&report, LostDefinitions, "the journal's catalog lacks");
        assert!(report.counts().containers < 20 && report.counts().actions < 100, "{report}");
    }
}
