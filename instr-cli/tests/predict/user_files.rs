//! What a prediction replaces, what others can read of it, and what it leaves running.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use instr_core::{Tracer, scope};
use instr_tests::Tool;

use crate::Desk;

#[test]
fn a_prediction_replaces_a_predicted_trace_and_no_measured_one() {
    let desk = Desk::new();
    let tracer = Tracer::builder().paje(desk.scratch.join("in.trace")).start().unwrap();
    tracer.rank(0).run(|| drop(scope!("solve")));
    tracer.finish().unwrap();
    for name in ["a.trace", "a.trace.gz", "a.pftrace", "a.csv", "a.folded"] {
        let (convert, path) = (Tool::new(env!("CARGO_BIN_EXE_instr")), desk.scratch.join(name));
        convert.args(["convert", "in.trace", name]).in_folder(desk.scratch.path()).succeed();
        let measured = fs::read(&path).unwrap();
        desk.assert_fails(&["app.txt", "-o", name], &[name, "exists and is not", "predict"]);
        assert!(fs::read(&path).unwrap() == measured);
    }
    for name in ["b.trace.gz", "b.pftrace"] {
        let predictions = ["1Gf", "2Gf"].map(|speed| {
            desk.seconds(&["app.txt", "--speed", speed, "-o", name]);
            fs::read(desk.scratch.join(name)).unwrap()
        });
        assert!(predictions[0] != predictions[1]);
    }
}

/// The names of the processes whose working directory is inside `folder`.
fn processes_in(folder: &Path) -> Vec<String> {
    let processes = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    let inside =
        processes.filter(|it| it.join("cwd").read_link().is_ok_and(|it| it.starts_with(folder)));
    inside.filter_map(|process| fs::read_to_string(process.join("comm")).ok()).collect()
}

#[track_caller]
fn wait_until(is_done: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_done() {
        assert!(Instant::now() < deadline, "it didn't happen within a minute");
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_copies_are_private_and_a_kill_ends_simgrid_and_removes_them() {
    let desk = Desk::new();
    // SimGrid needs many minutes for these 80 million messages.
    let actions =
        |rank| format!("{rank} init\n") + &format!("{rank} alltoall 8 8 6 6\n").repeat(500);
    desk.write("long.txt", &(0..400).map(actions).collect::<String>());
    let mut command = Command::new(env!("CARGO_BIN_EXE_instr"));
    command.args(["predict", "long.txt"]).current_dir(desk.scratch.path());
    let mut child = command.env("TMPDIR", &desk.temporary).spawn().unwrap();
    wait_until(|| processes_in(&desk.temporary).iter().any(|name| name.starts_with("smpimain")));
    let folder = fs::read_dir(&desk.temporary).unwrap().next().unwrap().unwrap();
    let mode = folder.metadata().unwrap().mode();

    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(mode & 0o777, 0o700);
    wait_until(|| processes_in(&desk.temporary).is_empty() && !folder.path().exists());
}
