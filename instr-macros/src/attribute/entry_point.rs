//! `#[main]`: a tracer that runs as long as the function.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, FnArg, PatType, Signature, Token, Type, parse_quote};

use super::function::Function;
use super::precedence::keep_precedence;
use super::returns::bare;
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
        let handed_on = input.peek(__last).then(|| handed_on(input)).transpose()?;
        Ok((handed_on, Punctuated::<Argument, Token![,]>::parse_terminated(input)?))
    };
    let (handed_on, arguments) = errors.keep(split.parse2(tokens.clone()))?;
    let mut keys = Keys::new(arguments, &["paje", "ti", "perfetto", "crate"], errors);
    let paths = ["paje", "ti", "perfetto"].map(|key| keys.expression(key, errors));
    let krate = keys.krate(errors);
    if let Some((keyword, reason)) = function.obstacle() {
        errors.at(keyword, reason);
    }
    if !errors.is_empty() {
        return None;
    }
    let is_last = handed_on.is_some();
    let tracer = handed_on.unwrap_or_else(|| take_tracer(&mut function.signature));
    if function.signature.asyncness.is_some() && !is_last {
        // A runtime's attribute goes first, so that the tracer outlives the runtime's tasks.
        function.attributes.push(parse_quote!(#[#krate::main(__last(#tracer) #tokens)]));
        return Some(function.into_token_stream());
    }
    let (private, guard) = (krate.private(), local("main"));
    let as_path = |path: Expr| {
        let path = borrowed(&path);
        quote!(#private::as_path(#path))
    };
    let paths = paths.map(|path| krate.option(path.map(as_path)));
    let start = quote! {
        #krate::__wrap_blocking_calls! { prepare }
        let #guard = #private::MainGuard::start(#(#paths),*);
    };
    let first_use = match tracer {
        Some(PatType { attrs, pat, ty, .. }) => quote!(#(#attrs)* let #pat: #ty = #guard.tracer();),
        None => quote!(#guard.show_main_thread();),
    };
    Some(function.with_body(function.block.starting_with(quote!(#start #first_use))))
}

/// Removes the parameter of type `&Tracer`, if there is one.
fn take_tracer(signature: &mut Signature) -> Option<PatType> {
    let is_tracer = |input: &FnArg| {
        let FnArg::Typed(parameter) = input else { return false };
        // One that lacks its `&` is taken too, and the compiler then asks for that.
        let referent = match bare(&parameter.ty) {
            Type::Reference(reference) => bare(&reference.elem),
            other => other,
        };
        let Type::Path(name) = referent else { return false };
        name.path.segments.last().is_some_and(|last| last.ident == "Tracer")
    };
    let index = signature.inputs.iter().position(is_tracer)?;
    let mut inputs = Vec::from_iter(std::mem::take(&mut signature.inputs));
    let taken = inputs.remove(index);
    signature.inputs.extend(inputs);
    if let FnArg::Typed(parameter) = taken { Some(parameter) } else { None }
}

/// Reads `__last(parameter)`, with which the attribute hands itself on.
fn handed_on(input: ParseStream<'_>) -> syn::Result<Option<PatType>> {
    input.parse::<__last>()?;
    let parameter;
    syn::parenthesized!(parameter in input);
    (!parameter.is_empty()).then(|| parameter.parse()).transpose()
}
