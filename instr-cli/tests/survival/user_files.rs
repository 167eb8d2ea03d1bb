//! The user's files are theirs: what an output replaces, and who may read it.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::Path;

use instr_tests::{Scratch, TiTrace, Tool, in_own_process};

use crate::doomed::*;

/// Files that are no trace, though some start like one.
const OTHER_FILES: [&[u8]; 6] = [
    b"\x7fELF\x02\x01\x01\0",
    b"#!/bin/sh\n# A script\nmpirun ./solver\n",
    b"% A paper\n\\documentclass{article}\n",
    b"\n\x04Plan\nwrite the paper\n",
    b"notes.txt\n",
    b"\x1f\x8b\x08\0\0\0\0\0\0\x03\xcb\xcd\xcc\x4b\x05\0\x17\x02\x2e\x5a\x04\0\0\0",
];

fn instr(scratch: &Scratch, arguments: &[&str]) -> Tool {
    Tool::new(env!("CARGO_BIN_EXE_instr")).args(arguments).in_folder(scratch.path())
}

fn mode_of(path: &Path) -> u32 {
    path.metadata().unwrap().mode() & 0o777
}

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, PermissionsExt::from_mode(mode)).unwrap();
}

#[test]
fn a_run_refuses_to_start_over_a_file_of_another_kind() {
    for name in ["run.trace", "run.ti", "run.ti_files/rank-1.txt", "run.dot"] {
        for bytes in OTHER_FILES {
            let scratch = Scratch::new();
            fs::create_dir(scratch.join("run.ti_files")).unwrap();
            fs::write(scratch.join(name), bytes).unwrap();
            let run =
                tool(scratch.path(), &["INSTR_CFG=tracing/platform/graphviz:run.dot"], "finish", 1)
                    .run();
            let printed = run.stdout + &run.stderr;
            assert!(!run.status.success() && printed.contains("exists and is not"), "{printed}");
            assert!(printed.contains(name), "{printed}");
            assert_eq!(fs::read(scratch.join(name)).unwrap(), bytes);
            assert_eq!(journal_in(scratch.path()), None);
        }
    }
}

#[test]
fn a_command_replaces_only_an_empty_file_or_an_output_of_the_same_format() {
    let scratch = Scratch::new();
    let journal = killed(scratch.path(), 2, "");
    let journal = journal.to_str().unwrap();
    instr(&scratch, &["convert", journal, "in.trace"]).succeed();
    let commands = [
        ["convert", journal, "-o", "a.trace"],
        ["convert", journal, "-o", "a.ti"],
        ["convert", "in.trace", "-o", "a.paje"],
        ["convert", "in.trace", "-o", "a.pftrace"],
        ["convert", "in.trace", "-o", "a.csv"],
        ["convert", "in.trace", "-o", "a.csv.gz"],
        ["convert", "in.trace", "-o", "a.folded"],
        ["view", "in.trace", "-o", "a.html"],
    ];
    for arguments in commands {
        let output = scratch.join(arguments[3]);
        for bytes in OTHER_FILES {
            fs::write(&output, bytes).unwrap();
            let refused = instr(&scratch, &arguments).run();
            assert!(refused.stderr.contains("exists and is not"), "{arguments:?}: {refused:?}");
            assert_eq!((refused.status.code(), &*fs::read(&output).unwrap()), (Some(1), bytes));
        }
        fs::write(&output, "").unwrap();
        let inodes = [(); 2].map(|()| {
            instr(&scratch, &arguments).succeed();
            output.metadata().unwrap().ino()
        });
        assert_ne!(inodes[0], inodes[1], "{arguments:?}");
    }
    fs::copy(scratch.join("a.pftrace"), scratch.join("a.paje")).unwrap();
    assert!(!instr(&scratch, &commands[2]).run().status.success());
}

#[test]
fn a_file_that_appears_or_changes_during_the_run_stays() {
    for has_earlier_trace in [false, true] {
        let scratch = Scratch::new();
        if has_earlier_trace {
            tool(scratch.path(), &[], "finish", 1).succeed();
        }
        let mut running = Running::start(scratch.path(), "wait", 2);
        running.line();
        _ = fs::create_dir(scratch.join("run.ti_files"));
        let mine = ["run.trace", "run.ti_files/rank-0.txt", "run.2.ti"];
        let mine = mine.map(|name| scratch.write(name, "mine"));
        let (status, printed) = running.finish();
        assert!(
            status.success() && printed.contains("wrote run.3.trace and run.3.ti"),
            "{printed}"
        );
        assert_eq!(mine.map(|path| scratch.read(path)), ["mine"; 3]);
        assert_whole(&scratch.join("run.3.trace"), 2);
        assert_eq!(TiTrace::read(scratch.join("run.3.ti")).ranks(), THREADS);
    }
}

#[test]
fn recovery_spares_a_file_of_another_kind_however_old() {
    let scratch = Scratch::new();
    let journal = killed(scratch.path(), 2, "");
    let mine = scratch.write("run.trace", "mine");
    fs::File::open(&mine).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    assert!(instr_recover(&journal).status.success());
    assert_eq!(scratch.read(mine), "mine");
    assert_whole(&scratch.join("run.recovered.trace"), 2);
}

#[test]
fn links_are_followed_even_if_their_targets_do_not_exist_yet() {
    let (scratch, elsewhere) = (Scratch::new(), Scratch::new());
    symlink("link", scratch.join("run.trace")).unwrap();
    symlink(elsewhere.join("big.trace"), scratch.join("link")).unwrap();
    symlink(elsewhere.join("ranks"), scratch.join("run.ti_files")).unwrap();
    for turns in [1, 2] {
        tool(scratch.path(), &[], "finish", turns).succeed();
        assert!(
            ["run.trace", "link", "run.ti_files"].iter().all(|it| scratch.join(it).is_symlink())
        );
        assert_whole(&elsewhere.join("big.trace"), turns);
        assert_eq!(TiTrace::read(scratch.join("run.ti")).ranks(), THREADS);
        assert_eq!(elsewhere.entries(), ["big.trace", "ranks"]);
    }
}

#[test]
fn modes_stay() {
    let scratch = Scratch::new();
    tool(scratch.path(), &[], "finish", 1).succeed();
    let modes = [
        ("run.trace", 0o600),
        ("run.ti", 0o664),
        ("run.ti_files", 0o750),
        ("run.ti_files/rank-1.txt", 0o640),
    ];
    modes.iter().for_each(|&(name, mode)| set_mode(&scratch.join(name), mode));
    tool(scratch.path(), &[], "finish", 2).succeed();
    assert_whole(&scratch.join("run.trace"), 2);
    assert_eq!(modes.map(|(name, _)| (name, mode_of(&scratch.join(name)))), modes);
}

#[test]
fn all_files_of_a_private_trace_are_private_from_the_start() {
    let (scratch, elsewhere) = (Scratch::new(), Scratch::new());
    ["run.trace", "run.ti"].iter().for_each(|name| set_mode(&scratch.write(name, ""), 0o600));
    let log = elsewhere.join("calls");
    let calls = "trace=open,openat,creat,mkdir,mkdirat";
    let strace = ["strace", "-f", "-e", calls, "-o", log.to_str().unwrap()];
    tool(scratch.path(), &strace, "finish", 1).succeed();
    let log = elsewhere.read(log);
    let created = log.lines().filter(|it| it.contains("O_CREAT") || it.contains("mkdir"));
    let created: Vec<_> = created.filter(|line| !line.contains("\"progress\"")).collect();
    assert!(
        created.iter().all(|it| it.contains(", 0600") || it.contains(", 0700")),
        "{created:#?}"
    );
    assert!(created.iter().any(|line| line.contains(".journal")), "{created:#?}");
    assert_eq!(mode_of(&scratch.join("run.ti_files")), 0o700);

    let journal = killed(scratch.path(), 2, "");
    instr(&elsewhere, &["recover", journal.to_str().unwrap(), "--into", "."]).succeed();
    let copies = ["run.trace", "run.ti_files/rank-0.txt"].map(|name| elsewhere.join(name));
    assert_eq!(copies.map(|path| mode_of(&path)), [0o600; 2]);
}

#[test]
fn a_write_protected_trace_is_refused() {
    // In a namespace that maps no user, root has no more rights than an owner.
    in_own_process(r#"set -- unshare --user "$@""#, || {
        let scratch = Scratch::new();
        tool(scratch.path(), &[], "finish", 1).succeed();
        set_mode(&scratch.join("run.trace"), 0o444);
        let run = tool(scratch.path(), &[], "finish", 2).run();
        assert!((run.stdout + &run.stderr).contains("write-protected"));
        assert_whole(&scratch.join("run.trace"), 1);
    });
}

#[test]
fn a_name_that_ends_in_gz_gives_gzip() {
    let scratch = Scratch::new();
    let journal = killed(scratch.path(), 3000, "");
    for (input, output) in [(journal.to_str().unwrap(), "a.trace"), ("a.trace", "b.trace")] {
        let zipped = format!("{output}.gz");
        instr(&scratch, &["convert", input, output]).succeed();
        instr(&scratch, &["convert", input, &zipped]).succeed();
        let unzipped = Tool::new("gzip").arg("-dc").arg(scratch.join(zipped)).succeed().stdout;
        assert!(unzipped == scratch.read(output));
    }
    // This program is built without the feature.
    let run = tool(scratch.path(), &["INSTR_CFG=tracing/filename:z.trace.gz"], "finish", 1).run();
    assert!((run.stdout + &run.stderr).contains("--features gzip"));
    assert!(!scratch.join("z.trace.gz").exists());
}
