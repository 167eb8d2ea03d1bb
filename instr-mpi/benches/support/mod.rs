//! What the benchmarks share.

#[allow(dead_code)]
#[path = "../../tests/mpi/harness.rs"]
pub mod harness;

/// Whether the command line asks for a short run.
pub fn is_quick() -> bool {
    std::env::args().any(|argument| argument == "--quick")
}

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values = Vec::from_iter(values);
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// What `pingpong.c` has measured, in nanoseconds a message.
pub struct PingPong {
    pub direct: f64,
    pub traced: f64,
}

impl PingPong {
    pub fn read(output: &str) -> Self {
        let line = output.lines().find_map(|line| line.strip_prefix("nanoseconds "));
        let (direct, traced) = line.and_then(|line| line.split_once(' ')).expect(output);
        Self { direct: direct.parse().unwrap(), traced: traced.parse().unwrap() }
    }
}
