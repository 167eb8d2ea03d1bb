//! Functions that have the same name are different states.
#![allow(clippy::unused_self, reason = "only the names of the methods matter")]

use instr_core::{SimClock, Tracer, capture, mpi_call, scope, state};
use instr_tests::{PajeDump, Scratch};

struct Db;
struct Cache;
struct Queue<T>(T);

#[state]
impl Db {
    fn get(&self) {}
}

impl Cache {
    #[state]
    fn get(&self) {
        Db.get();
    }
}

#[state("get")]
fn get_by_name() {}

#[state("get")]
fn get_by_name_again() {}

fn names(work: impl FnOnce()) -> Vec<String> {
    capture(work).1.state_names().into_iter().map(String::from).collect()
}

#[test]
fn methods_are_told_apart_by_their_types() {
    assert_eq!(names(|| Cache.get()), ["Cache::get", "Db::get"]);
}

#[test]
fn a_name_stays_where_its_namesakes_are_not_called() {
    assert_eq!(names(|| Db.get()), ["get"]);
}

#[test]
fn equal_names_that_are_written_out_are_one_state() {
    assert_eq!(names(|| _ = (get_by_name(), get_by_name_again())), ["get", "get"]);
    assert_eq!(names(|| _ = (get_by_name(), Db.get())), ["get", "Db::get"]);
}

#[test]
fn a_scope_is_apart_from_the_function_that_it_is_named_like() {
    #[state]
    fn arrange() {
        drop(scope!("arrange"));
    }

    let function = "a_scope_is_apart_from_the_function_that_it_is_named_like::arrange";
    assert_eq!(names(arrange), [function, "arrange"]);
}

macro_rules! store {
    () => {
        pub mod store {
            #[instr_core::state]
            pub fn open() {}
        }
    };
}

mod disk {
    store!();
}

mod memory {
    store!();

    #[instr_core::state]
    pub async fn open() {}
}

#[test]
fn functions_get_as_much_of_their_path_as_it_takes() {
    let open_all = || {
        disk::store::open();
        memory::store::open();
        let context = &mut std::task::Context::from_waker(std::task::Waker::noop());
        assert!(std::pin::pin!(memory::open()).poll(context).is_ready());
    };
    let full = |module| format!("attributes::namesakes::{module}::store::open");
    assert_eq!(names(open_all), [full("disk"), full("memory"), "memory::open".into()]);
}

trait Input {
    fn reset(&self);
}

trait Output {
    fn reset(&self);
}

#[state]
impl Input for Db {
    fn reset(&self) {}
}

#[state]
impl Output for Db {
    fn reset(&self) {}
}

#[state]
impl Input for fn() -> u8 {
    fn reset(&self) {}
}

#[state]
impl Queue<String> {
    fn reset(&self) {}
}

#[state]
impl Queue<u8> {
    fn reset(&self) {}
}

#[state]
impl<T> Queue<T> {
    fn peek_first(&self) -> &T {
        &self.0
    }
}

#[test]
fn traits_and_type_arguments_tell_methods_apart() {
    let reset_all = || {
        Input::reset(&Db);
        Output::reset(&Db);
        Input::reset(&((|| 0) as fn() -> u8));
        Queue(String::new()).reset();
        Queue(0_u8).reset();
    };
    let expected = [
        "<Db as Input>::reset",
        "<Db as Output>::reset",
        "fn() -> u8::reset",
        "Queue<String>::reset",
        "Queue<u8>::reset",
    ];
    assert_eq!(names(reset_all), expected);
}

#[test]
fn a_generic_function_is_one_state() {
    assert_eq!(names(|| _ = (Queue(1).peek_first(), Queue("").peek_first())), ["peek_first"; 2]);
}

#[test]
fn operations_are_apart_unless_their_name_is_mpis() {
    struct Db;
    struct Cache;

    impl Db {
        #[mpi_call(op = "MPI_Barrier")]
        fn meet() {}
        #[mpi_call]
        fn mpi_barrier() {}
    }
    impl Cache {
        #[mpi_call(op = "MPI_Barrier")]
        fn meet() {}
        #[mpi_call]
        fn mpi_barrier() {}
    }

    let all = || _ = (Db::meet(), Cache::meet(), Db::mpi_barrier(), Cache::mpi_barrier());
    assert_eq!(names(all), ["Db::meet", "Cache::meet", "mpi_barrier", "mpi_barrier"]);
}

/// The states of a Paje file, which the journal must give again.
fn written(filter: &str, work: impl FnOnce(&Tracer)) -> Vec<String> {
    let scratch = Scratch::new();
    let builder = Tracer::builder().clock(SimClock::new()).paje(scratch.join("run.trace"));
    let tracer = builder.filter(filter).option("tracing/keep-journal", "yes").start().unwrap();
    work(&tracer);
    let journal = tracer.finish().unwrap().files()[1].clone();
    let again = Scratch::new();
    instr_core::recover_into(journal, again.path()).unwrap();
    assert_eq!(again.read("run.trace"), scratch.read("run.trace"));
    let states = PajeDump::of(scratch.join("run.trace")).states();
    let mut names: Vec<_> = states.into_iter().map(|state| state.value).collect();
    names.sort();
    names
}

#[test]
fn all_ranks_of_a_file_agree_on_the_names() {
    let on_two_ranks = |tracer: &Tracer| {
        tracer.rank(0).run(|| Db.get());
        tracer.rank(1).run(|| Cache.get());
    };
    assert_eq!(written("on", on_two_ranks), ["Cache::get", "Db::get", "Db::get"]);
    assert_eq!(written("on", |tracer| tracer.rank(0).run(|| Db.get())), ["get"]);
}

#[test]
fn a_filter_takes_the_short_name_or_the_long_one() {
    let both = |tracer: &Tracer| tracer.rank(0).run(|| Cache.get());
    assert_eq!(written("get=off", both), [""; 0]);
    assert_eq!(written("Db::get=off", both), ["get"]);
}
