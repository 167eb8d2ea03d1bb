use instr_core::platform::Category;
use instr_core::state;

#[state(category = render, time = now)]
fn shade(render: &Category, now: f64) {
    let _ = (render, now);
}

fn main() {}
