use instr_core::{Extra, state};

#[derive(Extra)]
struct Id(u32);

#[state(fields(id, id = 2))]
fn repeated(id: u32) {}

#[state(fields(table.len()))]
fn unnamed(table: &[u8]) {}

#[state(fields = id)]
fn not_a_list(id: u32) {}

#[state(fields(id), extra = Id(id))]
fn both(id: u32) {}

#[state(fields(path))]
fn needs_a_sigil(path: std::path::PathBuf) {}

fn main() {}
