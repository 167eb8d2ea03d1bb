//! Clusters, platforms, and the table of predictions.

use serde_json::json;

use crate::{Desk, PLATFORM};

#[test]
fn lists_give_every_combination() {
    let desk = Desk::new();
    desk.write("work.txt", "0 init\n0 compute 3e9\n0 finalize\n");
    let arguments =
        ["work.txt", "--speed", "1Gf,1.5Tf", "--bandwidth", "10Gbps", "--latency=0s,50ns"];
    assert_eq!(
        desk.run(&arguments).stdout,
        "\
Predictions for 1 rank
speed  bandwidth  latency     time  speed-up
  1Gf   1.25GBps       0s   3.00 s      1.00
  1Gf   1.25GBps     50ns   3.00 s      1.00
1.5Tf   1.25GBps       0s  2.00 ms   1500.00
1.5Tf   1.25GBps     50ns  2.00 ms   1500.00
"
    );
    let last = json!({
        "flops_per_second": 1.5e12, "bytes_per_second": 1.25e9, "latency_seconds": 5e-8,
        "seconds": 0.002,
    });
    assert_eq!(desk.json(&arguments)["predictions"][3], last);
}

#[test]
fn units_mean_what_they_mean_in_a_platform_file() {
    let desk = Desk::new();
    for [speed, bandwidth, latency] in [
        ["2.5Gf", "1Gbps", "5us"],
        ["300megaflops", "2MiBps", "1.5ms"],
        ["1e9f", "64Kibps", "0.1m"],
        ["1Tf", "1e3kBps", "700ns"],
    ] {
        let changes = [("1Gf", speed), ("125MBps", bandwidth), ("10us", latency)];
        let platform =
            changes.iter().fold(PLATFORM.into(), |text: String, (old, new)| text.replace(old, new));
        desk.write("platform.xml", &platform);
        assert_eq!(
            desk.seconds(&[
                "app.txt",
                "--speed",
                speed,
                "--bandwidth",
                bandwidth,
                "--latency",
                latency
            ]),
            desk.seconds(&["app.txt", "--platform", "platform.xml"]),
        );
    }
}

#[test]
fn platforms_are_compared_and_find_the_files_beside_them() {
    let desk = Desk::new();
    desk.write("work.txt", "0 init\n0 compute 1e9\n0 finalize\n");
    desk.write("idle.xml", PLATFORM);
    desk.write("a b/load.txt", "0 0.25\n");
    let (head, _) = PLATFORM.split_once("<!--").unwrap();
    let host = r#"<host id="a" speed="1Gf" speed_file="load.txt"/>"#;
    desk.write(
        "a b/busy.xml",
        &format!(r#"{head}<zone id="z" routing="Full">{host}</zone></platform>"#),
    );
    assert_eq!(
        desk.json(&["work.txt", "--platform", "idle.xml", "--platform", "a b/busy.xml"]),
        json!({"version": 1, "file": "work.txt", "ranks": 1, "measured_seconds": null,
        "omissions": [], "predictions": [
            {"platform": "idle.xml", "seconds": 1.0},
            {"platform": "a b/busy.xml", "seconds": 4.0},
        ]})
    );
}

#[test]
fn a_hostfile_places_the_ranks() {
    let desk = Desk::new();
    desk.write(
        "work.txt",
        "0 init\n0 compute 1e9\n0 finalize\n1 init\n1 compute 1e9\n1 finalize\n",
    );
    desk.write("platform.xml", PLATFORM);
    let arguments = ["work.txt", "--platform", "platform.xml", "--hostfile", "hosts"];
    for (hosts, seconds) in [
        ("node0\nnode1\n", 1.0),
        ("node3:2\nnode1:99999999999\n", 2.0),
        ("# Open MPI's form\nnode0 slots=2 max_slots=4\nnode1\n", 2.0),
        ("node0\tmax-slots=8  slots = 1 # half of it\nnode1#the other\n", 1.0),
    ] {
        desk.write("hosts", hosts);
        assert_eq!(desk.seconds(&arguments), seconds);
    }
    desk.write("hosts", "node0\n");
    let output = desk.run(&arguments);
    assert_eq!(output.stdout, "2.00 s for 2 ranks on platform.xml\n");
    assert!(output.stderr.contains("more ranks than hosts"), "{}", output.stderr);
}

#[test]
fn options_reach_simgrid() {
    let desk = Desk::new();
    let only_the_message = ["app.txt", "--cfg=smpi/simulate-computation:no"];
    assert!((desk.seconds(&only_the_message) - (desk.reference() - 1.0)).abs() < 2e-9);
    let factors = ["--cfg", "smpi/bw-factor:0:1;65472:0.5", "--cfg", "smpi/lat-factor:0:1"];
    let seconds = desk.seconds(&[&only_the_message[..], &factors].concat());
    assert!((seconds - 1e6 / (0.5 * 125e6)).abs() < 1e-4, "{seconds}");
}
