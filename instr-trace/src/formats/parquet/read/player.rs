//! Turns items into events, and holds the end of each until its time.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::io;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::super::cell::MaybeInteger;
use super::super::fields;
use super::super::schema::RECENT_STATES;
use super::super::words;
use super::Choice;
use super::item::{Item, Key, Kind};
use super::layouts::{COLUMN_FIELDS, Layouts};
use crate::model::{
    Arrow, CallEnd, Catalog, ContainerId, Data, Dependency, Event, FieldValue, IdVec, LinkRecords,
    Message, SiteId, Time, TypeId, ValueId, WaitKind,
};
use crate::order::Sink;

type Columns = [Option<FieldValue<'static>>; COLUMN_FIELDS.len()];

pub(super) struct Player<'a> {
    catalog: &'a mut Catalog,
    sink: &'a mut dyn Sink,
    /// The items that have begun, by the key of what is left of them, with their place in `held`.
    endings: BinaryHeap<Reverse<(Key, u32)>>,
    /// Each item, with the number of its link.
    held: Vec<(Item, u64)>,
    free: Vec<u32>,
    /// The places in `held` of the messages under way, by their target and the order of their end.
    arriving: FxHashMap<(ContainerId, i64), SmallVec<[u32; 4]>>,
    /// The order and the start of each container's last states.
    recent: IdVec<ContainerId, VecDeque<(i64, f64)>>,
    links: u64,
    layouts: Layouts,
    key: String,
}

impl<'a> Player<'a> {
    pub fn new(catalog: &'a mut Catalog, sink: &'a mut dyn Sink) -> Self {
        let (endings, held, free, arriving, recent, layouts, key) = Default::default();
        Self { catalog, sink, endings, held, free, arriving, recent, links: 0, layouts, key }
    }

    #[inline]
    pub fn begin(&mut self, item: Item) -> io::Result<()> {
        let (keys, [start, end, ..]) = (item.keys(), item.times.map(Time::from_finite));
        self.end_before(item.key())?;
        let (container, value) = (item.container, ValueId(item.subject));
        match item.kind {
            Kind::State => {
                let [bytes, communicator, root, _] = item.numbers.map(count);
                let columns = [bytes, communicator, root, None];
                self.with_data(columns, item.text(0), |player, data| {
                    let push = Event::Push { container, value, set: false, operation: None, data };
                    player.sink.event(player.catalog, start, &push)
                })?;
                let recent = self.recent.grow_to(container);
                if recent.len() == RECENT_STATES {
                    recent.pop_front();
                }
                recent.push_back((item.orders[0], item.times[0]));
                let slot = self.hold(item);
                self.endings.push(Reverse((keys[1], slot)));
            }
            Kind::Message => {
                self.links += 1;
                let (end, slot) = ((item.other, item.orders[1]), self.hold(item));
                self.arriving.entry(end).or_default().push(slot);
            }
            Kind::Link => {
                self.links += 1;
                self.play_link_end(&item, self.links, keys[0] <= keys[1])?;
                let slot = self.hold(item);
                self.endings.push(Reverse((keys[0].max(keys[1]), slot)));
            }
            Kind::WholeLink => {
                self.links += 1;
                self.play_link(&item, self.links)?;
            }
            Kind::Variable => {
                let (variable, value) = (TypeId(item.subject), item.times[2]);
                let (change, _) = words::CHANGES.0[usize::from(item.variant)];
                let event = Event::Variable { container, variable, change, amount: 0.0, value };
                self.sink.event(self.catalog, start, &event)?;
            }
            Kind::Event => self.with_data([None; 4], item.text(0), |player, data| {
                player.sink.event(player.catalog, end, &Event::Instant { container, value, data })
            })?,
            Kind::InferredWait => {
                let wait = Event::Wait { container, call: &call_of(&item), is_inferred: true };
                self.sink.event(self.catalog, start, &wait)?;
            }
        }
        Ok(())
    }

    /// Ends all that has begun, but for messages whose states have not come.
    pub fn end_all(&mut self) -> io::Result<()> {
        self.end_before((i64::MAX, ContainerId::ROOT, 0))
    }

    /// Where the states must be that end the messages which are left.
    pub fn messages_under_way(&self) -> Option<Choice> {
        let starts =
            self.arriving.values().flatten().map(|&slot| self.held[slot as usize].0.times[0]);
        let containers = Some(self.arriving.keys().map(|&(target, _)| target).collect());
        Some(Choice { window: starts.reduce(f64::min)?..=f64::MAX, containers })
    }

    /// Plays the messages that end with a state.
    #[inline]
    pub fn end_messages(&mut self, state: &Item) -> io::Result<()> {
        for slot in self.arriving.remove(&(state.container, state.orders[1])).unwrap_or_default() {
            let (mut message, number) = self.release(slot);
            message.times[1] = state.times[1];
            let (posted, recent) = (message.numbers[3].get(), self.recent.grow_to(state.container));
            if let Some(&(_, start)) = recent.iter().rfind(|&&(order, _)| Some(order) == posted) {
                (message.times[2], message.numbers[2]) = (start, message.numbers[3]);
            }
            self.play_link(&message, number)?;
        }
        Ok(())
    }

    #[inline]
    fn release(&mut self, slot: u32) -> (Item, u64) {
        self.free.push(slot);
        std::mem::take(&mut self.held[slot as usize])
    }

    #[inline]
    fn hold(&mut self, item: Item) -> u32 {
        let slot = self.free.pop().unwrap_or_else(|| {
            self.held.push(Default::default());
            self.held.len() as u32 - 1
        });
        self.held[slot as usize] = (item, self.links);
        slot
    }

    #[inline]
    fn end_before(&mut self, key: Key) -> io::Result<()> {
        while let Some(&Reverse((due, slot))) = self.endings.peek()
            && due < key
        {
            self.endings.pop();
            let (item, number) = self.release(slot);
            if item.kind == Kind::Link {
                let keys = item.keys();
                self.play_link_end(&item, number, keys[0] > keys[1])?;
                self.play_link(&item, number)?;
                continue;
            }
            self.end_messages(&item)?;
            self.with_data([None; 4], item.text(1), |player, data| {
                let (call, site) = (call_of(&item), SiteId(item.place));
                let state_type = player.catalog.values[call.value].owner;
                let (container, call) = (item.container, Some(&call));
                let pop = Event::Pop { container, state_type, site, data, call };
                player.sink.event(player.catalog, Time::from_finite(item.times[1]), &pop)
            })?;
        }
        Ok(())
    }

    /// Plays an end of a link, without its records.
    fn play_link_end(&mut self, item: &Item, number: u64, is_start: bool) -> io::Result<()> {
        let arrow = arrow_of(item, number);
        match is_start {
            true => self.sink.event(self.catalog, arrow.times[0], &Event::LinkStart(&arrow, None)),
            false => self.sink.event(self.catalog, arrow.times[1], &Event::LinkEnd(&arrow, None)),
        }
    }

    fn play_link(&mut self, item: &Item, number: u64) -> io::Result<()> {
        let ([bytes, tag, ..], arrow) = (item.numbers, arrow_of(item, number));
        let posted = arrow.message.map(|message| FieldValue::Double(message.posted.seconds()));
        let Arrow { from, to, times, .. } = arrow;
        let mut key = std::mem::take(&mut self.key);
        key.clear();
        let mut digits = itoa::Buffer::new();
        if let Some(tag) = tag.get::<i64>() {
            let ranks = [from, to].map(|end| self.catalog.containers[end].rank);
            let [from, to] = ranks.map(|rank| rank.map_or(0, |rank| i64::from(rank.0) + 1));
            [from, to, tag].into_iter().for_each(|it| key.extend([digits.format(it), "_"]));
        }
        key.push_str(item.text(2).unwrap_or(digits.format(number)));
        self.with_data([count(bytes), None, None, posted], item.text(0), |player, first| {
            player.with_data([None; 4], item.text(1), |player, second| {
                let (owner, data) = (ContainerId(item.place), [first, second]);
                let records = LinkRecords { owner, key: Some(&key), data, positions: [0; 2] };
                player.sink.event(player.catalog, times[1], &Event::LinkEnd(&arrow, Some(&records)))
            })
        })?;
        self.key = key;
        Ok(())
    }

    /// Calls `play` with the fields that a Paje file would have.
    #[inline]
    fn with_data(
        &mut self,
        columns: Columns,
        json: Option<&str>,
        play: impl FnOnce(&mut Self, Option<Data<'_>>) -> io::Result<()>,
    ) -> io::Result<()> {
        let mask = columns.iter().rev().fold(0, |mask, it| mask << 1 | usize::from(it.is_some()));
        if mask == 0 && json.is_none() {
            return play(self, None);
        }
        let mut own = Vec::new();
        // The checksum vouches for the text. Of one that was forged, the start is kept.
        json.and_then(|json| fields::parse(json, &mut own));
        let layout = self.layouts.find(mask, &own, self.catalog);
        let mut values: SmallVec<[FieldValue<'_>; 8]> = columns.into_iter().flatten().collect();
        values.extend(own.iter().map(|(_, value)| value.value()));
        play(self, Some(Data { layout, values: &values }))
    }
}

fn count(number: MaybeInteger) -> Option<FieldValue<'static>> {
    number.get().map(FieldValue::Signed)
}

fn arrow_of(item: &Item, number: u64) -> Arrow {
    let ([bytes, tag, has_posted, _], [start, end, posted, _]) =
        (item.numbers, item.times.map(Time::from_finite));
    let message = Message { tag: tag.get().unwrap_or_default(), bytes: bytes.get(), posted };
    Arrow {
        value: ValueId(item.subject),
        from: item.container,
        to: item.other,
        number,
        key: None,
        times: [start, end],
        volume: None,
        message: (has_posted != MaybeInteger::default()).then_some(message),
    }
}

#[inline]
fn call_of(item: &Item) -> CallEnd {
    let [entered, _, since, until] = item.times.map(Time::from_finite);
    let kind = item.variant.checked_sub(1).map(|index| WaitKind::ALL[usize::from(index)]);
    let dependency = kind.map(|kind| Dependency { kind, cause: item.other, since, until });
    let calls = item.numbers[3].get().unwrap_or(1);
    CallEnd { value: ValueId(item.subject), entered, calls, dependency }
}
