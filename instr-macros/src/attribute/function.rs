//! An annotated function. Its body stays tokens, so that it is cheap and may be half typed.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, FnArg, Ident, Pat, Signature, Token, Visibility};

use crate::errors::Errors;

pub struct Function {
    attributes: Vec<Attribute>,
    visibility: Visibility,
    pub signature: Signature,
    braces: Span,
    inner_attributes: Vec<Attribute>,
    pub statements: TokenStream,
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
        let signature: Signature = input.parse().map_err(|error| {
            syn::Error::new(error.span(), "this attribute goes on a function or a method")
        })?;
        if input.peek(Token![;]) {
            let message =
                "a method without a body can't be traced; put the attribute on its implementations";
            return Err(syn::Error::new_spanned(&signature.ident, message));
        }
        let content;
        let braces = syn::braced!(content in input).span.join();
        let inner_attributes = Attribute::parse_inner(&content)?;
        Ok(Self {
            attributes,
            visibility,
            signature,
            braces,
            inner_attributes,
            statements: content.parse()?,
        })
    }
}

impl Function {
    pub fn check(&self, errors: &mut Errors) {
        if let Some(keyword) = self.signature.constness {
            errors.at(keyword, "a `const fn` can't be traced; remove `const` or the attribute");
        }
        if let Some(keyword) = self.signature.asyncness {
            errors
                .at(keyword, "an `async fn` can't be traced; annotate the functions that it calls");
        }
    }

    pub fn name(&self) -> String {
        self.signature.ident.unraw().to_string()
    }

    pub fn tracks_caller(&self) -> bool {
        self.attributes.iter().any(|attribute| attribute.path().is_ident("track_caller"))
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
            let conditions = attributes.iter().filter(|attribute| attribute.path().is_ident("cfg"));
            Some(Parameter { name, conditions: conditions.cloned().collect() })
        });
        named.filter(|parameter| parameter.name.unraw() == name).collect()
    }

    /// `statements` in the user's own braces, whose span selects the edition's rules for temporaries.
    pub fn block(&self, statements: TokenStream) -> TokenTree {
        let mut block = Group::new(Delimiter::Brace, statements);
        block.set_span(self.braces);
        block.into()
    }

    /// The body's statements, parsed. `None` if they don't parse, which the compiler will explain.
    pub fn parsed_statements(&self) -> Option<Vec<syn::Stmt>> {
        syn::Block::parse_within.parse2(self.statements.clone()).ok()
    }

    /// The function with another body.
    pub fn with_body(&self, statements: impl ToTokens) -> TokenStream {
        let Self { attributes, visibility, signature, inner_attributes, .. } = self;
        let body = self.block(quote!(#(#inner_attributes)* #statements));
        quote!(#(#attributes)* #visibility #signature #body)
    }
}
