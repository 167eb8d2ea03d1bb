//! The topology as `dot` reads and draws it.

use instr_core::Tracer;
use instr_core::platform::Actor;
use instr_tests::{Scratch, Tool, Traced};

use crate::rows::ODD_NAMES;

fn graph_of(program: impl FnOnce(&Tracer)) -> Scratch {
    let scratch = Scratch::new();
    let builder = Tracer::builder().graphviz(scratch.join("platform.dot"));
    Traced::simulation(builder, |tracer, _| program(tracer));
    scratch
}

fn run(tool: &str, argument: &str, graph: &Scratch) -> String {
    let output = Tool::new(tool).arg(argument).arg(graph.join("platform.dot")).succeed();
    assert_eq!(output.stderr, "");
    output.stdout
}

/// The texts in the picture, sorted.
fn labels(graph: &Scratch) -> Vec<String> {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&quot;", "\""), ("&#39;", "'"), ("&#45;", "-")];
    let picture = run("dot", "-Tsvg", graph);
    let texts = picture.lines().filter_map(|line| line.strip_suffix("</text>")?.split_once('>'));
    let plain = |text: &str| {
        let text = entities.iter().fold(text.to_owned(), |text, (from, to)| text.replace(from, to));
        text.replace("&amp;", "&")
    };
    let mut labels: Vec<_> = texts.map(|(_, text)| plain(text)).collect();
    labels.sort();
    labels
}

#[test]
fn the_graph_has_the_nodes_the_edges_and_a_box_for_each_zone() {
    let graph = graph_of(|tracer| {
        let world = tracer.zone("world");
        let (lyon, wire) = (world.zone("lyon"), world.link("wire", 1.0, 0.0));
        let host = lyon.host("a", 1.0, 1);
        wire.connect(&host);
        wire.connect(&world.router("gate"));
        lyon.host("b", 1.0, 1);
        host.create::<Actor>("job");
    });
    assert_eq!(labels(&graph), ["a", "b", "gate", "lyon", "wire", "world"]);

    let query = r#"
        BEG_G { graph_t outer = fstsubg($G); graph_t inner = fstsubg(outer); }
        N { print(label, " ", shape, " in ", isIn(inner, $) ? inner.label : outer.label); }
        E { print(tail.label, " to ", head.label); }"#;
    let answer = run("gvpr", query, &graph);
    let mut facts: Vec<_> = answer.lines().collect();
    facts.sort_unstable();
    let nodes =
        ["a box in lyon", "b box in lyon", "gate diamond in world", "wire ellipse in world"];
    assert_eq!(facts, [nodes[0], "a to wire", nodes[1], nodes[2], nodes[3], "wire to gate"]);
}

#[test]
fn odd_names_are_drawn_as_they_are_and_namesakes_stay_apart() {
    let names = [&ODD_NAMES[..], &["say \"hi\"", "\\N", "a -- b", "node", "}", "node"]].concat();
    let graph = graph_of(|tracer| {
        for name in &names {
            let zone = tracer.zone(name);
            zone.link(name, 1.0, 0.0).connect(&zone.host(name, 1.0, 1));
        }
    });
    let mut expected = [&names[..]; 3].concat();
    expected.sort();
    assert_eq!(labels(&graph), expected);
}

#[test]
fn names_that_no_label_can_hold_are_changed() {
    let graph = graph_of(|tracer| {
        let zone = tracer.zone("two\nlines");
        zone.router("x".repeat(20_000));
        zone.router("");
    });
    assert_eq!(labels(&graph), ["two lines".to_owned(), "x".repeat(1000)]);
}

#[test]
fn a_trace_without_a_platform_gives_an_empty_graph() {
    assert_eq!(labels(&graph_of(|tracer| _ = tracer.rank(0))), [""; 0]);
}
