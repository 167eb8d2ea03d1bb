//! Runs the flows of a program.
//!
//! A flow runs until it needs something that another hasn't reached. Where flows compete for cores,
//! locks or links, it first lets all that are earlier have their turn.

mod collectives;
mod cores;
mod gates;
mod locks;
mod messages;
mod nodes;
mod servers;
mod stretch;

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::{io, thread};

use instr_trace::model::{ContainerId, Dependency};
use instr_trace::spill::time_key;
use rustc_hash::FxHashMap;

use super::step_lists::StepReader;
use super::timeline::Timeline;
use super::{Activity, GateId, MessageId, Network, NetworkModel, Program, Scenario, Step};
use cores::Host;
use gates::Gate;
use locks::Lock;
use messages::Message;
use nodes::Nodes;
use servers::{Job, Jobs, Queue};
use stretch::Met;

/// How many steps a flow takes in one turn. This bounds the messages in flight.
const TURN_STEPS: u32 = 256;
/// How many scenarios are replayed at a time. This bounds the memory on many cores.
const MOST_AT_ONCE: usize = 4;

/// What a replay finds.
pub struct Outcome {
    pub seconds: f64,
    /// How many dependencies were left out because they form a cycle.
    pub broken_cycles: u64,
    /// Empty unless the program keeps one.
    pub timeline: Timeline,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct RunnerId(u32);

/// Which of its row's steps a runner takes.
#[derive(Clone, Copy, PartialEq, Eq)]
enum RunnerKind {
    Flow,
    /// A member's part in a collective, which runs beside its flow.
    Collective,
    Job(Job),
}

/// A flow under way.
struct Runner<'a> {
    row: ContainerId,
    steps: StepReader<'a>,
    kind: RunnerKind,
    is_blocked: bool,
    clock: f64,
    /// About where it is in the measured run.
    measured: f64,
    /// When its stretch began, before the overheads of its sends.
    entered: Option<f64>,
    /// The dependencies of its stretch so far.
    met: Vec<Met>,
    /// When its one-sided and neighbourhood transfers are done, and how long the last takes.
    transfers: Option<(f64, f64)>,
    /// The tracer's part of its next work, which a prediction for another network leaves out.
    overhead: f64,
    /// For a timeline, what its last stretch has waited for.
    waited: Option<Dependency>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Event {
    /// A runner on a host has finished its work, unless the host's version has changed since.
    WorkDone {
        host: u32,
        version: u32,
    },
    Run(RunnerId),
    /// A queue may have a job and a free server for it.
    Serve(ContainerId),
}

/// What becomes of a runner after a step.
enum Progress {
    Next,
    /// It must try the step again once it is woken.
    Blocked,
    /// It must try the step again when its time has come.
    TooEarly,
    /// The step is under way, and will schedule it.
    Suspended,
}

struct Engine<'a> {
    program: &'a Program,
    scenario: &'a Scenario,
    model: Option<&'a NetworkModel>,
    runners: Vec<Runner<'a>>,
    free_runners: Vec<RunnerId>,
    events: BinaryHeap<Reverse<(i64, Event)>>,
    gates: FxHashMap<GateId, Gate>,
    messages: FxHashMap<MessageId, Message>,
    nodes: Nodes,
    hosts: Vec<Host>,
    locks: Vec<Lock>,
    queues: FxHashMap<ContainerId, Queue>,
    /// Those that each server had in the measured run.
    jobs: FxHashMap<ContainerId, Jobs<'a>>,
    /// The latest end of a flow that the run waits for.
    end: f64,
    timeline: Timeline,
    /// What the timeline gets once the jobs are back in their measured order.
    job_times: Vec<(Job, [f64; 2], Option<Dependency>)>,
}

impl Program {
    pub fn replay(&self, scenario: &Scenario) -> io::Result<Outcome> {
        let model =
            if let Network::Model(model) = &scenario.network { Some(&**model) } else { None };
        let mut engine = Engine {
            program: self,
            scenario,
            model,
            runners: Vec::new(),
            free_runners: Vec::new(),
            events: BinaryHeap::new(),
            gates: FxHashMap::default(),
            messages: FxHashMap::default(),
            nodes: model.map(|model| Nodes::new(self, model)).unwrap_or_default(),
            hosts: Vec::new(),
            locks: Vec::new(),
            queues: FxHashMap::default(),
            jobs: FxHashMap::default(),
            end: self.start,
            timeline: Timeline::default(),
            job_times: Vec::new(),
        };
        for row in self.flows.ids().filter(|&row| self.steps.has_any(row)) {
            if self.servers.contains_key(&row) {
                engine.add_server(row, self.steps.of(row));
            } else {
                engine.start(row, self.steps.of(row), self.start, RunnerKind::Flow);
            }
        }
        let mut broken_cycles = 0;
        while engine.run()? {
            broken_cycles += 1;
        }
        engine.job_times.sort_by_key(|it| it.0);
        for ((_, row), times, waited) in engine.job_times {
            engine.timeline.add(row, times, waited);
        }
        let correction = if scenario.cores.is_none() { self.correction } else { 1.0 };
        // After a real MPI's last call, the tracer's ranks wait for each other over the old network.
        let tail = if self.is_real_mpi && engine.model.is_some() { 0.0 } else { self.tail };
        let seconds = (engine.end - self.start + tail / scenario.speed) * correction;
        Ok(Outcome { seconds, broken_cycles, timeline: engine.timeline })
    }

    /// Replays several scenarios, each on a core.
    pub fn replay_all(&self, scenarios: &[Scenario]) -> io::Result<Vec<Outcome>> {
        let threads = thread::available_parallelism().map_or(1, usize::from).min(MOST_AT_ONCE);
        thread::scope(|scope| {
            let shares = scenarios.chunks(scenarios.len().div_ceil(threads).max(1));
            let replay = |share: &[Scenario]| -> Vec<_> {
                share.iter().map(|scenario| self.replay(scenario)).collect()
            };
            let handles: Vec<_> = shares.map(|share| scope.spawn(move || replay(share))).collect();
            handles.into_iter().flat_map(|it| it.join().expect("a replay doesn't panic")).collect()
        })
    }
}

impl<'a> Engine<'a> {
    #[inline(always)]
    fn runner(&mut self, id: RunnerId) -> &mut Runner<'a> {
        &mut self.runners[id.0 as usize]
    }

    fn start(
        &mut self,
        row: ContainerId,
        steps: StepReader<'a>,
        clock: f64,
        kind: RunnerKind,
    ) -> RunnerId {
        let (is_blocked, entered, met, transfers, overhead, waited) = Default::default();
        let measured = if kind == RunnerKind::Collective { f64::INFINITY } else { clock };
        let runner = Runner {
            row,
            steps,
            kind,
            is_blocked,
            clock,
            measured,
            entered,
            met,
            transfers,
            overhead,
            waited,
        };
        let id = self.free_runners.pop().unwrap_or(RunnerId(self.runners.len() as u32));
        match self.runners.get_mut(id.0 as usize) {
            Some(free) => *free = runner,
            None => self.runners.push(runner),
        }
        self.schedule(id);
        id
    }

    fn schedule(&mut self, id: RunnerId) {
        let clock = self.runner(id).clock;
        self.events.push(Reverse((time_key(clock), Event::Run(id))));
    }

    fn wake(&mut self, id: RunnerId) {
        if std::mem::take(&mut self.runner(id).is_blocked) {
            self.schedule(id);
        }
    }

    /// Whether something else happens before the runner's time.
    fn is_too_early(&mut self, id: RunnerId) -> bool {
        let now = time_key(self.runner(id).clock);
        self.events.peek().is_some_and(|Reverse((next, _))| *next < now)
    }

    /// Runs until no flow can go on. If some are blocked then, it lets the one that is earliest in
    /// the measured run skip its dependency, and returns true.
    fn run(&mut self) -> io::Result<bool> {
        while let Some(Reverse((time, event))) = self.events.pop() {
            match event {
                Event::Run(id) => self.take_turn(id)?,
                Event::WorkDone { host, version } => self.finish_work(host, version),
                Event::Serve(queue) => self.serve(queue, time)?,
            }
        }
        let blocked = (0..).zip(&self.runners).filter(|(_, runner)| runner.is_blocked);
        let Some((index, _)) = blocked.min_by(|a, b| a.1.measured.total_cmp(&b.1.measured)) else {
            return Ok(false);
        };
        self.runner(RunnerId(index)).steps.next()?;
        self.wake(RunnerId(index));
        Ok(true)
    }

    fn take_turn(&mut self, id: RunnerId) -> io::Result<()> {
        for _ in 0..TURN_STEPS {
            let Some(step) = self.runner(id).steps.next()? else {
                self.finish(id);
                return Ok(());
            };
            match self.take(id, step) {
                Progress::Next => continue,
                Progress::Suspended => return Ok(()),
                Progress::Blocked => self.runner(id).is_blocked = true,
                Progress::TooEarly => self.schedule(id),
            }
            self.runner(id).steps.put_back();
            return Ok(());
        }
        self.schedule(id);
        Ok(())
    }

    fn finish(&mut self, id: RunnerId) {
        let Runner { row, clock, kind, .. } = *self.runner(id);
        match kind {
            RunnerKind::Flow if !self.program.flows[row].is_background => {
                self.end = self.end.max(clock)
            }
            RunnerKind::Job(_) => self.free_server(row, clock),
            RunnerKind::Flow | RunnerKind::Collective => {}
        }
        self.free_runners.push(id);
    }

    #[inline(always)]
    fn take(&mut self, id: RunnerId, step: Step) -> Progress {
        match step {
            Step::Work { seconds, activity, states } => {
                let Scenario { speed, cores, network, .. } = self.scenario;
                let overhead = &mut self.runner(id).overhead;
                let overhead =
                    if activity == Activity::Running { std::mem::take(overhead) } else { 0.0 };
                let scaled = (seconds - overhead).max(0.0) * self.scenario.scale(states);
                let lasts = match (activity, cores) {
                    (Activity::Running, Some(cores)) => {
                        return self.start_work(id, scaled / speed, *cores);
                    }
                    (Activity::Running | Activity::Ready, None) => scaled / speed,
                    (Activity::Ready, Some(_)) => 0.0,
                    (Activity::Communicating, _) if matches!(network, Network::Ideal) => 0.0,
                    (Activity::Communicating | Activity::Blocked, _) => scaled,
                };
                let runner = self.runner(id);
                (runner.clock, runner.measured) = (runner.clock + lasts, runner.measured + seconds);
            }
            Step::Arrive { gate, time, offset, single } => {
                self.arrive(id, gate, (time, offset), single);
            }
            Step::Await(edge) => return self.await_gate(id, edge),
            Step::Close { gate, arrivals, readers } => self.close(gate, arrivals, readers),
            Step::Send { message, to, bytes, offset, may_block, synchronous } => {
                let to = ContainerId(to);
                return self.send(id, message, (to, bytes, offset), [may_block, synchronous]);
            }
            Step::Post { message, offset } => return self.post(id, message, offset),
            Step::Receive { message, sent, flight, class } => {
                return self.receive(id, message, (sent, flight), class);
            }
            Step::Complete { message, posted, class, blocks } => {
                return self.complete(id, message, (posted, class), blocks);
            }
            Step::Transfer { to, bytes } => return self.transfer(id, to.map(ContainerId), bytes),
            Step::Join(participation) => self.join(id, participation),
            Step::Leave { done } => return self.leave(id, done),
            Step::End { time, seconds, kind, class, states } => {
                self.end_stretch(id, (time, seconds), (kind, class), states);
            }
            Step::Acquire { lock, time } => return self.acquire(id, lock, time),
            Step::Release(lock) => return self.release(id, lock),
            Step::Ask { server, job } => return self.ask(id, ContainerId(server), job),
            Step::BeginJob(_) | Step::EndJob => {}
            Step::Time(time) => {
                let runner = self.runner(id);
                let (row, times, waited) = (runner.row, [time, runner.clock], runner.waited.take());
                match runner.kind {
                    RunnerKind::Job(job) => self.job_times.push((job, times, waited)),
                    _ => self.timeline.add(row, times, waited),
                }
            }
        }
        Progress::Next
    }

    /// When a runner does what came `offset` after the start of its stretch in the measured run.
    fn time_of(&mut self, id: RunnerId, offset: f64) -> f64 {
        let is_measured = matches!(self.scenario.network, Network::Measured(_));
        self.runner(id).clock + if is_measured { offset } else { 0.0 }
    }

    /// The latency that a scenario adds to a message, which crosses two links.
    fn added_latency(&self) -> f64 {
        if let Network::Measured(added) = self.scenario.network { 2.0 * added } else { 0.0 }
    }
}
