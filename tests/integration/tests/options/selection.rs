//! Options that bring each other in, and where things go when their container is left out.

use crate::run::Run;

const NO_PLATFORM: (&str, &str) = ("tracing/platform", "no");

#[test]
fn asking_for_usage_brings_the_platform_back() {
    let plain = Run::with(&[]).text();
    for name in ["tracing/uncategorized", "tracing/categorized"] {
        assert_eq!(Run::with(&[NO_PLATFORM, (name, "yes")]).text(), plain, "{name}");
    }
}

#[test]
fn asking_for_what_is_on_hosts_brings_them_back_without_capacities() {
    let without = Run::with(&[("tracing/disable_link", "yes"), ("tracing/disable_power", "yes")]);
    for name in ["tracing/actor", "tracing/vm", "tracing/smpi/group"] {
        assert_eq!(Run::with(&[NO_PLATFORM, (name, "yes")]).text(), without.text(), "{name}");
    }
}

#[test]
fn grouping_ranks_implies_writing_them() {
    let run = Run::with(&[("tracing/smpi", "no"), ("tracing/smpi/group", "yes")]);
    assert_eq!(run.parents("rank-1"), ["b"]);
}

#[test]
fn what_is_in_a_container_that_is_left_out_moves_up() {
    let run = Run::with(&[NO_PLATFORM]);
    assert_eq!([run.parents("rank-0"), run.parents("guest")].concat(), ["0"; 3]);
    assert_eq!(Run::with(&[("tracing/vm", "no")]).parents("producer"), ["a", "b"]);
    assert_eq!(Run::with(&[("tracing/actor", "no")]).parents("frame"), ["guest"; 2]);
}

#[test]
fn the_ti_trace_stays_whole() {
    let hidden = Run::with(&[NO_PLATFORM, ("tracing/smpi", "no"), ("tracing/filter", "off")]);
    assert_eq!(hidden.actions(), Run::with(&[]).actions());
    assert_eq!(hidden.dump().states(), []);
}

#[test]
fn a_transfer_keeps_its_volume_when_messages_have_no_size() {
    let links = Run::with(&[("tracing/smpi/display-sizes", "no")]).dump().links();
    assert_eq!(links.into_iter().flat_map(|link| link.extra).collect::<Vec<_>>(), ["1000"]);
}

#[test]
fn old_field_names_change_no_row() {
    assert_eq!(
        Run::with(&[("tracing/basic", "yes")]).dump().lines(),
        Run::with(&[]).dump().lines()
    );
}
