//! `#[main]`: a tracer that runs as long as the function.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Token, parse_quote};

use super::function::Function;
use super::precedence::keep_precedence;
use super::tokens::{borrowed, local};
use crate::errors::Errors;
use crate::keys::{Argument, Keys};

syn::custom_keyword!(__last);

pub fn entry_point(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let (item, mut errors) = (keep_precedence(item), Errors::default());
    let function = errors.keep(syn::parse2(item.clone()));
    let expanded = function.and_then(|function| expand(arguments, function, &mut errors));
    let (expanded, errors) = (expanded.unwrap_or(item), errors.into_tokens());
    quote!(#errors #expanded)
}

fn expand(tokens: TokenStream, mut function: Function, errors: &mut Errors) -> Option<TokenStream> {
    let split = |input: ParseStream<'_>| {
        let is_last = input.parse::<Option<__last>>()?.is_some();
        Ok((is_last, Punctuated::<Argument, Token![,]>::parse_terminated(input)?))
    };
    let (is_last, arguments) = errors.keep(split.parse2(tokens.clone()))?;
    let mut keys = Keys::new(arguments, &["paje", "ti", "perfetto", "crate"], errors);
    let paths = ["paje", "ti", "perfetto"].map(|key| keys.expression(key, errors));
    let krate = keys.krate(errors);
    if let Some((keyword, reason)) = function.obstacle() {
        errors.at(keyword, reason);
    }
    if !errors.is_empty() {
        return None;
    }
    if function.signature.asyncness.is_some() && !is_last {
        // A runtime's attribute goes first, so that the tracer outlives the runtime's tasks.
        function.attributes.push(parse_quote!(#[#krate::main(__last #tokens)]));
        return Some(function.into_token_stream());
    }
    let (private, guard) = (krate.private(), local("main"));
    let paths = paths.map(|path| krate.option(path.as_ref().map(borrowed)));
    let start = quote!(let #guard = #private::MainGuard::start(#(#paths),*););
    Some(function.with_body(function.block.starting_with(start)))
}
