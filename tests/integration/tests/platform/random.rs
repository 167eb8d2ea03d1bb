//! Random programs in which virtual machines, actors and tasks come, move and go.

use std::collections::BTreeMap;

use instr_core::platform::{Actor, ActorState, Host, Task, Vm};
use instr_core::{Container, SimClock, Tracer};
use instr_tests::{PajeDump, Traced, for_random};
use proptest::collection::vec;
use proptest::prelude::*;

use crate::rows::Rows;

/// What to do, two choices of whom to do it with, and how many seconds then pass.
type Step = (u8, usize, usize, u8);

/// What the trace must show.
#[derive(Debug, Default, PartialEq)]
struct Facts {
    /// The seconds that each actor spent directly in each host or virtual machine.
    presence: BTreeMap<(String, String), f64>,
    /// The seconds for which each actor executed.
    executing: BTreeMap<String, f64>,
    /// The sender, the receiver and the volume.
    transfers: Vec<[String; 3]>,
}

struct Living {
    actor: Container<Actor>,
    place: String,
    executes: bool,
}

struct World {
    hosts: [Container<Host>; 3],
    vms: [Container<Vm>; 2],
    task: Container<Task>,
    actors: Vec<Living>,
    /// Their keys and senders.
    under_way: Vec<(u64, String)>,
    facts: Facts,
}

impl World {
    fn new(tracer: &Tracer) -> Self {
        let world = tracer.zone("world");
        let zones = [("a", &world), ("b", &world), ("far", &world.zone("asia"))];
        let hosts = zones.map(|(name, zone)| zone.host(name, 1.0, 1));
        let vms = ["guest", "other"].map(|name| hosts[0].create::<Vm>(name));
        let (actor, place) = (vms[0].create::<Actor>("first"), "guest".into());
        let task = actor.create::<Task>("task");
        let actors = vec![Living { actor, place, executes: false }];
        Self { hosts, vms, task, actors, under_way: Vec::new(), facts: Facts::default() }
    }

    fn act(&mut self, number: u64, (action, who, whither, _): Step) {
        let (host, vm) = (&self.hosts[whither % 3], &self.vms[whither % 2]);
        let index = who % self.actors.len();
        let Living { actor, place, executes } = &mut self.actors[index];
        match action {
            0 => {
                // The name decides whether it comes before or after its host's other records.
                let actor = vm.create::<Actor>(format!("{}{number}", ["a", "z"][who % 2]));
                self.actors.push(Living { actor, place: vm.name().into(), executes: false });
            }
            1 => {
                actor.migrate(host);
                *place = host.name().into();
            }
            2 => {
                actor.migrate(vm);
                *place = vm.name().into();
            }
            3 => self.vms[who % 2].migrate(host),
            4 => self.task.migrate(actor),
            5 => {
                *executes = !*executes;
                actor.set_state(if *executes { ActorState::Execute } else { ActorState::Sleep });
            }
            6 => {
                actor.start_transfer(number, number);
                self.under_way.push((number, actor.name().into()));
            }
            7 if index > 0 => {
                self.task.migrate(host);
                self.actors.remove(index).actor.destroy();
            }
            _ => self.deliver(index),
        }
    }

    fn deliver(&mut self, receiver: usize) {
        let Some((key, sender)) = self.under_way.pop() else { return };
        let actor = &self.actors[receiver].actor;
        actor.end_transfer(key);
        self.facts.transfers.push([sender, actor.name().into(), key.to_string()]);
    }

    fn pass(&mut self, seconds: f64) {
        for Living { actor, place, executes } in &self.actors {
            add(&mut self.facts.presence, (actor.name().into(), place.clone()), seconds);
            add(&mut self.facts.executing, actor.name().into(), seconds * f64::from(*executes));
        }
    }
}

fn add<Key: Ord>(totals: &mut BTreeMap<Key, f64>, key: Key, seconds: f64) {
    if seconds > 0.0 {
        *totals.entry(key).or_default() += seconds;
    }
}

fn play(steps: &[Step], tracer: &Tracer, clock: &SimClock) -> Facts {
    let mut world = World::new(tracer);
    for (number, &step) in (0..).zip(steps) {
        world.act(number, step);
        // Most steps share their instant with others.
        let seconds = f64::from(step.3.saturating_sub(2));
        clock.advance(seconds);
        world.pass(seconds);
    }
    while !world.under_way.is_empty() {
        world.deliver(0);
    }
    world.facts.transfers.sort();
    world.facts
}

fn facts_in(dump: &PajeDump) -> Facts {
    let mut facts = Facts::default();
    for row in dump.containers().into_iter().filter(|row| row.type_name == "ACTOR") {
        add(&mut facts.presence, (row.name, row.parent), row.end - row.start);
    }
    for row in dump.states().into_iter().filter(|row| row.value == "execute") {
        add(&mut facts.executing, row.container, row.end - row.start);
    }
    let transfers = dump.links().into_iter().filter(|row| row.value == "SR");
    facts.transfers = transfers.map(|row| [row.from, row.to, row.extra.concat()]).collect();
    facts.transfers.sort();
    facts
}

fn programs() -> impl Strategy<Value = Vec<Step>> {
    vec((0..9u8, 0..12usize, 0..6usize, 0..5u8), 1..120)
}

#[test]
fn the_trace_shows_where_each_actor_was_and_what_it_did() {
    for_random(30, &programs(), |steps| {
        let mut facts = Facts::default();
        let rows = Rows::of(|tracer, clock| facts = play(&steps, tracer, clock));
        prop_assert_eq!(facts_in(&rows.0), facts);
        Ok(())
    });
}

#[test]
fn both_readers_accept_moves_in_real_time() {
    for_random(10, &programs(), |steps| {
        let mut facts = Facts::default();
        let traced =
            Traced::any(Tracer::builder(), |tracer| facts = play(&steps, tracer, &SimClock::new()));
        prop_assert_eq!(facts_in(&Rows::read(&traced, &[]).0).transfers, facts.transfers);
        Ok(())
    });
}

#[test]
fn both_readers_accept_moves_between_containers_that_are_left_out() {
    let options = ["tracing/platform", "tracing/vm", "tracing/actor", "tracing/msg/task"];
    for_random(16, &(programs(), any::<[bool; 4]>()), |(steps, shown)| {
        let switches = options.iter().zip(shown).filter(|(_, shown)| !shown);
        let builder = switches.fold(Tracer::builder(), |it, (&name, _)| it.option(name, "no"));
        let mut facts = Facts::default();
        let rows = Rows::with(builder, |tracer, clock| facts = play(&steps, tracer, clock));
        let Facts { executing, transfers, .. } = if shown[2] { facts } else { Facts::default() };
        let found = facts_in(&rows.0);
        prop_assert_eq!((found.executing, found.transfers), (executing, transfers));
        Ok(())
    });
}

#[test]
fn the_same_program_gives_the_same_bytes() {
    for_random(10, &programs(), |steps| {
        let text = || {
            let program = |tracer: &Tracer, clock: &SimClock| _ = play(&steps, tracer, clock);
            Traced::simulation(Tracer::builder(), program).paje_text()
        };
        let on_another_thread = std::thread::scope(|scope| scope.spawn(text).join().unwrap());
        prop_assert_eq!(text(), on_another_thread);
        Ok(())
    });
}
