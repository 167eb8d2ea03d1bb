//! A journal's events, which are those of the Paje file that it would give, with sizes.

use std::io;

use instr_trace::formats::paje::LinkKeys;
use instr_trace::model::{
    Arrow, Catalog, ContainerDef, ContainerId, Data, Dependency, Event, FieldDef, FieldKind,
    FieldValue, IdVec, LayoutDef, LayoutId, Note, OperationFields, Origin, Stuck, Time, TypeDef,
    TypeId, TypeKind, ValueId,
};
use instr_trace::order::Sink;
use instr_trace::report::{ProblemKind, Report};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Journal, worth_telling};
use crate::input::MAX_TIME;
use crate::input::text::Quoted;
use crate::input::tracks::{Ending, Half, Side, TrackId, Tracks};
use crate::input::{ReadError, Reading, RepairKind};
use crate::terminal;

/// The fields that the Paje writer adds to a record, besides the program's own.
const ADDED: [(&str, FieldKind); 4] = [
    ("Size", FieldKind::Integer),
    ("Comm", FieldKind::Integer),
    ("Root", FieldKind::Integer),
    ("Posted", FieldKind::Float),
];

type Added = [Option<FieldValue<'static>>; ADDED.len()];
type Values<'a> = SmallVec<[FieldValue<'a>; 8]>;

/// Gives `tracks` the journal's events.
pub(in crate::input) fn pass_on<'a, 'log>(
    journal: Journal,
    tracks: Tracks<'a, 'log>,
) -> Result<(Tracks<'a, 'log>, Report), ReadError> {
    let mut adapter = Adapter::new(tracks);
    let report = terminal::while_busy("Reading the journal", || journal.read(&mut adapter));
    let Adapter { tracks, failure, .. } = adapter;
    Ok((tracks, report.map_err(|error| failure.unwrap_or_else(|| error.into()))?))
}

pub(in crate::input) fn read(
    journal: Journal,
    tracks: Tracks<'_, '_>,
) -> Result<Reading, ReadError> {
    let (mut tracks, report) = pass_on(journal, tracks)?;
    if tracks.is_empty() {
        return Err(ReadError::EmptyJournal);
    }
    for problem in worth_telling(&report) {
        let kind = match problem.kind() {
            ProblemKind::LostRecords
            | ProblemKind::DamagedJournal
            | ProblemKind::LostDefinitions
            | ProblemKind::UnreadableRecords => RepairKind::DamagedJournal,
            _ => RepairKind::Reported,
        };
        // A repair is one line.
        tracks.log.add(kind, format_args!("{}", problem.to_string().replace("\n  ", "; ")));
    }
    tracks.finish()
}

struct Adapter<'a, 'log> {
    tracks: Tracks<'a, 'log>,
    /// Our ids by the journal's, whose catalog also lists containers that are never shown.
    containers: IdVec<ContainerId, Option<ContainerId>>,
    /// Our layouts, by the program's own and by which fields are added.
    layouts: FxHashMap<(Option<LayoutId>, [bool; ADDED.len()]), LayoutId>,
    keys: LinkKeys,
    /// Why the reading was stopped.
    failure: Option<ReadError>,
}

impl Sink for Adapter<'_, '_> {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        let ours = &mut self.tracks.catalog;
        while let Some(kind) = catalog.types.get(TypeId(ours.types.len() as u32)) {
            // A conversion then defines it where it is used, and not where it claims to belong.
            let origin = if kind.origin == Origin::Derived { Origin::RunTime } else { kind.origin };
            ours.types.push(TypeDef { origin, ..kind.clone() });
        }
        while let Some(value) = catalog.values.get(ValueId(ours.values.len() as u32)) {
            ours.values.push(value.clone());
        }
        let time = self.tracks.seconds(as_written(time).seconds());
        self.take(catalog, time, event).map_err(|failure| {
            self.failure = Some(failure);
            io::ErrorKind::Other.into()
        })
    }
}

impl<'a, 'log> Adapter<'a, 'log> {
    fn new(tracks: Tracks<'a, 'log>) -> Self {
        let containers = IdVec::from_iter([Some(ContainerId::ROOT)]);
        Self {
            tracks,
            containers,
            layouts: FxHashMap::default(),
            keys: LinkKeys::default(),
            failure: None,
        }
    }

    fn ours(&self, container: ContainerId) -> Option<ContainerId> {
        self.containers.get(container).copied().flatten()
    }

    /// Checksums don't vouch for a journal that was forged, or written by a corrupted process.
    fn is_of_kind(&mut self, id: TypeId, wanted: TypeKind) -> bool {
        let TypeDef { kind, name, .. } = &self.tracks.catalog.types[id];
        let fits = *kind == wanted && id != TypeId::ROOT;
        if !fits {
            self.tracks.log.add(
                RepairKind::DamagedJournal,
                format_args!("a record misuses the type {}, and is skipped", Quoted(name)),
            );
        }
        fits
    }

    fn track(&mut self, container: ContainerId, id: TypeId, kind: TypeKind) -> Option<TrackId> {
        let container = self.ours(container).filter(|_| self.is_of_kind(id, kind))?;
        let track = self.tracks.track_of(container, id);
        self.tracks.accepts(track).then_some(track)
    }

    fn create(&mut self, catalog: &Catalog, time: f64, id: ContainerId) -> Result<(), ReadError> {
        let definition = catalog.containers[id].clone();
        if !self.is_of_kind(definition.kind, TypeKind::Container) {
            return Ok(());
        }
        let parent = self.ours(definition.parent).filter(|&parent| self.tracks.is_alive(parent));
        let parent = parent.unwrap_or(ContainerId::ROOT);
        let ours = self.tracks.catalog.containers.push(ContainerDef { parent, ..definition });
        *self.containers.grow_to(id) = Some(ours);
        self.tracks.create(time, ours)
    }

    fn take(&mut self, catalog: &Catalog, time: f64, event: &Event<'_>) -> Result<(), ReadError> {
        let (kind_of, mut values) = (|value| catalog.values[value].owner, Values::new());
        match *event {
            Event::Create(container) => self.create(catalog, time, container),
            Event::Destroy(container) => {
                self.ours(container).map_or(Ok(()), |ours| self.tracks.destroy(time, ours))
            }
            Event::Push { container, value, operation, data, .. } => {
                let Some(track) = self.track(container, kind_of(value), TypeKind::State) else {
                    return Ok(());
                };
                let extra = self.extra(data, of_operation(operation), catalog, &mut values);
                self.tracks.push(time, track, value, extra)
            }
            Event::Pop { container, state_type, site, data, call } => {
                let Some(track) = self.track(container, state_type, TypeKind::State) else {
                    return Ok(());
                };
                let extra = self.extra(data, Added::default(), catalog, &mut values);
                let dependency = call.and_then(|call| call.dependency).and_then(|it| {
                    let (since, until) = (as_written(it.since), as_written(it.until));
                    Some(Dependency { cause: self.ours(it.cause)?, since, until, ..it })
                });
                let site = catalog.has_caller(site).then(|| {
                    let known = self.tracks.site_numbered(site.0);
                    known.unwrap_or_else(|| {
                        self.tracks.define_site(site.0, catalog.sites[site].clone())
                    })
                });
                let calls = call.map_or(1, |call| call.calls);
                self.tracks.pop_call(time, track, extra, Ending { calls, dependency, site })
            }
            Event::Instant { container, value, data } => {
                let Some(track) = self.track(container, kind_of(value), TypeKind::Event) else {
                    return Ok(());
                };
                let extra = self.extra(data, Added::default(), catalog, &mut values);
                self.tracks.instant(time, track, value, extra)
            }
            Event::Variable { container, variable, change, amount, .. } => {
                let Some(track) = self.track(container, variable, TypeKind::Variable) else {
                    return Ok(());
                };
                self.tracks.update(time, track, change, amount)
            }
            Event::LinkStart(arrow, records) => {
                self.link(catalog, time, Side::Start, arrow, records.and_then(|it| it.data[0]))
            }
            Event::LinkEnd(arrow, records) => {
                self.link(catalog, time, Side::End, arrow, records.and_then(|it| it.data[1]))
            }
            Event::Note(note) => {
                let ours = match note {
                    Note::Stuck(stuck) => self.ours(stuck.container).map(|container| {
                        let peer = stuck.peer.and_then(|peer| self.ours(peer));
                        Note::Stuck(Stuck { container, peer, ..stuck.clone() })
                    }),
                    Note::Overhead(overhead) => (self.ours(overhead.container)).map(|container| {
                        Note::Overhead(instr_trace::model::Overhead { container, ..*overhead })
                    }),
                    Note::Measured(container) => self.ours(*container).map(Note::Measured),
                    other => Some(other.clone()),
                };
                ours.into_iter().for_each(|note| self.tracks.note(note));
                Ok(())
            }
            Event::Replay(..) | Event::Wait { .. } => Ok(()),
        }
    }

    fn link(
        &mut self,
        catalog: &Catalog,
        time: f64,
        side: Side,
        arrow: &Arrow,
        data: Option<Data<'_>>,
    ) -> Result<(), ReadError> {
        let Arrow { value, from, to, message, .. } = *arrow;
        let track = self.track(ContainerId::ROOT, catalog.values[value].owner, TypeKind::Link);
        let container = self.ours(if side == Side::Start { from } else { to });
        let Some((track, container)) = track.zip(container) else {
            return Ok(());
        };
        let bytes = arrow.bytes().filter(|_| side == Side::Start);
        let posted = bytes
            .and(message)
            .map(|message| FieldValue::Double(as_written(message.posted).seconds()));
        let (added, mut values) =
            ([bytes.map(FieldValue::Unsigned), None, None, posted], Values::new());
        let extra = self.extra(data, added, catalog, &mut values);
        let key = self.keys.of(arrow, catalog).as_bytes();
        self.tracks.link(time, track, Half { side, container, value, key, extra })
    }

    /// Joins the added fields and the program's own.
    fn extra<'v, 'text: 'v>(
        &mut self,
        data: Option<Data<'text>>,
        added: Added,
        catalog: &Catalog,
        values: &'v mut Values<'text>,
    ) -> Option<Data<'v>> {
        let (own, has) = (data.map(|data| data.layout), added.map(|value| value.is_some()));
        if own.is_none() && !has.contains(&true) {
            return None;
        }
        let layout = *self.layouts.entry((own, has)).or_insert_with(|| {
            let added = ADDED.into_iter().zip(has).filter(|(_, has)| *has);
            let added = added.map(|((name, kind), _)| FieldDef { name: name.into(), kind });
            let mut fields: Vec<_> = added.collect();
            for FieldDef { name, kind } in own.iter().flat_map(|&own| &catalog.layouts[own].fields)
            {
                let mark = if ADDED.iter().any(|(ours, _)| ours == name) { "_" } else { "" };
                fields.push(FieldDef { name: format!("{name}{mark}"), kind: *kind });
            }
            self.tracks.catalog.layouts.push(LayoutDef {
                name: "extra".into(),
                on_demand: true,
                fields,
            })
        });
        values.extend(added.into_iter().flatten());
        values.extend(data.iter().flat_map(|data| data.values).copied());
        Some(Data { layout, values })
    }
}

/// A time as the Paje file has it, so that both give the same answers.
fn as_written(time: Time) -> Time {
    let (seconds, nanos) = (time.seconds().min(MAX_TIME), time.seconds() * 1e9);
    Time::from_finite(if nanos < 1e15 { nanos.round() / 1e9 } else { seconds })
}

fn of_operation(operation: Option<OperationFields>) -> Added {
    let OperationFields { bytes, communicator, root } = operation.unwrap_or_default();
    let numbers = [bytes, communicator.map(u64::from), root.map(|root| root.0.into()), None];
    numbers.map(|number| number.map(FieldValue::Unsigned))
}

#[cfg(test)]
mod tests {
    use instr_trace::model::{Color, ValueDef};

    use super::*;
    use crate::input::ReadOptions;
    use crate::input::repair::Log;

    #[derive(Default)]
    struct Counter(usize);

    impl Sink for Counter {
        fn event(&mut self, _: &Catalog, _: Time, _: &Event<'_>) -> io::Result<()> {
            self.0 += 1;
            Ok(())
        }
    }

    #[test]
    fn times_are_no_later_than_a_paje_file_may_have() {
        let (mut catalog, mut events_seen) = (Catalog::new(), Counter::default());
        let kind = catalog.types.push(catalog.types[TypeId::ROOT].clone());
        let container = ContainerDef { kind, ..catalog.containers[ContainerId::ROOT].clone() };
        let event = Event::Create(catalog.containers.push(container));
        let mut adapter =
            Adapter::new(Tracks::new(&mut events_seen, Log::default(), ReadOptions::default()));
        adapter.event(&catalog, Time::MAX, &event).unwrap();
        assert_eq!(adapter.tracks.finish().unwrap().end, MAX_TIME);
    }

    #[test]
    fn a_type_of_the_wrong_kind_reaches_no_sink() {
        let (mut catalog, root) = (Catalog::new(), ContainerId::ROOT);
        let owner = TypeDef { kind: TypeKind::State, ..catalog.types[TypeId::ROOT].clone() };
        let (owner, name) = (catalog.types.push(owner), String::from("x"));
        let container = ContainerDef { kind: owner, parent: root, name: name.clone(), rank: None };
        let container = catalog.containers.push(container);
        let value =
            ValueDef { owner, name, color: Color::WHITE, on_demand: true, short_name: None };
        let (value, times) = (catalog.values.push(value), [Time::ZERO; 2]);
        let arrow = Arrow {
            value,
            from: root,
            to: root,
            number: 0,
            key: None,
            times,
            volume: None,
            message: None,
        };
        let events = [
            Event::Create(container),
            Event::LinkStart(&arrow, None),
            Event::Instant { container: root, value, data: None },
        ];

        let mut events_seen = Counter::default();
        let mut adapter =
            Adapter::new(Tracks::new(&mut events_seen, Log::default(), ReadOptions::default()));
        events.iter().for_each(|event| adapter.event(&catalog, Time::ZERO, event).unwrap());
        let repairs = adapter.tracks.finish().unwrap().repairs;
        assert_eq!(repairs.counts().collect::<Vec<_>>(), [(RepairKind::DamagedJournal, 3)]);
        assert_eq!(events_seen.0, 0);
    }
}
