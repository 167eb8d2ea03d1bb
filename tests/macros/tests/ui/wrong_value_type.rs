use instr_core::state;

struct Plain;

#[state(Plain)]
fn not_a_state() {}

#[state(extra = Plain)]
fn not_extra_data() {}

#[state(container = name)]
fn not_a_container(name: String) {}

#[state(time = "noon")]
fn not_a_time() {}

#[state(when = count)]
fn not_a_condition(count: u32) {}

fn main() {}
