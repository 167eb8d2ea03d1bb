//! Journals that are cut short or have flipped bytes. The tests find the blocks as
//! `docs/contributing/journal-format.md` describes them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::ops::Range;
use std::path::Path;

use instr_core::platform::{Actor, Host};
use instr_core::{Error, ProblemKind, Report, SimClock, Tracer, recover};
use instr_tests::{PajeDump, Scratch, for_random};
use proptest::collection::vec;

use crate::doomed::*;

const TURNS: u64 = 400;
pub const HEADER: usize = 48;
pub const PAGE: usize = 4096;
const WINDOW: usize = 256 * 1024;

/// A window or a block.
struct Part {
    /// The bytes of its header and its records.
    bytes: Range<usize>,
    stream: u32,
    index: u32,
    is_window: bool,
    /// How many turns begin in it.
    turns: usize,
}

fn parts(journal: &[u8]) -> Vec<Part> {
    let number = |at: usize| u32::from_le_bytes(*journal[at..].first_chunk().unwrap());
    let starts = (PAGE..journal.len()).step_by(512);
    let part = |at| Part {
        bytes: at..at + 8 * number(at) as usize,
        stream: number(at + 16),
        index: number(at + 4),
        is_window: number(at + 20) == 1,
        // Each has one filler, which holds a hundred whole words and more.
        turns: (journal[at..][..8 * number(at) as usize].as_chunks().0)
            .split(|word| word != b"xxxxxxxx")
            .filter(|run| run.len() > 100)
            .count(),
    };
    starts.filter(|at| journal[at + 8..].starts_with(b"instrblk")).map(part).collect()
}

/// The turns of the blocks that have a copy which `is_intact`, and whether that is all blocks.
fn intact_turns(parts: &[Part], is_intact: impl Fn(&Range<usize>) -> bool) -> (usize, bool) {
    let mut counted = BTreeSet::new();
    let intact = parts.iter().filter(|part| is_intact(&part.bytes));
    let firsts = intact.filter(|part| counted.insert((part.stream, part.index)));
    let turns = firsts.map(|part| part.turns).sum();
    (turns, parts.iter().all(|part| counted.contains(&(part.stream, part.index))))
}

fn journal(is_finished: bool) -> Vec<u8> {
    let scratch = Scratch::new();
    if is_finished {
        let finishing = tool(scratch.path(), &[], "finish", TURNS);
        finishing.env("INSTR_CFG", "tracing/keep-journal:yes").succeed();
    } else {
        killed(scratch.path(), TURNS, "");
    }
    fs::read(journal_in(scratch.path()).unwrap()).unwrap()
}

/// The report, and the rows of the Paje file, which must be valid.
pub fn recovered(journal: &[u8]) -> Result<(Report, PajeDump), Error> {
    let scratch = Scratch::new();
    fs::write(scratch.join("a.journal"), journal).unwrap();
    let report = recover(scratch.join("a.journal"))?;
    let is_paje = |path: &&std::path::PathBuf| fs::read(path).unwrap().starts_with(b"#This");
    let paje = report.files().iter().find(is_paje).map(PajeDump::of);
    let as_asked = || {
        let trace = scratch.join("asked.trace");
        let file = instr_trace::recovery::JournalFile::open(&scratch.join("a.journal"));
        file.unwrap().write(&[("paje", &trace)]).unwrap();
        PajeDump::of(trace)
    };
    Ok((report, paje.unwrap_or_else(as_asked)))
}

fn turns(paje: &PajeDump) -> usize {
    let is_turn = |line: &&String| line.starts_with("State") && line.len() > 200;
    paje.lines().iter().filter(is_turn).count()
}

fn tells(report: &Report, kind: ProblemKind) -> bool {
    report.problems().iter().chain(report.notes()).any(|found| found.kind() == kind)
}

#[test]
fn a_journal_that_is_cut_short_gives_its_whole_blocks_and_names_the_others() {
    for is_finished in [false, true] {
        let journal = journal(is_finished);
        let parts = parts(&journal);
        let used = parts.last().unwrap().bytes.end;
        for_random(15, &(PAGE + WINDOW..used), |length| {
            let (report, paje) = recovered(&journal[..length]).unwrap();
            let (least, is_all) = intact_turns(&parts, |bytes| bytes.end <= length);
            assert!((least..=3 * TURNS as usize).contains(&turns(&paje)), "{least}: {report}");
            assert_eq!(tells(&report, ProblemKind::DamagedJournal), !is_all, "{report}");
            assert!(is_all || report.to_string().contains("stream"), "{report}");
            assert_eq!(report.to_string().contains("is cut short"), is_finished || !is_all);
            Ok(())
        });
    }
}

/// Flips bits of a journal: anywhere, or in the headers, which chance would hardly find.
fn check_flips(is_finished: bool) {
    let journal = journal(is_finished);
    let parts = parts(&journal);
    let flip = (0..3_usize, 0..journal.len(), 0..parts.len(), 1..=255_u8);
    for_random(40, &vec(flip, 1..4), |flips| {
        let (mut damaged, mut hit) = (journal.clone(), Vec::new());
        for (aim, at, part, bits) in flips {
            let Range { start, end } = parts[part].bytes;
            hit.push([at, start + at % HEADER, start + at % (end - start)][aim]);
            damaged[*hit.last().unwrap()] ^= bits;
        }
        let (report, paje) = recovered(&damaged).unwrap();
        let (least, _) = intact_turns(&parts, |bytes| !hit.iter().any(|at| bytes.contains(at)));
        let found = turns(&paje);
        let is_hit = |part: &Part| hit.iter().any(|at| part.bytes.contains(at));
        // A lost definition takes the extra fields with it, by which turns are counted.
        assert!(found >= least || tells(&report, ProblemKind::LostDefinitions), "{report}");
        // Only windows have no checksum.
        let may_pass_unseen = (!is_finished || report.to_string().contains("no checksum"))
            && parts.iter().any(|part| part.is_window && part.stream > 0 && is_hit(part));
        let is_whole = found == 3 * TURNS as usize;
        assert!(is_whole || may_pass_unseen || !report.problems().is_empty(), "{found}: {report}");
        Ok(())
    });
}

#[test]
fn flipped_bytes_of_a_killed_journal_cost_only_their_blocks() {
    check_flips(false);
}

#[test]
fn flipped_bytes_of_a_finished_journal_cost_only_their_blocks() {
    check_flips(true);
}

#[test]
fn a_replaced_window_stands_in_for_its_block_although_the_last_window_is_damaged() {
    let scratch = Scratch::new();
    killed(scratch.path(), 2000, "");
    let mut journal = fs::read(journal_in(scratch.path()).unwrap()).unwrap();
    let parts = parts(&journal);
    let of_stream = |stream| parts.iter().filter(move |part| part.stream == stream);
    let busiest = parts.iter().filter(|part| part.stream > 0).max_by_key(|part| part.bytes.len());
    let stream = busiest.unwrap().stream;
    let windows = Vec::from_iter(of_stream(stream).filter(|part| part.is_window));
    let [.., replaced, last] = windows[..] else { panic!("the window has not grown") };
    let block = of_stream(stream).find(|it| !it.is_window && it.index == replaced.index).unwrap();
    assert!(last.index > replaced.index + 1 && block.turns > 0);

    journal[last.bytes.start + 20] ^= 1;
    journal[block.bytes.end - 1] ^= 1;
    let (report, paje) = recovered(&journal).unwrap();
    assert_eq!(turns(&paje), 3 * 2000 - last.turns, "{report}");
}

#[test]
fn flipped_bits_in_records_of_every_kind_still_give_a_valid_trace() {
    let journal = crate::version_1::bytes("killed");
    // What was recorded after the flush, which no checksum covers.
    let [_, window, ..] = &parts(&journal)[..] else { panic!("a window is missing") };
    let is_unchecked = |part: &Part| part.is_window && part.stream > 0;
    let flushed =
        parts(&journal).into_iter().find(|it| !it.is_window && it.stream == window.stream);
    let checked = window.bytes.start..window.bytes.start + flushed.unwrap().bytes.len();
    let records = parts(&journal).into_iter().filter(is_unchecked).flat_map(|part| part.bytes);
    let places: Vec<usize> = records.filter(|at| !checked.contains(at)).collect();
    for_random(40, &vec((0..places.len(), 0..8_u32), 1..12), |flips| {
        let mut damaged = journal.clone();
        flips.into_iter().for_each(|(place, bit)| damaged[places[place]] ^= 1_u8 << bit);
        let (report, paje) = recovered(&damaged).unwrap();
        assert!(paje.states_on("a").len() >= 6, "{report}");
        Ok(())
    });
}

#[test]
fn a_damaged_header_costs_its_block_which_is_named_and_changes_no_time() {
    let journal = journal(false);
    let starts = |paje: &PajeDump| -> BTreeMap<_, _> {
        let turns = paje.states().into_iter().filter(|state| state.value == "turn");
        turns.map(|turn| ((turn.container, turn.extra[0].clone()), turn.start)).collect()
    };
    let whole = starts(&recovered(&journal).unwrap().1);
    // The last block has the reading that sets the clock's rate.
    let block = parts(&journal).into_iter().rfind(|part| !part.is_window).unwrap();
    // A window that was replaced by a larger one would stand in for its block.
    let is_copy = |it: &Part| it.is_window && (it.stream, it.index) == (block.stream, block.index);
    let copy = parts(&journal).into_iter().find(is_copy);
    for at in [0, 4, 8, 16, 28, 36, 44] {
        let mut damaged = journal.clone();
        copy.iter().for_each(|window| damaged[window.bytes.clone()].fill(0));
        damaged[block.bytes.start + at + 3] ^= 0x40;
        let (report, paje) = recovered(&damaged).unwrap();
        let named = format!("lacks block {} of stream {}\n", block.index, block.stream);
        assert!(report.to_string().contains(&named), "{report}");
        let found = starts(&paje);
        assert_eq!(found.len(), whole.len() - block.turns);
        assert!(found.iter().all(|(turn, start)| (start / whole[turn] - 1.0).abs() < 0.01));
    }
}

#[test]
fn a_damaged_header_of_the_catalog_costs_no_row() {
    let journal = crate::version_1::bytes("killed");
    let whole = recovered(&journal).unwrap().0.counts();
    for at in (0..HEADER).step_by(4).chain([1, 2]) {
        let mut damaged = journal.clone();
        damaged[PAGE + at] = !damaged[PAGE + at] & 0x77;
        assert_eq!(recovered(&damaged).unwrap().0.counts(), whole);
    }
}

#[test]
fn a_damaged_file_header_costs_nothing() {
    let journal = journal(true);
    let whole = recovered(&journal).unwrap().1;
    for at in [0, 18, 27, 33, 42, 57] {
        let mut damaged = journal.clone();
        damaged[at] ^= 0x40;
        let (report, paje) = recovered(&damaged).unwrap();
        assert!(tells(&report, ProblemKind::MendedJournal) && report.problems().is_empty());
        assert!(paje.lines() == whole.lines());
    }
}

#[test]
fn a_damaged_definition_gets_a_stand_in_and_costs_no_other() {
    let journal = crate::version_1::bytes("killed");
    let catalog = parts(&journal).remove(0).bytes;
    let whole = recovered(&journal).unwrap().0.counts();
    let mut at = catalog.start + HEADER;
    while at < catalog.end {
        let mut damaged = journal.clone();
        // In turn the length, the number, the checksums and the tag.
        damaged[at + [0, 4, 8, 12, 16][at / 8 % 5]] ^= 0x21;
        let (report, _) = recovered(&damaged).unwrap();
        assert!(tells(&report, ProblemKind::LostDefinitions), "{report}");
        assert!(report.counts().containers + 2 >= whole.containers, "{report}");
        assert!(report.counts().states * 3 >= whole.states, "{report}");
        at += 16 + 8 * usize::from(journal[at]);
    }
}

#[test]
fn records_outlive_a_whole_block_of_the_catalog() {
    let (scratch, clock) = (Scratch::new(), SimClock::new());
    let builder = Tracer::builder().clock(clock.clone()).paje(scratch.join("run.trace"));
    let tracer = builder.option("tracing/keep-journal", "yes").start().unwrap();
    let host: instr_core::Container<Host> = tracer.zone("zone").host("host", 1e9, 1);
    for number in 0..3_000 {
        clock.advance(1.0);
        let actor = host.create::<Actor>(format!("{number:0200}"));
        actor.run(|| drop(instr_core::scope!("step")));
    }
    let mut journal = fs::read(&tracer.finish().unwrap().files()[1]).unwrap();
    let is_second = |part: &Part| (part.stream, part.index) == (0, 1);
    let block = parts(&journal).into_iter().find(is_second).unwrap();
    journal[block.bytes].fill(0);

    let (report, paje) = recovered(&journal).unwrap();
    assert!(report.to_string().contains("lacks block 1 of the catalog"), "{report}");
    let states = paje.states();
    let unnamed = states.iter().filter(|state| state.container.starts_with("lost-container-"));
    assert!(states.len() == 3_000 && (1_000..1_300).contains(&unnamed.count()), "{report}");
}

#[test]
fn what_is_no_journal_of_this_version_is_refused_by_name() {
    let (scratch, mut newer) = (Scratch::new(), journal(true));
    newer[12] = 3;
    for (bytes, reason) in [
        (newer.as_slice(), "it has format version 3, and instr"),
        (b"", "the file is empty"),
        (b"instrjournal\x01\0\0\0", "it is cut short"),
        (&[b'%'; 10_000], "it is not a journal of instr"),
    ] {
        let path = scratch.join("a.journal");
        fs::write(&path, bytes).unwrap();
        let error = recover(&path).unwrap_err().to_string();
        assert!(error.contains(reason) && error.contains(path.to_str().unwrap()), "{error}");
        assert!(!instr_recover(&path).status.success());
        assert_eq!(scratch.entries(), ["a.journal"]);
    }
    for path in [scratch.path(), &scratch.join("missing"), Path::new("/dev/null")] {
        assert!(matches!(recover(path), Err(Error::Read { .. })));
    }
}
