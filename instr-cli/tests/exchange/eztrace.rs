//! An archive that EZTrace writes of a real run.

use std::collections::BTreeMap;
use std::fs;

use instr_tests::{Scratch, Tool};

use crate::otf2::print;
use crate::{assert_fails, instr, rows, summary};

#[test]
fn it_has_the_calls_that_otf2_print_lists_and_the_planted_waits() {
    let scratch = Scratch::new();
    scratch.write("app.c", include_str!("late_sender.c"));
    let run = |line: &str| {
        let (program, arguments) = line.split_once(' ').unwrap();
        let tool = Tool::new(program).args(arguments.split(' ')).in_folder(scratch.path());
        tool.env("OMPI_MCA_mpi_yield_when_idle", "1").succeed()
    };
    run("mpicc.openmpi app.c -o app");
    run("mpirun.openmpi --allow-run-as-root --oversubscribe -n 2 eztrace -t openmpi ./app");
    let summary = summary(&scratch, "app_trace");
    assert_eq!((&summary["repairs"], &summary["complete"]), (&0.into(), &true.into()));

    let mut listed = BTreeMap::<_, u64>::new();
    let (events, _) = print(&scratch.join("app_trace/eztrace_log.otf2"));
    for event in events.iter().filter(|event| event.kind == "ENTER") {
        *listed.entry(event.attributes.split('"').nth(1).unwrap()).or_default() += 1;
    }
    let listed = Vec::from_iter(listed.iter().map(|(name, calls)| format!("{name} {calls}")));
    assert_eq!(rows(&summary["states"], &["state", "calls"]), listed);

    let traffic = [
        "collective rank-0 800",
        "collective rank-1 800",
        "message rank-0 80",
        "message rank-1 160",
    ];
    assert_eq!(rows(&summary["traffic"], &["kind", "from", "bytes"]), traffic);
    let mut waits = summary["waits"].clone();
    let is_planted = |wait: &serde_json::Value| {
        wait["kind"] == "late_sender" && wait["seconds"].as_f64() > Some(0.5)
    };
    waits.as_array_mut().unwrap().retain(is_planted);
    assert_eq!(rows(&waits, &["container", "cause"]), ["rank-0 rank-1", "rank-1 rank-0"]);

    // EZTrace's definitions don't count the events, so only the file itself shows that some are gone.
    let file = scratch.join("app_trace/eztrace_log/0.evt");
    let whole = fs::read(&file).unwrap();
    let (chunk_header, ending) = (&whole[..18], &whole[whole.len() - 2..]);
    fs::write(&file, [chunk_header, ending].concat()).unwrap();
    assert_fails(&instr(&scratch, "check app_trace").run(), "0.evt is damaged: it has 0 of ");
}
