use instr_core::{Container, ContainerType, Tracer};

#[derive(ContainerType)]
struct Site;

#[derive(ContainerType)]
#[instr(parent = Site)]
struct Worker;

fn misuse(tracer: &Tracer, worker: &Container<Worker>) {
    tracer.create::<Worker>("w");
    worker.create::<Site>("s");
}

#[derive(ContainerType)]
#[instr(parent = String)]
struct Orphan;

fn main() {}
