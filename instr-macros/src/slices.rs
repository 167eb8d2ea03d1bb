//! What `instr-core` declares its registry with.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::Path;

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::Attribute;
use syn::parse::{ParseStream, Parser};

/// Takes `NAME Entry`, and declares a distributed slice that code knows as `NAME`.
///
/// The linker knows it by a name that no other copy of instr has, since it would otherwise join the
/// slices of both.
pub fn declare(input: TokenStream) -> syn::Result<TokenStream> {
    let parse = |input: ParseStream<'_>| Ok((input.parse::<Ident>()?, input.parse::<Ident>()?));
    let (name, entry) = parse.parse2(input)?;
    let unique = format_ident!("{name}_{:08X}", copy_id());
    Ok(quote! {
        #[::linkme::distributed_slice]
        #[allow(missing_docs)]
        pub static #unique: [#entry];
        pub use #unique as #name;
    })
}

/// A hash of the version and the source. Cargo names the folder around a package after its registry
/// or its git commit, so that is the same on every machine.
fn copy_id() -> u32 {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).parent().and_then(Path::file_name);
    let mut hasher = DefaultHasher::new();
    (env!("CARGO_PKG_VERSION"), source).hash(&mut hasher);
    hasher.finish() as u32
}

/// Leaves an entry of the registry as a plain static.
pub fn unregistered(item: TokenStream) -> syn::Result<TokenStream> {
    let parse = |input: ParseStream<'_>| Ok((Attribute::parse_outer(input)?, input.parse()?));
    let (attributes, rest): (_, TokenStream) = parse.parse2(item)?;
    let kept = attributes.iter().filter(|attribute| !attribute.path().is_ident("linkme"));
    Ok(kept.map(ToTokens::to_token_stream).chain([rest]).collect())
}
