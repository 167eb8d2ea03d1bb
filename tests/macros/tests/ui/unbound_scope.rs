#![deny(unused_must_use)]

fn sort(keys: &mut [u32]) {
    instr_core::scope!("sort");
    keys.sort();
}

fn main() {}
