//! Performance counters, with those that the kernel keeps in software.

use std::hint::black_box;

use instr_core::{Error, Tracer, mpi_call};
use instr_tests::{PajeDump, Scratch, draw_with_vite};

#[mpi_call(state = "MPI_BARRIER")]
fn barrier() {}

/// The allocator maps a block of this size anew, so that touching it faults.
fn touch_fresh_memory(blocks: usize) {
    for _ in 0..blocks {
        let mut block = vec![0u8; 64 << 20];
        // A huge page takes one fault for 2 MiB, so this stride faults whatever the page size.
        block.iter_mut().step_by(2 << 20).for_each(|byte| *byte = 1);
        black_box(block);
    }
}

const FAULTS_PER_BLOCK: f64 = 32.0;

#[test]
fn each_rank_counts_its_own_work_around_its_operations() {
    let scratch = Scratch::new();
    let builder =
        Tracer::builder().paje(scratch.join("a.trace")).counters("page-faults, task-clock");
    let tracer = builder.start().unwrap();
    std::thread::scope(|scope| {
        for (rank, blocks) in [(tracer.rank(0), 40), (tracer.rank(1), 0)] {
            scope.spawn(move || {
                // What the thread does before it runs the rank is not the rank's.
                touch_fresh_memory(40);
                rank.run(|| {
                    barrier();
                    touch_fresh_memory(blocks);
                    barrier();
                });
            });
        }
    });
    let report = tracer.finish().unwrap();
    assert!(report.problems().is_empty(), "{report}");
    draw_with_vite(scratch.join("a.trace"));

    let dump = PajeDump::of(scratch.join("a.trace"));
    let at = |rank: &str, counter: &str, time: f64| {
        let rows = dump.variables().into_iter();
        let mut so_far = rows
            .filter(|row| row.container == rank && row.type_name == counter && row.start <= time);
        so_far.next_back().expect("a reading before the operation").value
    };
    let between_barriers = |rank, counter| {
        let barriers = dump.states_on(rank);
        at(rank, counter, barriers[1].start) - at(rank, counter, barriers[0].start)
    };
    assert!(between_barriers("rank-0", "page-faults") >= 40.0 * FAULTS_PER_BLOCK);
    assert!(between_barriers("rank-0", "task-clock") > 0.0);
    assert!(at("rank-1", "page-faults", f64::MAX) < 20.0 * FAULTS_PER_BLOCK);
}

#[test]
fn ranks_that_share_a_thread_are_counted_apart() {
    let ((), trace) = (Tracer::builder().counters("page-faults"))
        .capture(|tracer| {
            tracer.rank(0).run(|| touch_fresh_memory(1));
            tracer.rank(1).run(|| touch_fresh_memory(50));
            tracer.rank(0).run(barrier);
        })
        .unwrap();
    let total =
        |rank: &str| trace.variables().iter().rfind(|it| it.container == rank).unwrap().value;
    assert!(
        (FAULTS_PER_BLOCK..25.0 * FAULTS_PER_BLOCK).contains(&total("rank-0")),
        "{}",
        total("rank-0")
    );
    assert!(total("rank-1") >= 50.0 * FAULTS_PER_BLOCK);
}

/// The kernel lists what the CPU offers, and a virtual machine often offers nothing.
fn machine_lists(counter: &str) -> bool {
    let devices = std::fs::read_dir("/sys/bus/event_source/devices").unwrap();
    devices.flatten().any(|device| device.path().join("events").join(counter).exists())
}

#[test]
fn a_counter_that_the_machine_lacks_fails_the_start() {
    let scratch = Scratch::new();
    // No x86 CPU has all of these, and the kernel's list says which this one lacks.
    let mut candidates = ["stalled-cycles-backend", "bus-cycles", "ref-cycles"].into_iter();
    let lacking =
        candidates.find(|counter| !machine_lists(counter)).expect("a counter that is missing");
    let builder = Tracer::builder().paje(scratch.join("a.trace"));
    let error = builder.counters(format!("task-clock,{lacking}")).start().unwrap_err();
    assert!(matches!(&error, Error::Counter { name, .. } if name == lacking), "{error}");
    assert!(error.to_string().contains("this machine doesn't have it"), "{error}");
    assert_eq!(scratch.entries(), [""; 0]);
}

#[test]
fn an_unknown_counter_is_refused_with_the_known_ones() {
    let error = Tracer::builder().counters("PAPI_TOT_INS").capture(|_| ()).unwrap_err().to_string();
    assert!(error.contains("PAPI_TOT_INS") && error.contains("instructions"), "{error}");
}

#[test]
#[allow(unsafe_code)]
fn a_file_that_takes_a_counters_descriptor_is_neither_read_nor_closed() {
    use std::io::Read;
    use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};

    instr_tests::in_own_process("", || {
        let scratch = Scratch::new();
        scratch.write("own.txt", "all of the program's input");
        let builder = Tracer::builder().paje(scratch.join("a.trace")).counters("page-faults");
        let tracer = builder.start().unwrap();
        tracer.rank(0).run(barrier);
        let is_counter = |number: &i32| {
            let target = std::fs::read_link(format!("/proc/self/fd/{number}"));
            target.is_ok_and(|target| target.to_string_lossy().contains("perf_event"))
        };
        let number = (3..64).find(is_counter).unwrap();
        // SAFETY: closing a descriptor that the tracer owns is what is tested.
        drop(unsafe { OwnedFd::from_raw_fd(number) });
        let mut own = std::fs::File::open(scratch.join("own.txt")).unwrap();
        assert_eq!(own.as_raw_fd(), number);

        tracer.rank(0).run(barrier);
        let report = tracer.finish().unwrap();
        assert_eq!(report.problems()[0].kind(), instr_core::ProblemKind::FailedCounter);
        let mut text = String::new();
        own.read_to_string(&mut text).unwrap();
        assert_eq!(text, "all of the program's input");
    });
}
