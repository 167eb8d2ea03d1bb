//! The cluster that the flags and a machine file describe.

use std::fmt;
use std::num::NonZero;

use serde::Serialize;

use crate::replay::Link;
use crate::units::quantity::{Bandwidth, Latency, Speed};

/// Nodes that each have a full-duplex link to one switch, and a core for each of their ranks.
#[derive(Clone, Debug, Serialize)]
pub struct Cluster {
    #[serde(rename = "flops_per_second")]
    pub speed: Speed,
    #[serde(rename = "bytes_per_second")]
    pub bandwidth: Bandwidth,
    #[serde(rename = "latency_seconds")]
    pub latency: Latency,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ranks_per_node: Option<NonZero<u32>>,
    /// The machine file, and the link between nodes that it has measured.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub machine: Option<String>,
    #[serde(skip)]
    pub measured_link: Option<Link>,
    #[serde(skip)]
    pub within_node: Option<Link>,
}

impl Cluster {
    fn cores(&self) -> u32 {
        self.ranks_per_node.map_or(1, NonZero::get)
    }

    pub(super) fn hosts(&self, ranks: u32) -> Vec<String> {
        (0..ranks).map(|rank| format!("node{}", rank / self.cores())).collect()
    }

    pub(super) fn platform(&self, ranks: u32) -> String {
        let (speed, bandwidth, latency) = (self.speed.0, self.bandwidth.0, self.latency.0);
        let (last, cores) = ((ranks - 1) / self.cores(), self.cores().min(ranks));
        // A message within a node crosses only this link.
        let (inner_bandwidth, inner_latency) = match &self.within_node {
            Some(link) => (link.bandwidth, 2.0 * link.latency),
            None if cores > 1 => (bandwidth.max(10e9), 2.0 * latency.min(150e-9)),
            None => (1e9, 1e-6),
        };
        format!(
            r#"<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="cluster" prefix="node" suffix="" radical="0-{last}" speed="{speed:e}f" core="{cores}"
           bw="{bandwidth:e}Bps" lat="{latency:e}s" sharing_policy="SPLITDUPLEX"
           loopback_bw="{inner_bandwidth:e}Bps" loopback_lat="{inner_latency:e}s"/>
</platform>
"#
        )
    }

    /// The options that replace what SimGrid assumes of TCP over Ethernet by the measured link.
    pub(super) fn settings(&self) -> Vec<String> {
        let Some(link) = &self.measured_link else { return Vec::new() };
        // SimGrid's factors are steps, so there are four for each doubling of the size.
        let size_at = |step: f64| (step / 4.0).exp2() as u64;
        let factors = (16..120).map(|step| {
            let bytes = size_at(f64::from(step) + 0.5);
            let factor = bytes as f64 / link.bandwidth / link.cost(bytes).transfer;
            let from = if step == 16 { 0 } else { size_at(step.into()) };
            format!("{from}:{:.4}", factor.clamp(1e-4, 1e4))
        });
        let eager_limit = link.eager_limit.min(i32::MAX as u64);
        vec![
            format!("smpi/bw-factor:{}", Vec::from_iter(factors).join(";")),
            "smpi/lat-factor:0:1".into(),
            "network/crosstraffic:0".into(),
            "network/TCP-gamma:0".into(),
            format!("smpi/async-small-thresh:{eager_limit}"),
            format!("smpi/send-is-detached-thresh:{eager_limit}"),
        ]
    }
}

impl fmt::Display for Cluster {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { speed, bandwidth, latency, .. } = self;
        write!(formatter, "{speed} hosts with links of {bandwidth} and {latency}")?;
        self.ranks_per_node.iter().try_for_each(|ranks| write!(formatter, ", {ranks} to a node"))
    }
}
