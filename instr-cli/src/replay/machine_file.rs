//! The file that describes a machine, as `instr calibrate` writes it and people edit it.

use std::fmt::{self, Formatter};
use std::num::NonZero;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, ensure};
use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::{Link, MessageCost, USUAL_EAGER_LIMIT};
use crate::units::quantity::{Bandwidth, Latency, Speed};

pub struct MachineFile {
    pub speed: Option<Speed>,
    pub ranks_per_node: Option<NonZero<u32>>,
    pub between_nodes: Link,
    pub within_node: Option<Link>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MachineText {
    speed: Option<Text<Speed>>,
    ranks_per_node: Option<NonZero<u32>>,
    between_nodes: LinkText,
    within_node: Option<LinkText>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LinkText {
    latency: Text<Latency>,
    bandwidth: Text<Bandwidth>,
    eager_limit: Option<u64>,
    #[serde(default)]
    sizes: Vec<SizeText>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SizeText {
    bytes: u64,
    bandwidth: Option<Text<Bandwidth>>,
    send: Option<Text<Latency>>,
    receive: Option<Text<Latency>>,
}

/// A quantity with its unit, as on the command line.
struct Text<T>(T);

impl<'de, T: FromStr<Err = String>> Deserialize<'de> for Text<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(D::Error::custom)
    }
}

impl LinkText {
    fn link(self) -> anyhow::Result<Link> {
        let mut link = Link::new(self.latency.0.0, self.bandwidth.0.0);
        link.eager_limit = self.eager_limit.unwrap_or(link.eager_limit);
        for SizeText { bytes, bandwidth, send, receive } in self.sizes {
            let [send, receive] = [send, receive].map(|time| time.map_or(0.0, |it| it.0.0));
            let bandwidth = bandwidth.map_or(link.bandwidth, |it| it.0.0.min(link.bandwidth));
            let transfer = (bytes as f64 / bandwidth).max(send.max(receive) - 2.0 * link.latency);
            ensure!(link.sizes.iter().all(|size| size.0 != bytes), "it has {bytes} bytes twice");
            link.sizes.push((bytes, MessageCost { transfer, send, receive }));
        }
        link.sizes.sort_by_key(|size| size.0);
        Ok(link)
    }
}

impl MachineFile {
    /// How a file starts that `instr calibrate` has written.
    pub const HEADER: &str = "# A machine for `instr predict --machine`";

    pub fn least_eager_limit(&self) -> u64 {
        let within_node = self.within_node.as_ref().map_or(USUAL_EAGER_LIMIT, |it| it.eager_limit);
        within_node.min(self.between_nodes.eager_limit)
    }

    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = || {
            let text: MachineText = toml::from_str(&std::fs::read_to_string(path)?)?;
            anyhow::Ok(Self {
                speed: text.speed.map(|it| it.0),
                ranks_per_node: text.ranks_per_node,
                between_nodes: text.between_nodes.link().context("in [between_nodes]")?,
                within_node: (text.within_node.map(LinkText::link).transpose())
                    .context("in [within_node]")?,
            })
        };
        read().with_context(|| format!("cannot read the machine {}", path.display()))
    }
}

impl fmt::Display for MachineFile {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        writeln!(
            out,
            "{}.\n\
             # A message takes 2 * latency + bytes / bandwidth, since it crosses two links.\n\
             # `send` and `receive` are the parts of that time in which it keeps a CPU busy.\n\
             # No size gets more than the link's own `bandwidth`.\n\
             # From `eager_limit` bytes on, a send waits for its receive.\n\n\
             # 1Gf stands for the cores that the trace was recorded on.\n\
             speed = \"{}\"\n\
             ranks_per_node = {}",
            Self::HEADER,
            self.speed.unwrap_or(Speed::MEASURED),
            self.ranks_per_node.map_or(1, NonZero::get),
        )?;
        write_link(out, "between_nodes", &self.between_nodes)?;
        self.within_node.iter().try_for_each(|link| write_link(out, "within_node", link))
    }
}

fn write_link(out: &mut Formatter<'_>, name: &str, link: &Link) -> fmt::Result {
    let (latency, bandwidth) =
        (Latency(link.latency).rounded(), Bandwidth(link.bandwidth).rounded());
    writeln!(out, "\n[{name}]\nlatency = \"{latency}\"\nbandwidth = \"{bandwidth}\"")?;
    writeln!(out, "eager_limit = {}\nsizes = [", link.eager_limit)?;
    for &(bytes, MessageCost { transfer, send, receive }) in &link.sizes {
        let [send, receive] = [send, receive].map(|time| Latency(time).rounded());
        write!(out, "  {{ bytes = {bytes}, send = \"{send}\", receive = \"{receive}\"")?;
        if bytes > 0 && transfer > 0.0 {
            write!(out, ", bandwidth = \"{}\"", Bandwidth(bytes as f64 / transfer).rounded())?;
        }
        writeln!(out, " }},")?;
    }
    writeln!(out, "]")
}
