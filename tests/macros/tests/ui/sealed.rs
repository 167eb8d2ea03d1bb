use instr_core::{ContainerType, EventType, On, StateType};

#[derive(ContainerType)]
struct Site;

#[derive(ContainerType)]
struct Worker;

#[derive(StateType)]
#[instr(on = Worker)]
struct Busy;

impl On<Site> for Busy {}

impl EventType for Busy {}

#[instr_core::main]
fn main(_tracer: instr_core::Tracer) {}
