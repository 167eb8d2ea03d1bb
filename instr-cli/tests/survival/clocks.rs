//! Times across a suspend, and across a counter that jumps.

use instr_tests::{PajeDump, Scratch, Tool, in_own_process};

use crate::doomed::*;

/// Checks that each state lasts as long as the program has measured with the monotonic clock.
#[track_caller]
fn assert_times_survive(fault: &str) {
    let scratch = Scratch::new();
    let printed = unruly(scratch.path(), &["clock", fault]).succeed().stdout;
    let states = PajeDump::of(scratch.join("run.trace")).states();
    assert_eq!((states.len(), printed.lines().count()), (3, 3));
    for (state, line) in states.iter().zip(printed.lines()) {
        let (least, most) = line.split_once(' ').unwrap();
        let (least, most): (f64, f64) = (least.parse().unwrap(), most.parse().unwrap());
        let lasted = state.end - state.start;
        assert!((least * 0.99..most * 1.01).contains(&lasted), "{lasted} is not within {line}");
    }
}

#[test]
fn a_suspend_takes_no_time() {
    assert_times_survive("suspend");
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_counter_may_jump_or_restart() {
    assert_times_survive("jump");
    assert_times_survive("restart");
}

#[test]
fn the_system_clock_serves_where_the_kernel_distrusts_the_counter() {
    std::sync::LazyLock::force(&UNRULY);
    in_own_process(r#"set -- unshare --map-root-user --mount "$@""#, || {
        let source = "/sys/devices/system/clocksource/clocksource0/current_clocksource";
        Tool::new("mount").args(["--bind", "/dev/null", source]).succeed();
        assert_times_survive("none");
    });
}
