//! The `key = value` arguments of the attributes and of `#[instr(…)]`.

use instr_common::Color;
use proc_macro2::{Group, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Attribute, Expr, Ident, LitStr, Token};

use crate::color;
use crate::errors::{Errors, nearest, one_of};
use crate::krate::Krate;

syn::custom_keyword!(fields);

pub struct Argument {
    pub key: Ident,
    /// `None` for a bare key. The list of `fields(…)` is kept verbatim.
    pub value: Option<Expr>,
}

impl Parse for Argument {
    fn parse(input: ParseStream<'_>) -> syn::Result<Self> {
        if Self::is_list(input) {
            let (key, list) = (input.parse()?, input.parse::<Group>()?);
            return Ok(Self { key, value: Some(Expr::Verbatim(list.stream())) });
        }
        let key = Ident::parse_any(input)
            .map_err(|error| syn::Error::new(error.span(), "expected `key = value`"))?;
        let value = input.parse::<Option<Token![=]>>()?.map(|_| input.parse()).transpose()?;
        Ok(Self { key, value })
    }
}

/// Arguments with known keys, each at most once. The accessors take them out.
#[derive(Default)]
pub struct Keys(Vec<Argument>);

impl Keys {
    pub fn new(
        arguments: impl IntoIterator<Item = Argument>,
        known: &[&str],
        errors: &mut Errors,
    ) -> Self {
        let mut keys = Self::default();
        for argument in arguments {
            let (key, name) = (&argument.key, argument.key.to_string());
            if keys.has(&name) {
                errors.at(key, format!("`{name}` is given twice; remove one"));
            } else if known.contains(&name.as_str()) {
                keys.0.push(argument);
            } else {
                let expected = one_of(
                    nearest(&name, known.iter().copied()).map_or(known.to_vec(), |key| vec![key]),
                );
                errors.at(key, format!("unknown key `{name}`, expected {expected}"));
            }
        }
        keys
    }

    /// The keys of all `#[instr(…)]` among `attributes`.
    pub fn from_attributes(attributes: &[Attribute], known: &[&str], errors: &mut Errors) -> Self {
        Self::new(arguments_in(attributes, errors), known, errors)
    }

    /// Like `from_attributes`, but passes over all other keys.
    pub fn only_from_attributes(attributes: &[Attribute], key: &str, errors: &mut Errors) -> Self {
        Self::new(
            arguments_in(attributes, errors).into_iter().filter(|argument| argument.key == key),
            &[key],
            errors,
        )
    }

    pub fn has(&self, name: &str) -> bool {
        self.0.iter().any(|argument| argument.key == name)
    }

    pub fn take(&mut self, name: &str) -> Option<Argument> {
        Some(self.0.remove(self.0.iter().position(|argument| argument.key == name)?))
    }

    pub fn into_rest(self) -> Vec<Argument> {
        self.0
    }

    pub fn flag(&mut self, name: &str, errors: &mut Errors) -> bool {
        let Some(argument) = self.take(name) else { return false };
        argument.value.inspect(|value| errors.at(value, format!("`{name}` takes no value")));
        true
    }

    pub fn expression(&mut self, name: &str, errors: &mut Errors) -> Option<Expr> {
        self.take(name)?.into_value(errors)
    }

    /// What is between the parentheses of `name(…)`.
    pub fn list(&mut self, name: &str, errors: &mut Errors) -> Option<TokenStream> {
        let Argument { key, value } = self.take(name)?;
        let Some(Expr::Verbatim(list)) = value else {
            errors
                .at(key, format!("`{name}` takes a list, as in `{name}(id, rows = table.len())`"));
            return None;
        };
        Some(list)
    }

    /// A value that must be a `T`, which `example` shows.
    pub fn parsed<T: Parse>(
        &mut self,
        name: &str,
        example: &str,
        errors: &mut Errors,
    ) -> Option<T> {
        let value = self.expression(name, errors)?;
        let parsed = syn::parse2(value.to_token_stream());
        parsed.map_err(|_| errors.at(value, format!("expected {example}"))).ok()
    }

    /// A string literal that isn't empty.
    pub fn name(&mut self, name: &str, errors: &mut Errors) -> Option<LitStr> {
        let text: LitStr =
            self.parsed(name, &format!("a string literal, as in `{name} = \"…\"`"), errors)?;
        Some(text).inspect(|text| check_name(text, errors))
    }

    pub fn color(&mut self, errors: &mut Errors) -> Option<Color> {
        let text = self.parsed("color", "a string literal, as in `color = \"#d62728\"`", errors)?;
        errors.keep(color::parse(&text))
    }

    pub fn krate(&mut self, errors: &mut Errors) -> Krate {
        Krate(self.parsed("crate", "a path, as in `crate = my_library::instr`", errors))
    }
}

impl Argument {
    /// Whether `input` starts with `fields(…)`.
    pub fn is_list(input: ParseStream<'_>) -> bool {
        input.peek(fields) && input.peek2(syn::token::Paren)
    }

    pub fn into_value(self, errors: &mut Errors) -> Option<Expr> {
        if self.value.is_none() {
            errors.at(&self.key, format!("`{0}` needs a value, as in `{0} = …`", self.key));
        }
        self.value
    }
}

fn arguments_in(attributes: &[Attribute], errors: &mut Errors) -> Vec<Argument> {
    let ours = attributes.iter().filter(|attribute| attribute.path().is_ident("instr"));
    let parse = |attribute: &Attribute| {
        attribute.parse_args_with(Punctuated::<Argument, Token![,]>::parse_terminated)
    };
    ours.filter_map(|attribute| errors.keep(parse(attribute))).flatten().collect()
}

pub fn check_name(name: &LitStr, errors: &mut Errors) {
    if name.value().is_empty() {
        errors.at(name, "a name can't be empty");
    }
}
