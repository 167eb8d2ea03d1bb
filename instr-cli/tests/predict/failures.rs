//! Whatever goes wrong is an error that names its cause.

use std::fs;
use std::process::{Command, Stdio};
use std::time::Duration;

use instr_tests::Tool;

use crate::{ACTIONS, Desk, PLATFORM};

#[test]
fn a_deadlock_names_the_ranks_that_wait() {
    let desk = Desk::new();
    let receives = "0 init\n1 init\n0 sleep 2\n0 recv 1 0 8 6\n1 recv 0 0 8 6\n";
    let sends = "0 init\n1 init\n0 send 1 0 99999 6\n1 send 0 0 99999 6\n";
    let barrier = "0 init\n1 init\n1 barrier\n";
    for (actions, part) in
        [(receives, "after 2 s: ranks 0, 1 "), (sends, "ranks 0, 1 "), (barrier, "1 would")]
    {
        desk.write("stuck.txt", actions);
        desk.assert_fails(&["stuck.txt"], &["stuck.txt", "deadlock", part]);
        desk.assert_fails(&["stuck.txt", "-o", "stuck.trace"], &["deadlock"]);
        assert!(!desk.scratch.join("stuck.trace").exists());
    }
}

#[test]
fn a_missing_rank_is_named() {
    let desk = Desk::new();
    desk.record("app.ti", false);
    desk.write("short.ti", "app.ti_files/rank-0.txt\n");
    desk.assert_fails(&["short.ti"], &["no action of rank 1", "rank-0.txt", "send 1"]);
    desk.write("app.ti_files/rank-1.txt", "");
    desk.assert_fails(&["app.ti"], &["rank-1.txt holds no action"]);
    for (rank, line) in [(1, "line 2"), (0, "line 1")] {
        let file = format!("app.ti_files/rank-{rank}.txt");
        fs::remove_file(desk.scratch.join(&file)).unwrap();
        desk.assert_fails(&["app.ti"], &[line, "rank file", &file]);
    }
}

#[test]
fn a_file_that_is_no_ti_trace_is_refused() {
    let desk = Desk::new();
    for (text, part) in [
        ("", "it is empty"),
        ("# only\n\n", "it is empty"),
        ("#A comment\n%EventDef PajePushState 12\n", "a Paje trace"),
        (PLATFORM, "no TI trace"),
        ("Dear reader,\n", "no TI trace"),
        ("0\0 \0i\0", "not UTF-8 text"),
        ("0 init\nhello\n", "line 2: expected a rank and an action"),
    ] {
        desk.write("other.ti", text);
        desk.assert_fails(&["other.ti"], &["other.ti", part]);
    }
    desk.assert_fails(&["absent.ti"], &["cannot read absent.ti"]);
    fs::create_dir(desk.scratch.join("folder.ti")).unwrap();
    desk.assert_fails(&["folder.ti"], &["not a regular file"]);
}

#[test]
fn a_bad_action_is_an_error_with_its_place() {
    let desk = Desk::new();
    for (line, parts) in [
        ("0 Isend 1 8", ["line 8", "2017"]),
        ("0 send 1", ["line 8", "RANK send DST TAG COUNT"]),
        ("0 compute 1,5", ["line 8", "no number"]),
        ("0 compute -1", ["line 8", "negative"]),
        ("0 send 4000000000 0 8 6", ["no action of rank 2", "send 4000000000"]),
        ("0 wait 0 1 5", ["SimGrid failed on rank 0 after 1.0", "wait"]),
        ("0 gatherv 1 1", ["SimGrid failed on rank 0", "`0 gatherv 1 1`"]),
        ("0 send 1 0 8 99", ["SimGrid failed", "datatype"]),
    ] {
        desk.write(
            "bad.txt",
            &ACTIONS
                .replace("1 finalize\n", &format!("1 finalize\n{line}\n0 finalize\n"))
                .replacen("0 finalize", "", 1),
        );
        desk.assert_fails(&["bad.txt"], &parts);
    }
}

#[test]
fn a_bad_machine_is_an_error() {
    let desk = Desk::new();
    desk.write("platform.xml", PLATFORM);
    desk.write("cut.xml", "<platform");
    desk.write("marked.xml", &format!("\u{feff}{PLATFORM}"));
    desk.write("strangers", "nodeX\n");
    desk.write("slots", "node0\nnode1:many\n");
    desk.write("nobody", "");
    for (arguments, part) in [
        ("--speed 3GHz", "the unit `GHz` is unknown"),
        ("--speed 0", "above 0"),
        ("--speed 1e999", "too large"),
        ("--speed 1Gf,,2Gf", "expected a number"),
        ("--bandwidth 1GB/s", "MBps"),
        ("--latency=-1us", "negative"),
        ("--latency 1,5us", "`5us` has a unit and `1` has none"),
        ("--bandwidth 1GBps,0.5", "give each value its unit"),
        ("--latency NaN", "expected a number"),
        ("--speed 1Gf --platform platform.xml", "cannot be used with"),
        ("--hostfile nobody", "--platform"),
        ("--platform absent.xml", "cannot read absent.xml"),
        ("--platform cut.xml", "cut.xml:1"),
        ("--platform marked.xml", "byte-order mark"),
        ("--platform platform.xml --hostfile strangers", "Host not found: 'nodeX'"),
        ("--platform platform.xml --hostfile slots", "slots, line 2"),
        ("--platform platform.xml --hostfile nobody", "names no host"),
        ("--cfg smpi/bcast", "NAME:VALUE"),
        ("--cfg a:1,b:2", "no blank or comma"),
        ("--cfg tracing/filename:a", "use --output"),
        ("--cfg smpi/nothing:1", "Bad config key: smpi/nothing"),
        ("-o app.txt", "is an input"),
        ("-o run.pdf", "tells no format"),
        ("-o absent/run.trace", "cannot write absent/run.trace"),
        ("--speed 1Gf,2Gf -o run.trace", "one predicted run"),
    ] {
        let arguments: Vec<_> = ["app.txt"].into_iter().chain(arguments.split(' ')).collect();
        desk.assert_fails(&arguments, &[part]);
    }
}

#[test]
fn a_missing_simgrid_names_its_package() {
    let desk = Desk::new();
    let arguments = ["PATH=/nowhere", env!("CARGO_BIN_EXE_instr"), "predict", "app.txt"];
    let output = Tool::new("env").args(arguments).in_folder(desk.scratch.path()).run();
    assert_eq!(output.status.code(), Some(1));
    assert!(output.stderr.contains("libsimgrid-dev"), "{}", output.stderr);
}

#[test]
fn a_signal_ends_the_replay_and_leaves_nothing() {
    use std::os::unix::process::ExitStatusExt;

    let desk = Desk::new();
    let speeds = vec!["1Gf"; 10_000].join(",");
    let mut command = Command::new(env!("CARGO_BIN_EXE_instr"));
    command.args(["predict", "app.txt", "--speed", &speeds]).stdout(Stdio::null());
    let mut child =
        command.current_dir(desk.scratch.path()).env("TMPDIR", &desk.temporary).spawn().unwrap();
    let is_replaying = || {
        fs::read_dir(&desk.temporary)
            .unwrap()
            .any(|entry| entry.unwrap().path().join("log").exists())
    };
    while !is_replaying() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    Tool::new("sh").args(["-c", "kill -INT $0", &child.id().to_string()]).succeed();
    assert_eq!(child.wait().unwrap().signal(), Some(2));
    desk.assert_no_litter();
}

#[test]
fn a_size_or_a_root_that_cannot_be_is_an_error() {
    let desk = Desk::new();
    desk.write("bad.txt", "0 init\n1 init\n0 send 1 0 -5\n1 recv 0 0 -5\n");
    desk.assert_fails(&["bad.txt"], &["line 3", "negative"]);
    desk.write("bad.txt", "0 init\n1 init\n0 bcast 100 7\n1 bcast 100 7\n");
    desk.assert_fails(&["bad.txt"], &["no action of rank 2", "bcast 100 7"]);
}
