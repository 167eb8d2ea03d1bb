//! Writes one rank's actions. Its rows are merged in their measured order, and their work overlaps.

use std::io::{self, Write};

use instr_trace::collectives::{Algorithms, Part};
use instr_trace::model::{ContainerId, Direction};
use rustc_hash::{FxHashMap, FxHashSet};

use super::partners::{Message, Partners};
use crate::predict::datatype::BYTE;
use crate::replay::{
    Activity, Blocks, GateId, MessageId, Participation, Program, Step, StretchKind,
};
use crate::units::quantity::Speed;

#[derive(Default)]
struct Row {
    /// The measured time of its last step.
    now: f64,
    /// How long it has run and slept.
    busy: f64,
    /// The part of that which is sleep, since its last action.
    slept: f64,
    /// What its current stretch waits for.
    waits: Vec<Message>,
    /// When the last gate of that stretch opened.
    opened: Option<f64>,
    /// Its transfers that are still under way, and how many it has made.
    transfers: (Vec<Message>, usize),
}

struct Writer<'a, W> {
    program: &'a Program,
    partners: &'a Partners,
    rank: u32,
    out: W,
    rows: Vec<Row>,
    /// The busy time that the actions so far amount to.
    written: f64,
    /// The measured time of the latest of them.
    last_action: f64,
    posted: FxHashSet<MessageId>,
    /// The gates whose signals the rank has sent or received.
    signalled: FxHashSet<GateId>,
    /// The messages of its non-blocking collectives.
    started: FxHashMap<GateId, Vec<Message>>,
    /// The sends that no call has completed yet, by tag.
    unfinished: FxHashMap<u32, Message>,
}

pub(super) fn write(
    program: &Program,
    partners: &Partners,
    (rank, rows): (u32, &[ContainerId]),
    out: impl Write,
) -> io::Result<()> {
    let mut writer = Writer {
        program,
        partners,
        rank,
        out,
        rows: rows.iter().map(|_| Row { now: program.start, ..Row::default() }).collect(),
        written: 0.0,
        last_action: program.start,
        posted: FxHashSet::default(),
        signalled: FxHashSet::default(),
        started: FxHashMap::default(),
        unfinished: FxHashMap::default(),
    };
    writeln!(writer.out, "{rank} init")?;
    let incoming =
        partners.transfers_to.get(&rank).into_iter().flatten().filter(|it| it.from != rank);
    incoming.clone().try_for_each(|&transfer| writer.post(transfer))?;

    let mut readers = Vec::from_iter(rows.iter().map(|&row| program.steps.of(row)));
    let mut next: Vec<_> = readers.iter_mut().map(|it| it.next()).collect::<io::Result<_>>()?;
    loop {
        let time_of = |index: usize, step: Step| match step {
            Step::End { time, .. } => time,
            Step::Work { seconds, .. } => writer.rows[index].now + seconds,
            _ => writer.rows[index].now,
        };
        let coming = next.iter().enumerate().filter_map(|(index, step)| Some((index, (*step)?)));
        let earliest = coming.min_by(|a, b| time_of(a.0, a.1).total_cmp(&time_of(b.0, b.1)));
        let Some((index, step)) = earliest else { break };
        writer.step((index, rows[index]), step)?;
        next[index] = readers[index].next()?;
    }

    (0..rows.len()).try_for_each(|index| writer.catch_up(index))?;
    let mut left = Vec::from_iter(writer.unfinished.drain().map(|(_, message)| message));
    left.extend(writer.started.drain().flat_map(|(_, messages)| messages).chain(incoming.copied()));
    left.sort_by_key(|message| (message.tag, message.from, message.to));
    writer.wait(&left)?;
    writeln!(writer.out, "{rank} finalize")
}

impl<W: Write> Writer<'_, W> {
    fn step(&mut self, (index, id): (usize, ContainerId), step: Step) -> io::Result<()> {
        let (partners, rank) = (self.partners, self.rank);
        match step {
            // It was waiting for the rank's other threads.
            Step::Work { seconds, activity: Activity::Blocked, .. }
                if self.last_action > self.rows[index].now =>
            {
                self.rows[index].busy = self.furthest();
                self.rows[index].now += seconds;
            }
            Step::Work { seconds, activity, .. } => {
                let row = &mut self.rows[index];
                row.now += seconds;
                if matches!(activity, Activity::Running | Activity::Blocked) {
                    row.spend(seconds, activity == Activity::Blocked);
                }
            }
            Step::Send { message, .. } => {
                if let Some(&message) = partners.messages.get(&message) {
                    self.start(index, message)?;
                    self.unfinished.insert(message.tag, message);
                }
            }
            // A send that was done before its receive began must not wait for that.
            Step::Complete { message, blocks: Blocks::BySize | Blocks::AsMeasured, .. } => {
                let sent = partners.messages.get(&message);
                self.rows[index].waits.extend(sent.and_then(|it| self.unfinished.remove(&it.tag)));
            }
            Step::Post { message: id, .. } | Step::Receive { message: id, .. } => {
                let Some(&message) = partners.messages.get(&id) else { return Ok(()) };
                if self.posted.insert(id) {
                    self.start(index, message)?;
                }
                if matches!(step, Step::Receive { .. }) {
                    self.rows[index].waits.push(message);
                }
            }
            Step::Transfer { .. } => {
                let (open, count) = &mut self.rows[index].transfers;
                let message = partners.transfers[&id][*count];
                *count += 1;
                if message.to != rank {
                    open.push(message);
                    self.start(index, message)?;
                }
            }
            Step::Arrive { gate, time, .. } if partners.arrivals[&gate] == (time, rank) => {
                let signals = partners.signals.get(&gate).filter(|_| self.signalled.insert(gate));
                for &signal in signals.into_iter().flatten() {
                    self.start(index, signal)?;
                    self.unfinished.insert(signal.tag, signal);
                }
            }
            Step::Await(edge) => {
                let row = &mut self.rows[index];
                let opened = partners.arrivals.get(&edge.gate).map_or(row.now, |last| last.0);
                row.opened = Some(row.opened.map_or(opened, |earlier| earlier.max(opened)));
                let mut signals = partners.signals.get(&edge.gate).into_iter().flatten();
                if let Some(&signal) = signals.find(|it| it.to == rank)
                    && self.signalled.insert(edge.gate)
                {
                    self.start(index, signal)?;
                    self.rows[index].waits.push(signal);
                }
            }
            Step::Join(part) => self.join(index, part)?,
            Step::Leave { done } => {
                self.rows[index].waits.extend(self.started.remove(&done).into_iter().flatten())
            }
            Step::End { time, seconds, kind, .. } => {
                self.end_stretch(index, (time, seconds), kind)?
            }
            _ => {}
        }
        Ok(())
    }

    fn end_stretch(
        &mut self,
        index: usize,
        (time, seconds): (f64, f64),
        kind: StretchKind,
    ) -> io::Result<()> {
        let furthest = self.furthest();
        let row = &mut self.rows[index];
        let (mut waits, opened) = (std::mem::take(&mut row.waits), row.opened.take());
        if kind != StretchKind::OneSided {
            waits.append(&mut row.transfers.0);
        }
        if !waits.is_empty() {
            self.catch_up(index)?;
            self.wait(&waits)?;
        }
        let row = &mut self.rows[index];
        let own = opened.map_or(seconds, |opened| seconds.min(time - opened)).max(0.0);
        match kind {
            StretchKind::Network | StretchKind::OneSided => {}
            StretchKind::Wait if opened.is_some() => row.busy = furthest,
            StretchKind::Copy => row.spend(own, false),
            StretchKind::Local | StretchKind::Wait => row.spend(own, true),
        }
        row.now = time;
        Ok(())
    }

    fn join(&mut self, index: usize, part: Participation) -> io::Result<()> {
        let (program, meeting) = (self.program, &self.partners.collectives[&part.collective]);
        let group = &program.groups[part.group as usize];
        let block = |from, to| program.block(&part, from, to);
        let plan = program.plan(&part, &block);
        let (own, tag, me) = (self.rank, meeting.tag, part.member as usize);
        let messages = |parts: Vec<Part>| -> Vec<Message> {
            let message = |Part { direction, peer, bytes }| {
                let peer = program.flows[group.members[peer]].rank?.0;
                let (from, to) =
                    if direction == Direction::Send { (own, peer) } else { (peer, own) };
                Some(Message { from, to, tag, bytes })
            };
            parts.into_iter().filter_map(message).collect()
        };
        // A fence ends the transfers before it.
        self.catch_up(index)?;
        let transfers = std::mem::take(&mut self.rows[index].transfers.0);
        self.wait(&transfers)?;
        if !meeting.is_blocking {
            let all = messages(plan.at_once(me, Algorithms::Tuned, meeting.last.1 as usize));
            all.iter().try_for_each(|&message| self.post(message))?;
            self.started.insert(part.done, all);
            return Ok(());
        }
        for round in plan.rounds(me, Algorithms::Tuned).into_iter().map(messages) {
            round.iter().try_for_each(|&message| self.post(message))?;
            self.wait(&round)?;
        }
        Ok(())
    }

    fn furthest(&self) -> f64 {
        self.rows.iter().map(|row| row.busy).fold(0.0, f64::max)
    }

    /// Writes the time by which a row is ahead of the actions so far.
    fn catch_up(&mut self, index: usize) -> io::Result<()> {
        let row = &mut self.rows[index];
        let ahead = (row.busy - self.written).max(0.0);
        let slept = std::mem::take(&mut row.slept).min(ahead);
        self.written += ahead;
        self.last_action = self.last_action.max(row.now);
        for (action, amount) in [("compute", (ahead - slept) * Speed::MEASURED.0), ("sleep", slept)]
        {
            if amount > 0.0 {
                writeln!(self.out, "{} {action} {amount:e}", self.rank)?;
            }
        }
        Ok(())
    }

    fn start(&mut self, index: usize, message: Message) -> io::Result<()> {
        self.catch_up(index)?;
        self.post(message)
    }

    fn post(&mut self, Message { from, to, tag, bytes }: Message) -> io::Result<()> {
        let (action, peer) = if from == self.rank { ("isend", to) } else { ("irecv", from) };
        writeln!(self.out, "{} {action} {peer} {tag} {bytes} {BYTE}", self.rank)
    }

    fn wait(&mut self, messages: &[Message]) -> io::Result<()> {
        let mut messages = messages.iter();
        messages.try_for_each(|Message { from, to, tag, .. }| {
            writeln!(self.out, "{} wait {from} {to} {tag}", self.rank)
        })
    }
}

impl Row {
    fn spend(&mut self, seconds: f64, is_asleep: bool) {
        self.busy += seconds;
        self.slept += if is_asleep { seconds } else { 0.0 };
    }
}
