//! What a run's outputs replace, who may read its journals, and what it leaves behind.

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::Path;
use std::time::{Duration, Instant};

use instr_tests::{PajeDump, Scratch, Tool, in_own_process};

use super::support::{Bench, assert_clean, assert_ended, signal, text, this_test};
use crate::harness::{Mpi, is_rank};

/// A scenario on two ranks that writes `name`: under `instr record`, and with a plain `mpirun`.
fn both_ways(bench: &Bench, name: &str, scenario: &str) -> [Vec<String>; 2] {
    let preloaded = bench.preloaded(&format!("tracing/filename:{name}"), scenario);
    [
        bench.recording(&["--paje", name], bench.mpirun(2, scenario)),
        [bench.mpi.mpirun_words(2), preloaded].concat(),
    ]
}

#[track_caller]
fn wait_for<T>(find: impl Fn() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        match find() {
            Some(found) => return found,
            None => assert!(Instant::now() < deadline, "it didn't happen within a minute"),
        }
        std::thread::sleep(Duration::from_millis(10));
    }
}

#[test]
fn the_program_is_not_replaced_by_its_trace() {
    let bench = Bench::new(Mpi::Mpich);
    let program = fs::read(&bench.program).unwrap();
    let [recorded, plain] = both_ways(&bench, &bench.program, "ring 1").map(|it| bench.run(&it));
    assert_ended(&recorded, 1, &["exists and is not a Paje trace"]);
    assert_ended(&plain, 0, &["not traced", "exists and is not a Paje trace"]);
    assert!(fs::read(&bench.program).unwrap() == program);
}

#[test]
fn overlapping_runs_keep_both_traces_and_a_private_one_has_private_journals() {
    for way in 0..2 {
        let bench = Bench::new(Mpi::Mpich);
        let trace = bench.folder.write("a.trace.gz", "");
        fs::set_permissions(&trace, PermissionsExt::from_mode(0o600)).unwrap();
        let gate = text(&bench.aside.join("gate"));
        let mut slow = bench.start(&both_ways(&bench, "a.trace.gz", &format!("until {gate}"))[way]);
        (0..2).for_each(|_| _ = slow.wait_for("waiting"));
        let journals = bench.folder.join(bench.journals());
        let mode_of = |path: &Path| path.metadata().unwrap().mode() & 0o777;
        assert_eq!(mode_of(&journals), 0o700);

        let quick = bench.run(&both_ways(&bench, "a.trace.gz", "ring 1")[way]);
        assert_ended(&quick, 0, &["wrote a.trace.gz:"]);
        fs::write(gate, "").unwrap();
        let (status, said) = slow.end();
        assert!(status.success() && said.contains("wrote a.2.trace.gz:"), "{said}");
        assert_eq!(bench.folder.entries(), ["a.2.trace.gz", "a.trace.gz"]);
        for (name, messages) in [("a.trace", 2), ("a.2.trace", 4)] {
            bench.tool("gunzip").arg(format!("{name}.gz")).succeed();
            assert_eq!(bench.paje(name).messages().len(), messages);
            assert_eq!(mode_of(&bench.folder.join(name)), 0o600);
        }
    }
}

#[test]
fn recovery_removes_the_temporary_files_of_a_killed_finish() {
    for way in 0..2 {
        let bench = Bench::new(Mpi::Mpich);
        // Whoever writes the outputs waits for this lock before renaming them.
        let folder = File::open(bench.folder.path()).unwrap();
        folder.lock().unwrap();
        let mut run = bench.start(&both_ways(&bench, "a.trace", "ring 1")[way]);
        let is_written = |name: &String| {
            name.ends_with(".part")
                && bench.folder.join(name).metadata().is_ok_and(|it| it.len() > 0)
        };
        let part = wait_for(|| bench.folder.entries().into_iter().find(is_written));
        // It is `a.trace.<tag>.<process>-<number>.part`.
        signal(part.split(['.', '-']).nth(3).unwrap(), "KILL");
        run.end();
        folder.unlock().unwrap();
        assert!(bench.folder.join(part).exists());

        bench.instr(&["recover", &bench.journals()]).succeed();
        assert_eq!(bench.folder.entries(), ["a.trace".into(), bench.journals()]);
        assert_eq!(bench.paje("a.trace").messages().len(), 2);
    }
}

#[test]
fn a_programs_own_output_is_checked_and_the_file_of_its_flush_is_replaced() {
    #[instr_core::main(paje = "own.trace")]
    fn program(tracer: &instr_core::Tracer) {
        tracer.flush().unwrap();
        drop(instr_core::scope!("late"));
    }
    if is_rank() {
        return program();
    }
    let bench = Bench::new(Mpi::Mpich);
    let record = || bench.run(&bench.recording(&[], this_test()));
    bench.folder.write("own.trace", "mine");
    assert_ended(&record(), 2, &["own.trace: it exists and is not a Paje trace"]);
    assert_eq!(bench.folder.read("own.trace"), "mine");

    bench.folder.write("own.trace", "");
    for _ in 0..2 {
        assert_clean(&record());
        assert_eq!(bench.folder.entries(), ["own.trace"]);
        assert!(bench.paje("own.trace").states().iter().any(|state| state.value == "late"));
    }
}

#[test]
fn the_ranks_end_when_instr_record_is_killed() {
    let bench = Bench::new(Mpi::Mpich);
    let mut record = bench.start(&bench.recording(&[], bench.mpirun(2, "until never")));
    (0..2).for_each(|_| _ = record.wait_for("waiting"));
    record.signal("KILL");
    // Recovery refuses the journals of ranks that still run.
    wait_for(|| bench.instr(&["recover", &bench.journals()]).run().status.success().then_some(()));
    assert_eq!(bench.paje("instr.trace").messages().len(), 4);
}

#[test]
fn journals_on_a_full_disk_are_read_and_recovered_without_a_write_there() {
    in_own_process(r#"set -- unshare --map-root-user --mount "$@""#, || {
        let (bench, disk) = (Bench::new(Mpi::Mpich), Scratch::new());
        Tool::new("mount")
            .args(["-t", "tmpfs", "-o", "size=16m", "tmpfs"])
            .arg(disk.path())
            .succeed();
        let options = format!("tracing/keep-journal:yes tracing/journal-dir:{}", text(disk.path()));
        assert_clean(
            &bench.run(&[bench.mpi.mpirun_words(2), bench.preloaded(&options, "ring 3")].concat()),
        );
        let journals = disk.join(&disk.entries()[0]);
        assert!(fs::write(disk.join("filler"), vec![1; 16 << 20]).is_err());
        let changed =
            || [disk.path(), &journals].map(|it| it.metadata().unwrap().modified().unwrap());
        let before = changed();

        assert!(
            bench.instr(&["summary", &text(&journals)]).succeed().stdout.contains("MPI_Sendrecv")
        );
        // Nor does a recovery need the folder for temporary files.
        let recover = bench.instr(&["recover", &text(&journals), "--into", "again"]);
        recover.env("TMPDIR", disk.path()).succeed();
        assert_eq!(bench.paje("again/instr.trace").messages().len(), 6);
        assert_eq!(changed(), before);
        Tool::new("umount").arg(disk.path()).succeed();
    });
}

#[test]
fn nothing_is_left_on_a_file_system_that_hides_open_deleted_files() {
    // The new process id namespace ends the file system's server with the test.
    in_own_process(
        r#"set -- unshare --map-root-user --mount --pid --fork --mount-proc "$@""#,
        || {
            let (bench, disk) = (Bench::new(Mpi::Mpich), Scratch::new());
            Tool::new("bindfs").args([disk.path(), bench.folder.path()]).succeed();
            let open = File::create(bench.folder.join("open")).unwrap();
            fs::remove_file(bench.folder.join("open")).unwrap();
            assert!(disk.entries()[0].starts_with(".fuse_hidden"));
            drop(open);

            for command in both_ways(&bench, "a.trace", "ring 1") {
                assert_clean(&bench.run(&command));
                wait_for(|| disk.entries().iter().all(|it| !it.starts_with(".fuse")).then_some(()));
                assert_eq!(disk.entries(), ["a.trace"]);
                assert_eq!(PajeDump::of(disk.join("a.trace")).messages().len(), 2);
            }
            Tool::new("umount").arg("--lazy").arg(bench.folder.path()).succeed();
        },
    );
}
