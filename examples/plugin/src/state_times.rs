//! The format `state-times`: how often and how long each container was in each state.

use std::collections::{BTreeMap, HashMap};
use std::io::{self, Write};

use instr_core::plugin::{ContainerRef, Event, Format};

use crate::cell;

#[derive(Default)]
pub struct StateTimes {
    /// The open states, innermost last. Each container has a stack for each state type.
    open: HashMap<(u64, String), Vec<Open>>,
    /// By names, since ids depend on the order in which threads created containers.
    totals: BTreeMap<Row, Total>,
}

struct Open {
    state: String,
    start: f64,
    /// The seconds spent in the states inside it.
    nested: f64,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Row {
    /// From the outermost container. Containers with the same path share their rows.
    path: Vec<String>,
    state_type: String,
    state: String,
}

#[derive(Default)]
struct Total {
    count: u64,
    seconds: f64,
    /// Without the states inside it.
    own_seconds: f64,
}

impl StateTimes {
    fn stack(&mut self, container: ContainerRef<'_>, state_type: &str) -> &mut Vec<Open> {
        self.open.entry((container.id(), state_type.into())).or_default()
    }

    fn close(&mut self, container: ContainerRef<'_>, state_type: &str, end: f64) {
        let stack = self.stack(container, state_type);
        let Open { state, start, nested } = stack.pop().expect("instr ends only open states");
        let seconds = end - start;
        if let Some(outer) = stack.last_mut() {
            outer.nested += seconds;
        }
        let row = Row { path: path(container), state_type: state_type.into(), state };
        let total = self.totals.entry(row).or_default();
        total.count += 1;
        total.seconds += seconds;
        // Rounding can leave it just below 0.
        total.own_seconds += (seconds - nested).max(0.0);
    }
}

fn path(container: ContainerRef<'_>) -> Vec<String> {
    let Some(parent) = container.parent() else { return Vec::new() };
    let mut names = path(parent);
    names.push(container.name().into());
    names
}

impl Format for StateTimes {
    fn begin(&mut self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "container,type,state,count,seconds,own_seconds")
    }

    fn event(&mut self, _: &mut dyn Write, time: f64, event: &Event<'_>) -> io::Result<()> {
        match *event {
            Event::Push { container, value, .. } => {
                let open = Open { state: value.name().into(), start: time, nested: 0.0 };
                self.stack(container, value.type_name()).push(open);
            }
            Event::Pop { container, type_name, .. } => self.close(container, type_name, time),
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, out: &mut dyn Write) -> io::Result<()> {
        for (row, Total { count, seconds, own_seconds }) in &self.totals {
            let names = [&row.path.join("/"), &row.state_type, &row.state];
            let names = names.map(|name| cell::text(name)).join(",");
            writeln!(out, "{names},{count},{seconds:.9},{own_seconds:.9}")?;
        }
        Ok(())
    }
}
