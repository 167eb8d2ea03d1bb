//! The colours that users write.

use instr_common::Color;
use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;

use crate::krate::Krate;

pub fn parse(literal: &LitStr) -> syn::Result<Color> {
    Color::parse(&literal.value()).ok_or_else(|| {
        let message = "not a colour: expected `\"#rrggbb\"`, `\"#rgb\"`, or three numbers from 0 to 1 as in `\"1 0.5 0\"`";
        syn::Error::new_spanned(literal, message)
    })
}

/// An expression of the type `Option<Color>`.
pub fn expand(color: Option<Color>, krate: &Krate) -> TokenStream {
    krate.option(color.map(|Color(parts)| quote!(#krate::__private::Color([#(#parts),*]))))
}
