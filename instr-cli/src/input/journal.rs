//! Reads a kept journal. Its items are those of the Paje file that it would give, with sizes.

use std::fmt::Write;
use std::io;

use instr_core::__private::tools::{
    Arrow, Catalog, Change, ContainerDef, ContainerId, Data, Event, FieldDef, FieldKind,
    FieldValue, IdVec, JournalFile, LayoutDef, LayoutId, OperationFields, Sink, Time, TypeId,
    ValueId,
};
use instr_core::ProblemKind;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::repair::Log;
use super::tracks::{Half, Side, TrackId, Tracks};
use super::{Consumer, Reading, Refusal, RepairKind};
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

pub(super) fn read(
    journal: JournalFile,
    consumer: &mut dyn Consumer,
    log: Log<'_>,
) -> Result<Reading, Refusal> {
    let mut adapter = Adapter {
        tracks: Tracks::new(consumer, log),
        containers: IdVec::from_iter([ContainerId::ROOT]),
        layouts: FxHashMap::default(),
        key: String::new(),
        refusal: None,
    };
    let report = terminal::while_busy("Reading the journal", || journal.read(&mut adapter));
    let Adapter { mut tracks, refusal, .. } = adapter;
    let report = report.map_err(|error| refusal.unwrap_or_else(|| error.into()))?;
    if tracks.is_empty() {
        return Err(Refusal::EmptyJournal);
    }
    for problem in report.problems() {
        let kind = match problem.kind() {
            ProblemKind::RecordsLost
            | ProblemKind::JournalDamaged
            | ProblemKind::DefinitionsLost
            | ProblemKind::UnreadableRecords => RepairKind::DamagedJournal,
            _ => RepairKind::Reported,
        };
        tracks.log.add(kind, format_args!("{problem}"));
    }
    tracks.finish()
}

struct Adapter<'a, 'log> {
    tracks: Tracks<'a, 'log>,
    /// Our ids by the journal's, whose catalog also lists containers that are never shown.
    containers: IdVec<ContainerId, ContainerId>,
    /// Our layouts, by the program's own and by which fields are added.
    layouts: FxHashMap<(Option<LayoutId>, [bool; ADDED.len()]), LayoutId>,
    key: String,
    /// Why the reading was stopped.
    refusal: Option<Refusal>,
}

impl Sink for Adapter<'_, '_> {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        let ours = &mut self.tracks.catalog;
        while let Some(kind) = catalog.types.get(TypeId(ours.types.len() as u32)) {
            ours.types.push(kind.clone());
        }
        while let Some(value) = catalog.values.get(ValueId(ours.values.len() as u32)) {
            ours.values.push(value.clone());
        }
        self.take(catalog, time.seconds(), event).map_err(|refusal| {
            self.refusal = Some(refusal);
            io::ErrorKind::Other.into()
        })
    }
}

impl Adapter<'_, '_> {
    fn ours(&self, container: ContainerId) -> ContainerId {
        self.containers.get(container).copied().unwrap_or(ContainerId::ROOT)
    }

    fn track(&mut self, container: ContainerId, kind: TypeId) -> Option<TrackId> {
        let track = self.tracks.track_of(self.ours(container), kind);
        self.tracks.accepts(track).then_some(track)
    }

    fn take(&mut self, catalog: &Catalog, time: f64, event: &Event<'_>) -> Result<(), Refusal> {
        let (kind_of, mut values) = (|value| catalog.values[value].owner, Values::new());
        match *event {
            Event::Create(container) => {
                let definition = catalog.containers[container].clone();
                let parent = self.ours(definition.parent);
                let ours =
                    self.tracks.catalog.containers.push(ContainerDef { parent, ..definition });
                *self.containers.grow_to(container) = ours;
                self.tracks.create(time, ours)
            }
            Event::Destroy(container) => self.tracks.destroy(time, self.ours(container)),
            Event::Push { container, value, operation, data, .. } => {
                let Some(track) = self.track(container, kind_of(value)) else { return Ok(()) };
                let extra = self.extra(data, of_operation(operation), catalog, &mut values);
                self.tracks.push(time, track, value, extra)
            }
            Event::Pop { container, state_type, data, .. } => {
                let Some(track) = self.track(container, state_type) else { return Ok(()) };
                let extra = self.extra(data, Added::default(), catalog, &mut values);
                self.tracks.pop(time, track, extra)
            }
            Event::Instant { container, value } => {
                let Some(track) = self.track(container, kind_of(value)) else { return Ok(()) };
                self.tracks.instant(time, track, value, None)
            }
            Event::Variable { container, variable, value, .. } => {
                let Some(track) = self.track(container, variable) else { return Ok(()) };
                self.tracks.update(time, track, Change::Set, value)
            }
            Event::LinkStart(ref arrow) => self.link(catalog, time, Side::Start, arrow),
            Event::LinkEnd(ref arrow) => self.link(catalog, time, Side::End, arrow),
            Event::Move(..) => Ok(()),
        }
    }

    fn link(
        &mut self,
        catalog: &Catalog,
        time: f64,
        side: Side,
        arrow: &Arrow,
    ) -> Result<(), Refusal> {
        let Arrow { value, from, to, number, message, .. } = *arrow;
        let Some(track) = self.track(ContainerId::ROOT, catalog.values[value].owner) else {
            return Ok(());
        };
        let bytes = arrow.bytes().filter(|_| side == Side::Start);
        let posted = bytes.and(message).map(|message| FieldValue::Double(message.posted.seconds()));
        let (added, mut values) =
            ([bytes.map(FieldValue::Unsigned), None, None, posted], Values::new());
        let extra = self.extra(None, added, catalog, &mut values);
        self.key.clear();
        if let Some(message) = message {
            let rank = |end| catalog.containers[end].rank.map_or(0, |rank| u64::from(rank.0) + 1);
            _ = write!(self.key, "{}_{}_{}_", rank(from), rank(to), message.tag);
        }
        _ = write!(self.key, "{number}");
        let container = self.ours(if side == Side::Start { from } else { to });
        self.tracks.link(
            time,
            track,
            Half { side, container, value, key: self.key.as_bytes(), extra },
        )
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

fn of_operation(operation: Option<OperationFields>) -> Added {
    let OperationFields { bytes, communicator, root } = operation.unwrap_or_default();
    let numbers = [bytes, communicator.map(u64::from), root.map(|root| root.0.into()), None];
    numbers.map(|number| number.map(FieldValue::Unsigned))
}
