//! With slices of a few rows, so that a small trace has long states, many files and a sort on disk.

use std::io;

use super::{Choice, Facts, NAME, Tables, Writer};
use crate::formats::{Registered, Target};
use crate::model::{
    Arrow, Catalog, Color, ContainerDef, ContainerId, Event, Message, SiteId, Time, TypeDef,
    TypeId, TypeKind, ValueDef, ValueId,
};
use crate::order::Sink;
use crate::report::Counts;

const CONTAINERS: u32 = 40;
const END: f64 = 200.0;
const STATE: ValueId = ValueId(0);
const LINK: ValueId = ValueId(1);

/// A state, or a message with its source: the container, the start and the end.
type Row = (Option<ContainerId>, ContainerId, [Time; 2]);

fn catalog() -> Catalog {
    let mut catalog = Catalog::new();
    let root = catalog.types[TypeId::ROOT].clone();
    let [kind, states, links] = [TypeKind::Container, TypeKind::State, TypeKind::Link]
        .map(|kind| catalog.types.push(TypeDef { kind, ..root.clone() }));
    for owner in [states, links] {
        let (name, color) = ("x".into(), Color::WHITE);
        catalog.values.push(ValueDef { owner, name, short_name: None, color, on_demand: false });
    }
    let container = ContainerDef { kind, parent: ContainerId::ROOT, name: "c".into(), rank: None };
    (0..CONTAINERS).for_each(|_| _ = catalog.containers.push(container.clone()));
    catalog
}

/// Container `n` has a state of `n` seconds around short ones, each of which receives a message.
fn rows() -> Vec<Row> {
    let mut rows = Vec::new();
    for (id, second) in (1..=CONTAINERS).flat_map(|id| (1..END as u32).map(move |it| (id, it))) {
        let at = |offset: f64| Time::from_finite((f64::from(second) + offset).min(END));
        let (container, source) = (ContainerId(id), ContainerId(id % CONTAINERS + 1));
        rows.extend((second % id == 0).then_some((
            None,
            container,
            [at(0.0), at(f64::from(id) - 0.125)],
        )));
        rows.push((Some(source), container, [at(-0.5), at(0.5)]));
        rows.push((None, container, [at(0.25), at(0.5)]));
    }
    rows
}

fn write(target: &Target, is_in_time_order: bool) -> io::Result<()> {
    let (catalog, mut writer) = (catalog(), Writer::for_reader(target)?);
    let sides = |row: Row| [(row, 0), (row, 1)];
    let mut edges = Vec::from_iter(rows().into_iter().flat_map(sides));
    edges.sort_by_key(|&((_, id, times), side)| ((!is_in_time_order).then_some(id), times[side]));
    let containers = || catalog.containers.ids().skip(1);
    containers().try_for_each(|id| writer.event(&catalog, Time::ZERO, &Event::Create(id)))?;
    for ((source, container, times), side) in edges {
        let message = Some(Message { tag: 0, bytes: None, posted: times[0] });
        let (from, to) = (source.unwrap_or_default(), container);
        let arrow =
            Arrow { value: LINK, from, to, number: 0, key: None, times, volume: None, message };
        let (state_type, site) = (catalog.values[STATE].owner, SiteId::UNKNOWN);
        let event = match (source, side) {
            (None, 0) => {
                Event::Push { container, value: STATE, set: false, operation: None, data: None }
            }
            (None, _) => Event::Pop { container, state_type, site, data: None, call: None },
            (_, 0) => Event::LinkStart(&arrow, None),
            _ => Event::LinkEnd(&arrow, None),
        };
        writer.event(&catalog, times[side], &event)?;
    }
    containers()
        .try_for_each(|id| writer.event(&catalog, Time::from_finite(END), &Event::Destroy(id)))?;
    writer
        .publish((&catalog, [].into_iter()), ([0.0, END], Counts::default()), Facts::new())
        .map(drop)
}

#[derive(Default)]
struct Collected {
    rows: Vec<Row>,
    latest: Time,
}

impl Sink for Collected {
    fn event(&mut self, _: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        match *event {
            Event::LinkEnd(arrow, _) => self.rows.push((Some(arrow.from), arrow.to, arrow.times)),
            _ => assert!(std::mem::replace(&mut self.latest, time) <= time),
        }
        if let Event::Pop { container, call: Some(call), .. } = *event {
            self.rows.push((None, container, [call.entered, time]));
        }
        Ok(())
    }
}

#[test]
fn any_choice_gives_exactly_its_rows_whatever_order_they_were_written_in() -> io::Result<()> {
    let few = Some(vec![ContainerId(3), ContainerId(37)]);
    let choices =
        [(0.0..=END, None), (90.0..=93.0, None), (0.0..=END, few.clone()), (150.3..=160.0, few)];
    for is_in_time_order in [true, false] {
        let scratch = tempfile::tempdir()?;
        let (folder, kind) = (scratch.path().join("a.parquet"), Registered::find(NAME)?.kind());
        write(&Target::claim(&folder, kind.unwrap())?, is_in_time_order)?;
        assert!(folder.join("states").read_dir()?.count() > 8);
        let tables = Tables::open(&folder)?;
        for (window, containers) in choices.clone() {
            let is_chosen = |id| containers.as_ref().is_none_or(|all| all.contains(&id));
            let mut expected = rows();
            expected.retain(|&(source, container, times)| {
                let [start, end] = times.map(Time::seconds);
                let last = if source.is_some() { start } else { end };
                (is_chosen(container) || source.is_some_and(is_chosen))
                    && start <= *window.end()
                    && last >= *window.start()
            });
            let (mut found, choice) = (Collected::default(), Choice { window, containers });
            assert!(tables.read(&choice, &mut found)?.is_empty());
            expected.sort();
            found.rows.sort();
            assert!(
                found.rows == expected,
                "{choice:?}: {} for {}",
                found.rows.len(),
                expected.len()
            );
        }
    }
    Ok(())
}
