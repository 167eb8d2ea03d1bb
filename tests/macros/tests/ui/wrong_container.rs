use instr_core::{Container, ContainerType, EventType, LinkType, StateType, VariableType, state};

#[derive(ContainerType)]
struct Site;

#[derive(ContainerType)]
struct Worker;

#[derive(StateType)]
#[instr(on = Worker)]
struct Busy;

#[derive(VariableType)]
#[instr(on = Worker)]
struct QueueLength;

#[derive(EventType)]
#[instr(on = Worker)]
struct Timeout;

#[derive(LinkType)]
#[instr(from = Worker, to = Worker)]
struct Steal;

fn misuse(site: &Container<Site>) {
    site.push_state(Busy);
    site.set(QueueLength, 3.0);
    site.event(Timeout);
    site.start_link(Steal, 1);
    site.end_link(Steal, 1);
}

#[state(Busy, container = site)]
fn annotated(site: Container<Site>) {}

fn main() {}
