//! See the library.

fn main() {
    instr_doomed::main();
}
