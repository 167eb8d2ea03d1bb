//! The whole vocabulary on a tracer that is off or has finished, and between two tracers.

use instr_core::platform::{Actor, Category, Host, Route};
use instr_core::{Container, NamedStateType, NamedVariable, ProblemKind, Tracer};
use instr_tests::Traced;

use crate::rows::{Rows, two_hosts};

/// One thing of each kind that belongs to a tracer.
struct Things {
    host: Container<Host>,
    category: Category,
    variable: NamedVariable<Host>,
    states: NamedStateType<Host>,
}

impl Things {
    fn of(tracer: &Tracer) -> Self {
        Self {
            host: tracer.zone("there").host("c", 1.0, 1),
            category: tracer.category("job", ""),
            variable: tracer.variable("jobs", ""),
            states: tracer.state_type("duty"),
        }
    }

    /// Makes nine calls that each take one of the things, on containers of `tracer`.
    fn use_in(&self, tracer: &Tracer) {
        let ((a, _), wire) = (two_hosts(tracer), tracer.zone("net").link("wire", 1.0, 0.0));
        let job = a.create::<Actor>("job");
        wire.connect(&self.host);
        assert!(tracer.route(&a, &self.host).is_none());
        a.set(&self.variable, 1.0);
        self.states.push(&a, "busy");
        self.states.pop(&a);
        job.set_category(&self.category);
        job.run(|| drop(self.category.charge()));
        Route::from_iter([wire]).usage(1.0, &self.category).set_rate(2.0);
        job.migrate(&self.host);
    }
}

#[test]
fn things_of_another_tracer_are_reported_at_each_call_and_left_out() {
    for switch in ["yes", "no"] {
        let other = Traced::simulation(Tracer::builder().option("tracing", switch), |other, _| {
            let things = Things::of(other);
            let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
                things.use_in(tracer);
                clock.set(1.0);
            });
            let rows = Rows::read(&traced, &[ProblemKind::ForeignHandle]);
            let sites = traced.report.problems().iter().filter_map(|problem| problem.site());
            assert_eq!(sites.map(|site| site.file()).collect::<Vec<_>>(), [file!(); 9]);
            assert_eq!(rows.lives("ACTOR"), ["a/job 0..1"]);
            assert_eq!((rows.0.states(), rows.0.links()), (vec![], vec![]));
            assert!(!traced.paje_text().contains("jobs") && !traced.paje_text().contains("pjob"));
        });
        assert!(other.report.problems().is_empty(), "{}", other.report);
        assert_eq!(other.report.counts().states + other.report.counts().links, 0);
    }
}

#[test]
fn with_tracing_off_all_works_and_nothing_is_written() {
    let traced = Traced::simulation(Tracer::builder().option("tracing", "no"), |tracer, _| {
        Things::of(tracer).use_in(tracer);
        tracer.mark("phase", "end");
        let job = tracer.find::<Actor>("job").unwrap();
        job.start_transfer(1, 1);
        assert_eq!(tracer.find::<Host>("c").unwrap().rank(3).name(), "rank-3");
    });
    assert_eq!(traced.kinds(), [ProblemKind::TracingOff]);
    assert_eq!(traced.scratch.entries(), [""; 0]);
}

#[test]
fn guards_and_handles_outlive_their_tracer() {
    let mut kept = None;
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        let Things { host, category, .. } = Things::of(tracer);
        let job = host.create::<Actor>("job");
        kept = Some((host.usage(2.0, &category), job.run(|| category.charge()), job, host));
        clock.set(1.0);
    });
    let (mut usage, charge, job, host) = kept.unwrap();
    usage.set_rate(5.0);
    host.set_speed(9.0);
    job.migrate(&host);
    drop((usage, charge));
    assert_eq!(Rows::read(&traced, &[]).steps("c", "pjob"), [(0.0, 3.0)]);
    assert_eq!(traced.scratch.entries(), ["run.trace"]);
}
