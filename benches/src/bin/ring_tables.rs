//! `ring_tables RANKS STEPS FOLDER` writes the Parquet tables of a simulated run, to measure the
//! commands on. It gives the writer its events directly, since a tracer would need gigabytes of disk.
//!
//! In each step of 1 ms, a rank posts a receive, works, sends to the next rank and waits for the one
//! before. That is four states and a message: ten events, or lines of a Paje file.

use std::error::Error;
use std::io;

use instr_trace::formats::parquet::{self, Writer};
use instr_trace::formats::{Registered, Target};
use instr_trace::model::{
    Arrow, CallEnd, Catalog, Color, ContainerDef, ContainerId, Data, Dependency, Event, FieldDef,
    FieldKind, FieldValue, LayoutDef, LayoutId, LinkRecords, Message, Note, Operation, Role,
    SiteId, Time, TypeDef, TypeId, TypeKind, ValueDef, ValueId, WaitKind, WorldRank,
};
use instr_trace::order::Sink;
use instr_trace::report::Counts;

const STEP_NS: u64 = 1_000_000;
const STATES: [&str; 4] = ["MPI_Irecv", "work", "MPI_Send", "MPI_Wait"];
const MESSAGE: ValueId = ValueId(STATES.len() as u32);
const SIZE: Data<'_> = Data { layout: LayoutId(0), values: &[FieldValue::Unsigned(4096)] };

fn time(nanos: u64) -> Time {
    Time::from_finite(nanos as f64 / 1e9)
}

/// A number below `limit` that depends on the step, the rank and `purpose` alone.
fn noise(step: u64, rank: u32, purpose: u64, limit: u64) -> u64 {
    let mix = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mix(mix(step << 28 | u64::from(rank) << 4 | purpose)) >> 32) % limit
}

fn catalog(ranks: u32) -> Catalog {
    let mut catalog = Catalog::new();
    let root = catalog.types[TypeId::ROOT].clone();
    let mut add_type = |kind, name: &str, on, to| {
        catalog.types.push(TypeDef { kind, name: name.into(), on: Some(on), to, ..root.clone() })
    };
    let rank_type = add_type(TypeKind::Container, "MPI", TypeId::ROOT, None);
    let states = add_type(TypeKind::State, "MPI_STATE", rank_type, None);
    let links = add_type(TypeKind::Link, "MPI_LINK", rank_type, Some(rank_type));
    for (owner, name) in STATES.map(|name| (states, name)).into_iter().chain([(links, "PTP")]) {
        let (color, name) = (Color::for_name(name), name.into());
        catalog.values.push(ValueDef { owner, name, color, short_name: None, on_demand: false });
    }
    let fields = vec![FieldDef { name: "Size".into(), kind: FieldKind::Integer }];
    catalog.layouts.push(LayoutDef { name: "extra".into(), on_demand: true, fields });
    for rank in (0..ranks).map(WorldRank) {
        let (name, parent) = (format!("rank-{rank}"), ContainerId::ROOT);
        catalog.containers.push(ContainerDef { kind: rank_type, parent, name, rank: Some(rank) });
    }
    catalog
}

fn write_step(
    out: &mut Writer,
    catalog: &Catalog,
    step: u64,
    [left, rank]: [u32; 2],
) -> io::Result<()> {
    let send_of = |rank| step * STEP_NS + 700_000 + noise(step, rank, 0, 200_000);
    let (posted, sent, awaited) =
        (step * STEP_NS + noise(step, rank, 1, 500), send_of(rank), send_of(left));
    let (working, waiting) =
        (posted + 100 + noise(step, rank, 2, 200), sent + 1000 + noise(step, rank, 3, 900));
    let done = waiting.max(awaited) + 2000 + noise(step, rank, 4, 3000);
    let (from, container) = (ContainerId(left + 1), ContainerId(rank + 1));
    for (index, span) in [posted, working, sent, waiting, done].map(time).windows(2).enumerate() {
        let (value, name) = (ValueId(index as u32), STATES[index]);
        let data = (name == "MPI_Send").then_some(SIZE);
        out.event(
            catalog,
            span[0],
            &Event::Push { container, value, set: false, operation: None, data },
        )?;
        let mut call = CallEnd { value, entered: span[0], calls: 1, dependency: None };
        if name == "MPI_Wait" {
            let (kind, since, until) = (WaitKind::LateSender, span[0], time(awaited));
            call.dependency =
                (until > since).then_some(Dependency { kind, cause: from, since, until });
            let message = Some(Message { tag: 0, bytes: Some(4096), posted: time(posted) });
            let (value, to, times) = (MESSAGE, container, [until, span[1]]);
            let arrow =
                Arrow { value, from, to, number: 0, key: None, times, volume: None, message };
            let (owner, data) = (ContainerId::ROOT, [Some(SIZE), None]);
            let records = LinkRecords { owner, key: None, data, positions: [0; 2] };
            out.event(catalog, span[1], &Event::LinkEnd(&arrow, Some(&records)))?;
        }
        let (state_type, site) = (catalog.values[value].owner, SiteId::UNKNOWN);
        out.event(
            catalog,
            span[1],
            &Event::Pop { container, state_type, site, data: None, call: Some(&call) },
        )?;
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let [_, ranks, steps, folder] = &std::env::args().collect::<Vec<_>>()[..] else {
        return Err("usage: ring_tables RANKS STEPS FOLDER".into());
    };
    let (ranks, steps): (u32, u64) = (ranks.parse()?, steps.parse()?);
    let kind = Registered::find(parquet::NAME)?.kind().ok_or("the format has no kind")?;
    let (mut out, catalog) =
        (Writer::for_reader(&Target::claim(folder.as_ref(), kind)?)?, catalog(ranks));
    let (containers, end) = ((1..=ranks).map(ContainerId), time(steps * STEP_NS));
    containers.clone().try_for_each(|id| out.event(&catalog, Time::ZERO, &Event::Create(id)))?;
    for (step, rank) in (0..steps).flat_map(|step| (0..ranks).map(move |rank| (step, rank))) {
        write_step(&mut out, &catalog, step, [(rank + ranks - 1) % ranks, rank])?;
    }
    containers.clone().try_for_each(|id| out.event(&catalog, end, &Event::Destroy(id)))?;

    let role = |name| Operation::find(name).map_or(Role::Ordinary, Role::Operation);
    let roles = (0..).zip(STATES).map(|(index, name)| Note::Role(ValueId(index), role(name)));
    let mut counts = Counts::default();
    (counts.containers, counts.links) = (ranks.into(), u64::from(ranks) * steps);
    counts.states = counts.links * STATES.len() as u64;
    let facts = [("waits_inferred".into(), "true".into())].into();
    out.publish((&catalog, roles), ([0.0, end.seconds()], counts), facts)?;
    Ok(())
}
