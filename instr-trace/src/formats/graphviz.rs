//! The platform's topology as a Graphviz graph, with a box around each zone.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::plugin::Submitted;
use super::plugin::{Format, FormatPlugin};
use super::staged::{FileKind, starts_with};
use super::view::{ContainerRef, Event};
use crate::model::built_in;
use crate::options::FormatName;

const FIRST_LINE: &str = "graph platform {\n";

static PLUGIN: FormatPlugin =
    FormatPlugin::new(FormatName::Graphviz.as_str(), || Box::<Graph>::default()).of_kind(
        FileKind::new("a platform's graph", |bytes| starts_with(bytes, FIRST_LINE.as_bytes())),
    );

inventory::submit!(Submitted::new(&PLUGIN));

enum Item {
    Node { number: usize, label: String, shape: &'static str },
    Zone { number: usize, label: String, id: u64 },
}

#[derive(Default)]
struct Graph {
    /// By container, in the order in which they were created.
    numbers: FxHashMap<u64, usize>,
    /// By the container that they are in.
    items: FxHashMap<u64, Vec<Item>>,
    edges: Vec<[u64; 2]>,
}

impl Graph {
    fn add(&mut self, container: ContainerRef<'_>) {
        let (number, label, kind) =
            (self.numbers.len(), quoted(container.name()), container.type_name());
        let shapes = [
            (built_in::HOST, "box"),
            (built_in::ROUTER, "diamond"),
            (built_in::NET_LINK, "ellipse"),
        ];
        let item = match shapes.iter().find(|(name, _)| *name == kind) {
            Some(&(_, shape)) => Item::Node { number, label, shape },
            None if kind == built_in::ZONE => Item::Zone { number, label, id: container.id() },
            None => return,
        };
        self.numbers.insert(container.id(), number);
        self.items.entry(container.parent().map_or(0, ContainerRef::id)).or_default().push(item);
    }
}

impl Format for Graph {
    fn event(&mut self, _: &mut dyn Write, _: f64, event: &Event<'_>) -> io::Result<()> {
        match *event {
            Event::Create(container) => self.add(container),
            Event::LinkStart(link) if link.value.type_name() == built_in::TOPOLOGY => {
                self.edges.push([link.from.id(), link.to.id()]);
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, out: &mut dyn Write) -> io::Result<()> {
        out.write_all(FIRST_LINE.as_bytes())?;
        let mut take = |id| self.items.remove(&id).unwrap_or_default().into_iter();
        let mut open = vec![take(0)];
        while let Some(items) = open.last_mut() {
            match items.next() {
                Some(Item::Node { number, label, shape }) => {
                    writeln!(out, "n{number} [label={label} shape={shape}]")?
                }
                Some(Item::Zone { number, label, id }) => {
                    writeln!(out, "subgraph cluster{number} {{\nlabel={label}")?;
                    open.push(take(id));
                }
                None if open.len() > 1 => writeln!(out, "}}").map(|()| _ = open.pop())?,
                None => break,
            }
        }
        for [from, to] in &self.edges {
            if let (Some(from), Some(to)) = (self.numbers.get(from), self.numbers.get(to)) {
                writeln!(out, "n{from} -- n{to}")?;
            }
        }
        writeln!(out, "}}")
    }
}

/// A label in which nothing is an escape or an entity. Graphviz refuses very long strings.
fn quoted(name: &str) -> String {
    let plain: String = name
        .chars()
        .take(1000)
        .map(|letter| if letter.is_control() { ' ' } else { letter })
        .collect();
    format!("\"{}\"", plain.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;"))
}
