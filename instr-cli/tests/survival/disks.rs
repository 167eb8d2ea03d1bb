//! Disks and folders that fail the tracer. The program runs on, and is told what was lost.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use instr_core::{Error, ProblemKind, Tracer, recover, recover_into};
use instr_tests::{Scratch, Tool, in_own_process};

use crate::doomed::*;

/// A small file system, which only the test's own process and its children see.
struct Disk(PathBuf);

impl Disk {
    fn with(size: &str, test: impl FnOnce(&Self, &Scratch)) {
        in_own_process(r#"set -- unshare --map-root-user --mount "$@""#, || {
            let (mount_point, elsewhere) = (Scratch::new(), Scratch::new());
            let options = ["-t", "tmpfs", "-o", &format!("size={size}"), "tmpfs"];
            Tool::new("mount").args(options).arg(mount_point.path()).succeed();
            test(&Self(mount_point.path().into()), &elsewhere);
        });
    }

    fn make_read_only(&self) {
        // A file that is open for writing would keep the first mount from becoming read-only.
        Tool::new("mount").args(["--bind", "--read-only"]).args([&self.0; 2]).succeed();
    }
}

impl Drop for Disk {
    fn drop(&mut self) {
        while Tool::new("umount").arg("--lazy").arg(&self.0).run().status.success() {}
    }
}

/// A thread that loses its core records that too, so the number of records would vary with the load.
const NO_WAITS: &str = "tracing/waits:no";

fn journal_dir(folder: &Path) -> String {
    format!("tracing/journal-dir:{}", folder.display())
}

/// Checks that each rank has its first turns with no gap, and that the records which are missing
/// are those that `printed` counts before `phrase`.
#[track_caller]
fn assert_lost_as_told(trace: &Path, turns: u64, printed: &str, phrase: &str) {
    let before = printed.split_once(phrase).unwrap_or_else(|| panic!("{printed}")).0;
    let lost: u64 = before.split_whitespace().last().unwrap().parse().unwrap();
    let (mut outer, mut inner) = (0, 0);
    for (numbers, inner_states) in turns_in(trace) {
        assert!(numbers.is_sorted_by(|a, b| a < b));
        assert!(inner_states <= numbers.len(), "a state was recorded after its turn was lost");
        (outer, inner) = (outer + numbers.len() as u64, inner + inner_states as u64);
    }
    // A turn has four records. Each of the threads, one for 100 turns, adds up to two of its own,
    // and may have lost the exits of two states that are shown.
    let (missing, threads) = (2 * (2 * 3 * turns - outer - inner), 3 * turns / 100);
    assert!(outer > 200 && missing > 0, "{outer} turns");
    assert!((missing..=missing + 4 * threads).contains(&lost), "{missing} are missing: {printed}");
}

#[test]
fn a_full_disk_under_the_journal_ends_the_recording_and_not_the_program() {
    Disk::with("3m", |disk, scratch| {
        let options = format!("{NO_WAITS} {}", journal_dir(&disk.0));
        let running = Running::with_options(scratch.path(), "finish", 1000, &options);
        let (status, printed) = running.finish();
        assert!(status.success() && printed.contains("No space left"), "{printed}");
        assert_lost_as_told(&scratch.join("run.trace"), 1000, &printed, " records were lost");
        assert_eq!(fs::read_dir(&disk.0).unwrap().count(), 0);
    });
}

#[test]
fn journals_leave_the_program_a_tenth_of_the_disk_and_say_so_at_once() {
    Disk::with("8m", |disk, elsewhere| {
        // Two start together, and two more once the others have taken all that they may.
        let start = |number: usize| {
            let log = fs::File::create(elsewhere.join(format!("{number}.log"))).unwrap();
            let mut command = std::process::Command::new(&*UNRULY);
            Running::spawn(&disk.0, command.args(["steps", "500000"]).stderr(log))
        };
        let mut all = Vec::new();
        for numbers in [[0, 1], [2, 3]] {
            let mut pair = numbers.map(start);
            pair.iter_mut().for_each(|running| _ = running.line());
            all.push(pair);
        }
        for number in 0..4 {
            let printed = elsewhere.read(format!("{number}.log"));
            assert_eq!(printed.matches("instr: recording stops").count(), 1, "{printed}");
        }
        fs::write(disk.0.join("result"), vec![b'x'; (8 << 20) / 10]).unwrap();
    });
}

#[test]
fn a_full_disk_under_the_outputs_keeps_the_earlier_ones_and_the_journal() {
    Disk::with("3m", |disk, elsewhere| {
        tool(&disk.0, &[], "finish", 5).succeed();
        let mut running = Running::with_options(&disk.0, "wait", 1000, NO_WAITS);
        running.line();
        // The program's own output takes what the journal has left.
        fs::write(disk.0.join("result"), vec![0; 3 << 20]).unwrap_err();
        let (status, printed) = running.finish();
        fs::remove_file(disk.0.join("result")).unwrap();
        let journal = journal_in(&disk.0).unwrap();
        assert_eq!(status.code(), Some(1));
        assert!(printed.contains("cannot write run.trace: No space left"), "{printed}");
        assert!(printed.contains(journal.to_str().unwrap()), "{printed}");
        assert_whole(&disk.0.join("run.trace"), 5);
        assert_eq!(fs::read_dir(&disk.0).unwrap().count(), OUTPUTS.len() + 1);

        let report = recover_into(journal, elsewhere.path()).unwrap().to_string();
        assert_lost_as_told(&elsewhere.join("run.trace"), 1000, &report, " records were lost");
        assert_lost_as_told(&elsewhere.join("run.trace"), 1000, &printed, " that didn't fit");
    });
}

#[test]
fn a_journal_knows_that_it_was_full_when_its_process_is_killed() {
    Disk::with("3m", |disk, elsewhere| {
        let report = recover_into(killed(&disk.0, 1000, ""), elsewhere.path()).unwrap();
        assert_eq!(report.problems()[0].kind(), ProblemKind::LostRecords, "{report}");
        assert!(report.counts().states > 400, "{report}");
    });
}

#[test]
fn a_file_size_limit_is_no_signal() {
    // In blocks of 512 bytes.
    let limited = ["sh", "-c", "ulimit -f 4096; exec \"$@\"", "sh"];
    let scratch = Scratch::new();
    let program = tool(scratch.path(), &limited, "finish", 1000).env("INSTR_CFG", NO_WAITS);
    let printed = program.succeed().stdout;
    assert!(printed.contains("File too large"), "{printed}");
    assert_lost_as_told(&scratch.join("run.trace"), 1000, &printed, " records were lost");
}

#[test]
fn a_file_size_limit_that_only_an_output_meets_loses_nothing() {
    let scratch = Scratch::new();
    tool(scratch.path(), &[], "finish", 5).succeed();
    let mut running = Running::start(scratch.path(), "wait", 500);
    running.line();
    Tool::new("prlimit").args(["--fsize=100000", &format!("--pid={}", running.id())]).succeed();
    let (status, printed) = running.finish();
    assert_eq!(status.code(), Some(1));
    assert!(printed.contains("cannot write run.trace: File too large"), "{printed}");
    assert_whole(&scratch.join("run.trace"), 5);
    assert_recovers(&scratch);
}

/// `lock` makes `folder` read-only.
fn check_read_only(folder: &Path, elsewhere: &Scratch, reason: &str, lock: impl FnOnce()) {
    tool(folder, &[], "finish", 5).succeed();
    let left_there = killed(folder, 6, "");
    let mut running = Running::with_options(folder, "wait", 7, &journal_dir(elsewhere.path()));
    running.line();
    lock();

    let error = Tracer::builder().paje(folder.join("new.trace")).start().unwrap_err();
    assert!(matches!(error, Error::Create { .. }) && error.to_string().contains(reason), "{error}");
    let (status, printed) = running.finish();
    assert!(status.code() == Some(1) && printed.contains(reason), "{printed}");
    assert_whole(&folder.join("run.trace"), 5);

    for (journal, turns) in [(left_there, 6), (journal_in(elsewhere.path()).unwrap(), 7)] {
        let error = recover(&journal).unwrap_err().to_string();
        assert!(error.contains("run.trace") && error.contains(reason), "{error}");
        let writable = Scratch::new();
        recover_into(journal, writable.path()).unwrap();
        assert_whole(&writable.join("run.trace"), turns);
    }
}

#[test]
fn a_read_only_file_system_refuses_even_root() {
    Disk::with("8m", |disk, elsewhere| {
        check_read_only(&disk.0, elsewhere, "Read-only file system", || disk.make_read_only());
    });
}

#[test]
fn a_folder_without_the_right_to_write_refuses_an_ordinary_user() {
    // In a namespace that maps no user, root has no more rights than an owner.
    in_own_process(r#"set -- unshare --user "$@""#, || {
        let (scratch, elsewhere) = (Scratch::new(), Scratch::new());
        let allow = |mode| fs::set_permissions(scratch.path(), PermissionsExt::from_mode(mode));
        check_read_only(scratch.path(), &elsewhere, "Permission denied", || allow(0o555).unwrap());
        allow(0o755).unwrap();
    });
}

#[test]
fn a_folder_that_is_deleted_in_mid_run_is_made_again_with_all_records() {
    let scratch = Scratch::new();
    let folder = scratch.join("deep/out");
    fs::create_dir_all(&folder).unwrap();
    let mut running = Running::start(&folder, "wait", 1000);
    running.reach(500);
    fs::remove_dir_all(scratch.join("deep")).unwrap();
    let (status, printed) = running.finish();
    assert!(status.success() && printed.contains("was gone, and is made again"), "{printed}");
    assert_whole(&folder.join("run.trace"), 1000);
}

#[test]
fn a_folder_that_cannot_be_made_again_is_an_error_that_says_what_is_lost() {
    let scratch = Scratch::new();
    let folder = scratch.join("out");
    fs::create_dir(&folder).unwrap();
    let mut running = Running::start(&folder, "wait", 5);
    running.line();
    fs::remove_dir_all(&folder).unwrap();
    scratch.write("out", "mine");
    let (status, printed) = running.finish();
    assert_eq!((status.code(), scratch.read("out")), (Some(1), "mine".into()));
    assert!(printed.contains("run.trace") && printed.contains("no journal is left"), "{printed}");
}
