//! Where each field of an operation comes from: a key, else a parameter, else its default.

use instr_common::{Field, Operation, is_mpi_name};
use syn::Expr;

use super::arguments::State;
use super::function::{Function, Parameter};
use crate::errors::{Errors, nearest, one_of};
use crate::keys::Keys;

pub enum Source {
    /// A key or a parameter, by that name. Its type must have the field's trait.
    Typed { name: String, value: Box<Expr> },
    /// The first of these parameters whose type has the field's trait. If none has, and the field
    /// is `wanted`, the report says so.
    Probed { candidates: Vec<Parameter>, wanted: bool },
}

/// `keys` are those left after the common ones.
pub fn find(
    state: &State,
    operation: Option<&Operation>,
    mut keys: Keys,
    function: &Function,
    errors: &mut Errors,
) -> Vec<(Field, Source)> {
    let fields: Vec<Field> = operation.iter().flat_map(|operation| operation.fields()).collect();
    let is_spelled_out = fields.iter().flat_map(|field| field.keys()).any(|key| keys.has(key));
    let is_known = errors.is_empty();
    let has_id = keys.has("message");
    let mut sources = Vec::new();
    for (&field, operation) in fields.iter().zip(std::iter::repeat(operation).flatten()) {
        let source = match from_key(field, &mut keys, errors) {
            Some(given) => given,
            // An id is enough to pair a message, which may be a job with no size.
            None if has_id
                && operation.needs.contains(&field)
                && parameters(field, function).is_empty() =>
            {
                any_peer(field)
            }
            // A slip in a key is reported once, not again as a missing field.
            None => from_parameters(field, operation, is_spelled_out && is_known, function, errors),
        };
        sources.extend(
            source
                .filter(|_| field != Field::Comm || operation.uses_communicator())
                .map(|source| (field, source)),
        );
    }
    for argument in keys.into_rest() {
        let key = &argument.key;
        match operation {
            Some(operation) => {
                let taken = one_of(fields.iter().flat_map(|field| field.keys()).copied());
                errors.at(
                    key,
                    format!("`{}` takes no `{key}`; remove it, or use {taken}", operation.name),
                );
            }
            None if is_known => {
                errors.at(key, format!("`{key}` needs an operation; {}", cure(state)))
            }
            None => {}
        }
    }
    sources
}

/// What gives an operation to a state that has none.
fn cure(state: &State) -> String {
    if let State::Named { name, .. } = state
        && is_mpi_name(name)
        && let Some(near) = nearest(name, Operation::names())
    {
        return format!(
            "`{name}` is none, and the nearest is `{near}`; correct it, or add `op = \"…\"`"
        );
    }
    "give a standard name as `state`, or add one as in `op = \"MPI_SEND\"`".into()
}

/// `None` if no key gives the field, and `Some(None)` if its key is faulty.
fn from_key(field: Field, keys: &mut Keys, errors: &mut Errors) -> Option<Option<Source>> {
    let mut given = field.keys().iter().filter_map(|key| keys.take(key));
    let first = given.next()?;
    let name = first.key.to_string();
    given.for_each(|other| {
        errors
            .at(&other.key, format!("`{name}` and `{}` both give the size; remove one", other.key))
    });
    Some(first.into_value(errors).map(|value| Source::Typed { name, value: Box::new(value) }))
}

/// The function's parameters that have one of the field's names.
fn parameters(field: Field, function: &Function) -> Vec<Parameter> {
    field.parameters().iter().flat_map(|name| function.parameters(name)).collect()
}

/// A wildcard, if the field is a peer.
fn any_peer(field: Field) -> Option<Source> {
    let value = syn::parse_quote!(::core::option::Option::<::core::primitive::usize>::None);
    matches!(field, Field::Dst | Field::Src).then(|| Source::Typed { name: String::new(), value })
}

fn from_parameters(
    field: Field,
    operation: &Operation,
    strict: bool,
    function: &Function,
    errors: &mut Errors,
) -> Option<Source> {
    let candidates = parameters(field, function);
    let is_needed = operation.needs.contains(&field);
    let strict = strict || field == Field::Action;
    match candidates.as_slice() {
        [] if is_needed && strict => {
            let (name, keys) = (operation.name, one_of(field.keys().iter().copied()));
            let message = format!(
                "`{name}` needs {keys}: add `{} = …`, or name a parameter so",
                field.keys()[0]
            );
            errors.at(&function.signature.ident, message);
            None
        }
        [] if !is_needed => None,
        // A `comm` or a `self` is often a type of the user's that only stands for the world.
        [Parameter { name, conditions }]
            if strict && conditions.is_empty() && field != Field::Comm =>
        {
            Some(Source::Typed { name: name.to_string(), value: syn::parse_quote!(#name) })
        }
        _ => {
            let wanted = is_needed
                || candidates
                    .iter()
                    .any(|candidate| candidate.name != "self" && candidate.conditions.is_empty());
            Some(Source::Probed { candidates, wanted })
        }
    }
}
