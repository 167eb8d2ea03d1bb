//! The machine on which a trace is replayed.

use std::ffi::OsString;
use std::fmt;
use std::fs;
use std::iter::repeat_n;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use serde::{Serialize, Serializer};

use super::cluster::Cluster;
use super::lines::for_each_line;
use super::work_dir::WorkDir;
use crate::input::excerpt;

#[derive(Clone, Debug, Serialize)]
#[serde(untagged)]
pub enum Machine {
    Cluster(Cluster),
    /// A platform file of SimGrid's.
    Described {
        #[serde(serialize_with = "as_text")]
        platform: PathBuf,
        #[serde(skip)]
        hostfile: Option<PathBuf>,
    },
}

fn as_text<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

impl Machine {
    /// The text of the user's platform file, if there is one.
    pub(super) fn platform_text(&self) -> anyhow::Result<String> {
        match self {
            Self::Described { platform, .. } => read_platform(platform),
            Self::Cluster(_) => Ok(String::new()),
        }
    }

    /// SimGrid's options for it.
    pub(super) fn settings(&self) -> Vec<String> {
        if let Self::Cluster(cluster) = self { cluster.settings() } else { Vec::new() }
    }

    /// Writes what SimGrid needs for `ranks` ranks, and returns the arguments of `smpirun`.
    pub(super) fn set_up(&self, ranks: u32, work_dir: &WorkDir) -> anyhow::Result<Vec<OsString>> {
        let (platform, hosts) = match self {
            Self::Cluster(cluster) => {
                work_dir.write("cluster.xml", &cluster.platform(ranks))?;
                ("cluster.xml".into(), Some(cluster.hosts(ranks)))
            }
            // It stays where it is, beside the files that it names. `smpirun` quotes this path.
            Self::Described { platform, hostfile } => {
                let hosts = hostfile.as_ref().map(|path| read_hosts(path, ranks as usize));
                (std::path::absolute(platform)?, hosts.transpose()?)
            }
        };
        let mut arguments = vec!["-platform".into(), platform.into()];
        if let Some(hosts) = hosts {
            work_dir.write("hosts", &(hosts.join("\n") + "\n"))?;
            arguments.extend(["-hostfile".into(), "hosts".into()]);
        }
        Ok(arguments)
    }
}

fn read_platform(path: &Path) -> anyhow::Result<String> {
    let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    let marks: [&[u8]; 3] = [b"\xef\xbb\xbf", b"\xff\xfe", b"\xfe\xff"];
    ensure!(
        !marks.iter().any(|mark| bytes.starts_with(mark)),
        "{} starts with a byte-order mark, which SimGrid refuses; save it as plain UTF-8",
        path.display()
    );
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// A hostfile's line without its comment: `HOST`, MPICH's `HOST:COUNT`, or Open MPI's `HOST slots=COUNT`.
fn host_and_count(line: &str) -> Option<(&str, usize)> {
    let has_settings = line.contains('=');
    let (host, settings) =
        line.split_once(char::is_whitespace).filter(|_| has_settings).unwrap_or((line, ""));
    let (host, count) = host.rsplit_once(':').unwrap_or((host, "1"));
    let words = Vec::from_iter(settings.split([' ', '\t', '=']).filter(|word| !word.is_empty()));
    let value_of = |name| Some(words.chunks_exact(2).find(|pair| pair[0] == name)?[1]);
    let count = ["slots", "max_slots", "max-slots"].into_iter().find_map(value_of).unwrap_or(count);
    Some((host.trim_end(), count.trim().parse().ok()?))
}

/// The hosts of the first `ranks` ranks.
fn read_hosts(path: &Path, ranks: usize) -> anyhow::Result<Vec<String>> {
    let mut hosts = Vec::new();
    for_each_line(path, |line| {
        let line = line.split('#').next().unwrap_or_default().trim_end();
        if !line.is_empty() {
            let (host, count) = host_and_count(line).with_context(|| {
                format!("expected HOST, HOST:COUNT or HOST slots=COUNT, found `{}`", excerpt(line))
            })?;
            hosts.extend(repeat_n(host.to_owned(), count.min(ranks - hosts.len())));
        }
        Ok(ControlFlow::Continue(()))
    })?;
    ensure!(!hosts.is_empty(), "{} names no host", path.display());
    Ok(hosts)
}

impl fmt::Display for Machine {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cluster(cluster) => cluster.fmt(formatter),
            Self::Described { platform, .. } => platform.display().fmt(formatter),
        }
    }
}
