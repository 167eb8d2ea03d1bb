//! `fields(…)` and `fields!`: extra data with no struct, written as in `tracing`.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, LitStr, Member, Token};

use super::precedence::keep_precedence;
use super::tokens::at;
use crate::derive::MAX_EXTRA_FIELDS;
use crate::errors::Errors;
use crate::keys::check_name;
use crate::krate::Krate;

const EXPECTED: &str =
    "expected `name = value` or a variable, as in `fields(id, rows = table.len())`";

pub struct ListedField {
    name: LitStr,
    form: Form,
    pub value: Expr,
}

/// How a value is recorded.
#[derive(Clone, Copy)]
enum Form {
    Plain,
    /// `%value`
    Display,
    /// `?value`
    Debug,
}

impl Parse for Form {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        if input.parse::<Option<Token![%]>>()?.is_some() {
            return Ok(Self::Display);
        }
        Ok(input.parse::<Option<Token![?]>>()?.map_or(Self::Plain, |_| Self::Debug))
    }
}

impl Parse for ListedField {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        let name = name_and_equals(&input.fork()).and_then(|_| name_and_equals(input)).ok();
        let (form, value): (_, Expr) = (input.parse()?, input.parse()?);
        let name = name
            .or_else(|| Some(LitStr::new(&dotted_name(&value)?, at(&value))))
            .ok_or_else(|| syn::Error::new_spanned(&value, EXPECTED))?;
        Ok(Self { name, form, value })
    }
}

/// Reads `name =`, `http.method =` or `"any text" =`.
fn name_and_equals(input: ParseStream<'_>) -> syn::Result<LitStr> {
    let name = if input.peek(LitStr) {
        input.parse()?
    } else {
        let span = input.span();
        let words =
            Punctuated::<_, Token![.]>::parse_separated_nonempty_with(input, Ident::parse_any)?;
        let words: Vec<_> = words.iter().map(|word| word.unraw().to_string()).collect();
        LitStr::new(&words.join("."), Span::mixed_site().located_at(span))
    };
    if input.peek(Token![==]) {
        return Err(input.error(EXPECTED));
    }
    input.parse::<Token![=]>().map(|_| name)
}

/// The name of a value such as `id` or `job.id`.
fn dotted_name(value: &Expr) -> Option<String> {
    match value {
        Expr::Group(inner) => dotted_name(&inner.expr),
        Expr::Path(variable) => Some(variable.path.get_ident()?.unraw().to_string()),
        Expr::Field(field) => {
            let member = match &field.member {
                Member::Named(name) => name.unraw().to_string(),
                Member::Unnamed(index) => index.index.to_string(),
            };
            Some(format!("{}.{member}", dotted_name(&field.base)?))
        }
        _ => None,
    }
}

/// Reads a list of fields, whose names must differ.
pub fn parse(tokens: TokenStream, errors: &mut Errors) -> Vec<ListedField> {
    let parsed = errors.keep(Punctuated::<ListedField, Token![,]>::parse_terminated.parse2(tokens));
    let fields = Vec::from_iter(parsed.into_iter().flatten());
    for (index, ListedField { name, .. }) in fields.iter().enumerate() {
        check_name(name, errors);
        if fields[..index].iter().any(|earlier| earlier.name.value() == name.value()) {
            errors.at(name, format!("the field `{}` is given twice; remove one", name.value()));
        }
    }
    fields
}

/// Refuses the fields that don't fit on a Paje line, of which an operation has `taken` some.
pub fn check_room<'a>(
    fields: impl IntoIterator<Item = &'a ListedField>,
    taken: usize,
    errors: &mut Errors,
) {
    let room = MAX_EXTRA_FIELDS - taken;
    if let Some(field) = fields.into_iter().nth(room) {
        errors.at(&field.name, format!("the Paje line has room for {room} fields; remove some"));
    }
}

/// An expression that gives the fields as extra data.
pub fn expand(fields: &[&ListedField], krate: &Krate) -> TokenStream {
    let (private, register) = (krate.private(), krate.register("INSTR_LAYOUTS"));
    let names = fields.iter().map(|field| field.name.value());
    let values = fields.iter().map(|ListedField { form, value, .. }| {
        // The second reference lets the value be unsized.
        let reference = quote_spanned!(at(value)=> &&(#value));
        match form {
            Form::Plain => reference,
            Form::Display => quote!(&#private::Displayed(#reference)),
            Form::Debug => quote!(&#private::Debugged(#reference)),
        }
    });
    quote!(#private::FieldList {
        layout: {
            #register
            static __INSTR_LAYOUT: #private::LayoutInfo = #private::untyped_layout(
                ::core::module_path!(),
                ::core::line!(),
                &[#(#private::untyped_field(#names)),*],
            );
            &__INSTR_LAYOUT
        },
        values: [#(#values),*],
    })
}

/// `fields!`, whose list may start with `crate = path`.
pub fn fields(tokens: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let mut fields = parse(keep_precedence(tokens), &mut errors);
    let path = fields.extract_if(.., |field| field.name.value() == "crate").next();
    let krate = Krate(path.and_then(|it| errors.keep(syn::parse2(it.value.to_token_stream()))));
    check_room(&fields, 0, &mut errors);
    let list = expand(&Vec::from_iter(&fields), &krate);
    if errors.is_empty() {
        return list;
    }
    let errors = errors.into_tokens();
    quote!({ #errors #list })
}
