//! What the command writes for other programs: JSON, CSV and folded stacks.

use std::collections::BTreeSet;
use std::task::{Context, Waker};

use expect_test::expect_file;
use instr_cli::__private::{ContentionKind, FindingKind, NoteKind, TrafficKind, WaitName};
use instr_core::platform::Host;
use instr_core::{SimClock, Tracer, mpi_call, state};
use instr_tests::{Scratch, Tool, Traced, calls};
use instr_trace::model::WaitKind;
use serde_json::{Value, json};

#[mpi_call(state = "MPI_Recv")]
fn receive(src: usize, clock: &SimClock, delay: f64) {
    clock.advance(delay);
}

#[state(time = 0.0, end_time = seconds)]
fn work(seconds: f64) {}

/// A run in which no table of a summary is empty.
fn run(delay: f64) -> Traced {
    Traced::simulated_ranks(Tracer::builder(), |tracer, clock| {
        let host = tracer.zone("zone").host("host", 1e9, 1);
        let busy = host.usage(1e9, None);
        host.set(&tracer.variable::<Host>("jobs", "#d62728"), delay);
        let [sender, receiver] = [0, 1].map(|rank| tracer.rank(rank));
        sender.run(|| work(delay));
        receiver.run(|| receive(0, clock, delay));
        sender.run(|| calls::send(1, 0, 8));
        // So that some time is outside all states.
        clock.advance(1.0);
        sender.run(|| calls::send(1, 0, 8));
        receiver.run(|| receive(0, clock, 0.0));
        tracer.mark("phase", "done");
        busy.end();
    })
}

/// A run that ends while a rank waits for a message.
fn hung_run() -> Traced {
    Traced::simulation(Tracer::builder(), |tracer, _| {
        let [sender, receiver] = [0, 1].map(|rank| tracer.rank(rank));
        sender.run(|| calls::send(1, 5, 8));
        let mut call = Box::pin(receiver.run_async(receive_for_ever(0)));
        assert!(call.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_pending());
        std::mem::forget(call);
    })
}

#[mpi_call(state = "MPI_Recv")]
async fn receive_for_ever(src: usize) {
    std::future::pending::<()>().await;
}

/// A task that blocks its thread and is woken, and one that is only polled once.
fn run_with_tasks() -> String {
    #[state]
    async fn blocking(polls: u32) {
        std::thread::sleep(std::time::Duration::from_millis(20));
        for _ in 1..polls {
            tokio::task::yield_now().await;
        }
    }
    #[state]
    async fn brief() {}

    let scratch = Scratch::new();
    let builder = Tracer::builder().paje(scratch.join("a.trace")).option("tracing/waits", "yes");
    let tracer = builder.start().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    let server = tracer.create::<Server>("server");
    runtime.block_on(server.run_async(blocking(2)));
    runtime.block_on(server.run_async(brief()));
    tracer.finish().unwrap();
    scratch.read("a.trace")
}

#[derive(instr_core::ContainerType)]
struct Server;

/// The header of the readers' tests followed by `records`, with `;` for a line break.
fn trace(records: &str) -> String {
    format!("{}{}\n", include_str!("../reading/header.trace"), records.replace("; ", "\n"))
}

/// Two calls with places, as a real MPI run has them. The second has no debug information.
const CALLS_WITH_PLACES: &str = "%EventDef PajeDefineEntityValue 22; % Alias string; \
    % Type string; % Name string; % Color color; % INSTR_Site string; % INSTR_Line string; \
    % INSTR_File string; % INSTR_Function string; %EndEventDef; \
    %EventDef PajePopState 23; % Time date; % Type string; % Container string; \
    % INSTR_Site int; %EndEventDef; 3 INSTR_NOTE 0 INSTR_NOTE; \
    22 n1 INSTR_NOTE n1 1,1,1 1 12 halo.c exchange; 22 n2 INSTR_NOTE n2 1,1,1 2 0 \"\" solve; \
    12 1 S a x; 23 2 S a 1; 12 3 S a x; 23 4 S a 2";

/// `a` waits for `b` twice: while both are in a state, and while neither is.
const WAITS_OF_THREADS: &str = "%EventDef PajePopState 23; % Time date; % Type string; \
    % Container string; % INSTR_Wait string; %EndEventDef; 2 w P WAIT; \
    12 0 S a x; 12 0 S b x; 12 0 w a lock; 13 1 S b; 23 1 w a thread/b/1; 13 1 S a; \
    12 2 w a wait; 23 3 w a thread/b/3";

fn instr(scratch: &Scratch, line: &str) -> String {
    let instr = Tool::new(env!("CARGO_BIN_EXE_instr")).args(line.split(' '));
    instr.in_folder(scratch.path()).succeed().stdout
}

/// A key that may be null has a second line.
fn add_keys(path: &str, value: &Value, keys: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(fields) => {
            return fields
                .iter()
                .for_each(|(key, value)| add_keys(&format!("{path}.{key}"), value, keys));
        }
        Value::Array(items) => {
            return items.iter().for_each(|item| add_keys(&format!("{path}[]"), item, keys));
        }
        _ if path.ends_with(" .version") => &value.to_string(),
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(number) if number.is_u64() => "integer",
        Value::Number(_) => "number",
        Value::String(_) => "text",
    };
    keys.insert(format!("{path}: {kind}\n"));
}

fn kinds() -> [(&'static str, Value); 5] {
    use {ContentionKind as C, FindingKind as F, NoteKind as N};
    #[rustfmt::skip]
    let kinds = [
        ("findings", json!([
            F::Wait, F::Communication, F::Imbalance, F::CriticalPath, F::State, F::Traffic,
            F::Resource, F::Variable, F::Event, F::Contents, F::Duration, F::Container,
            F::Incomplete, F::TagMismatch, F::CommunicatorMismatch, F::CollectiveMismatch,
            F::BlockingPoll, F::Deadlock, F::OutsideMpi, F::Delay, F::Idle, F::Lock, F::Cores,
        ])),
        ("contention", json!([C::Lock, C::Imbalance, C::Exclusive, C::Idle, C::Join, C::Handoff])),
        ("notes", json!([
            N::BackwardMessages, N::UnmatchedCollectives, N::InferredCollectives,
            N::OverlappingStates, N::PartialCallTree, N::TimeUnit,
        ])),
        ("waits", json!(WaitKind::ALL.map(WaitName))),
        ("traffic", json!([TrafficKind::Message, TrafficKind::Collective, TrafficKind::OneSided, TrafficKind::File])),
    ];
    kinds
}

#[test]
fn the_json_keys_are_those_listed() {
    let [Traced { scratch, .. }, second] = [1.0, 2.0].map(run);
    scratch.write("second.trace", &second.paje_text());
    scratch.write("hung.trace", &hung_run().paje_text());
    scratch.write("tasks.trace", &run_with_tasks());
    scratch.write("no-sizes.trace", include_str!("../samples/mpi-ring.trace"));
    scratch.write("no-ranks.trace", include_str!("../samples/actors.trace"));
    scratch.write("no-calls.trace", include_str!("../samples/platform.trace"));
    let categories = "1 s P speed 1,1,1; 1 pa P pa 1,1,1; 1 pb P pb 1,1,1; 1 ba T ba 1,1,1; \
                      1 bb T bb 1,1,1; 8 0 s a 4; 8 0 pa a 1; 8 1 pb a 2";
    scratch.write("categories.trace", &trace(categories));
    scratch.write("sites.trace", &trace(CALLS_WITH_PLACES));
    scratch.write("threads.trace", &trace(WAITS_OF_THREADS));
    scratch.write("platform.xml", include_str!("../../../examples/platform.xml"));
    let mut keys = BTreeSet::new();
    for (name, arguments) in [
        ("summary", "run.trace"),
        ("summary", "hung.trace"),
        ("diff", "hung.trace hung.trace"),
        ("summary", "categories.trace"),
        ("summary", "sites.trace"),
        ("summary", "tasks.trace"),
        ("summary", "threads.trace"),
        ("summary", "no-sizes.trace"),
        ("summary", "no-ranks.trace"),
        ("summary", "no-calls.trace"),
        ("diff", "run.trace second.trace"),
        ("diff", "no-sizes.trace no-sizes.trace"),
        ("diff", "run.trace second.trace --against run.trace second.trace --fail-above 5%"),
        ("summary", "run.trace second.trace"),
        ("predict", "run.ti"),
        ("predict", "run.ti --platform platform.xml"),
    ] {
        let printed = instr(&scratch, &format!("{name} --json {arguments}"));
        let is_of_several = name == "summary" && arguments.contains(' ');
        let name = if is_of_several { "summary of several" } else { name };
        add_keys(&format!("{name} "), &serde_json::from_str(&printed).unwrap(), &mut keys);
    }
    for (list, kinds) in kinds() {
        let kinds = kinds.as_array().unwrap().iter();
        keys.extend(kinds.map(|kind| format!("{list}[].kind may be {kind}\n")));
    }
    expect_file!["json.txt"].assert_eq(&keys.into_iter().collect::<String>());
}

#[test]
fn csv_and_folded_stacks_are_as_listed() {
    let records = "6 0 t T a thread; 8 0 V a 1.5; 12 1 S a outer; 18 2 S a inner 64 note; \
                   15 2 L 0 m a k; 16 3 L 0 m b k; 13 3 S a; 17 3 E b mark; 13 4 S a";
    let scratch = Scratch::new();
    scratch.write("t", &trace(records));
    for (name, listing) in
        [("t.csv", expect_file!["csv.txt"]), ("t.folded", expect_file!["folded.txt"])]
    {
        instr(&scratch, &format!("convert t {name}"));
        listing.assert_eq(&scratch.read(name));
    }
}
