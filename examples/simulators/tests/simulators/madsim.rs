//! Runs the tests of the workspace `madsim`, and hands their traces to the readers.

use std::path::Path;

use instr_tests::{PajeDump, Scratch, Tool, draw_with_vite};

/// Returns the folder of the traces.
fn run_tests(seed: &str) -> Scratch {
    let scratch = Scratch::new();
    Tool::new(env!("CARGO"))
        .args(["test", "--quiet"])
        .in_folder(Path::new(env!("CARGO_MANIFEST_DIR")).join("madsim"))
        .env("CARGO_TARGET_DIR", Path::new(env!("CARGO_TARGET_TMPDIR")).join("madsim"))
        // Flags inherited from the environment would replace those of its configuration.
        .env("RUSTFLAGS", "--cfg madsim")
        .env("MADSIM_TEST_SEED", seed)
        .env("TRACE_FOLDER", scratch.path())
        .succeed();
    scratch
}

#[test]
fn a_trace_made_inside_madsim_is_complete_and_follows_the_seed() {
    let traces = run_tests("7");
    assert_eq!(traces.entries(), ["real.trace", "simulated.trace"]);
    for name in traces.entries() {
        draw_with_vite(traces.join(&name));
        let paje = PajeDump::of(traces.join(&name));
        for node in ["a", "b"] {
            let states = paje.states_on(node);
            let shape: Vec<_> = states.iter().map(|it| (it.value.as_str(), it.depth)).collect();
            assert_eq!(shape[0], ("watch", 0));
            assert_eq!(shape[1..], [("nap", 1); 10]);
            assert_eq!(paje.events().iter().filter(|it| it.container == node).count(), 10_000);
        }
    }

    let (paje, slept) = (PajeDump::of(traces.join("simulated.trace")), 0.1..0.2);
    for node in ["a", "b"] {
        let watch = &paje.states_on(node)[0];
        assert!(slept.contains(&(watch.end - watch.start)), "{watch:?}");
    }
    let text = |traces: &Scratch| traces.read("simulated.trace");
    assert!(text(&run_tests("7")) == text(&traces));
    assert!(text(&run_tests("8")) != text(&traces));
}
