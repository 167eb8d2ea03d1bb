//! How generated code names `instr-core`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Ident, Path};

/// The path of `instr-core`.
pub struct Krate(pub Option<Path>);

impl Krate {
    /// The path of the module that generated code uses.
    pub fn private(&self) -> TokenStream {
        quote!(#self::__private)
    }

    /// Puts a static in the registry's slice `slice`.
    pub fn register(&self, slice: &str) -> TokenStream {
        let (private, slice) = (self.private(), Ident::new(slice, Span::call_site()));
        quote! {
            #[#private::distributed_slice(#private::#slice)]
            #[linkme(crate = #private::linkme)]
        }
    }

    /// An `Option`, whatever the user's module calls `Some`.
    pub fn option(&self, value: Option<impl ToTokens>) -> TokenStream {
        value.map_or_else(
            || quote!(#self::__private::None),
            |value| quote!(#self::__private::Some(#value)),
        )
    }
}

impl ToTokens for Krate {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match &self.0 {
            Some(path) => path.to_tokens(tokens),
            None => tokens.extend(quote!(::instr_core)),
        }
    }
}
