//! A program with an annotated `impl` block, a scope and a second thread.

use instr_core::{scope, state};

struct Index(Vec<u32>);

#[state] // every method, named after itself; #[state(skip)] leaves one out
impl Index {
    fn load(n: u32) -> Self {
        let mut keys: Vec<u32> = (0..n).rev().collect();
        let _sorting = scope!("sort");
        keys.sort();
        Index(keys)
    }
}

#[state("scan")]
fn total(index: &Index) -> u32 {
    index.0.iter().sum()
}

#[instr_core::main(paje = "index.trace")] // with no argument, off until options turn it on
fn main() {
    let index = Index::load(1000);
    std::thread::spawn(move || total(&index)).join().unwrap();
}
