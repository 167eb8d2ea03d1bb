//! Folded stacks, for flame graphs: `host;rank-0;solve;MPI_Wait 1500`, with the nanoseconds spent
//! in the last frame itself.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufWriter, Write};

use instr_trace::formats::{FileKind, Staged};
use instr_trace::model::{Catalog, ContainerId, TypeId, ValueId};

use super::gather::Gathered;
use super::piece::{Edge, Piece, Shape};
use crate::input::lineage;

/// Deeper frames count for the one at this depth, as each line repeats all frames above it.
const MAX_DEPTH: u32 = 1000;

/// One stack. Its number is its place in the list of all.
#[derive(Default)]
struct Node {
    parent: usize,
    children: BTreeMap<ValueId, usize>,
    seconds: f64,
}

/// The stacks of one container and state type.
struct Tree {
    root: usize,
    current: usize,
    since: f64,
}

pub(super) const FILE_KIND: FileKind = FileKind::new("a file of folded stacks", |bytes| {
    let is_stack = |line: String| {
        line.rsplit_once(' ').is_some_and(|(_, count)| count.bytes().all(|it| it.is_ascii_digit()))
            && line.contains(';')
    };
    bytes.lines().take(100).all(|line| line.is_ok_and(is_stack))
});

pub(super) fn write(gathered: Gathered, catalog: &Catalog, file: &mut Staged) -> io::Result<()> {
    let mut nodes: Vec<Node> = Vec::new();
    let mut trees: BTreeMap<(ContainerId, TypeId), Tree> = BTreeMap::new();
    gathered.pieces.drain(|edge, Piece { container, times, shape, .. }| {
        let Shape::State { value, depth: ..MAX_DEPTH, .. } = shape else { return Ok(()) };
        let now = times[edge as usize];
        let tree = trees.entry((container, catalog.values[value].owner)).or_insert_with(|| {
            nodes.push(Node::default());
            Tree { root: nodes.len() - 1, current: nodes.len() - 1, since: now }
        });
        let (parent, fresh) = (tree.current, nodes.len());
        let node = &mut nodes[parent];
        node.seconds += now - std::mem::replace(&mut tree.since, now);
        tree.current = match edge {
            Edge::Start => *node.children.entry(value).or_insert(fresh),
            Edge::End => node.parent,
        };
        if tree.current == fresh {
            nodes.push(Node { parent, ..Node::default() });
        }
        Ok(())
    })?;

    let mut out = BufWriter::new(file);
    for (&(container, kind), tree) in &trees {
        let names = lineage(container, catalog).map(|id| catalog.containers[id].name.as_str());
        let mut frames: Vec<_> = names.collect();
        // Several state types of one container run side by side, so each gets a frame.
        let mut siblings = trees.range((container, TypeId(0))..=(container, TypeId(u32::MAX)));
        frames.extend(siblings.nth(1).map(|_| catalog.types[kind].name.as_str()));
        let stack = frames.into_iter().map(frame).collect::<Vec<_>>().join(";");
        write_tree(&mut out, stack, tree.root, &nodes, catalog)?;
    }
    out.flush()
}

fn write_tree(
    out: &mut impl Write,
    mut stack: String,
    root: usize,
    nodes: &[Node],
    catalog: &Catalog,
) -> io::Result<()> {
    let children =
        |node: usize, length| nodes[node].children.iter().rev().map(move |child| (child, length));
    let mut pending: Vec<_> = children(root, stack.len()).collect();
    while let Some(((&value, &node), length)) = pending.pop() {
        stack.truncate(length);
        stack.push(';');
        stack += &frame(&catalog.values[value].name);
        let nanoseconds = (nodes[node].seconds * 1e9).round();
        if nanoseconds > 0.0 {
            writeln!(out, "{stack} {nanoseconds}")?;
        }
        pending.extend(children(node, stack.len()));
    }
    Ok(())
}

/// A name that can't be taken for two frames, two lines, a comment or a count.
fn frame(name: &str) -> String {
    let is_blank = |letter: char| letter.is_control() || letter.is_whitespace();
    let name = name.replace(';', ":").replace(is_blank, " ");
    let name = name.trim();
    let name = name.strip_prefix("# ").map_or_else(|| name.to_owned(), |rest| format!("#_{rest}"));
    match name.rsplit_once(' ') {
        Some((first, last)) if last.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'.')) => {
            format!("{first}_{last}")
        }
        _ if name.is_empty() => "_".into(),
        _ => name,
    }
}
