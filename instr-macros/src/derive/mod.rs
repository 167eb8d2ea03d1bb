//! The derives. After a mistake, each still implements its traits, so that uses don't fail too.

mod plain;
mod structured;
mod trace_type;

use proc_macro2::TokenStream;
use quote::quote;
use syn::DeriveInput;

pub use plain::plain;
pub use structured::{MAX_EXTRA_FIELDS, Structure, structured};
pub use trace_type::{Kind, trace_type};

use crate::errors::Errors;

/// The body of an implementation of a sealed trait.
fn seal() -> TokenStream {
    quote!({
        const ONLY_THE_DERIVE_IMPLEMENTS_THIS: () = ();
    })
}

/// Parses the item, and puts the errors beside what `expand` makes of it.
pub fn run(
    item: TokenStream,
    expand: impl FnOnce(&DeriveInput, &mut Errors) -> TokenStream,
) -> TokenStream {
    let mut errors = Errors::default();
    let expanded = errors.keep(syn::parse2(item)).map(|input| expand(&input, &mut errors));
    let errors = errors.into_tokens();
    quote!(#errors const _: () = { #expanded };)
}
