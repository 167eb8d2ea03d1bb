//! Sorts numbers on two threads. It writes `sorting.trace`, and the plug-in's table `sorting.csv`.
//!
//! Run it with `cargo run -p instr-plugin-example`.

// Nothing else names the plug-in's crate, and without this it wouldn't be linked.
use instr_plugin_example as _;

use instr_core::{ContainerType, Tracer, state};

#[derive(ContainerType)]
struct Worker;

#[state]
fn scramble(count: u32) -> Vec<u32> {
    (0..count).map(u32::reverse_bits).collect()
}

#[state]
fn median(count: u32) -> u32 {
    let mut numbers = scramble(count);
    numbers.sort_unstable();
    numbers[numbers.len() / 2]
}

fn main() -> Result<(), instr_core::Error> {
    let builder = Tracer::builder().paje("sorting.trace").output("state-times", "sorting.csv");
    let tracer = builder.env().start()?;
    std::thread::scope(|threads| {
        for (name, counts) in [("light", [1000, 2000, 3000]), ("heavy", [10_000, 20_000, 30_000])] {
            let worker = tracer.create::<Worker>(name);
            threads.spawn(move || println!("{name}: {:?}", worker.run(|| counts.map(median))));
        }
    });
    println!("{}", tracer.finish()?);
    Ok(())
}
