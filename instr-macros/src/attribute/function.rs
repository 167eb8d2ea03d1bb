//! An annotated function.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::{Attribute, FnArg, Ident, Pat, Signature, Token, Visibility};

use super::block::Block;
use super::tokens::has_word;

pub struct Function {
    pub attributes: Vec<Attribute>,
    visibility: Visibility,
    pub signature: Signature,
    inner_attributes: Vec<Attribute>,
    pub block: Block,
}

/// A parameter that has a plain name.
pub struct Parameter {
    /// The user's own token, which may come from another macro.
    pub name: Ident,
    /// Its `#[cfg]` attributes, which the compiler has yet to apply.
    pub conditions: Vec<Attribute>,
}

impl Parse for Function {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let attributes = Attribute::parse_outer(input)?;
        let visibility = input.parse()?;
        let start = input.span();
        let signature: Signature = input.parse().map_err(|_| {
            let message = "expected a function; only `#[state]` also goes on an `impl` block";
            syn::Error::new(start, message)
        })?;
        if input.peek(Token![;]) {
            let message =
                "a method without a body can't be traced; put the attribute on its implementations";
            return Err(syn::Error::new_spanned(&signature.ident, message));
        }
        let content;
        let braces = syn::braced!(content in input).span.join();
        let inner_attributes = Attribute::parse_inner(&content)?;
        let block = Block::parse(braces, &content)?;
        Ok(Self { attributes, visibility, signature, inner_attributes, block })
    }
}

impl Function {
    /// What keeps any statement from being added to it, and what to tell the user.
    pub fn obstacle(&self) -> Option<(TokenStream, &'static str)> {
        if let Some(keyword) = self.signature.constness {
            let reason = "a `const fn` can't be traced; remove `const` or the attribute";
            return Some((keyword.to_token_stream(), reason));
        }
        let naked = self.attributes.iter().find(|attribute| {
            attribute.path().is_ident("unsafe") && has_word(attribute.to_token_stream(), "naked")
        })?;
        Some((naked.to_token_stream(), "a naked function can't be traced; annotate its callers"))
    }

    pub fn name(&self) -> String {
        self.signature.ident.unraw().to_string()
    }

    /// Whether it is `clone` or `partial_cmp` as Clippy wants them, with not one statement more.
    pub fn is_canonical(&self) -> bool {
        let (name, body) = (&self.signature.ident, || self.block.statements.clone());
        (name == "clone" && body().to_string().replace(' ', "") == "*self")
            || (name == "partial_cmp" && has_word(body(), "cmp") && !has_word(body(), ";"))
    }

    /// Also where that depends on a `cfg_attr`.
    pub fn tracks_caller(&self) -> bool {
        let mut attributes = self.attributes.iter();
        attributes.any(|attribute| has_word(attribute.meta.to_token_stream(), "track_caller"))
    }

    pub fn parameters(&self, name: &str) -> Vec<Parameter> {
        let named = self.signature.inputs.iter().filter_map(|input| {
            let (name, attributes) = match input {
                FnArg::Receiver(receiver) => {
                    (Ident::new("self", receiver.self_token.span), &receiver.attrs)
                }
                FnArg::Typed(typed) => match &*typed.pat {
                    Pat::Ident(pattern) => (pattern.ident.clone(), &typed.attrs),
                    _ => return None,
                },
            };
            Some(Parameter { name, conditions: conditions(attributes) })
        });
        named.filter(|parameter| parameter.name.unraw() == name).collect()
    }

    /// The function with another body.
    pub fn with_body(&self, statements: impl ToTokens) -> TokenStream {
        let Self { attributes, visibility, signature, inner_attributes, block } = self;
        let body = block.braced(quote!(#(#inner_attributes)* #statements));
        quote!(#(#attributes)* #visibility #signature #body)
    }
}

impl ToTokens for Function {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.with_body(self.block.starting_with(quote!())));
    }
}

/// The `#[cfg]`s among `attributes`.
pub fn conditions(attributes: &[Attribute]) -> Vec<Attribute> {
    attributes.iter().filter(|attribute| attribute.path().is_ident("cfg")).cloned().collect()
}
