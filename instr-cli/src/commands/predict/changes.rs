//! What the command line asks to change: each flag's values, and all their combinations.

use std::collections::BTreeMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::str::FromStr;

use serde::{Serialize, Serializer};

use crate::units::quantity::{Bandwidth, Latency, List, Speed};

#[derive(clap::Args)]
pub struct Flags {
    /// Make a state this many times as fast, as in solve=2 or solve=1.5,2,4; may be repeated
    #[arg(long, value_name = "STATE=FACTOR")]
    faster: Vec<Faster>,
    /// The number of cores that the recorded threads share. With a network model, it is per node
    #[arg(long, value_name = "COUNT", value_delimiter = ',')]
    cores: Vec<NonZero<u32>>,
    /// The speed of a core, in f, Mf, Gf or Tf (flop/s). 1Gf stands for the traced cores
    #[arg(long)]
    speed: Vec<List<Speed>>,
    /// The bandwidth of a link, in MBps or GBps (bytes/s), or Mbps or Gbps (bits/s)
    #[arg(long)]
    bandwidth: Vec<List<Bandwidth>>,
    /// The latency of a link, in ns, us, ms or s. With +, it is added to the measured latency. A message crosses two links
    #[arg(long, value_name = "TIME")]
    latency: Vec<List<LatencyChange>>,
    /// How many ranks share a node and its link
    #[arg(long, value_name = "COUNT", value_delimiter = ',')]
    ranks_per_node: Vec<NonZero<u32>>,
    /// A machine file from `instr calibrate`, which other flags override; may be repeated
    #[arg(long, value_name = "FILE")]
    pub machine: Vec<PathBuf>,
}

#[derive(Clone)]
struct Faster {
    state: String,
    factors: Vec<f64>,
}

impl FromStr for Faster {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (state, factors) =
            text.rsplit_once('=').ok_or("expected STATE=FACTOR, as in solve=2")?;
        let factor = |text: &str| {
            let number = text.trim().trim_end_matches('x').parse().ok();
            let number = number.filter(|factor: &f64| *factor >= 1e-9);
            number.ok_or(format!("`{text}` is no factor; 2 halves the time, and 0.5 doubles it"))
        };
        Ok(Self {
            state: state.into(),
            factors: factors.split(',').map(factor).collect::<Result<_, _>>()?,
        })
    }
}

#[derive(Clone, Copy)]
enum LatencyChange {
    Replace(Latency),
    Add(Latency),
}

impl FromStr for LatencyChange {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.trim_start().strip_prefix('+') {
            Some(added) => added.parse().map(Self::Add),
            None => text.parse().map(Self::Replace),
        }
    }
}

/// One combination. What is `None` stays as the machine file has it, or else as it was measured.
#[derive(Clone, Default, Serialize)]
pub struct Changes {
    pub faster: BTreeMap<String, f64>,
    pub cores: Option<NonZero<u32>>,
    #[serde(rename = "flops_per_second")]
    pub speed: Option<Speed>,
    #[serde(rename = "bytes_per_second")]
    pub bandwidth: Option<Bandwidth>,
    #[serde(rename = "latency_seconds")]
    pub latency: Option<Latency>,
    #[serde(rename = "added_latency_seconds")]
    pub added_latency: Option<Latency>,
    pub ranks_per_node: Option<NonZero<u32>>,
    #[serde(serialize_with = "as_text")]
    pub machine: Option<PathBuf>,
}

fn as_text<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(serializer)
}

/// Each of `all` with each of `values`, if there are any.
fn vary<T: Clone>(all: &mut Vec<Changes>, values: &[T], set: impl Fn(&mut Changes, T)) {
    let with = |changes: &Changes, value: &T| {
        let mut changes = changes.clone();
        set(&mut changes, value.clone());
        changes
    };
    if !values.is_empty() {
        *all = all.iter().flat_map(|it| values.iter().map(|value| with(it, value))).collect();
    }
}

impl Flags {
    pub fn combinations(&self) -> Vec<Changes> {
        let mut all = vec![Changes::default()];
        vary(&mut all, &self.machine, |it, path| it.machine = Some(path));
        let mut factors = BTreeMap::<&String, Vec<f64>>::new();
        self.faster.iter().for_each(|it| factors.entry(&it.state).or_default().extend(&it.factors));
        for (state, factors) in factors {
            vary(&mut all, &factors, |it, factor| _ = it.faster.insert(state.clone(), factor));
        }
        vary(&mut all, &self.ranks_per_node, |it, count| it.ranks_per_node = Some(count));
        vary(&mut all, &self.cores, |it, count| it.cores = Some(count));
        vary(&mut all, &List::join(&self.speed), |it, speed| it.speed = Some(speed));
        vary(&mut all, &List::join(&self.bandwidth), |it, rate| it.bandwidth = Some(rate));
        vary(&mut all, &List::join(&self.latency), |it, latency| match latency {
            LatencyChange::Replace(latency) => it.latency = Some(latency),
            LatencyChange::Add(latency) => it.added_latency = Some(latency),
        });
        all
    }
}

impl Changes {
    /// Whether a model takes the place of the measured network.
    pub fn replaces_network(&self) -> bool {
        let Self { machine, bandwidth, latency, ranks_per_node, .. } = self;
        machine.is_some() || bandwidth.is_some() || latency.is_some() || ranks_per_node.is_some()
    }

    /// The name and the value of each change.
    pub fn columns(&self) -> Vec<(String, String)> {
        fn column(name: &str, value: Option<impl ToString>) -> Option<(String, String)> {
            Some((name.into(), value?.to_string()))
        }
        let faster =
            self.faster.iter().map(|(state, factor)| (state.clone(), format!("{factor}x")));
        let others = [
            column("ranks per node", self.ranks_per_node),
            column("cores", self.cores),
            column("speed", self.speed),
            column("bandwidth", self.bandwidth),
            column("latency", self.latency),
            column("latency", self.added_latency.map(|added| format!("+{added}"))),
        ];
        let machine = column("machine", self.machine.as_ref().map(|path| path.display()));
        machine.into_iter().chain(faster).chain(others.into_iter().flatten()).collect()
    }
}
