//! Random programs, against a model that applies the definitions to what it knows of each call.
//! The file is read as it is written, and in other orders.

use std::collections::BTreeMap;

use instr_cli::__private::{Summary, WaitKind};
use instr_tests::for_random;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::program::*;
use crate::{stretches, summary_of, waits};

const RANKS: usize = 4;

#[derive(Clone, Debug)]
enum Action {
    Work { rank: usize, seconds: i32 },
    Message { from: usize, hop: usize, rendezvous: bool, isend: bool, receive: Receive },
    Collective { kind: WaitKind, absent: usize, root: usize },
}

#[derive(Clone, Copy, Debug)]
enum Receive {
    Blocking,
    Request,
    Probed,
}

fn action() -> impl Strategy<Value = Action> {
    use WaitKind::*;
    let receive = prop::sample::select(&[Receive::Blocking, Receive::Request, Receive::Probed]);
    let kind = prop::sample::select(&[WaitAtBarrier, WaitAtNxn, LateBroadcast, EarlyReduce]);
    prop_oneof![
        3 => (0..RANKS, 1..6).prop_map(|(rank, seconds)| Action::Work { rank, seconds }),
        3 => (0..RANKS, 1..RANKS, any::<[bool; 2]>(), receive).prop_map(
            |(from, hop, [rendezvous, isend], receive)| Action::Message { from, hop, rendezvous, isend, receive }
        ),
        1 => (kind, 0..=RANKS, 0..RANKS - 1).prop_map(|(kind, absent, root)| Action::Collective { kind, absent, root }),
    ]
}

struct Call {
    enter: i32,
    exit: i32,
    is_work: bool,
    make: Box<dyn Fn(Until<'_>)>,
}

struct Waited {
    kind: WaitKind,
    rank: usize,
    cause: usize,
    from: i32,
    until: i32,
}

#[derive(Default)]
struct Model {
    /// What every call takes at least.
    latency: i32,
    now: [i32; RANKS],
    calls: [Vec<Call>; RANKS],
    waits: Vec<Waited>,
}

impl Model {
    /// The rank's next call, which goes on until `ready` if that is later than now.
    fn call(&mut self, rank: usize, ready: i32, make: impl Fn(Until<'_>) + 'static) -> (i32, i32) {
        let (enter, exit) = (self.now[rank], ready.max(self.now[rank]) + self.latency);
        self.calls[rank].push(Call { enter, exit, is_work: false, make: Box::new(make) });
        self.now[rank] = exit;
        (enter, exit)
    }

    fn wait(&mut self, kind: WaitKind, (rank, from): (usize, i32), (cause, until): (usize, i32)) {
        if from < until {
            self.waits.push(Waited { kind, rank, cause, from, until });
        }
    }

    fn act(&mut self, action: &Action) {
        match *action {
            Action::Work { rank, seconds } => {
                self.call(rank, self.now[rank] + seconds, work);
                self.calls[rank].last_mut().unwrap().is_work = true;
            }
            Action::Message { from, hop, rendezvous, isend: starts, receive } => {
                let (to, sent) = ((from + hop) % RANKS, self.now[from]);
                let (posted, blocked) = match receive {
                    Receive::Blocking => {
                        let (enter, _) = self.call(to, sent, move |it| recv(it, from));
                        (enter, enter)
                    }
                    Receive::Request => {
                        let (posted, _) = self.call(to, 0, move |it| irecv(it, from, 1));
                        (posted, self.call(to, sent, |it| wait(it, 1)).0)
                    }
                    Receive::Probed => {
                        let (blocked, _) = self.call(to, sent, mprobe);
                        (self.call(to, 0, move |it| mrecv(it, from)).0, blocked)
                    }
                };
                self.wait(WaitKind::LateSender, (to, blocked), (from, sent));
                let ready = if rendezvous { posted } else { 0 };
                let (enter, exit) = if starts {
                    self.call(from, 0, move |it| isend(it, to, 1));
                    self.call(from, ready, |it| wait(it, 1))
                } else {
                    self.call(from, ready, move |it| send(it, to))
                };
                if posted <= exit {
                    self.wait(WaitKind::LateReceiver, (from, enter), (to, posted));
                }
            }
            Action::Collective { kind, absent, root } => {
                let members: Vec<_> = (0..RANKS).filter(|&rank| rank != absent).collect();
                let entries = self.now;
                let last = members.iter().copied().min_by_key(|&rank| -entries[rank]).unwrap();
                for &rank in &members {
                    let cause = match kind {
                        WaitKind::LateBroadcast => members[root],
                        WaitKind::EarlyReduce if rank != members[root] => rank,
                        _ => last,
                    };
                    let group = Group((RANKS - absent) as u64, members.clone());
                    self.call(rank, entries[cause], move |until| match kind {
                        WaitKind::WaitAtBarrier => barrier(until, &group),
                        WaitKind::LateBroadcast => bcast(until, &group, root),
                        WaitKind::EarlyReduce => reduce(until, &group, root),
                        _ => allreduce(until, &group),
                    });
                    self.wait(kind, (rank, entries[rank]), (cause, entries[cause]));
                }
            }
        }
    }

    fn wait_rows(&self) -> Vec<String> {
        let mut sums: BTreeMap<String, i32> = BTreeMap::new();
        for Waited { kind, rank, cause, from, until } in &self.waits {
            *sums.entry(format!("{kind}: rank-{rank} <- rank-{cause}")).or_default() +=
                until - from;
        }
        sums.into_iter().map(|(key, seconds)| format!("{key} {seconds}")).collect()
    }

    /// The stretches, and their time in `work`.
    fn path(&self) -> (Vec<String>, f64) {
        let mut rank = (0..RANKS).min_by_key(|&rank| -self.now[rank]).unwrap();
        let (mut end, mut rows, mut worked) = (self.now[rank], Vec::new(), 0);
        loop {
            let before = self.waits.iter().filter(|wait| wait.rank == rank && wait.until <= end);
            let wait = before.max_by_key(|wait| wait.until);
            let start = wait.map_or(0, |wait| wait.until);
            if start < end {
                rows.insert(0, format!("rank-{rank} {start}..{end}"));
            }
            let work = self.calls[rank].iter().filter(|call| call.is_work);
            worked += work.map(|it| (it.exit.min(end) - it.enter.max(start)).max(0)).sum::<i32>();
            let Some(wait) = wait else { return (rows, worked.into()) };
            (rank, end) = (wait.cause, start);
        }
    }

    fn check(&self, summary: &Summary) -> Result<(), TestCaseError> {
        prop_assert_eq!(waits(summary), self.wait_rows());
        let states = summary.critical_path.iter().flat_map(|path| &path.states);
        let work = states.filter(|row| row.state.as_ref().is_some_and(|it| &*it.name == "work"));
        prop_assert_eq!((stretches(summary), work.map(|row| row.seconds).sum()), self.path());
        Ok(())
    }
}

/// Sorts the states and links by `key`, which gets whether it is a link, and its container.
fn reorder<K: Ord>(text: &str, key: impl Fn(bool, &str) -> K) -> String {
    let mut events = BTreeMap::new();
    let (mut head, mut records) = (Vec::new(), Vec::new());
    for line in text.lines() {
        let fields: Vec<_> = line.split(' ').collect();
        match (fields[0], events.get(fields[0]).copied()) {
            ("%EventDef", _) => {
                events.insert(fields[2], fields[1]);
                head.push(line);
            }
            (_, Some("PajePushState" | "PajePopState")) => {
                records.push((key(false, fields[3]), line))
            }
            (_, Some("PajeStartLink" | "PajeEndLink")) => {
                records.push((key(true, fields[5]), line))
            }
            (_, Some("PajeDestroyContainer")) => {}
            _ => head.push(line),
        }
    }
    records.sort_by(|a, b| a.0.cmp(&b.0));
    head.into_iter()
        .chain(records.into_iter().map(|(_, line)| line))
        .flat_map(|it| [it, "\n"])
        .collect()
}

#[test]
fn waits_and_the_path_are_those_of_the_model_in_any_order_of_the_file() {
    for_random(150, &(0..2, vec(action(), 0..40)), |(latency, actions)| {
        let mut model = Model { latency, ..Model::default() };
        model.act(&Action::Collective { kind: WaitKind::WaitAtBarrier, absent: RANKS, root: 0 });
        actions.iter().for_each(|action| model.act(action));
        let text = trace(RANKS, |rank, c| {
            model.calls[rank].iter().for_each(|call| (call.make)(c.at(call.enter, call.exit)));
        });
        model.check(&summary_of(&text))?;
        model.check(&summary_of(&reorder(&text, |_, rank| std::cmp::Reverse(rank.to_owned()))))?;
        // Apart from their calls, links only tell those that take time.
        if latency > 0 {
            model.check(&summary_of(&reorder(&text, |is_link, _| is_link)))?;
            model
                .check(&summary_of(&reorder(&text, |is_link, rank| (!is_link, rank.to_owned()))))?;
        }
        Ok(())
    });
}
