//! Collects the events into a [`Trace`].

use rustc_hash::FxHashMap;

use super::view::{self, Event, ExtraData};
use crate::captured::{self, Link, State, Trace, Variable};

#[derive(Default)]
pub(crate) struct Collector {
    pub trace: Trace,
    /// By container and type, the indices of the open states.
    stacks: FxHashMap<(u64, String), Vec<usize>>,
    /// By type and key, the indices of the links that have one end so far.
    links: FxHashMap<(String, u64), usize>,
}

impl Collector {
    pub fn collect(&mut self, time: f64, event: &Event<'_>) {
        let Trace { states, events, variables, .. } = &mut self.trace;
        match *event {
            Event::Push { container, value, bytes, extra } => {
                let stack =
                    self.stacks.entry((container.id(), value.type_name().into())).or_default();
                states.push(State {
                    name: value.name().into(),
                    container: container.name().into(),
                    start: time,
                    end: time,
                    depth: stack.len(),
                    bytes,
                    extra: as_text(extra).collect(),
                });
                stack.push(states.len() - 1);
            }
            Event::Pop { container, type_name, extra } => {
                if let Some(index) =
                    self.stacks.get_mut(&(container.id(), type_name.into())).and_then(Vec::pop)
                {
                    states[index].end = time;
                    states[index].extra.extend(as_text(extra));
                }
            }
            Event::Instant { container, value, extra } => {
                events.push(captured::Event {
                    name: value.name().into(),
                    container: container.name().into(),
                    time,
                    extra: as_text(extra).collect(),
                });
            }
            Event::Variable { container, name, value } => {
                variables.push(Variable {
                    name: name.into(),
                    container: container.name().into(),
                    time,
                    value,
                });
            }
            Event::LinkStart(link) => {
                let collected = self.link(link);
                (collected.start, collected.bytes) = (time, link.bytes);
                // At one instant, the end may have come first.
                collected.extra.splice(..0, as_text(link.extra));
            }
            Event::LinkEnd(link) => {
                let collected = self.link(link);
                collected.end = time;
                collected.extra.extend(as_text(link.extra));
            }
            Event::Create(_) | Event::Destroy(_) => {}
        }
    }

    fn link(&mut self, link: view::Link<'_>) -> &mut Link {
        let (links, key) = (&mut self.trace.links, (link.value.type_name().to_owned(), link.key));
        let index = self.links.remove(&key).unwrap_or_else(|| {
            let [name, from, to] =
                [link.value.name(), link.from.name(), link.to.name()].map(String::from);
            self.links.insert(key, links.len());
            links.push(Link {
                name,
                from,
                to,
                start: 0.0,
                end: 0.0,
                bytes: None,
                extra: Vec::new(),
            });
            links.len() - 1
        });
        &mut links[index]
    }
}

fn as_text(extra: ExtraData<'_>) -> impl Iterator<Item = (String, String)> {
    extra.fields().map(|(name, value)| (name.into(), value.to_string()))
}
