//! Marks, variables and states that are named at run time, and looking things up.

use instr_core::platform::{Actor, Host, NetLink, Vm, Zone};
use instr_core::{Container, ProblemKind, SimClock, Tracer, TypeKind};
use instr_tests::Traced;

use crate::rows::{ODD_NAMES, Rows, defines, two_hosts};

/// Runs `check` with tracing on, and with tracing off.
fn on_and_off(check: fn(&Tracer)) {
    for switch in ["yes", "no"] {
        Tracer::builder().option("tracing", switch).capture(check).unwrap();
    }
}

#[test]
fn marks_are_events_of_the_whole_trace_and_need_no_platform() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        tracer.declare_mark("phase", "begin", "#0f0");
        tracer.mark("phase", "begin");
        clock.set(1.0);
        tracer.mark("fault", "begin");
        tracer.mark_at(2.0, "phase", "end");
        tracer.mark_at(2.0, "phase", "end");
    });
    let events = Rows::read(&traced, &[]).0.events().into_iter();
    let events: Vec<_> = events
        .map(|it| format!("{} {} {} {}", it.container, it.type_name, it.value, it.time))
        .collect();
    assert_eq!(events, ["0 phase begin 0", "0 fault begin 1", "0 phase end 2", "0 phase end 2"]);
    assert!(defines(&traced, "begin", "0 1 0") && defines(&traced, "end", "1 1 1"));
}

fn exercise<C: instr_core::ContainerType>(tracer: &Tracer, container: &Container<C>) {
    let (load, duty) = (tracer.variable::<C>("load", ""), tracer.state_type::<C>("duty"));
    container.sub(&load, 1.0);
    duty.push(container, "on");
    container.at(1.0).set(&load, 5.0);
    duty.push(&container.at(1.0), "busy");
    container.at(2.0).add(&tracer.variable::<C>("load", ""), 2.5);
    duty.pop(&container.at(2.0));
    duty.set(&container.at(3.0), "off");
    duty.reset(&container.at(4.0));
}

#[test]
fn hosts_links_and_vms_have_variables_and_states_of_one_name() {
    let rows = Rows::of(|tracer, clock| {
        let (a, b) = two_hosts(tracer);
        exercise(tracer, &a);
        exercise(tracer, &b.create::<Vm>("guest"));
        exercise(tracer, &tracer.zone("net").link("wire", 1.0, 0.0));
        clock.set(5.0);
    });
    for name in ["a", "guest", "wire"] {
        assert_eq!(rows.steps(name, "load"), [(0.0, -1.0), (1.0, 5.0), (2.0, 7.5)]);
        assert_eq!(rows.states(name), ["on 0..3", "busy 1..2", "off 3..4"]);
    }
}

/// Gives `name` to one thing of every kind.
fn name_everything(tracer: &Tracer, clock: &SimClock, name: &str) {
    let host = tracer.zone(name).host(name, 1.0, 1);
    let category = tracer.category(name, "");
    host.set(&tracer.variable::<Host>(name, ""), 3.0);
    tracer.state_type::<Host>(name).push(&host, name);
    tracer.mark(name, name);
    host.create::<Actor>(name).set_category(&category);
    let _use = host.usage(2.0, &category);
    clock.advance(1.0);
    host.destroy();
}

#[test]
fn odd_names_arrive_as_they_are() {
    let rows = Rows::of(|tracer, clock| {
        ODD_NAMES.iter().for_each(|name| name_everything(tracer, clock, name));
    });
    for (name, time) in ODD_NAMES.into_iter().zip(0..) {
        assert_eq!(rows.integral(name, name), 3.0, "{name}");
        assert_eq!(rows.integral(name, &format!("p{name}")), 2.0, "{name}");
        assert_eq!(rows.states(name), vec![format!("{name} {time}..{}", time + 1); 2]);
        assert!(rows.0.events().iter().any(|mark| mark.type_name == name && mark.value == name));
    }
}

#[test]
fn names_that_paje_cannot_hold_are_changed_and_stay_apart() {
    let long = "x".repeat(5000);
    let names = ["", "_", "a\"b", "a'b", "a\nb", "a b", &long, &format!("{long}y")];
    let traced = Traced::simulation(Tracer::builder(), |tracer, clock| {
        names.iter().for_each(|name| name_everything(tracer, clock, name));
    });
    let Rows(dump) = Rows::read(&traced, &[]);
    assert_eq!((dump.states().len(), dump.events().len()), (2 * names.len(), names.len()));
    assert!(traced.count(ProblemKind::AlteredOutput) > 0);
}

#[test]
fn the_first_colour_holds_and_a_bad_one_is_reported() {
    let traced = Traced::simulation(Tracer::builder(), |tracer, _| {
        let (a, _) = two_hosts(tracer);
        for (name, color) in [("jobs", "#ff0000"), ("jobs", "#00f"), ("bad", "red"), ("plain", "")]
        {
            a.set(&tracer.variable::<Host>(name, color), 1.0);
        }
    });
    Rows::read(&traced, &[ProblemKind::InvalidColor]);
    assert_eq!(traced.count(ProblemKind::InvalidColor), 1);
    for (name, color) in [("jobs", "1 0 0"), ("bad", "1 1 1"), ("plain", "1 1 1")] {
        assert!(defines(&traced, name, color), "{name}");
    }
}

#[test]
fn a_filter_hides_a_named_state_and_its_pop_ends_no_other() {
    let rows = Rows::with(Tracer::builder().filter("noise=off"), |tracer, clock| {
        let ((a, _), duty) = (two_hosts(tracer), tracer.state_type::<Host>("duty"));
        duty.push(&a, "busy");
        duty.push(&a, "noise");
        duty.pop(&a.at(1.0));
        clock.set(2.0);
    });
    assert_eq!(rows.states("a"), ["busy 0..2"]);
}

#[test]
fn living_containers_are_found_by_type_and_name() {
    on_and_off(|tracer| {
        let names = || tracer.containers::<Actor>().iter().map(|it| it.name().to_owned()).collect();
        let (a, b) = two_hosts(tracer);
        let [moved, _, ended] = ["moved", "a", "ended"].map(|name| a.create::<Actor>(name));
        assert_eq!(tracer.find::<Host>("a").unwrap().name(), "a");
        assert!(tracer.find::<NetLink>("a").is_none() && tracer.find::<Host>("A").is_none());
        assert_eq!(tracer.containers::<Zone>().len(), 1);

        ended.destroy();
        let living: Vec<String> = names();
        assert_eq!(living, ["a", "moved"]);
        moved.migrate(&b);
        a.destroy();
        assert_eq!(names(), ["moved"]);
        assert!(tracer.find::<Actor>("a").is_none() && tracer.find::<Actor>("ended").is_none());
    });
}

#[test]
fn of_namesakes_the_last_that_lives_is_found() {
    let rows = Rows::of(|tracer, clock| {
        let (a, b) = two_hosts(tracer);
        let _twins = [a, b].map(|host| host.create::<Actor>("twin"));
        for _ in 0..2 {
            clock.advance(1.0);
            tracer.find::<Actor>("twin").unwrap().destroy();
        }
    });
    assert_eq!(rows.lives("ACTOR"), ["b/twin 0..1", "a/twin 0..2"]);
}

#[test]
fn what_is_declared_is_listed_once() {
    on_and_off(|tracer| {
        let before = tracer.declarations();
        let speed = before.iter().find(|it| it.name == "speed").unwrap();
        assert_eq!((speed.kind, speed.on.as_deref()), (TypeKind::Variable, Some("HOST")));
        for _ in 0..2 {
            tracer.variable::<Host>("speed", "");
            tracer.variable::<NetLink>("cost", "");
            tracer.state_type::<Vm>("duty").declare_value("busy", "");
            tracer.declare_mark("phase", "begin", "");
            tracer.mark("phase", "end");
            tracer.category("job", "");
        }
        let listed: Vec<_> = tracer.declarations()[before.len()..]
            .iter()
            .map(|it| {
                format!("{:?} {} {} {:?}", it.kind, it.name, it.on.as_ref().unwrap(), it.values)
            })
            .collect();
        let expected = [
            "Variable cost LINK []",
            "State duty VM [\"busy\"]",
            "Event phase Root [\"begin\", \"end\"]",
            "Variable pjob HOST []",
            "Variable bjob LINK []",
        ];
        assert_eq!(listed, expected);
        assert_eq!(tracer.categories(), ["job"]);
    });
}
