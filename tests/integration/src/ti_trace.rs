//! The lines of a TI trace, and the checks on them that SimGrid does not make.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use crate::scratch::{folder_of, read_text};

/// The id of the datatype `MPI_BYTE`.
const BYTE: u64 = 6;

/// A TI trace: the actions of each rank.
#[derive(Debug)]
pub struct TiTrace {
    by_rank: Vec<Vec<Action>>,
}

/// A line of a TI trace without its rank. It displays as written: `send 1 0 1024 6`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Action {
    /// The first word, such as `send`.
    pub name: String,
    /// The other words.
    pub args: Vec<String>,
}

/// A message between two world ranks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Message {
    /// The sender.
    pub from: usize,
    /// The receiver.
    pub to: usize,
    /// Its size.
    pub bytes: u64,
}

/// Sender, receiver and tag: what SimGrid matches messages and waits by.
type Key = (usize, usize, u64);

impl TiTrace {
    /// Reads the files that `index` lists, from its folder: one for each rank, or one in all.
    ///
    /// # Panics
    ///
    /// If a file is missing or malformed, or holds a line that SimGrid would never run.
    pub fn read(index: impl AsRef<Path>) -> Self {
        let (folder, listing) = (folder_of(index.as_ref()), read_text(index.as_ref()));
        let file_per_rank = listing.lines().count() > 1;
        let mut by_rank = Vec::new();
        for (position, file) in listing.lines().enumerate() {
            let text = read_text(&folder.join(file));
            assert!(text.ends_with('\n'), "SimGrid drops the unterminated last line of {file}");
            for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
                let (rank, action) =
                    parse_line(line).unwrap_or_else(|| panic!("bad line in {file}: `{line}`"));
                assert!(
                    !file_per_rank || rank == position,
                    "another rank's line in {file}: `{line}`"
                );
                by_rank.resize_with(by_rank.len().max(rank + 1), Vec::new);
                by_rank[rank].push(action);
            }
        }
        Self { by_rank }
    }

    /// The highest rank plus one.
    pub fn ranks(&self) -> usize {
        self.by_rank.len()
    }

    /// The actions of `rank`, in order.
    pub fn actions(&self, rank: usize) -> &[Action] {
        &self.by_rank[rank]
    }

    /// The actions of `rank` as text, without the measured lines, which differ from run to run.
    pub fn lines_without_compute(&self, rank: usize) -> Vec<String> {
        let kept = self
            .actions(rank)
            .iter()
            .filter(|action| !["compute", "sleep"].contains(&&*action.name));
        kept.map(Action::to_string).collect()
    }

    /// The point-to-point messages, sorted. Those of lowered collectives are among them.
    ///
    /// # Panics
    ///
    /// Unless every send has a receive of the same size in bytes, and every request exactly one
    /// wait. SimGrid says nothing of a small message that is lost, or of a wait with a wrong key.
    pub fn paired_messages(&self) -> Vec<Message> {
        let mut sent = BTreeMap::<Key, Vec<u64>>::new();
        let mut received = sent.clone();
        for (rank, actions) in self.by_rank.iter().enumerate() {
            assert_requests_are_waited(rank, actions);
            for action in actions {
                let side = match action.name.as_str() {
                    "send" | "isend" => &mut sent,
                    "recv" | "irecv" => &mut received,
                    _ => continue,
                };
                assert_eq!(action.number(3), BYTE, "the datatype of `{rank} {action}`");
                side.entry(action.key(rank)).or_default().push(action.number(2));
            }
        }
        for key in sent.keys().chain(received.keys()) {
            assert_eq!(sent.get(key), received.get(key), "sizes sent and received by {key:?}");
        }

        let mut messages = Vec::new();
        for ((from, to, _), sizes) in sent {
            messages.extend(sizes.into_iter().map(|bytes| Message { from, to, bytes }));
        }
        messages.sort();
        messages
    }
}

impl Action {
    /// The argument at `position`, from 0.
    ///
    /// # Panics
    ///
    /// Unless it is a plain integer, 0 or above.
    pub fn number(&self, position: usize) -> u64 {
        let number = self.args.get(position).and_then(|arg| arg.parse().ok());
        number.unwrap_or_else(|| panic!("`{self}` needs an integer as argument {position}"))
    }

    /// The key of a send, a receive or a wait made by `rank`.
    fn key(&self, rank: usize) -> Key {
        let peer = |position| self.number(position) as usize;
        match self.name.as_str() {
            "send" | "isend" => (rank, peer(0), self.number(1)),
            "recv" | "irecv" => (peer(0), rank, self.number(1)),
            _ => (peer(0), peer(1), self.number(2)),
        }
    }
}

impl fmt::Display for Action {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        self.args.iter().try_for_each(|arg| write!(f, " {arg}"))
    }
}

fn parse_line(line: &str) -> Option<(usize, Action)> {
    let mut words = line.split_ascii_whitespace().map(str::to_owned);
    let written_rank = words.next()?;
    let rank: usize = written_rank.parse().ok()?;
    let action = Action { name: words.next()?, args: words.collect() };
    // SimGrid compares ranks as text, so `00` is not rank 0.
    (rank.to_string() == written_rank).then_some((rank, action))
}

fn assert_requests_are_waited(rank: usize, actions: &[Action]) {
    let mut pending = Vec::new();
    for action in actions {
        match action.name.as_str() {
            "isend" | "irecv" => pending.push(action.key(rank)),
            "wait" => {
                let found = pending.iter().position(|key| *key == action.key(rank));
                pending.remove(found.unwrap_or_else(|| panic!("`{rank} {action}` has no request")));
            }
            _ => {}
        }
    }
    assert!(pending.is_empty(), "rank {rank} never waits for {pending:?}");
}
