//! The derive `Plain`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Data, DeriveInput, Field, parse_quote};

use crate::errors::Errors;
use crate::keys::Keys;

pub fn plain(input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    // The type may have another derive of ours, which reads the other keys.
    let krate = Keys::only_from_attributes(&input.attrs, "crate", errors).krate(errors);
    let fields: Vec<&Field> = match &input.data {
        Data::Struct(data) => data.fields.iter().collect(),
        Data::Enum(data) => data.variants.iter().flat_map(|variant| &variant.fields).collect(),
        Data::Union(data) => data.fields.named.iter().collect(),
    };
    let kinds = fields.iter().map(|field| &field.ty);
    let mut generics = input.generics.clone();
    generics
        .type_params_mut()
        .for_each(|parameter| parameter.bounds.push(parse_quote!(#krate::mpi::Plain)));
    let (ident, (generics, arguments, bounds)) = (&input.ident, generics.split_for_impl());
    quote! {
        impl #generics #krate::mpi::Plain for #ident #arguments #bounds {}

        impl #generics #krate::mpi::Buffer for #ident #arguments #bounds {
            #[inline]
            fn size_in_bytes(&self) -> ::core::primitive::usize {
                #(#krate::__private::assert_plain::<#kinds>();)*
                ::core::mem::size_of::<Self>()
            }
        }
    }
}
