//! The table of operations in the documentation.

use instr_common::{Field, Operation};

use crate::errors::one_of;

/// The operations as a table in Markdown.
pub fn markdown() -> String {
    let listed = |fields: &mut dyn Iterator<Item = Field>| {
        fields.map(|field| one_of(field.keys().iter().copied())).collect::<Vec<_>>().join(", ")
    };
    let row = |operation: &Operation| {
        let needs = listed(&mut operation.needs.iter().copied());
        let takes = listed(&mut operation.fields().skip(operation.needs.len()));
        format!("| `{}` | {needs} | {takes} |\n", operation.name)
    };
    let rows: String = Operation::all().iter().map(row).collect();
    format!("| Operation | Needs | Also takes |\n|---|---|---|\n{rows}")
}
