//! The arguments of an attribute, checked against the function.

use instr_common::{Color, Field, Operation, is_mpi_name};
use proc_macro2::{Span, TokenStream};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::parse::{ParseStream, Parser};
use syn::punctuated::Punctuated;
use syn::{Expr, Ident, LitStr, Token, parse_quote};

use super::field_list::{self, ListedField};
use super::function::Function;
use super::mistakes::{refuse_keyed_state, refuse_unknown};
use super::sources::{self, Source};
use super::tokens::{find_ret, has_word};
use crate::errors::{Errors, nearest};
use crate::keys::{Argument, Keys, check_name};
use crate::krate::Krate;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flavor {
    State,
    MpiCall,
    /// A `#[state]` for the rest of a block, which returns nothing.
    Scope,
}

const COMMON_KEYS: [&str; 9] =
    ["fields", "extra", "container", "category", "time", "end_time", "when", "color", "crate"];

pub enum State {
    Named {
        name: String,
        color: Option<Color>,
        /// Whether the name is the function's, so that other functions may have it by chance.
        is_implicit: bool,
    },
    /// A value of a derived type. In a scope, it may also be text.
    Typed(Box<Expr>),
}

pub struct Arguments {
    pub flavor: Flavor,
    pub state: State,
    pub operation: Option<&'static Operation>,
    /// Whether it has no operation, though its name or its parameters suggest one.
    pub resembles_operation: bool,
    pub sources: Vec<(Field, Source)>,
    pub fields: Vec<ListedField>,
    pub extra: Option<Expr>,
    pub container: Option<Expr>,
    pub category: Option<Expr>,
    pub time: Option<Expr>,
    pub end_time: Option<Expr>,
    pub when: Option<Expr>,
    pub krate: Krate,
}

impl Arguments {
    /// A scope has no `function`.
    pub fn parse(
        flavor: Flavor,
        tokens: TokenStream,
        function: Option<&Function>,
        errors: &mut Errors,
    ) -> Option<Self> {
        let (mut leading, mut arguments) = errors.keep(split.parse2(tokens))?;
        if flavor != Flavor::MpiCall {
            refuse_keyed_state(&mut leading, &mut arguments, errors);
        }
        let mut known = COMMON_KEYS.to_vec();
        if flavor == Flavor::MpiCall {
            known.extend(["state", "op"].into_iter().chain(Field::all_keys()));
        }
        refuse_unknown(&mut arguments, &known, errors);
        let mut keys = Keys::new(arguments, &known, errors);
        let (state, operation) = match function {
            Some(function) if flavor == Flavor::MpiCall => {
                mpi_state(leading, &mut keys, function, errors)
            }
            _ => (plain_state(leading, &mut keys, function, errors), None),
        };
        let [extra, container, category, time, end_time, when] =
            ["extra", "container", "category", "time", "end_time", "when"]
                .map(|key| keys.expression(key, errors));
        let fields = keys.list("fields", errors).map(|list| field_list::parse(list, errors));
        let krate = keys.krate(errors);
        let when = when.or_else(|| completion_flag(operation?, function?, &krate));
        let sources =
            function.map(|function| sources::find(&state, operation, keys, function, errors));
        let resembles_operation = flavor == Flavor::MpiCall
            && operation.is_none()
            && function.is_some_and(|function| resembles_operation(&state, function));
        let arguments = Self {
            flavor,
            state,
            operation,
            resembles_operation,
            sources: sources.unwrap_or_default(),
            fields: fields.unwrap_or_default(),
            extra,
            container,
            category,
            time,
            end_time,
            when,
            krate,
        };
        arguments.check(errors);
        Some(arguments)
    }

    /// The user's own `ret`, if the expression mentions the returned value.
    pub fn ret_in(&self, expression: &Expr) -> Option<Ident> {
        find_ret(expression.to_token_stream()).filter(|_| self.flavor != Flavor::Scope)
    }

    /// The `fields` that are read before the body, and those that mention `ret`.
    pub fn fields_by_end(&self) -> (Vec<&ListedField>, Vec<&ListedField>) {
        self.fields.iter().partition(|field| self.ret_in(&field.value).is_none())
    }

    fn check(&self, errors: &mut Errors) {
        if let Some(extra) = self.extra.as_ref().filter(|_| !self.fields.is_empty()) {
            errors.at(extra, "`extra` and `fields` both give the extra data; put all of it in one");
        }
        let (at_entry, at_exit) = self.fields_by_end();
        field_list::check_room(at_entry, self.operation.map_or(0, Operation::paje_fields), errors);
        field_list::check_room(at_exit, 0, errors);
        if let (Some(category), Flavor::Scope) = (&self.category, self.flavor) {
            errors.at(
                category,
                "a scope takes no `category`; hold the guard of its `charge()` instead",
            );
        }
        if let (Some(_), Some(time)) =
            (&self.category, self.time.as_ref().or(self.end_time.as_ref()))
        {
            errors.at(time, "a `category` is charged on the tracer's clock; remove this time, or use `usage` on the host");
        }
        let typed = match &self.state {
            State::Typed(value) => Some(&**value),
            State::Named { .. } => None,
        };
        let needed_at_entry = [
            (typed, "the state is needed before the body runs"),
            (self.container.as_ref(), "the container is needed before the body runs"),
            (self.category.as_ref(), "the category is needed before the body runs"),
            (
                self.time.as_ref(),
                "`time` is also read before the body runs; use `end_time` for the exit",
            ),
            (
                self.when.as_ref().filter(|_| self.flavor != Flavor::MpiCall),
                "`when` decides before the body runs whether there is a state",
            ),
        ];
        for (expression, reason) in needed_at_entry {
            if let Some(ret) = expression.and_then(|expression| self.ret_in(expression)) {
                errors.at(ret, format!("`ret` can't be used here: {reason}"));
            }
        }
    }
}

fn resembles_operation(state: &State, function: &Function) -> bool {
    let State::Named { name, .. } = state else { return false };
    let telling = [Field::Dst, Field::Src, Field::Flops, Field::Seconds];
    let mut parameters = telling.into_iter().flat_map(Field::parameters);
    is_mpi_name(name)
        || Operation::called(name).is_some()
        || parameters.any(|name| !function.parameters(name).is_empty())
}

/// The `when` of a Test that returns a `bool`: `false` says that nothing has completed.
fn completion_flag(operation: &Operation, function: &Function, krate: &Krate) -> Option<Expr> {
    let (private, ret) = (krate.private(), Ident::new("ret", Span::mixed_site()));
    (operation.is_test() && has_word(function.signature.output.to_token_stream(), "bool"))
        .then(|| parse_quote!(#private::Parameter(#ret).instr_flag()))
}

pub fn is_skip(arguments: &TokenStream) -> bool {
    syn::parse2::<Ident>(arguments.clone()).is_ok_and(|word| word == "skip")
}

/// Splits off a leading value that has no key.
pub fn split(input: ParseStream<'_>) -> syn::Result<(Option<Expr>, Vec<Argument>)> {
    let starts_with_key = Argument::is_list(input)
        || input.peek(Ident::peek_any) && input.peek2(Token![=]) && !input.peek2(Token![==]);
    let leading = (!starts_with_key && !input.is_empty()).then(|| input.parse()).transpose()?;
    if leading.is_some() && !input.is_empty() {
        input.parse::<Token![,]>()?;
    }
    Ok((leading, Punctuated::<_, Token![,]>::parse_terminated(input)?.into_iter().collect()))
}

fn plain_state(
    leading: Option<Expr>,
    keys: &mut Keys,
    function: Option<&Function>,
    errors: &mut Errors,
) -> State {
    let Some(leading) = leading else {
        let name = function.map(Function::name).unwrap_or_else(|| {
            errors.at(TokenStream::new(), "a scope needs a state, as in `scope!(\"sort\")`");
            String::new()
        });
        return State::Named { name, color: keys.color(errors), is_implicit: true };
    };
    if function.is_some() && is_skip(&leading.to_token_stream()) {
        errors.at(&leading, "`skip` stands alone; remove the other arguments");
    }
    if let Ok(name) = syn::parse2::<LitStr>(leading.to_token_stream()) {
        check_name(&name, errors);
        return State::Named { name: name.value(), color: keys.color(errors), is_implicit: false };
    }
    if let Some(color) = keys.take("color") {
        errors.at(
            color.key,
            "only a string literal takes a colour here; put `#[instr(color = …)]` on a state type",
        );
    }
    State::Typed(Box::new(leading))
}

fn mpi_state(
    leading: Option<Expr>,
    keys: &mut Keys,
    function: &Function,
    errors: &mut Errors,
) -> (State, Option<&'static Operation>) {
    let keyed = keys.name("state", errors);
    let leading = leading.and_then(|leading| {
        let name = syn::parse2::<LitStr>(leading.to_token_stream());
        let expected = "expected a string literal, as in `state = \"MPI_SEND\"`";
        name.inspect(|name| check_name(name, errors)).map_err(|_| errors.at(leading, expected)).ok()
    });
    if let (Some(_), Some(again)) = (&leading, &keyed) {
        errors.at(again, "the state is given twice; remove one");
    }
    let given = leading.or(keyed).map(|name| name.value());
    let chosen = keys.name("op", errors).and_then(|name| {
        let found = Operation::find(&name.value());
        if found.is_none() {
            let prefixed = format!("MPI_{}", name.value());
            let near = Operation::find(&prefixed).map(|operation| operation.name);
            let near =
                near.or_else(|| nearest(&name.value(), Operation::names())).unwrap_or("MPI_Send");
            errors.at(
                &name,
                format!("unknown operation `{}`, expected one such as `{near}`", name.value()),
            );
        }
        found
    });
    let given = given.or_else(|| match chosen?.name {
        "compute" => Some("computing".into()),
        "sleep" => Some("sleeping".into()),
        _ => None,
    });
    let is_implicit = given.is_none() && !is_mpi_name(&function.name());
    let name = given.unwrap_or_else(|| function.name());
    let operation = chosen
        .or_else(|| Operation::find("action").filter(|_| keys.has("action")))
        .or_else(|| Operation::find(&name).filter(|operation| operation.is_mpi()));
    let colored_as = operation
        .filter(|operation| operation.is_mpi())
        .map_or(name.as_str(), |operation| operation.name);
    let color = keys
        .color(errors)
        .or_else(|| is_mpi_name(colored_as).then(|| Color::of_mpi_state(colored_as)));
    (State::Named { name, color, is_implicit }, operation)
}
