//! Turns the pieces into the steps of each location, and learns what the calls of other ranks say
//! about them: the members of communicators, and the order of messages.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::io;

use instr_trace::model::{
    Behavior, Catalog, Collective, ContainerId, FieldValue, Role, ValueId, WaitKind, WorldRank,
    built_in,
};
use rustc_hash::FxHashMap;

use super::locations::{LocationId, Locations, OpenState};
use super::plan::{Arguments, MessageEnd, Plan, Step, TICKS_PER_SECOND};
use crate::convert::extra::Extra;
use crate::convert::gather::Gathered;
use crate::convert::piece::{Edge, Piece, Shape, Wait};
use crate::input::{Reading, Sorted};
use crate::otf2::records::{CommRef, Ticks};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CommunicatorKey {
    /// The trace's own number.
    Numbered(u64),
    /// A copy of the world, for messages that overtake others.
    Channel(usize),
}

struct Planner<'a> {
    plan: Plan<'a>,
    catalog: &'a Catalog,
    shift: f64,
    steps: Sorted<Step>,
    /// Rises by 2 with each step, which leaves room for one in between.
    order: i64,
    communicator_ids: BTreeMap<CommunicatorKey, CommRef>,
    members: FxHashMap<CommRef, BTreeSet<u32>>,
    ordinals: FxHashMap<(CommRef, u32), u64>,
    /// By sender, receiver and tag: for each channel, when the last receive was posted.
    channels: FxHashMap<[u32; 3], Vec<Ticks>>,
    /// The messages in flight that aren't on the world.
    overtaking: FxHashMap<u64, CommRef>,
    /// When each location last left a call that communicates, and that step's order.
    last_left: FxHashMap<LocationId, (Ticks, i64)>,
    /// When each location's pending non-blocking receives began.
    started_receives: FxHashMap<LocationId, VecDeque<Ticks>>,
}

fn number_in(extra: &[u8], name: &str, catalog: &Catalog) -> Option<f64> {
    match *Extra::unpack(extra).field(name, catalog)? {
        FieldValue::Unsigned(number) => Some(number as f64),
        FieldValue::Signed(number) => Some(number as f64),
        FieldValue::Double(number) => Some(number),
        FieldValue::Text(text) => text.parse().ok(),
        _ => None,
    }
}

/// The tag in a key such as `1_2_7_30`, as instr and SimGrid write them.
fn tag_in(key: &str) -> u32 {
    let tag = key.split('_').nth(2).filter(|_| key.matches('_').count() >= 3);
    tag.and_then(|tag| tag.parse::<i64>().ok()).unwrap_or(0) as u32
}

impl<'a> Plan<'a> {
    /// The steps are sorted by location, time and order. `shift` is added to all times.
    pub fn of(
        gathered: Gathered,
        reading: &'a Reading,
        shift: f64,
    ) -> io::Result<(Self, Sorted<Step>)> {
        let (started, other_links, end) = Default::default();
        let plan = Self {
            locations: Locations::new(reading),
            communicators: vec![vec![]],
            started,
            other_links,
            end,
        };
        let (steps, members, ordinals, channels, overtaking, last_left, started_receives) =
            Default::default();
        let world = [CommunicatorKey::Numbered(0), CommunicatorKey::Channel(0)].map(|key| (key, 0));
        let mut planner = Planner {
            plan,
            catalog: &reading.catalog,
            shift,
            steps,
            order: 2,
            communicator_ids: world.into(),
            members,
            ordinals,
            channels,
            overtaking,
            last_left,
            started_receives,
        };
        gathered.pieces.drain(|edge, piece| planner.take(edge, piece))?;
        for (container, life) in gathered.lifetimes.iter() {
            if let Some(location) = planner.plan.locations.find(container) {
                life.into_iter()
                    .try_for_each(|time| planner.add(location, planner.ticks(time), Step::Alive))?;
            }
        }
        let Planner { mut plan, steps, members, .. } = planner;
        for (id, members) in members.into_iter().filter(|&(id, _)| id != 0) {
            plan.communicators[id as usize] = members.into_iter().collect();
        }
        if plan.locations.all.is_empty() {
            return Err(io::Error::other("the trace has nothing that OTF2 can hold"));
        }
        Ok((plan, steps))
    }
}

impl Planner<'_> {
    fn ticks(&self, seconds: f64) -> Ticks {
        // It is sorted as a signed number.
        (((seconds + self.shift) * TICKS_PER_SECOND as f64).round() as i64).max(0).cast_unsigned()
    }

    fn add(&mut self, location: LocationId, time: Ticks, step: Step) -> io::Result<()> {
        self.order += 2;
        self.add_in_order(location, (time, self.order), step)
    }

    fn add_in_order(
        &mut self,
        location: LocationId,
        (time, order): (Ticks, i64),
        step: Step,
    ) -> io::Result<()> {
        self.plan.end = self.plan.end.max(time);
        self.steps.add([location as i64, time.cast_signed(), order], &step)
    }

    fn communicator(&mut self, key: CommunicatorKey) -> CommRef {
        *self.communicator_ids.entry(key).or_insert_with(|| {
            self.plan.communicators.push(Vec::new());
            self.plan.communicators.len() as CommRef - 1
        })
    }

    fn take(&mut self, edge: Edge, piece: Piece<'_>) -> io::Result<()> {
        let Piece { container, times, shape, extras } = piece;
        let times = times.map(|time| self.ticks(time));
        match shape {
            Shape::State { value, depth, .. } if edge == Edge::Start => {
                let role = self.catalog.role(value);
                let location =
                    self.plan.locations.enter(container, OpenState { value, depth, role, times });
                if role
                    .operation()
                    .is_some_and(|it| it.behavior == Behavior::Recv && it.nonblocking)
                {
                    self.started_receives.entry(location).or_default().push_back(times[0]);
                }
                let arguments = self.arguments((container, times[0]), role, extras[0]);
                self.add(location, times[0], Step::Enter(value.0, extras[0].into(), arguments))
            }
            Shape::State { value, depth, wait, .. } => {
                self.leave(container, (value, depth), (times, wait), extras[1])
            }
            Shape::Instant { value } => {
                let location = self.plan.locations.of(container);
                self.add(location, times[0], Step::Instant(value.0, extras[0].into()))
            }
            Shape::Variable { variable, value, .. } => {
                let location = self.plan.locations.of(container);
                self.add(location, times[0], Step::Variable(variable.0, value))
            }
            Shape::Link { value, to, number, bytes, key, .. } => {
                let is_message = self.catalog.types[self.catalog.values[value].owner].name
                    == built_in::MPI_LINK
                    && !matches!(self.catalog.role(value), Role::Structure);
                let ranks = [container, to].map(|end| self.plan.locations.rank_of(end));
                let ([Some(sender), Some(receiver)], true) = (ranks, is_message) else {
                    self.plan.other_links += u64::from(edge == Edge::Start);
                    return Ok(());
                };
                let posted = number_in(extras[0], "Posted", self.catalog)
                    .map(|it| self.ticks(it).min(times[1]));
                let (tag, bytes) = (tag_in(key), bytes.unwrap_or(0));
                let message = MessageEnd { peer: receiver, communicator: 0, tag, bytes, number };
                match edge {
                    Edge::Start => self.send((container, sender), times, posted, message),
                    Edge::End => {
                        self.receive(to, times[1], posted, MessageEnd { peer: sender, ..message })
                    }
                }
            }
        }
    }

    fn arguments(
        &mut self,
        (container, time): (ContainerId, Ticks),
        role: Role,
        extra: &[u8],
    ) -> Option<Arguments> {
        let (operation, rank) = (role.operation()?, self.plan.locations.rank_of(container)?);
        let field =
            |name| number_in(extra, name, self.catalog).filter(|&it| it >= 0.0).map(|it| it as u64);
        let (number, bytes) = (field("Comm")?, field("Size").unwrap_or(0));
        let root =
            field("Root").and_then(|root| self.plan.locations.number_of(WorldRank(root as u32)));
        let Behavior::Collective(kind) = operation.behavior else {
            return Some(Arguments { communicator: 0, root, bytes, ordinal: 0 });
        };
        let communicator = self.communicator(CommunicatorKey::Numbered(number));
        self.members.entry(communicator).or_default().extend([rank].into_iter().chain(root));
        let mut ordinal = 0;
        if operation.nonblocking {
            let count = self.ordinals.entry((communicator, rank)).or_default();
            ordinal = std::mem::replace(count, *count + 1);
            let entries = self.plan.started.entry((communicator, ordinal)).or_default();
            entries.latest = time;
            entries.root = if root == Some(rank) { time } else { entries.root };
            entries.by_rank.extend(
                matches!(kind, Collective::Scan | Collective::Exscan).then_some((rank, time)),
            );
        }
        Some(Arguments { communicator, root, bytes, ordinal })
    }

    fn leave(
        &mut self,
        container: ContainerId,
        state: (ValueId, u32),
        ([entered, left], wait): ([Ticks; 2], Option<Wait>),
        extra: &[u8],
    ) -> io::Result<()> {
        let Some((location, above)) = self.plan.locations.leave(container, state) else {
            return Ok(());
        };
        for inner in above.into_iter().rev() {
            self.add(location, left, Step::Leave(inner.value.0, Vec::new(), None))?;
        }
        let role = self.catalog.role(state.0);
        let behavior = role.operation().map(|operation| operation.behavior);
        let waited =
            wait.map(|wait| (WaitKind::ALL[wait.kind], wait.times.map(|it| self.ticks(it))));
        if let Some((kind, [since, until])) = waited.filter(|_| role.communicates()) {
            if kind != WaitKind::LateSender
                && matches!(behavior, Some(Behavior::Wait(_) | Behavior::Test(_)))
            {
                self.add_in_order(location, (0, 0), Step::Awaited(until))?;
            }
            if since < entered {
                self.add_in_order(location, (since, 0), Step::Polling(entered))?;
            }
        }
        self.add(
            location,
            left,
            Step::Leave(state.0.0, extra.into(), waited.map(|(_, [_, until])| until)),
        )?;
        if role.communicates() {
            self.last_left.insert(location, (left, self.order));
        }
        Ok(())
    }

    /// A trace doesn't hold the communicator of a message. OTF2's readers pair the messages of one
    /// tag in order, so one that overtakes another goes on a copy of the world.
    fn send(
        &mut self,
        (container, sender): (ContainerId, u32),
        [sent, received]: [Ticks; 2],
        posted: Option<Ticks>,
        mut message: MessageEnd,
    ) -> io::Result<()> {
        let channels = self.channels.entry([sender, message.peer, message.tag]).or_default();
        let taken = posted.unwrap_or(received);
        // If the clocks disagree, the end is written already.
        let in_order = channels.iter().position(|&last| last <= taken || received < sent);
        let channel = in_order.unwrap_or(channels.len());
        channels.resize(channels.len().max(channel + 1), 0);
        channels[channel] = taken;
        message.communicator = self.communicator(CommunicatorKey::Channel(channel));
        self.overtaking.extend((channel > 0).then_some((message.number, message.communicator)));
        let (location, _) = self.plan.locations.call_on(container);
        self.add(location, sent, Step::Send(message, posted))
    }

    fn receive(
        &mut self,
        container: ContainerId,
        time: Ticks,
        posted: Option<Ticks>,
        mut message: MessageEnd,
    ) -> io::Result<()> {
        message.communicator = self.overtaking.remove(&message.number).unwrap_or(0);
        let (location, call) = self.plan.locations.call_on(container);
        let behavior = call.and_then(|call| call.role.operation()).map(|it| it.behavior);
        let posted = match behavior {
            Some(Behavior::Recv | Behavior::Sendrecv) => None,
            // Where the trace doesn't say when, receives are taken to complete in order.
            Some(Behavior::Wait(_) | Behavior::Test(_)) => {
                let oldest = self.started_receives.get_mut(&location).and_then(VecDeque::pop_front);
                posted.or(oldest).or(call.map(|call| call.times[0]))
            }
            _ => posted,
        };
        if let Some(posted) = posted {
            // It sorts before the calls of that time, one of which takes it.
            self.add_in_order(
                location,
                (posted, self.order - i64::MAX),
                Step::Post(message.number),
            )?;
        }
        let step = Step::Receive(message, posted.is_some());
        match self.last_left.get(&location) {
            // SimGrid ends an arrow just after its call.
            Some(&(left, order)) if call.is_none() && left == time => {
                self.add_in_order(location, (time, order - 1), step)
            }
            _ => self.add(location, time, step),
        }
    }
}
