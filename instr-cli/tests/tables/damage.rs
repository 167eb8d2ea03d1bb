//! Files that are damaged, cut or missing.

use std::fs;

use instr_cli::__private::{Analysis, ReadOptions, Source};

use crate::{instr, small_run, summary};

#[test]
fn a_lost_file_of_events_is_left_out_and_named() {
    let scratch = small_run();
    let file = scratch.join("run.parquet/links/part-00000.parquet");
    let bytes = fs::read(&file).unwrap();
    for kept in [Some(bytes.len() / 2), Some(0), None] {
        kept.map_or_else(|| fs::remove_file(&file), |it| fs::write(&file, &bytes[..it])).unwrap();
        let repaired = summary(&scratch, "run.parquet");
        assert_eq!(repaired["complete"], false);
        assert_eq!([&repaired["counts"]["states"], &repaired["counts"]["links"]], [18, 0]);
        let check = instr(&scratch, "check run.parquet").run();
        assert_eq!(check.status.code(), Some(1));
        assert!(check.stdout.contains("damaged table: links/part-00000.parquet: "), "{check:?}");
        assert!(check.stdout.contains("3 rows are left out"), "{check:?}");
    }
}

#[test]
fn a_lost_definition_is_an_error_that_names_the_file() {
    for table in ["row_groups", "containers", "types", "names", "trace"] {
        let (scratch, file) = (small_run(), format!("{table}/part-0.parquet"));
        scratch.write(format!("run.parquet/{file}"), "PAR1 and no more");
        let output = instr(&scratch, "summary run.parquet").run();
        assert_eq!(output.status.code(), Some(1));
        assert!(output.stderr.contains(&format!("run.parquet: {file}: it is")), "{output:?}");
    }
}

#[test]
fn no_changed_byte_gives_a_wrong_answer_in_silence() {
    let scratch = small_run();
    let analyse = || {
        let mut analysis = Analysis::default();
        let source = Source::open(&scratch.join("run.parquet")).ok()?;
        let reading = source.read(ReadOptions::for_analysis(), &mut analysis).ok()?;
        let summary = analysis.finish(&reading).unwrap();
        summary.complete.then(|| serde_json::to_string(&summary).unwrap())
    };
    let (expected, mut random) = (analyse().unwrap(), fastrand::Rng::with_seed(1));
    let mut noticed = 0;
    for file in ["row_groups/part-0", "containers/part-0", "states/part-00000"] {
        let path = scratch.join(format!("run.parquet/{file}.parquet"));
        let original = fs::read(&path).unwrap();
        for _ in 0..100 {
            let mut bytes = original.clone();
            bytes[random.usize(..original.len())] ^= 1 << random.u8(..8);
            fs::write(&path, bytes).unwrap();
            analyse().map_or_else(|| noticed += 1, |summary| assert_eq!(summary, expected));
        }
        fs::write(&path, original).unwrap();
    }
    assert!(noticed > 200, "{noticed}");
}

#[test]
fn malformed_pages_with_a_right_checksum_are_an_error() {
    let scratch = small_run();
    let index = scratch.join("run.parquet/row_groups/part-0.parquet");
    let (mut original, key) = (fs::read(&index).unwrap(), b"instr.crc32\x18\x08");
    let start = original.windows(key.len()).position(|it| it == key).unwrap() + key.len();
    let digits = start..start + 8;
    original[digits.clone()].fill(b'0');
    let mut undecodable = 0;
    // The pages of the first columns of text, some of which get more values than they hold.
    for place in 4..400 {
        let (mut bytes, mut checksum) = (original.clone(), flate2::Crc::new());
        bytes[place] ^= 0x10;
        checksum.update(&bytes);
        bytes[digits.clone()].copy_from_slice(format!("{:08x}", checksum.sum()).as_bytes());
        fs::write(&index, bytes).unwrap();
        let refusal = Source::open(&scratch.join("run.parquet")).err().map(|it| it.to_string());
        undecodable += u32::from(refusal.is_some_and(|it| it.contains("can't be decoded")));
    }
    assert!(undecodable > 0);
}

#[test]
fn one_file_and_a_later_format_are_refused_with_advice() {
    let scratch = small_run();
    let output = instr(&scratch, "summary run.parquet/states/part-00000.parquet").run();
    assert!(output.stderr.contains("give the folder"), "{output:?}");

    let index = scratch.join("run.parquet/row_groups/part-0.parquet");
    let (mut bytes, key) = (fs::read(&index).unwrap(), b"instr.version\x18\x011");
    let end = bytes.windows(key.len()).position(|it| it == key).unwrap() + key.len();
    bytes[end - 1] = b'9';
    fs::write(index, bytes).unwrap();
    let output = instr(&scratch, "summary run.parquet").run();
    assert!(output.stderr.contains("have format 9, and this instr reads format 1"), "{output:?}");
}
