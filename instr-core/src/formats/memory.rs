//! Collects the events into a [`Trace`].

use rustc_hash::FxHashMap;

use crate::captured::{self, Link, State, Trace, Variable};
use crate::model::{Arrow, Catalog, Change, ContainerId, Data, Event, Time, TypeId};

#[derive(Default)]
pub(crate) struct Collector {
    pub trace: Trace,
    /// Indices of the open states.
    stacks: FxHashMap<(ContainerId, TypeId), Vec<usize>>,
    /// Indices of the links that have one end so far.
    links: FxHashMap<u64, usize>,
    values: FxHashMap<(ContainerId, TypeId), f64>,
}

impl Collector {
    pub fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) {
        let (time, name_of) =
            (time.seconds(), |container| catalog.containers[container].name.clone());
        match *event {
            Event::Push { container, value, operation, data, .. } => {
                let value = &catalog.values[value];
                let stack = self.stacks.entry((container, value.owner)).or_default();
                self.trace.states.push(State {
                    name: value.name.clone(),
                    container: name_of(container),
                    start: time,
                    end: time,
                    depth: stack.len(),
                    bytes: operation.and_then(|operation| operation.bytes),
                    extra: fields(data, catalog),
                });
                stack.push(self.trace.states.len() - 1);
            }
            Event::Pop { container, state_type, data, .. } => {
                if let Some(index) =
                    self.stacks.get_mut(&(container, state_type)).and_then(Vec::pop)
                {
                    self.trace.states[index].end = time;
                    self.trace.states[index].extra.extend(fields(data, catalog));
                }
            }
            Event::Instant { container, value } => {
                let name = catalog.values[value].name.clone();
                self.trace.events.push(captured::Event {
                    name,
                    container: name_of(container),
                    time,
                });
            }
            Event::Variable { container, variable, change, amount } => {
                let value = self.values.entry((container, variable)).or_default();
                *value = match change {
                    Change::Set => amount,
                    Change::Add => *value + amount,
                    Change::Sub => *value - amount,
                };
                let name = catalog.types[variable].name.clone();
                self.trace.variables.push(Variable {
                    name,
                    container: name_of(container),
                    time,
                    value: *value,
                });
            }
            Event::LinkStart(ref arrow) => self.link(arrow, catalog).start = time,
            Event::LinkEnd(ref arrow) => self.link(arrow, catalog).end = time,
            Event::Create(_) | Event::Destroy(_) | Event::Move(..) => {}
        }
    }

    fn link(&mut self, arrow: &Arrow, catalog: &Catalog) -> &mut Link {
        let links = &mut self.trace.links;
        let index = self.links.remove(&arrow.number).unwrap_or_else(|| {
            let [from, to] = [arrow.from, arrow.to].map(|end| catalog.containers[end].name.clone());
            let (name, bytes) =
                (catalog.values[arrow.value].name.clone(), arrow.message.and_then(|it| it.bytes));
            self.links.insert(arrow.number, links.len());
            links.push(Link { name, from, to, start: 0.0, end: 0.0, bytes });
            links.len() - 1
        });
        &mut links[index]
    }
}

fn fields(data: Option<Data<'_>>, catalog: &Catalog) -> Vec<(String, String)> {
    let pairs =
        data.iter().flat_map(|data| catalog.layouts[data.layout].fields.iter().zip(data.values));
    pairs.map(|(field, value)| (field.name.clone(), value.to_string())).collect()
}
