//! `#[state]` and `#[mpi_call]`: parse, check, expand.

mod arguments;
mod body;
mod expand;
mod fields;
mod function;
mod sources;
mod tokens;

use proc_macro2::TokenStream;
use quote::quote;

pub use arguments::Flavor;

use crate::errors::Errors;
use arguments::Arguments;
use function::Function;

pub fn annotate(flavor: Flavor, arguments: TokenStream, item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let function = errors.keep(syn::parse2::<Function>(item.clone()));
    let checked = function.and_then(|function| {
        function.check(&mut errors);
        Some((Arguments::parse(flavor, arguments, &function, &mut errors)?, function))
    });
    match checked {
        Some((arguments, function)) if errors.is_empty() => expand::function(&arguments, &function),
        // The item stays, so that one mistake doesn't cause an error at every use.
        _ => {
            let errors = errors.into_tokens();
            quote!(#errors #item)
        }
    }
}
