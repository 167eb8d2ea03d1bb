//! `hotpath`, which keeps histograms and no timeline. Its locks and channels are wrappers.

use std::sync::{Mutex, mpsc};

use hotpath::{Format, HotpathGuardBuilder, measure};
use instr_benches::Run;
use instr_benches::echo::Connection;
use instr_benches::scenarios::{Annotated, Scenario, yield_times};

struct Measured;

impl Annotated for Measured {
    #[inline(never)]
    #[measure]
    fn function(a: u32, b: u32, c: u32) -> u32 {
        a ^ b ^ c
    }

    #[measure]
    async fn ready(a: u32, b: u32, c: u32) -> u32 {
        a ^ b ^ c
    }

    // Only with this key does it look at each poll.
    #[measure(future = true)]
    async fn yielding(times: u64) {
        yield_times(times).await;
    }

    #[measure]
    async fn handle(connection: &mut Connection) {
        connection.echo().await;
    }

    fn counter() -> impl Fn() + Sync {
        let count = hotpath::mutex!(Mutex::new(0_u64));
        move || *count.lock().unwrap() += 1
    }

    fn channel() -> (impl Fn(u32) + Send, impl Fn() -> u32 + Send) {
        let (sender, receiver) = hotpath::channel!(mpsc::channel::<u32>());
        (move |value| sender.send(value).unwrap(), move || receiver.recv().unwrap())
    }
}

pub fn run(scenario: Scenario, calls: u64) -> Run {
    let builder = HotpathGuardBuilder::new("main").format(Format::Json).report("all");
    let guard = builder.output_path("report.json").build();
    let run = scenario.run::<Measured>(calls).finish(|| drop(guard));

    let rounds = scenario.rounds(calls);
    let expected = match scenario {
        Scenario::FreeLock => format!("\"count\":{rounds},"),
        Scenario::ContendedLock => format!("\"count\":{},", 2 * rounds),
        Scenario::FreeChannel => format!("\"received_count\":{rounds},"),
        Scenario::BlockingChannel => format!("\"received_count\":{},", 2 * rounds),
        Scenario::FurtherPoll => format!("\"total_polls\":{},", rounds + 1),
        _ => format!("\"calls\":{},", scenario.annotated_calls(calls)),
    };
    let report = std::fs::read_to_string("report.json").expect("the report is there");
    assert!(report.contains(&expected), "the report lacks {expected}\n{report}");
    run
}
