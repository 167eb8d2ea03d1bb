//! Zones, capacities, topology and routes.

use instr_core::Tracer;
use instr_core::platform::{NetLink, Route};

use crate::rows::Rows;

fn names(route: Option<Route>) -> Option<Vec<String>> {
    Some(route?.links().iter().map(|link| link.name().to_owned()).collect())
}

#[test]
fn zones_have_a_type_for_each_depth_and_links_cross_them() {
    let rows = Rows::of(|tracer, clock| {
        let world = tracer.zone("world");
        let (near, far) = (world.host("near", 1.0, 1), world.zone("france").zone("lyon"));
        let backbone = tracer.zone("ocean").link("backbone", 1.0, 0.0);
        backbone.connect(&near);
        backbone.connect(&far.host("far", 1.0, 1));
        backbone.connect(&far.router("gate"));
        clock.set(1.0);
    });
    assert_eq!(rows.lives("L0"), ["0/ocean 0..1", "0/world 0..1"]);
    assert_eq!(rows.lives("L1"), ["world/france 0..1"]);
    assert_eq!(rows.lives("L2"), ["france/lyon 0..1"]);
    assert_eq!(rows.lives("HOST"), ["lyon/far 0..1", "world/near 0..1"]);
    assert_eq!(rows.lives("ROUTER"), ["lyon/gate 0..1"]);
    let arrows = ["backbone>far 0..0", "backbone>gate 0..0", "near>backbone 0..0"];
    assert_eq!(rows.arrows("topology"), arrows);
}

#[test]
fn capacities_change() {
    let rows = Rows::of(|tracer, clock| {
        let zone = tracer.zone("lyon");
        let (host, wire) = (zone.host("a", 100.0, 4), zone.link("wire", 50.0, 0.25));
        clock.set(1.0);
        host.set_speed(60.0);
        wire.set_latency(0.5);
        host.at(2.0).set_cores(2);
        wire.at(2.0).set_bandwidth(0.0);
        clock.set(3.0);
    });
    assert_eq!(rows.steps("a", "speed"), [(0.0, 100.0), (1.0, 60.0)]);
    assert_eq!(rows.steps("a", "core_count"), [(0.0, 4.0), (2.0, 2.0)]);
    assert_eq!(rows.steps("wire", "bandwidth"), [(0.0, 50.0), (2.0, 0.0)]);
    assert_eq!(rows.steps("wire", "latency"), [(0.0, 0.25), (1.0, 0.5)]);
}

#[test]
fn a_platform_grows_and_shrinks() {
    let rows = Rows::of(|tracer, clock| {
        let zone = tracer.zone("cloud");
        let (host, wire) = (zone.at(2.0).host("a", 100.0, 1), zone.at(1.0).link("wire", 5.0, 0.0));
        wire.at(3.0).connect(&host);
        host.at(4.0).destroy();
        clock.set(5.0);
    });
    assert_eq!(rows.lives("HOST"), ["cloud/a 2..4"]);
    assert_eq!(rows.steps("a", "speed"), [(2.0, 100.0)]);
    assert_eq!(rows.steps("wire", "bandwidth"), [(1.0, 5.0)]);
    assert_eq!(rows.arrows("topology"), ["a>wire 3..3"]);
}

#[test]
fn every_link_gets_one_source_whichever_is_connected_first() {
    let rows = Rows::of(|tracer, clock| {
        let zone = tracer.zone("lyon");
        let [up, middle, down] = ["up", "middle", "down"].map(|name| zone.link(name, 1.0, 0.0));
        middle.connect(&up);
        middle.connect(&down);
        up.connect(&zone.host("a", 1.0, 1));
        down.connect(&zone.host("b", 1.0, 1));
        // None of these is a new connection.
        up.connect(&middle);
        middle.connect(&up);
        middle.connect(&middle);
        clock.set(1.0);
    });
    let arrows = ["a>up 0..0", "down>b 0..0", "middle>down 0..0", "up>middle 0..0"];
    assert_eq!(rows.arrows("topology"), arrows);
}

#[test]
fn a_route_has_the_fewest_links_and_avoids_what_is_destroyed() {
    let routes = |tracer: &Tracer| {
        let zone = tracer.zone("lyon");
        let [a, b, alone] = ["a", "b", "alone"].map(|name| zone.host(name, 1.0, 1));
        let gate = zone.router("gate");
        let [left, right, direct] = ["left", "right", "direct"].map(|it| zone.link(it, 1.0, 0.0));
        for (link, host) in [(&left, &a), (&right, &b)] {
            link.connect(host);
            link.connect(&gate);
            direct.connect(host);
        }
        assert_eq!(names(tracer.route(&a, &b)).unwrap(), ["direct"]);
        assert_eq!(names(tracer.route(&a, &a)).unwrap(), [""; 0]);
        assert_eq!(names(tracer.route(&a, &alone)), None);
        direct.destroy();
        assert_eq!(names(tracer.route(&a, &b)).unwrap(), ["left", "right"]);
        assert_eq!(names(tracer.route(&b, &a)).unwrap(), ["right", "left"]);
        gate.destroy();
        assert_eq!(names(tracer.route(&a, &b)), None);
    };
    for switch in ["yes", "no"] {
        Tracer::builder().option("tracing", switch).capture(routes).unwrap();
    }
}

#[test]
fn a_variable_changes_along_a_route() {
    let rows = Rows::of(|tracer, clock| {
        let zone = tracer.zone("lyon");
        let [one, two, _] = ["one", "two", "unused"].map(|name| zone.link(name, 1.0, 0.0));
        let route: Route = [one.clone(), two].into_iter().collect();
        let flows = tracer.variable::<NetLink>("flows", "#00f");
        route.set(&flows, 5.0);
        clock.set(1.0);
        route.add(&flows, 2.0);
        one.add(&flows, 1.0);
        route.at(2.0).sub(&flows, 4.0);
        clock.set(3.0);
    });
    assert_eq!(rows.steps("one", "flows"), [(0.0, 5.0), (1.0, 8.0), (2.0, 4.0)]);
    assert_eq!(rows.steps("two", "flows"), [(0.0, 5.0), (1.0, 7.0), (2.0, 3.0)]);
    assert_eq!(rows.steps("unused", "flows"), []);
}
