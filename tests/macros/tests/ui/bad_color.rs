use instr_core::{StateType, state};

#[derive(StateType)]
enum Phase {
    #[instr(color = "red")]
    Assemble,
    #[instr(color = "255 0 0")]
    Solve,
}

#[state(color = "#12345")]
fn short() {}

#[state(Phase::Solve, color = "#123456")]
fn typed() {}

fn main() {}
