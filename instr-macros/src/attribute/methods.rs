//! `#[state]` on an `impl` block, which hands itself down to each method.
//!
//! It becomes the method's last attribute. So other macros expand first, `async_trait` included,
//! and an attribute of ours that the method has, under any name or `cfg_attr`, can take it off.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Attribute, ImplItem, ItemImpl, LitStr, Meta, Token, Type, parse_quote};

use super::arguments::{self, Arguments, Flavor};
use super::function::Function;
use super::tokens::between;
use crate::errors::Errors;

syn::custom_keyword!(__method_of);

pub struct ImplBlock {
    /// All that comes before the braces.
    header: TokenStream,
    owner: Type,
    braces: Span,
    members: Vec<Member>,
}

enum Member {
    Method(Box<Function>),
    Other(TokenStream),
}

impl Parse for ImplBlock {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let mut header: Vec<TokenTree> = input.parse::<TokenStream>()?.into_iter().collect();
        let Some(TokenTree::Group(body)) = header.pop() else {
            return Err(input.error("expected the braces of an `impl` block"));
        };
        let header = TokenStream::from_iter(header);
        let owner = *syn::parse2::<ItemImpl>(quote!(#header {}))?.self_ty;
        Ok(Self { header, owner, braces: body.span(), members: members.parse2(body.stream())? })
    }
}

fn members(input: ParseStream<'_>) -> syn::Result<Vec<Member>> {
    let inner_attributes = Attribute::parse_inner(input)?;
    let mut members = vec![Member::Other(quote!(#(#inner_attributes)*))];
    while !input.is_empty() {
        let (start, ahead) = (input.cursor(), input.fork());
        members.push(if let Ok(method) = ahead.parse() {
            input.advance_to(&ahead);
            Member::Method(method)
        } else {
            input.parse::<ImplItem>()?;
            Member::Other(between(start, input.cursor()))
        });
    }
    Ok(members)
}

impl ImplBlock {
    pub fn starts(item: TokenStream) -> bool {
        let is_impl = |input: ParseStream<'_>| {
            Attribute::parse_outer(input)?;
            input.parse::<Option<Token![unsafe]>>()?;
            input.parse::<Token![impl]>()?;
            input.parse::<TokenStream>()
        };
        is_impl.parse2(item).is_ok()
    }

    pub fn annotate(mut self, arguments: TokenStream, errors: &mut Errors) -> TokenStream {
        let owner = format!("::{}", type_name(&self.owner));
        if let Some(checked) = check(&arguments, errors) {
            for member in &mut self.members {
                let Member::Method(method) = member else { continue };
                if method.obstacle().is_none() {
                    // The span gives the call site the method's line.
                    let (krate, span) = (&checked.krate, method.signature.ident.span());
                    let attribute = quote!(#krate::state(__method_of #owner #arguments));
                    let attribute = quote_spanned!(span=> #[#attribute]);
                    method.attributes.extend(
                        errors.keep(Attribute::parse_outer.parse2(attribute)).into_iter().flatten(),
                    );
                }
            }
        }
        let members = self.members.iter().map(|member| match member {
            Member::Method(method) => method.to_token_stream(),
            Member::Other(tokens) => tokens.clone(),
        });
        let mut body = Group::new(Delimiter::Brace, members.collect());
        body.set_span(self.braces);
        let header = self.header;
        quote!(#header #body)
    }
}

/// Finds the mistakes once, and not at each method.
fn check(arguments: &TokenStream, errors: &mut Errors) -> Option<Arguments> {
    if let (Some(state), _) = errors.keep(arguments::split.parse2(arguments.clone()))? {
        errors
            .at(state, "each method is named after itself; put this on a method's own `#[state]`");
        return None;
    }
    let any_method: Function = parse_quote!(
        fn method() {}
    );
    Arguments::parse(Flavor::State, arguments.clone(), Some(&any_method), errors)
        .filter(|_| errors.is_empty())
}

/// The type's own name, without its path, its arguments or a reference.
fn type_name(owner: &Type) -> String {
    let last =
        |path: &syn::Path| path.segments.last().map(|segment| segment.ident.unraw().to_string());
    let name = match owner {
        Type::Group(inner) => Some(type_name(&inner.elem)),
        Type::Paren(inner) => Some(type_name(&inner.elem)),
        Type::Reference(inner) => Some(type_name(&inner.elem)),
        Type::Path(owner) => last(&owner.path),
        Type::TraitObject(object) => object.bounds.iter().find_map(|bound| match bound {
            syn::TypeParamBound::Trait(bound) => last(&bound.path),
            _ => None,
        }),
        _ => None,
    };
    name.unwrap_or_else(|| owner.to_token_stream().to_string())
}

/// The method's type as `::Name`, if its block is annotated, and the arguments that apply: the
/// method's own in place of the block's.
pub fn take_owner(arguments: TokenStream, method: &mut Function) -> (Option<String>, TokenStream) {
    if let Ok((owner, arguments)) = handed_down.parse2(arguments.clone()) {
        return (Some(owner), arguments);
    }
    let mut owner = None;
    method.attributes.retain(|attribute| {
        let Meta::List(list) = &attribute.meta else { return true };
        let Ok((name, _)) = list.parse_args_with(handed_down) else { return true };
        owner = Some(name);
        false
    });
    (owner, arguments)
}

fn handed_down(input: ParseStream<'_>) -> syn::Result<(String, TokenStream)> {
    input.parse::<__method_of>()?;
    Ok((input.parse::<LitStr>()?.value(), input.parse()?))
}
