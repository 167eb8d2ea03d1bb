//! The OTF2 archives that instr writes, as `otf2-print` and instr itself read them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use instr_tests::{PajeDump, Scratch, Tool, calls};

use crate::program::*;
use crate::runs::{mixed, traced};
use crate::{assert_fails, instr, rows, summary};

/// A line of `otf2-print`.
pub struct Printed {
    pub kind: String,
    pub location: u64,
    pub ticks: u64,
    pub attributes: String,
}

impl Printed {
    /// The first word after `name: `.
    pub fn field(&self, name: &str) -> &str {
        let (_, rest) = self.attributes.split_once(&format!("{name}: ")).unwrap();
        rest.split([' ', ',']).next().unwrap().trim_matches('"')
    }
}

/// The events of an archive, and the warnings about it.
pub fn print(anchor: &Path) -> (Vec<Printed>, String) {
    let output = Tool::new("otf2-print").arg(anchor).succeed();
    let events = output.stdout.lines().filter_map(|line| {
        let mut words = line.split_whitespace();
        let kind = words.next()?.into();
        let (location, ticks) = (words.next()?.parse().ok()?, words.next()?.parse().ok()?);
        Some(Printed { kind, location, ticks, attributes: Vec::from_iter(words).join(" ") })
    });
    (events.collect(), output.stderr)
}

/// Converts `run.trace` to `run.otf2`, which `otf2-print` must accept without a warning.
#[track_caller]
fn export(scratch: &Scratch) -> Vec<Printed> {
    instr(scratch, "convert run.trace run.otf2").succeed();
    let (events, warnings) = print(&scratch.join("run.otf2"));
    assert_eq!(warnings, "");
    events
}

/// Pairs sends and receives as OTF2's readers do, and compares them with `pj_dump`'s links.
#[track_caller]
fn assert_same_messages(scratch: &Scratch, events: &[Printed]) {
    let mut channels = BTreeMap::<_, [Vec<(u64, u64)>; 2]>::new();
    let mut posted = BTreeMap::new();
    for (order, event) in (0..).zip(events) {
        let (own, request) =
            (event.location.to_string(), || (event.location, event.field("Request")));
        let (side, ends, order) = match &*event.kind {
            "MPI_SEND" | "MPI_ISEND" => (0, [own, event.field("Receiver").into()], order),
            "MPI_RECV" => (1, [event.field("Sender").into(), own], order),
            "MPI_IRECV" => (1, [event.field("Sender").into(), own], posted[&request()]),
            "MPI_IRECV_REQUEST" => {
                posted.insert(request(), order);
                continue;
            }
            _ => continue,
        };
        let communicator =
            event.attributes.split("Communicator: ").nth(1).unwrap().split(',').next();
        channels.entry((ends, communicator, event.field("Tag"))).or_default()[side]
            .push((order, event.ticks));
    }
    let mut found = Vec::new();
    for (([from, to], ..), [sends, mut receives]) in channels {
        assert_eq!(sends.len(), receives.len());
        receives.sort();
        found.extend(
            sends
                .iter()
                .zip(receives)
                .map(|(send, receive)| format!("rank-{from} {} rank-{to} {}", send.1, receive.1)),
        );
    }
    let ticks = |seconds: f64| (seconds * 1e9).round();
    let links = PajeDump::of(scratch.join("run.trace")).links();
    let mut expected = Vec::from_iter(
        links
            .iter()
            .map(|it| format!("{} {} {} {}", it.from, ticks(it.start), it.to, ticks(it.end))),
    );
    found.sort();
    expected.sort();
    assert!(!expected.is_empty());
    assert_eq!(found, expected);
}

#[track_caller]
fn assert_same_answers(scratch: &Scratch) {
    let [original, copy] = ["run.trace", "run.otf2"].map(|file| summary(scratch, file));
    let columns: [(_, &[_]); 3] = [
        ("waits", &["kind", "container", "cause", "seconds"]),
        ("traffic", &["kind", "from", "to", "messages", "bytes"]),
        ("states", &["state", "calls", "total_seconds", "self_seconds"]),
    ];
    for (table, columns) in columns {
        assert_eq!(rows(&copy[table], columns), rows(&original[table], columns));
    }
    for key in ["critical_path", "delays", "efficiency", "omissions", "repairs"] {
        assert_eq!(copy[key], original[key], "{key}");
    }
}

#[test]
fn an_export_has_the_messages_and_gives_the_answers_of_its_source() {
    let scratch = traced(3, |builder, _| builder, mixed);
    let events = export(&scratch);
    assert_same_messages(&scratch, &events);
    assert_same_answers(&scratch);

    let [original, copy] = ["run.trace", "run.otf2"].map(|file| {
        let output =
            instr(&scratch, "predict --json --latency +0s,+2s --faster work=4").arg(file).succeed();
        rows(
            &serde_json::from_str::<serde_json::Value>(&output.stdout).unwrap()["predictions"],
            &["seconds"],
        )
    });
    assert_ne!(original[0], original[1]);
    assert_eq!(copy, original);

    let of_kind = |kind: &'static str| events.iter().filter(move |event| event.kind == kind);
    let completed = of_kind("MPI_ISEND_COMPLETE").map(|event| event.ticks / 500_000_000);
    assert_eq!(Vec::from_iter(completed), [9, 16]);
    assert_eq!(of_kind("NON_BLOCKING_COLLECTIVE_COMPLETE").count(), 3);
    let reductions = of_kind("MPI_COLLECTIVE_END").filter(|it| it.field("Operation") == "REDUCE");
    let fields = reductions
        .map(|it| ["Communicator", "Root", "Sent", "Received"].map(|name| it.field(name)));
    let mut fields = Vec::from_iter(fields);
    fields.sort();
    assert_eq!(fields, [["Comm", "0", "8", "0"], ["Comm", "0", "8", "16"]]);
    for command in [
        "check run.otf2",
        "view run.otf2 -o run.html",
        "diff run.trace .",
        "convert run.otf2 copy.trace",
    ] {
        instr(&scratch, command).succeed();
    }
    assert_eq!(PajeDump::of(scratch.join("copy.trace")).links().len(), 5);
}

#[test]
fn every_collective_keeps_its_size() {
    let scratch = traced(
        3,
        |builder, _| builder,
        |rank, clock| {
            let (world, own) = (&Group::world(3), rank as u64 + 1);
            clock.at(0, own as f64).pass();
            clock.at(4, 4).pass();
            calls::scatterv(world, 1, &[1, 2, 4]);
            calls::gather(world, 2, 10);
            calls::gatherv(world, 0, 100 * own);
            calls::allgather(world, 1_000);
            calls::allgatherv(world, 10_000 * own);
            calls::alltoallv(world, &[own, 0, 100_000]);
            calls::reduce_scatter(world, &[1, 1_000_000, 3], 0.0);
            calls::exscan(world, 10_000_000);
            work(clock.at(4, 5));
        },
    );
    export(&scratch);
    assert_same_answers(&scratch);
}

#[test]
fn a_loop_of_tests_keeps_its_wait_while_a_send_is_pending() {
    let scratch = traced(
        2,
        |builder, _| builder,
        |rank, clock| {
            if rank == 0 {
                irecv(clock.at(0, 0), 1, 1);
                isend(clock.at(0, 0), 1, 2);
                (1..5).for_each(|start| _ = poll(clock.at(start, start + 1), 1, start == 4));
                wait(clock.at(5, 6), 2);
            } else {
                recv(clock.at(0, 1), 0);
                send(clock.at(4.5, 5), 0);
            }
        },
    );
    assert_same_messages(&scratch, &export(&scratch));
    assert_eq!(
        rows(&summary(&scratch, "run.otf2")["waits"], &["container", "seconds"]),
        ["rank-0 3.5"]
    );
}

#[test]
fn messages_that_overtake_each_other_stay_paired() {
    let scratch = Scratch::new();
    let records = "4 ML 0 P P MPI_LINK; 6 0 r0 P 0 rank-0; 6 0 r1 P 0 rank-1; 15 1 ML 0 PTP r0 k1; \
        15 2 ML 0 PTP r0 k2; 16 3 ML 0 PTP r1 k2; 16 4 ML 0 PTP r1 k1; 7 5 P r0; 7 5 P r1\n";
    let header = include_str!("../reading/header.trace");
    scratch.write("run.trace", &format!("{header}{}", records.replace("; ", "\n")));
    assert_same_messages(&scratch, &export(&scratch));
}

#[test]
fn every_sample_of_simgrid_is_exported() {
    let samples = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/samples");
    for sample in ["mpi-computing", "mpi-sizes", "mpi-ring", "mpi-grouped", "actors", "platform"] {
        let scratch = Scratch::new();
        fs::copy(samples.join(format!("{sample}.trace")), scratch.join("run.trace")).unwrap();
        let events = export(&scratch);
        if ["mpi-computing", "mpi-sizes", "mpi-ring"].contains(&sample) {
            assert_same_messages(&scratch, &events);
        }
        let [original, copy] = ["run.trace", "run.otf2"].map(|file| summary(&scratch, file));
        let states = |of: &serde_json::Value| rows(&of["states"], &["state", "calls"]);
        assert_eq!((states(&copy), &copy["repairs"]), (states(&original), &0.into()), "{sample}");
    }
}

#[test]
fn threads_events_variables_and_extra_data_come_back() {
    let scratch = Scratch::new();
    let events = r#"[
        {"ph":"X","pid":1,"tid":1,"name":"a","ts":0,"dur":9,"args":{"n":-1,"x":0.5,"s":"é"}},
        {"ph":"i","pid":1,"tid":2,"name":"mark","ts":3},
        {"ph":"s","pid":1,"tid":1,"name":"flow","id":1,"ts":4},
        {"ph":"f","pid":1,"tid":2,"name":"flow","id":1,"ts":5},
        {"ph":"C","pid":1,"name":"heap","ts":6,"args":{"value":7}}]"#;
    scratch.write("run.json", events);
    let warnings = instr(&scratch, "convert run.json run.otf2").succeed().stderr;
    assert!(warnings.contains("it lacks 1 link"), "{warnings}");
    assert_eq!(print(&scratch.join("run.otf2")).1, "");
    let csv = instr(&scratch, "convert run.otf2 -").succeed().stdout;
    for part in [
        ",key,n,x,s\n",
        "STATE,a,0.000000000,0.000009000",
        ",-1,0.5,é\n",
        "event,thread 2,",
        ",heap,7,",
    ] {
        assert!(csv.contains(part), "{part} is not in {csv}");
    }
}

#[test]
fn omissions_travel_with_an_export() {
    let scratch = traced(2, |builder, _| builder, |rank, clock| send(clock.at(0, 1), 1 - rank));
    export(&scratch);
    assert_eq!(rows(&summary(&scratch, "run.otf2")["omissions"], &["kind"]), ["unmatched_calls"]);
}

#[test]
fn an_archive_replaces_an_archive_and_nothing_else() {
    let scratch = traced(3, |builder, _| builder, mixed);
    export(&scratch);
    instr(&scratch, "convert run.trace run.otf2 --to 1").succeed();
    assert!(print(&scratch.join("run.otf2")).0.iter().all(|event| event.ticks <= 1_000_000_000));
    assert_eq!(scratch.entries(), ["run", "run.def", "run.otf2", "run.trace"]);

    for (mine, output) in
        [("run/notes.txt", "run.otf2"), ("app", "app.otf2"), ("lib.def", "lib.otf2")]
    {
        scratch.write(mine, "mine");
        let refused = instr(&scratch, "convert run.trace").arg(output).run();
        assert_fails(&refused, "which exists; choose another name");
        assert_eq!(scratch.read(mine), "mine");
    }
    assert_fails(&instr(&scratch, "convert run.trace new.otf2.gz").run(), "must end in .otf2");
}

#[test]
fn a_missing_library_is_named_with_its_package() {
    let scratch = traced(3, |builder, _| builder, mixed);
    export(&scratch);
    for command in ["summary run.otf2", "convert run.trace new.otf2"] {
        let output = instr(&scratch, command).env("INSTR_OTF2_LIBRARY", "/absent/libotf2.so").run();
        assert_fails(&output, "otf2-tools");
    }
}

#[test]
fn a_cut_missing_or_damaged_file_is_named() {
    let scratch = traced(3, |builder, _| builder, mixed);
    export(&scratch);
    let mut random = fastrand::Rng::with_seed(1);
    for name in ["run/1.evt", "run/1.def", "run.def", "run.otf2"] {
        let (path, check) = (scratch.join(name), || instr(&scratch, "check run.otf2").run());
        let bytes = fs::read(&path).unwrap();
        fs::write(&path, &bytes[..bytes.len() / 2]).unwrap();
        assert_fails(&check(), &format!("{name} is damaged"));
        fs::remove_file(&path).unwrap();
        assert_fails(&check(), name);
        for _ in 0..10 {
            let mut damaged = bytes.clone();
            damaged[random.usize(..bytes.len())] ^= random.u8(1..);
            fs::write(&path, damaged).unwrap();
            let output = check();
            assert!(matches!(output.status.code(), Some(0 | 1)), "{output:?}");
        }
        fs::write(&path, bytes).unwrap();
    }
}

#[test]
fn a_file_of_several_chunks_must_have_the_events_that_its_last_chunk_counts() {
    let scratch = Scratch::new();
    let slice = |step| format!(r#"{{"ph":"X","name":"a","ts":{},"dur":1}}"#, 2 * step);
    scratch.write("run.json", &format!("[{}]", Vec::from_iter((0..15_000).map(slice)).join(",")));
    instr(&scratch, "convert run.json run.otf2").succeed();
    assert_eq!(rows(&summary(&scratch, "run.otf2")["states"], &["state", "calls"]), ["a 15000"]);

    let files = fs::read_dir(scratch.join("run")).unwrap().map(|entry| entry.unwrap().path());
    let file = files.max_by_key(|file| file.metadata().unwrap().len()).unwrap();
    let (mut bytes, last_event) = (fs::read(&file).unwrap(), (256 << 10) + 10);
    bytes[last_event..last_event + 8].copy_from_slice(&20_000_u64.to_ne_bytes());
    fs::write(&file, bytes).unwrap();
    assert_fails(&instr(&scratch, "check run.otf2").run(), "it has more than its 20000 events");
}

#[test]
fn an_anchor_with_a_wild_count_is_refused_before_the_library_sees_it() {
    let scratch = traced(3, |builder, _| builder, mixed);
    export(&scratch);
    let mut anchor = fs::read(scratch.join("run.otf2")).unwrap();
    let creator = anchor.windows(6).position(|text| text == b"instr ").unwrap();
    let count = creator + anchor[creator..].iter().position(|&byte| byte == 0).unwrap() + 2;
    anchor[count..count + 4].fill(0x7f);
    fs::write(scratch.join("run.otf2"), anchor).unwrap();
    assert_fails(&instr(&scratch, "check run.otf2").run(), "claims to have 2139062143 properties");
}

#[test]
fn a_ranks_thread_keeps_its_row_from_the_first_instant() {
    let scratch = Scratch::new();
    let events = r#"[{"ph":"X","pid":"rank-0","tid":"helper","name":"a","ts":0,"dur":9}]"#;
    scratch.write("run.json", events);
    instr(&scratch, "convert run.json run.otf2").succeed();
    let csv = instr(&scratch, "convert run.otf2 -").succeed().stdout;
    assert!(csv.contains("state,helper,rank-0/helper,STATE,a,"), "{csv}");
}
