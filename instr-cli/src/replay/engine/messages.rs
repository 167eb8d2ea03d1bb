//! Messages, and what a model of the network makes of them.

use std::collections::hash_map::Entry;

use instr_trace::model::{ContainerId, WaitKind};

use super::stretch::{Met, Origin};
use super::{Engine, Progress, RunnerId};
use crate::replay::{Blocks, ClassId, Link, MessageCost, MessageId, NetworkModel};

#[derive(Clone, Copy)]
struct Sent {
    time: f64,
    from: ContainerId,
    to: ContainerId,
    bytes: u64,
    /// Whether a model has it wait for its receive.
    is_rendezvous: bool,
    is_synchronous: bool,
}

/// What a model makes of a message.
#[derive(Clone, Copy)]
struct Delivery {
    /// When the receiver can begin to take it, and how long that takes.
    arrival: (f64, f64),
    /// When a sender that waits for it can go on.
    sender_done: f64,
}

#[derive(Default)]
pub(super) struct Message {
    sent: Option<Sent>,
    posted: Option<(f64, ContainerId)>,
    delivery: Option<Delivery>,
    /// The receiver and the sender, if they are blocked on it.
    waiters: [Option<RunnerId>; 2],
    /// How many of its steps have been taken, and how many it has.
    steps: (u8, Option<u8>),
}

impl<'a> Engine<'a> {
    /// Takes a step of a message if `change` gives something, and forgets the message after its last.
    #[inline]
    fn with_message<T>(
        &mut self,
        id: MessageId,
        change: impl FnOnce(&mut Message) -> Option<T>,
    ) -> Option<T> {
        let mut entry = match self.messages.entry(id) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => entry.insert_entry(Message::default()),
        };
        let message = entry.get_mut();
        let result = change(message)?;
        message.steps.0 += 1;
        if Some(message.steps.0) == message.steps.1 {
            entry.remove();
        }
        Some(result)
    }

    fn link_between(&self, ends: [ContainerId; 2], model: &'a NetworkModel) -> &'a Link {
        if self.nodes.is_same(ends) { &model.within_node } else { &model.between_nodes }
    }

    fn deliver(&mut self, sent: Sent, begin: f64, model: &'a NetworkModel) -> Delivery {
        let link = self.link_between([sent.from, sent.to], model);
        let cost = link.cost(sent.bytes);
        let begin = self.nodes.reserve(
            (sent.from, Some(sent.to)),
            begin,
            occupation(link, sent.bytes, cost),
        );
        let arrival = begin + link.time(cost) - cost.receive;
        let answer = if sent.is_synchronous && sent.bytes < link.eager_limit {
            2.0 * link.latency
        } else {
            0.0
        };
        Delivery {
            arrival: (arrival, cost.receive),
            sender_done: (arrival + answer).max(begin + cost.send),
        }
    }

    /// Takes the send or the post of a message, delivers that if it now can be, and wakes those that
    /// are blocked on it.
    #[inline]
    fn advance(&mut self, id: MessageId, change: impl FnOnce(&mut Message)) {
        let is_modelled = self.model.is_some();
        let taken = self.with_message(id, |message| {
            change(message);
            let undelivered = message.sent.filter(|_| is_modelled && message.delivery.is_none());
            let ready = undelivered.and_then(|sent| match sent.is_rendezvous {
                true => Some((sent, message.posted?.0.max(sent.time))),
                false => Some((sent, sent.time)),
            });
            Some((ready, std::mem::take(&mut message.waiters)))
        });
        let Some((ready, waiters)) = taken else { return };
        if let Some(((sent, begin), model)) = ready.zip(self.model) {
            let delivery = self.deliver(sent, begin, model);
            self.messages.entry(id).and_modify(|message| message.delivery = Some(delivery));
        }
        waiters.into_iter().flatten().for_each(|waiter| self.wake(waiter));
    }

    /// Whether the measured messages of a class used a real MPI's rendezvous protocol.
    fn shakes_hands(&self, class: ClassId) -> bool {
        self.program.is_real_mpi && self.program.call_times.of(class).blocks
    }

    fn note_message(&mut self, message: MessageId, index: usize, time: f64) {
        if self.program.keeps_timeline && message.pair == 0 {
            self.timeline.messages.entry(message.number).or_default()[index] = Some(time);
        }
    }

    #[inline]
    pub(super) fn send(
        &mut self,
        id: RunnerId,
        message: MessageId,
        (to, bytes, offset): (ContainerId, u64, f64),
        [may_block, synchronous]: [bool; 2],
    ) -> Progress {
        let (time, from) = (self.time_of(id, offset), self.runner(id).row);
        let mut is_rendezvous = false;
        if let Some(model) = self.model {
            if self.is_too_early(id) {
                return Progress::TooEarly;
            }
            let link = self.link_between([from, to], model);
            is_rendezvous = may_block && (synchronous || bytes >= link.eager_limit);
            let runner = self.runner(id);
            runner.entered.get_or_insert(time);
            runner.clock += link.cost(bytes).send;
        }
        self.advance(message, |message| {
            message.sent =
                Some(Sent { time, from, to, bytes, is_rendezvous, is_synchronous: synchronous });
            message.steps.1 = Some(if may_block { 4 } else { 2 });
        });
        self.note_message(message, 0, time);
        Progress::Next
    }

    #[inline]
    pub(super) fn post(&mut self, id: RunnerId, message: MessageId, offset: f64) -> Progress {
        if self.model.is_some() && self.is_too_early(id) {
            return Progress::TooEarly;
        }
        let posted = (self.time_of(id, offset), self.runner(id).row);
        self.advance(message, |message| message.posted = Some(posted));
        self.note_message(message, 2, posted.0);
        Progress::Next
    }

    #[inline]
    pub(super) fn receive(
        &mut self,
        id: RunnerId,
        message: MessageId,
        (measured, flight): (f64, Option<f64>),
        class: ClassId,
    ) -> Progress {
        let is_modelled = self.model.is_some();
        let taken = self.with_message(message, |message| {
            let sent = message.sent.filter(|_| !is_modelled || message.delivery.is_some());
            message.waiters[0] = sent.is_none().then_some(id);
            Some((sent?, message.posted, message.delivery))
        });
        let Some((sent, posted, delivery)) = taken else { return Progress::Blocked };
        let handshake = posted.filter(|_| self.shakes_hands(class)).map(|posted| posted.0);
        self.runner(id).met.push(Met {
            origin: Origin::Message {
                number: (message.pair == 0).then_some(message.number),
                flight,
            },
            kind: WaitKind::LateSender,
            cause: sent.from,
            predicted: sent.time,
            measured,
            class,
            handshake,
            modelled: delivery.map(|delivery| delivery.arrival),
        });
        Progress::Next
    }

    #[inline]
    pub(super) fn complete(
        &mut self,
        id: RunnerId,
        message: MessageId,
        (measured, class): (f64, ClassId),
        blocks: Blocks,
    ) -> Progress {
        let (is_modelled, class_blocks) =
            (self.model.is_some(), self.program.call_times.of(class).blocks);
        let taken = self.with_message(message, |message| {
            let waits = match blocks {
                Blocks::Never => false,
                _ if is_modelled => message.sent.is_some_and(|sent| sent.is_rendezvous),
                Blocks::InModel => false,
                Blocks::BySize => class_blocks,
                Blocks::AsMeasured => true,
            };
            if !waits {
                return Some(None);
            }
            message.waiters[1] = message.posted.is_none().then_some(id);
            Some(Some((message.posted?, message.sent, message.delivery)))
        });
        let Some(waited) = taken else { return Progress::Blocked };
        let shakes_hands = self.shakes_hands(class);
        self.runner(id).met.extend(waited.map(|((predicted, cause), sent, delivery)| Met {
            origin: Origin::Post,
            kind: WaitKind::LateReceiver,
            cause,
            predicted,
            measured,
            class,
            handshake: sent.filter(|it| shakes_hands || it.is_synchronous).map(|sent| sent.time),
            modelled: delivery.map(|delivery| (delivery.sender_done, 0.0)),
        }));
        Progress::Next
    }

    pub(super) fn transfer(
        &mut self,
        id: RunnerId,
        to: Option<ContainerId>,
        bytes: u64,
    ) -> Progress {
        // A one-sided call learns from its target that it is done.
        let hops = if to.is_some() { 2.0 } else { 1.0 };
        let Some(model) = self.model else {
            let done = self.runner(id).clock + hops * self.added_latency();
            self.runner(id).transfers = Some((done, 0.0));
            return Progress::Next;
        };
        if self.is_too_early(id) {
            return Progress::TooEarly;
        }
        let (from, now) = (self.runner(id).row, self.runner(id).clock);
        let link = to.map_or(&model.between_nodes, |to| self.link_between([from, to], model));
        let cost = link.cost(bytes);
        let done = self.nodes.reserve((from, to), now, occupation(link, bytes, cost))
            + link.time(cost)
            + (hops - 1.0) * 2.0 * link.latency;
        let runner = self.runner(id);
        runner.entered.get_or_insert(now);
        runner.clock += cost.send;
        runner.transfers =
            Some((runner.transfers.map_or(done, |it| done.max(it.0)), link.time(cost)));
        Progress::Next
    }
}

/// For how long a message keeps others off its links.
fn occupation(link: &Link, bytes: u64, cost: MessageCost) -> f64 {
    (bytes as f64 / link.bandwidth).min(cost.transfer)
}
