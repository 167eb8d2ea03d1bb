//! `#[state]`, `#[mpi_call]`, `#[main]` and `scope!`: parse, check, expand.

mod arguments;
mod block;
mod body;
mod call;
mod entry_point;
mod expand;
mod field_list;
mod fields;
mod function;
mod futures;
mod methods;
mod mistakes;
mod precedence;
mod returns;
mod routes;
mod scope;
mod sources;
mod tokens;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

pub use arguments::Flavor;
pub use entry_point::entry_point;
pub use field_list::fields;
pub use scope::scope;

use crate::errors::Errors;
use arguments::Arguments;
use function::Function;
use methods::ImplBlock;
use precedence::keep_precedence;

/// Whether tracing is compiled out, so that arguments are only checked.
const OFF: bool = cfg!(feature = "off");

pub fn annotate(flavor: Flavor, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let [arguments, item] = [arguments, item].map(keep_precedence);
    let mut errors = Errors::default();
    let expanded = match syn::parse2::<Function>(item.clone()) {
        Ok(function) => annotate_function(flavor, arguments, function, &mut errors),
        Err(_) if flavor == Flavor::State && ImplBlock::starts(item.clone()) => errors
            .keep(syn::parse2::<ImplBlock>(item.clone()))
            .map_or(item, |block| block.annotate(arguments, &mut errors)),
        Err(error) => errors.keep(Err(error)).unwrap_or(item),
    };
    // The item stays, so that one mistake doesn't cause an error at every use.
    let errors = errors.into_tokens();
    quote!(#errors #expanded)
}

fn annotate_function(
    flavor: Flavor,
    arguments: TokenStream,
    mut function: Function,
    errors: &mut Errors,
) -> TokenStream {
    let (owner, arguments) = methods::take_owner(arguments, &mut function);
    if flavor == Flavor::State && arguments::is_skip(&arguments) {
        return function.into_token_stream();
    }
    let arguments = Arguments::parse(flavor, arguments, Some(&function), errors);
    if let Some((keyword, reason)) = function.obstacle() {
        errors.at(keyword, reason);
    }
    let Some(arguments) = arguments.filter(|_| errors.is_empty()) else {
        return function.into_token_stream();
    };
    let path = format!("{}::{}", owner.unwrap_or_default(), function.name());
    expand::function(&arguments, &path, function)
}
