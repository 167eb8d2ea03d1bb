//! Random programs, against a model that applies the definitions to what it knows of each call.
//! A run is read from its journal, from its Paje file, and as another writer would have written it.

use std::collections::BTreeMap;

use instr_cli::__private::{Summary, WaitName};
use instr_core::Tracer;
use instr_tests::{Traced, for_random};
use instr_trace::model::WaitKind;
use proptest::collection::vec;
use proptest::prelude::*;

use crate::program::*;
use crate::what_if::replayed;
use crate::{instr, json, stretches, summary_of, waits};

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
    Renamed,
    /// A request that is tested once a second, with sleeps in between.
    Polled,
    /// The rank is idle, and only runs when the message is delivered.
    Delivered,
}

/// Only instr's own files tell these from other calls.
const OWN_RECEIVES: &[Receive] = &[
    Receive::Blocking,
    Receive::Request,
    Receive::Probed,
    Receive::Renamed,
    Receive::Polled,
    Receive::Delivered,
];

fn action(receives: &'static [Receive]) -> impl Strategy<Value = Action> {
    use WaitKind::*;
    let receive = prop::sample::select(receives);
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
    /// The state that its time counts for.
    state: &'static str,
    /// Whether the rank is in no `run` before it.
    follows_idling: bool,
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
    /// The members of each barrier and allreduce, and when they leave it.
    synchronisations: Vec<(Vec<usize>, i32)>,
}

impl Model {
    /// The rank's next call, which goes on until `ready` if that is later than now.
    fn call(
        &mut self,
        rank: usize,
        (state, ready): (&'static str, i32),
        make: impl Fn(Until<'_>) + 'static,
    ) -> (i32, i32) {
        let (enter, exit) = (self.now[rank], ready.max(self.now[rank]) + self.latency);
        self.calls[rank].push(Call {
            enter,
            exit,
            state,
            follows_idling: false,
            make: Box::new(make),
        });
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
                self.call(rank, ("work", self.now[rank] + seconds), work);
            }
            Action::Message { from, hop, rendezvous, isend: starts, receive } => {
                let (to, sent) = ((from + hop) % RANKS, self.now[from]);
                let (posted, blocked) = match receive {
                    Receive::Blocking => {
                        let (enter, _) =
                            self.call(to, ("MPI_RECV", sent), move |it| recv(it, from));
                        (enter, enter)
                    }
                    Receive::Request => {
                        let (posted, _) =
                            self.call(to, ("mpi_irecv", 0), move |it| irecv(it, from, 1));
                        (posted, self.call(to, ("MPI_Wait", sent), |it| wait(it, 1)).0)
                    }
                    Receive::Renamed => {
                        let (enter, _) = self.call(to, ("take", sent), move |it| take(it, from));
                        (enter, enter)
                    }
                    Receive::Polled => {
                        let (posted, blocked) =
                            self.call(to, ("mpi_irecv", 0), move |it| irecv(it, from, 1));
                        while self.now[to] < sent {
                            self.call(to, ("MPI_Test", 0), |it| _ = poll(it, 1, false));
                            self.call(to, ("sleeping", self.now[to] + 1), nap);
                        }
                        self.call(to, ("MPI_Test", 0), |it| _ = poll(it, 1, true));
                        (posted, blocked)
                    }
                    Receive::Delivered => {
                        let blocked = self.now[to];
                        self.now[to] = blocked.max(sent);
                        let (enter, _) = self.call(to, ("MPI_RECV", 0), move |it| recv(it, from));
                        self.calls[to].last_mut().unwrap().follows_idling = true;
                        (enter, blocked)
                    }
                    Receive::Probed => {
                        let (blocked, _) = self.call(to, ("MPI_Mprobe", sent), mprobe);
                        (self.call(to, ("MPI_Mrecv", 0), move |it| mrecv(it, from)).0, blocked)
                    }
                };
                self.wait(WaitKind::LateSender, (to, blocked), (from, sent));
                let ready = if rendezvous { posted } else { 0 };
                let (enter, exit) = if starts {
                    self.call(from, ("MPI_Isend", 0), move |it| isend(it, to, 1));
                    self.call(from, ("MPI_Wait", ready), |it| wait(it, 1))
                } else {
                    self.call(from, ("MPI_Send", ready), move |it| send(it, to))
                };
                if posted <= exit {
                    self.wait(WaitKind::LateReceiver, (from, enter), (to, posted));
                }
            }
            Action::Collective { kind, absent, root } => {
                let members: Vec<_> = (0..RANKS).filter(|&rank| rank != absent).collect();
                let entries = self.now;
                let last = members.iter().copied().min_by_key(|&rank| -entries[rank]).unwrap();
                if matches!(kind, WaitKind::WaitAtBarrier | WaitKind::WaitAtNxn) {
                    self.synchronisations.push((members.clone(), entries[last] + self.latency));
                }
                for &rank in &members {
                    let cause = match kind {
                        WaitKind::LateBroadcast => members[root],
                        WaitKind::EarlyReduce if rank != members[root] => rank,
                        _ => last,
                    };
                    let state = match kind {
                        WaitKind::WaitAtBarrier => "MPI_Barrier",
                        WaitKind::LateBroadcast => "MPI_Bcast",
                        WaitKind::EarlyReduce => "MPI_Reduce",
                        _ => "MPI_Allreduce",
                    };
                    let group = Group((RANKS - absent) as u64, members.clone());
                    self.call(rank, (state, entries[cause]), move |until| match kind {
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
            *sums
                .entry(format!("{}: rank-{rank} <- rank-{cause}", WaitName(*kind)))
                .or_default() += until - from;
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
            let work = self.calls[rank].iter().filter(|call| call.state == "work");
            worked += work.map(|it| (it.exit.min(end) - it.enter.max(start)).max(0)).sum::<i32>();
            let Some(wait) = wait else { return (rows, worked.into()) };
            (rank, end) = (wait.cause, start);
        }
    }

    /// For each rank and state, the waiting that it causes. It is worked out second by second.
    fn delays(&self) -> BTreeMap<(String, String), f64> {
        let mut order: Vec<_> = (0..self.waits.len()).collect();
        order.sort_by_key(|&index| (self.waits[index].until, index));
        // What later waits pass on to each second of a rank's waiting.
        let mut passed_on: BTreeMap<(usize, i32), f64> = BTreeMap::new();
        let mut delays = BTreeMap::new();
        for (turn, &index) in order.iter().enumerate().rev() {
            let Waited { rank, cause, from, until, .. } = self.waits[index];
            let cost: f64 =
                (from..until).map(|it| 1.0 + passed_on.get(&(rank, it)).unwrap_or(&0.0)).sum();
            let earlier = order[..turn].iter().map(|&index| &self.waits[index]);
            let starts = self.last_in_step([rank, cause], until, earlier);
            let mut excess: BTreeMap<Option<&str>, i32> = BTreeMap::new();
            for (actor, start, end, sign) in
                [(cause, starts[1], until, 1), (rank, starts[0], from, -1)]
            {
                (start..end)
                    .for_each(|it| *excess.entry(self.doing(actor, it)).or_default() += sign);
            }
            excess.retain(|_, seconds| *seconds > 0);
            let share = cost / f64::from(excess.values().sum::<i32>());
            for (state, seconds) in excess {
                if let Some(state) = state {
                    let key = (format!("rank-{cause}"), state.to_owned());
                    *delays.entry(key).or_default() += share * f64::from(seconds);
                    continue;
                }
                let waiting = (0..until).rev().filter(|&it| self.doing(cause, it).is_none());
                waiting
                    .take(seconds as usize)
                    .for_each(|it| *passed_on.entry((cause, it)).or_default() += share);
            }
        }
        delays
    }

    /// The state that a rank is in during a second, or `None` if it waits.
    fn doing(&self, rank: usize, second: i32) -> Option<&'static str> {
        let waits =
            self.waits.iter().any(|it| it.rank == rank && (it.from..it.until).contains(&second));
        let call = self.calls[rank].iter().find(|call| (call.enter..call.exit).contains(&second));
        (!waits).then(|| call.unwrap().state)
    }

    /// When each of two ranks left the last collective or wait that they shared before `until`.
    fn last_in_step<'a>(
        &self,
        pair: [usize; 2],
        until: i32,
        earlier: impl Iterator<Item = &'a Waited>,
    ) -> [i32; 2] {
        let is_between = |it: &&Waited| pair == [it.rank, it.cause] || pair == [it.cause, it.rank];
        let waits = earlier
            .filter(is_between)
            .filter(|it| !matches!(it.kind, WaitKind::WaitAtBarrier | WaitKind::WaitAtNxn));
        let shared = self
            .synchronisations
            .iter()
            .filter(|(members, _)| pair.iter().all(|it| members.contains(it)));
        let exits = shared
            .map(|&(_, exit)| exit)
            .filter(|&exit| exit < until || exit == until && self.latency > 0);
        [waits.map(|it| it.until).chain(exits).max().unwrap_or(0); 2]
    }

    fn check_delays(&self, summary: &Summary) -> Result<(), TestCaseError> {
        let rounded = |(key, seconds): (_, f64)| (key, (seconds * 1e6).round());
        let found = summary.delays.iter().map(|row| {
            let state = row.state.as_ref().map_or("", |state| &state.name);
            ((row.container.to_string(), state.to_owned()), row.seconds)
        });
        let expected: BTreeMap<_, _> = self.delays().into_iter().map(rounded).collect();
        prop_assert_eq!(found.map(rounded).collect::<BTreeMap<_, _>>(), expected);
        Ok(())
    }

    fn of(latency: i32, actions: &[Action]) -> Self {
        let mut model = Self { latency, ..Self::default() };
        model.act(&Action::Collective { kind: WaitKind::WaitAtBarrier, absent: RANKS, root: 0 });
        actions.iter().for_each(|action| model.act(action));
        model
    }

    fn run(&self) -> Traced {
        let builder = Tracer::builder().option("tracing/keep-journal", "yes");
        Traced::simulation(builder, |tracer, clock| {
            let ranks: Vec<_> = (0..RANKS).map(|rank| tracer.rank(rank)).collect();
            for (rank, calls) in ranks.iter().zip(&self.calls) {
                for calls in calls.chunk_by(|_, next| !next.follows_idling) {
                    clock.set(f64::from(calls[0].enter));
                    rank.run(|| {
                        calls.iter().for_each(|it| (it.make)(Clock(clock).at(it.enter, it.exit)))
                    });
                }
            }
        })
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
fn waits_delays_and_the_path_are_those_of_the_model() {
    for_random(150, &(0..2, vec(action(OWN_RECEIVES), 0..40)), |(latency, actions)| {
        let model = Model::of(latency, &actions);
        let text = model.run().paje_text();
        let summary = summary_of(&text);
        model.check(&summary)?;
        model.check(&summary_of(&reorder(&text, |_, rank| std::cmp::Reverse(rank.to_owned()))))?;
        for text in [&text, &without_model(&text)] {
            prop_assert!((replayed(text, 1.0) - summary.seconds).abs() < 1e-9);
        }
        let caused: f64 = summary.delays.iter().map(|row| row.seconds).sum();
        let waited: f64 = summary.waits.iter().map(|row| row.seconds).sum();
        prop_assert!((caused - waited).abs() < 1e-6, "{caused} is not {waited}");
        // Where calls take no time, the times alone don't say which collective came before a wait.
        if latency > 0 { model.check_delays(&summary) } else { Ok(()) }
    });
}

#[test]
fn a_journal_its_paje_file_and_a_conversion_of_that_give_the_same_summary() {
    for_random(12, &(0..2, vec(action(OWN_RECEIVES), 0..40)), |(latency, actions)| {
        let run = Model::of(latency, &actions).run();
        let (folder, journal) = (run.scratch.path(), run.report.files()[1].to_str().unwrap());
        instr(folder, &["convert", "run.trace", "copy.trace"]).succeed();
        let [paje, journal, copy] = ["run.trace", journal, "copy.trace"].map(|name| {
            let mut summary = json(instr(folder, &["summary", "--json", name]).succeed());
            (summary["file"], summary["counts"]) = Default::default();
            summary
        });
        prop_assert_eq!(&journal, &paje);
        prop_assert_eq!(&copy, &paje);
        Ok(())
    });
}

#[test]
fn the_waits_of_another_writer_are_inferred_in_any_order_of_the_file() {
    for_random(100, &(0..2, vec(action(&OWN_RECEIVES[..3]), 0..40)), |(latency, actions)| {
        let model = Model::of(latency, &actions);
        let text = without_model(&model.run().paje_text());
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
