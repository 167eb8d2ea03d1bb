//! Joins the events that begin and end a slice, or a step of a flow.

use std::io;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::event::{ArgList, Nanos};
use super::lanes::{Item, Slice, Span};
use super::threads::RowId;
use crate::input::RepairKind;
use crate::input::repair::Log;
use crate::input::sorted::Sorted;
use crate::input::text::Quoted;

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum EdgeKind {
    Begin,
    End,
    AsyncBegin,
    AsyncEnd,
    /// The beginning of a slice that no event can end.
    Unended,
    FlowStart,
    FlowStep,
    FlowEnd,
}

#[derive(Serialize, Deserialize)]
pub struct Edge {
    pub kind: EdgeKind,
    pub row: RowId,
    /// What the edges that belong together share.
    pub id: u64,
    pub name: String,
    pub args: ArgList,
    pub line: u64,
}

impl Edge {
    pub fn of_unended(Slice { row, name, args: [args, _], .. }: Slice, line: u64) -> Self {
        Self { kind: EdgeKind::Unended, row, id: 0, name, args, line }
    }

    fn into_slice(self, end_args: ArgList) -> Item {
        let group = if self.kind == EdgeKind::AsyncBegin { self.id } else { 0 };
        Item::Slice(Slice { row: self.row, group, name: self.name, args: [self.args, end_args] })
    }
}

/// The slices that have one end.
pub struct Unpaired {
    /// The row of each that is still open at the end of the trace, and ends there.
    pub unended: Vec<RowId>,
    /// How many asynchronous ones are left out, because they only end.
    pub unbegun: u64,
}

/// Adds whole slices and links to `items`. A flow with one end is left out: its other end is often
/// outside the recording.
pub fn pair(
    edges: Sorted<Edge>,
    trace_end: Nanos,
    items: &mut Sorted<Item>,
    log: &mut Log<'_>,
) -> io::Result<Unpaired> {
    let mut open: FxHashMap<u64, Vec<(Span, Edge)>> = FxHashMap::default();
    let mut flows: FxHashMap<u64, (Span, Edge)> = FxHashMap::default();
    let (mut unended, mut unbegun) = (Vec::new(), 0);
    let mut edges = edges.finish()?;
    while let Some((key, edge)) = edges.next()? {
        let span = Span::from(key);
        match edge.kind {
            EdgeKind::Unended => unended.push((span, edge)),
            EdgeKind::Begin | EdgeKind::AsyncBegin => {
                open.entry(edge.id).or_default().push((span, edge));
            }
            EdgeKind::End | EdgeKind::AsyncEnd => {
                let stack = open.entry(edge.id).or_default();
                // An end that names no open slice ends the latest.
                let namesake = (!edge.name.is_empty())
                    .then(|| stack.iter().rposition(|(_, begin)| begin.name == edge.name));
                let index = namesake.flatten().or(stack.len().checked_sub(1));
                let begun = index.map(|index| stack.remove(index));
                if stack.is_empty() {
                    open.remove(&edge.id);
                }
                match begun {
                    Some((start, begin)) => {
                        items.add(Span { end: span.end, ..start }, &begin.into_slice(edge.args))?;
                    }
                    None if edge.kind == EdgeKind::AsyncEnd => unbegun += 1,
                    None => log.add_at(
                        edge.line,
                        RepairKind::PopWithoutPush,
                        format_args!("{} has not begun; its end is skipped", Quoted(&edge.name)),
                    ),
                }
            }
            EdgeKind::FlowStart | EdgeKind::FlowStep | EdgeKind::FlowEnd => {
                if let Some((Span { start, .. }, Edge { row: from, name, args, .. })) =
                    flows.remove(&edge.id).filter(|_| edge.kind != EdgeKind::FlowStart)
                {
                    items.add(span, &Item::Link { rows: [from, edge.row], start, name, args })?;
                }
                if edge.kind != EdgeKind::FlowEnd {
                    flows.insert(edge.id, (span, edge));
                }
            }
        }
    }
    let unended = unended.into_iter().chain(open.into_values().flatten()).map(|(start, begin)| {
        let row = begin.row;
        items.add(Span { end: trace_end, ..start }, &begin.into_slice(Vec::new()))?;
        Ok(row)
    });
    Ok(Unpaired { unended: unended.collect::<io::Result<_>>()?, unbegun })
}
