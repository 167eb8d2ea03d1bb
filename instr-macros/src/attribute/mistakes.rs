//! Keys that an attribute doesn't take, and what their writer probably meant.

use instr_common::Field;
use syn::Expr;

use crate::errors::{Errors, nearest, one_of};
use crate::keys::Argument;

/// Words that other libraries have for the keys of operations.
const SYNONYMS: [(&[&str], &str); 4] = [
    (&["size", "len", "length", "count"], "bytes"),
    (&["dest", "destination", "to"], "dst"),
    (&["source", "from"], "src"),
    (&["id", "msg", "key"], "message"),
];

/// Those who know `#[mpi_call]` or other tracers will try `state = …` and `name = …`.
pub fn refuse_keyed_state(
    leading: &mut Option<Expr>,
    arguments: &mut Vec<Argument>,
    errors: &mut Errors,
) {
    for argument in
        arguments.extract_if(.., |argument| argument.key == "state" || argument.key == "name")
    {
        let key = argument.key;
        errors.at(&key, format!("the state comes first and has no key; remove `{key} =`"));
        *leading = leading.take().or(argument.value);
    }
}

/// Takes out the arguments whose keys aren't `known`.
pub fn refuse_unknown(arguments: &mut Vec<Argument>, known: &[&str], errors: &mut Errors) {
    let is_unknown = |argument: &mut Argument| known.iter().all(|key| argument.key != key);
    for Argument { key, .. } in arguments.extract_if(.., is_unknown) {
        let name = key.to_string();
        let as_data = format!("to record it as extra data, write `fields({name} = …)`");
        let synonym = SYNONYMS.iter().find(|(words, _)| words.contains(&name.as_str()));
        let meant = match synonym {
            Some((_, meant)) => Some(*meant).filter(|meant| known.contains(meant)),
            None => nearest(&name, known.iter().copied()),
        };
        let message = if Field::all_keys().chain(["op"]).any(|field| field == name) {
            format!(
                "`{name}` belongs to an operation; use `#[mpi_call]` on a function, or, {as_data}"
            )
        } else if let Some(meant) = meant {
            format!("unknown key `{name}`, expected `{meant}`; or, {as_data}")
        } else {
            format!(
                "unknown key `{name}`; {as_data}. The keys are {}",
                one_of(known.iter().copied())
            )
        };
        errors.at(key, message);
    }
}
