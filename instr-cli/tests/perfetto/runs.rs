//! Programs that write both formats at once.

use instr_core::{
    Builder, ContainerType, EventType, Extra, ProblemKind, SimClock, StateType, Tracer,
    VariableType, fields, mpi_call, state,
};
use instr_tests::{Scratch, Traced};

use crate::compare::assert_same;
use crate::tables::{Reader, Tables};
use crate::{decoder, drive, processor, program};

#[derive(ContainerType)]
struct Room;

#[derive(ContainerType)]
#[instr(parent = Room)]
struct Desk;

#[derive(Clone, Copy, StateType)]
enum Work {
    Draft,
}

#[derive(Clone, Copy, StateType)]
enum Mood {
    Calm,
}

#[derive(Clone, Copy, EventType)]
enum Bell {
    Ring,
}

#[derive(VariableType)]
struct Pile;

#[derive(Extra)]
struct Page<'a> {
    title: &'a str,
    number: u64,
    offset: i32,
    ink: f32,
    margin: Option<u8>,
}

#[derive(Extra)]
struct Verdict {
    score: f64,
}

#[state("early", extra = Page { title: "\"é\"\n<b>", number: 1 << 62, offset: -3, ink: 0.1, margin: None })]
fn early() {}

#[state("late", extra = Verdict { score: *ret })]
fn late() -> f64 {
    0.25
}

#[mpi_call(state = "MPI_Send")]
fn send(dst: usize, tag: i32, bytes: u64) {}

#[mpi_call(state = "MPI_Recv")]
fn recv(src: usize, tag: i32) {}

fn both(
    read: Reader,
    builder: Builder,
    program: impl FnOnce(&Tracer, &SimClock),
) -> (Tables, Traced) {
    let scratch = Scratch::new();
    let traced = Traced::simulation(builder.perfetto(scratch.join("run.pftrace")), program);
    (read(&scratch.join("run.pftrace")), traced)
}

fn arguments(tables: &Tables, name: &str) -> Vec<String> {
    let all = tables.slices_named(name).into_iter().flat_map(|slice| &slice.arguments);
    all.map(|(name, value)| format!("{name}={value}")).collect()
}

fn tracks_follow_the_containers_in_order(read: Reader) {
    let (tables, traced) = both(read, Tracer::builder(), |tracer, clock| {
        let room = tracer.create::<Room>("room");
        for name in ["desk-10", "desk-2", "desk-2"] {
            room.create::<Desk>(name).push_state(Work::Draft);
        }
        clock.advance(1.0);
        room.set(Pile, 2.0);
        room.event(Bell::Ring);
        room.push_state(Work::Draft);
        clock.advance(1.0);
        room.push_state(Mood::Calm);
        tracer.create::<Room>("attic").push_state(Mood::Calm);
        clock.advance(1.0);
    });
    assert_same(&tables, &traced.paje());
    let outline = "trace
  attic
    Mood
  room
    Mood
    Bell
    Pile
    desk-2
    desk-2
    desk-10";
    assert_eq!(tables.outline(None).join("\n"), outline);
}

fn data_and_sizes_are_arguments(read: Reader) {
    let (tables, traced) = both(read, Tracer::builder(), |tracer, _| {
        tracer.rank(1).run(|| (early(), late(), send(0, 7, 1024)));
        tracer.rank(0).run(|| recv(1, 7));
    });
    assert_same(&tables, &traced.paje());
    let page = ["ink=0.1", "number=4611686018427387904", "offset=-3", "title=\"é\"\n<b>"];
    assert_eq!(arguments(&tables, "early"), page);
    assert_eq!(arguments(&tables, "late"), ["score=0.25"]);
    assert_eq!(arguments(&tables, "MPI_Send"), ["Size=1024"]);
    let ends = ["Size=1024", "Tag=7", "To=rank-0", "From=rank-1", "Size=1024", "Tag=7"];
    assert_eq!(arguments(&tables, "PTP"), ends);
}

fn handles_give_arguments_too(read: Reader) {
    #[derive(instr_core::LinkType)]
    struct Memo;
    let (tables, _) = both(read, Tracer::builder(), |tracer, _| {
        let [one, other] = ["one", "other"].map(|name| tracer.create::<Room>(name));
        one.with(fields!(page = 1)).start_state(Work::Draft, 9);
        one.with(fields!(volume = 0.5)).event(Bell::Ring);
        one.with(fields!(about = "lunch")).start_link(Memo, 1);
        other.at(1.0).with(fields!(is_read = true)).end_link(Memo, 1);
        one.at(2.0).with(fields!(words = 300)).end_state::<Work>(9);
    });
    assert_eq!(arguments(&tables, "Draft"), ["page=1", "words=300"]);
    assert_eq!(arguments(&tables, "Ring"), ["volume=0.5"]);
    assert_eq!(arguments(&tables, "Memo"), ["To=other", "about=lunch", "From=one", "is_read=true"]);
}

/// All at time 0, and each arrow's end comes before its start.
fn a_crowded_instant_keeps_its_arrows_and_nests_nothing(read: Reader) {
    let (tables, traced) = both(read, Tracer::builder(), |tracer, _| {
        for tag in 0..600 {
            tracer.rank(1).run(|| send(0, tag, 8));
            tracer.rank(0).run(|| recv(1, tag));
            tracer.rank(0).event(Bell::Ring);
        }
    });
    assert_same(&tables, &traced.paje());
    assert_eq!(tables.flows.len(), 600);
    assert!(tables.slices.values().all(|slice| slice.depth <= 1));
}

fn limits_are_reported_and_spoil_nothing_else(read: Reader) {
    let (tables, traced) = both(read, Tracer::builder(), |tracer, clock| {
        let room = tracer.create::<Room>("room");
        for second in 0..1200 {
            clock.set(f64::from(second));
            if second < 600 { room.push_state(Work::Draft) } else { room.pop_state::<Work>() }
        }
        clock.set(1e12);
        room.event(Bell::Ring);
    });
    let states = tables.slices_named("Draft");
    assert_eq!(states.len(), 500);
    assert!(states.iter().all(|state| state.start + state.end == 1_199_000_000_000));
    assert_eq!(tables.slices_named("Ring")[0].start, i64::MAX - 1);
    let note = traced.finding(ProblemKind::PerfettoLimit);
    assert!(note.to_string().contains("500 levels") && note.to_string().contains("292 years"));
    assert_eq!(note.count(), 101);
}

fn random_programs(read: Reader, cases: u32) {
    let seen = std::cell::Cell::new([0; 3]);
    instr_tests::for_random(cases, &program::any_program(), |program| {
        let scratch = Scratch::new();
        let traced = drive::trace_with(Tracer::builder().perfetto(scratch.join("run")), &program);
        let tables = read(&scratch.join("run"));
        assert_same(&tables, &traced.paje());
        let counts = [tables.slices.len(), tables.flows.len(), tables.samples.len()];
        seen.set(std::array::from_fn(|kind| seen.get()[kind] + counts[kind]));
        Ok(())
    });
    assert!(seen.get().iter().all(|&count| count >= cases as usize), "{seen:?}");
}

macro_rules! with_both_readers {
    ($($case:ident),*) => {
        mod decoded {
            $(#[test]
            fn $case() {
                super::$case(crate::decoder::read);
            })*
        }

        mod shared {
            $(#[test]
            #[ignore = "needs Perfetto's trace processor"]
            fn $case() {
                super::$case(crate::processor::read);
            })*
        }
    };
}

with_both_readers!(
    tracks_follow_the_containers_in_order,
    data_and_sizes_are_arguments,
    handles_give_arguments_too,
    a_crowded_instant_keeps_its_arrows_and_nests_nothing,
    limits_are_reported_and_spoil_nothing_else
);

#[test]
fn random_programs_are_decoded() {
    random_programs(decoder::read, 100);
}

#[test]
#[ignore = "needs Perfetto's trace processor"]
fn shared_random_programs() {
    random_programs(processor::read, 8);
}

#[test]
fn options_choose_sizes_and_locations() {
    let builder = Tracer::builder().option("tracing/smpi/display-sizes", "no");
    let builder = builder.option("tracing/call-location", "yes");
    let (tables, traced) = both(decoder::read, builder, |tracer, _| {
        tracer.rank(0).run(|| send(1, 0, 8));
        tracer.rank(1).run(|| recv(0, 0));
    });
    assert_same(&tables, &traced.paje());
    let names: Vec<_> = tables.slices_named("MPI_Send")[0].arguments.keys().collect();
    assert_eq!(names, ["Fname", "Lnumber"]);
}

#[test]
fn a_simulation_gives_the_same_bytes_in_whichever_order_its_containers_ran() {
    let [first, second] = [["a", "b"], ["b", "a"]].map(|names| {
        let scratch = Scratch::new();
        Traced::simulation(Tracer::builder().perfetto(scratch.join("run")), |tracer, _| {
            for name in names {
                let room = tracer.create::<Room>(name);
                room.set(&tracer.variable::<Room>(name, "#000000"), 1.0);
                room.run(early);
            }
        });
        std::fs::read(scratch.join("run")).unwrap()
    });
    assert_eq!(first, second);
}
