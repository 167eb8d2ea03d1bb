//! One line of a TI trace, checked as far as SimGrid would crash on it without saying where.

use std::iter::repeat;
use std::str::SplitWhitespace;

use anyhow::{Context, bail, ensure};

use crate::input::excerpt;

/// An action of SimGrid's own replayer.
#[derive(Debug)]
pub struct BuiltInAction {
    pub name: &'static str,
    /// The state that shows it.
    pub state: Option<&'static str>,
    /// What it needs at least.
    arguments: &'static [&'static str],
}

const fn call(
    name: &'static str,
    state: &'static str,
    arguments: &'static [&'static str],
) -> BuiltInAction {
    BuiltInAction { name, state: Some(state), arguments }
}

const fn plain(name: &'static str, arguments: &'static [&'static str]) -> BuiltInAction {
    BuiltInAction { name, state: None, arguments }
}

const KNOWN: [BuiltInAction; 31] = [
    plain("compute", &["FLOPS"]),
    call("send", "MPI_Send", &["DST", "TAG", "COUNT"]),
    call("isend", "MPI_Isend", &["DST", "TAG", "COUNT"]),
    call("recv", "MPI_Recv", &["SRC", "TAG", "COUNT"]),
    call("irecv", "MPI_Irecv", &["SRC", "TAG", "COUNT"]),
    call("wait", "MPI_Wait", &["SRC", "DST", "TAG"]),
    call("test", "MPI_Test", &["SRC", "DST", "TAG"]),
    call("waitall", "MPI_Waitall", &[]),
    call("sendRecv", "MPI_Sendrecv", &["COUNT", "DST", "COUNT", "SRC"]),
    call("barrier", "MPI_Barrier", &[]),
    call("bcast", "MPI_Bcast", &["COUNT"]),
    call("reduce", "MPI_Reduce", &["COUNT", "FLOPS"]),
    call("allreduce", "MPI_Allreduce", &["COUNT", "FLOPS"]),
    call("scan", "MPI_Scan", &["COUNT", "FLOPS"]),
    call("exscan", "MPI_Exscan", &["COUNT", "FLOPS"]),
    call("gather", "MPI_Gather", &["COUNT", "COUNT"]),
    call("scatter", "MPI_Scatter", &["COUNT", "COUNT"]),
    call("allgather", "MPI_Allgather", &["COUNT", "COUNT"]),
    call("alltoall", "MPI_Alltoall", &["COUNT", "COUNT"]),
    call("gatherv", "MPI_Gatherv", &["COUNT", "COUNTS"]),
    call("scatterv", "MPI_Scatterv", &["COUNTS", "COUNT"]),
    call("allgatherv", "MPI_Allgatherv", &["COUNT", "COUNTS"]),
    call("alltoallv", "MPI_Alltoallv", &["TOTAL", "COUNTS", "TOTAL", "COUNTS"]),
    call("reducescatter", "MPI_Reduce_scatter", &["COUNTS", "FLOPS"]),
    plain("sleep", &["SECONDS"]),
    plain("init", &[]),
    plain("finalize", &[]),
    plain("comm_size", &[]),
    plain("comm_split", &[]),
    plain("comm_dup", &[]),
    plain("location", &[]),
];

const OF_2017: &str = "a trace in the dialect of 2017 can't be replayed";

#[derive(Debug)]
pub struct Action<'a> {
    pub rank: u32,
    pub name: &'a str,
    /// The line after the rank.
    pub text: &'a str,
    /// `None` for an action of the user's own.
    pub known: Option<&'static BuiltInAction>,
    arguments: SplitWhitespace<'a>,
}

impl<'a> Action<'a> {
    /// `None` unless `line` starts with a rank and a word.
    pub fn parse(line: &'a str) -> Option<Self> {
        let (rank, text) = line.split_once(char::is_whitespace)?;
        let (rank, text) = (rank.parse().ok()?, text.trim_start());
        let mut arguments = text.split_whitespace();
        let name = arguments.next()?;
        let known = KNOWN.iter().find(|known| known.name == name);
        Some(Self { rank, name, text, known, arguments })
    }

    pub fn arguments(&self) -> SplitWhitespace<'a> {
        self.arguments.clone()
    }

    /// Checks that no count of a collective or a `sendRecv` would wrap in SimGrid.
    pub fn check_counts(&self, most: u64) -> anyhow::Result<()> {
        let Some(known) = self.known.filter(|known| !known.arguments.contains(&"TAG")) else {
            return Ok(());
        };
        // The arguments after a list of counts are counts too, or small.
        let kinds = known.arguments.iter().copied().chain(repeat("COUNT"));
        let has_counts = known.arguments.iter().any(|it| it.starts_with("COUNT"));
        for (word, kind) in self.arguments().zip(kinds).filter(|_| has_counts) {
            let is_count = kind.starts_with("COUNT") && known.name != "reducescatter";
            ensure!(
                !(is_count && word.parse().is_ok_and(|count: f64| count > most as f64)),
                "SimGrid can't replay `{}` with the count {}",
                known.name,
                excerpt(word)
            );
        }
        Ok(())
    }

    /// Checks it for SimGrid's own replayer, and returns the highest rank that it names.
    pub fn check(&self) -> anyhow::Result<u32> {
        let name = excerpt(self.name);
        let Some(known) = self.known else {
            match KNOWN.iter().find(|known| known.name.eq_ignore_ascii_case(self.name)) {
                Some(known) => bail!("SimGrid spells `{name}` as `{}`; {OF_2017}", known.name),
                None => bail!("SimGrid has no action `{name}`; one of your own needs --replayer"),
            }
        };
        let (mut words, mut highest) = (self.arguments.clone(), self.rank);
        for &argument in known.arguments {
            let word = words.next().with_context(|| {
                let form = format!("expected `RANK {name} {}`", known.arguments.join(" "));
                if known.arguments.contains(&"TAG") { format!("{form}; {OF_2017}") } else { form }
            })?;
            let number = word.parse::<f64>().ok().filter(|number| number.is_finite());
            let shown = || format!("the {argument} of `{name}` is `{}`", excerpt(word));
            let number = number.with_context(|| format!("{}, which is no number", shown()))?;
            match argument {
                // Negative ones are wildcards.
                "SRC" | "DST" => highest = highest.max(number as u32),
                "FLOPS" | "SECONDS" => ensure!(number >= 0.0, "{}, which is negative", shown()),
                // A receive may leave its size to the message.
                "COUNT" if matches!(known.name, "send" | "isend") => {
                    ensure!(number >= 0.0, "{}, which is negative", shown())
                }
                _ => {}
            }
        }
        if matches!(known.name, "bcast" | "reduce" | "gather" | "scatter") {
            highest = highest.max(words.next().and_then(|root| root.parse().ok()).unwrap_or(0));
        }
        Ok(highest)
    }
}
