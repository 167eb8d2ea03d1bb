//! A program on which every option has an effect.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use instr_core::platform::{Actor, ActorState, Task, TaskState, Vm, VmState};
use instr_core::{Builder, Error, Report, SimClock, Tracer, mpi_call};
use instr_tests::calls::{Group, recv, send};
use instr_tests::{PajeDump, Scratch, Traced, draw_with_vite};

#[mpi_call(state = "MPI_Bcast")]
fn broadcast(comm: &Group, root: usize, bytes: u64, rank: usize) {
    if rank == root { send(comm.1[1], 9, bytes) } else { recv(root, 9) }
}

#[mpi_call(state = "nap", op = "sleep")]
fn nap(clock: &SimClock, seconds: f64) {
    clock.advance(seconds);
}

fn program(tracer: &Tracer, clock: &SimClock) {
    let world = tracer.zone("world");
    let (a, b) = (world.host("a", 100.0, 2), world.zone("lyon").host("b", 200.0, 1));
    let wire = world.link("wire", 50.0, 0.0625);
    wire.connect(&a);
    wire.connect(&b);
    wire.connect(&world.router("gate"));
    let job = tracer.category("job", "#f00");
    let _uses = [a.usage(100.0, &job), wire.usage(25.0, &job)];

    let guest = a.create::<Vm>("guest");
    let (producer, consumer) = (guest.create::<Actor>("producer"), b.create::<Actor>("consumer"));
    guest.set_state(VmState::Execute);
    producer.set_state(ActorState::Send);
    producer.create::<Task>("frame").set_state(TaskState::Send);
    producer.start_transfer(1, 1000);
    guest.at(1.0).migrate(&b);
    consumer.at(1.5).end_transfer(1);
    consumer.at(2.0).migrate(&a);
    tracer.mark_at(0.123_456_789, "phase", "begin");

    for (rank, host) in [&a, &b].into_iter().enumerate() {
        clock.set(0.0);
        host.rank(rank).run(|| {
            if rank == 0 {
                send(1, 7, 64)
            } else {
                recv(0, 7)
            }
            clock.advance(0.5);
            broadcast(&Group::world(2), 0, 8, rank);
            nap(clock, 1.0);
        });
    }
    clock.set(3.0);
}

/// What the program left in a folder of its own.
pub struct Run {
    pub folder: Scratch,
    pub report: Report,
}

impl Run {
    /// The code names `run.trace` and `run.ti`. In a value, `$` stands for the folder.
    pub fn try_with(options: &[(&str, &str)]) -> Result<Self, Error> {
        let (folder, clock) = (Scratch::new(), SimClock::new());
        folder.write("notes.txt", "first note\nsecond note\n");
        fs::create_dir(folder.join("spool")).unwrap();
        let mut builder =
            Tracer::builder().paje(folder.join("run.trace")).ti(folder.join("run.ti"));
        for (name, value) in options {
            builder = builder.option(*name, value.replace('$', folder.path().to_str().unwrap()));
        }
        let tracer = builder.clock(clock.clone()).start()?;
        program(&tracer, &clock);
        Ok(Self { report: tracer.finish()?, folder })
    }

    #[track_caller]
    pub fn with(options: &[(&str, &str)]) -> Self {
        let run = Self::try_with(options).unwrap();
        assert!(run.report.problems().is_empty(), "{options:?}\n{}", run.report);
        run
    }

    pub fn has(&self, file: &str) -> bool {
        self.folder.join(file).exists()
    }

    fn paje_file(&self) -> &PathBuf {
        let is_paje = |file: &&PathBuf| self.folder.read(file).contains("%EventDef");
        self.report.files().iter().find(is_paje).expect("there is a Paje file")
    }

    pub fn text(&self) -> String {
        self.folder.read(self.paje_file())
    }

    /// The TI lines of rank 0.
    pub fn actions(&self) -> String {
        self.folder.read(self.folder.read("run.ti").lines().next().unwrap())
    }

    #[track_caller]
    pub fn dump(&self) -> PajeDump {
        let has_old_names = self.text().contains("% EntityType");
        PajeDump::with_flags(self.paje_file(), if has_old_names { &["-n"] } else { &[] })
    }

    #[track_caller]
    pub fn draw(&self) -> String {
        draw_with_vite(self.paje_file())
    }

    /// The types that have rows. All those of the topology count as `topology`.
    pub fn types(&self) -> BTreeSet<String> {
        let name = |line: &String| match line.split(", ").nth(2).unwrap() {
            name if name.starts_with("0-") => "topology".into(),
            name => name.to_owned(),
        };
        self.dump().lines().iter().map(name).collect()
    }

    /// The parents of a container and its namesakes.
    pub fn parents(&self, name: &str) -> Vec<String> {
        let rows = self.dump().containers().into_iter();
        rows.filter(|row| row.name == name).map(|row| row.parent).collect()
    }

    pub fn has_state(&self, value: &str) -> bool {
        self.dump().states().iter().any(|state| state.value == value)
    }
}

/// A trace of one mark, at a third of a second.
pub fn marked(builder: Builder) -> Traced {
    Traced::simulation(builder, |tracer, _| tracer.mark_at(1.0 / 3.0, "phase", "begin"))
}

/// The comments that options put in a trace.
pub fn comments(traced: &Traced) -> Vec<String> {
    let text = traced.paje_text();
    text.lines().skip(1).filter_map(|line| line.strip_prefix('#')).map(Into::into).collect()
}
