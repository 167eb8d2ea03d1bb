//! What a tracer takes of the process, and gives back.

use std::os::unix::fs::MetadataExt;

use instr_core::{Error, Tracer, state};
use instr_tests::{PajeDump, Scratch};

use instr_tests::in_own_process;

#[state]
fn work() {}

fn open_files() -> usize {
    std::fs::read_dir("/proc/self/fd").unwrap().count()
}

#[test]
fn handles_of_finished_tracers_keep_no_file_open_or_mapped() {
    in_own_process("", || {
        let (scratch, before) = (Scratch::new(), open_files());
        let finished = |_| {
            let tracer = Tracer::builder().paje(scratch.join("a.trace")).start().unwrap();
            let rank = tracer.rank(0);
            rank.run(work);
            tracer.finish().map(|_| rank).unwrap()
        };
        let _handles: Vec<_> = (0..20).map(finished).collect();
        assert_eq!(open_files(), before);
        assert!(!std::fs::read_to_string("/proc/self/maps").unwrap().contains(".journal"));
    });
}

#[test]
fn a_thread_that_outlives_its_tracer_pins_only_windows_of_the_journal() {
    let scratch = Scratch::new();
    let tracer = Tracer::builder().paje(scratch.join("a.trace")).start().unwrap();
    let journal = std::fs::File::open(scratch.join(&scratch.entries()[0])).unwrap();
    let on_disk = || journal.metadata().unwrap().blocks() * 512;
    tracer.rank(0).run(|| (0..200_000).for_each(|_| work()));
    let late = tracer.rank(1);
    std::thread::spawn(move || late.run(work)).join().unwrap();
    assert!(on_disk() > 3_000_000);
    tracer.finish().unwrap();
    assert!(on_disk() < 1_000_000, "{}", on_disk());
}

#[test]
fn a_file_size_limit_below_one_window_fails_the_start() {
    in_own_process("ulimit -f 64", || {
        let scratch = Scratch::new();
        let error = Tracer::builder().paje(scratch.join("a.trace")).start().unwrap_err();
        assert!(matches!(error, Error::Create { .. }), "{error}");
        assert!(error.to_string().contains("a.trace: File too large"), "{error}");
        assert_eq!(scratch.entries(), [""; 0]);
    });
}

#[test]
#[allow(unsafe_code)]
fn a_forked_child_records_finishes_and_removes_nothing() {
    in_own_process("", || {
        let scratch = Scratch::new();
        let tracer = Tracer::builder().paje(scratch.join("a.trace")).start().unwrap();
        let rank = tracer.rank(0);
        let child = rank.run(|| {
            let _open = instr_core::scope!("forking");
            // SAFETY: the only other thread waits for this test, and holds no lock.
            unsafe { libc::fork() }
        });
        if child == 0 {
            rank.run(|| (0..20_000).for_each(|_| work()));
            let wrote_nothing = tracer.finish().is_ok_and(|report| report.files().is_empty());
            // SAFETY: it ends the child at once, before the folder's destructor.
            unsafe { libc::_exit(i32::from(!wrote_nothing)) }
        }
        let mut status = -1;
        // SAFETY: `status` is a valid place for the call to write to.
        unsafe { libc::waitpid(child, &raw mut status, 0) };
        assert_eq!(status, 0);
        assert!(matches!(&scratch.entries()[..], [journal] if journal.ends_with(".journal")));

        rank.run(work);
        tracer.finish().unwrap();
        let states = PajeDump::of(scratch.join("a.trace")).states();
        assert_eq!(states.iter().map(|it| &it.value).collect::<Vec<_>>(), ["forking", "work"]);
    });
}
