//! Puts the annotated function together: a static description, a guard, and the body.

use proc_macro2::TokenStream;
use quote::quote;

use super::arguments::{Arguments, Flavor, State};
use super::body::{self, Exits, Returns};
use super::fields::{Gathering, borrowed, local};
use super::function::Function;
use crate::color::Color;
use crate::operations::Field;

pub fn function(arguments: &Arguments, function: &Function) -> TokenStream {
    let (gathering, returns) = (Gathering::new(arguments), Returns::of(function));
    let entry = entry(arguments, &function.name(), &gathering);
    let exits = match returns {
        Returns::Never => None,
        _ if !gathering.exit.is_empty() => Some(Exits::All),
        _ if !gathering.with_value.is_empty() => Some(Exits::Successful),
        Returns::MaybeFallible(_) if arguments.operation.is_some() => Some(Exits::Visible),
        _ => None,
    };
    let Some(exits) = exits else {
        let statements = &function.statements;
        return function.with_body(quote!(#entry #statements));
    };
    let body = body::run(function, &returns, exits, &arguments.krate);
    let (exit, result) = (exit(arguments, &gathering, exits), local("result"));
    function.with_body(quote!(#entry #body #exit #result))
}

/// The call site's entry in the registry, as the static `__INSTR_SITE`.
fn site(arguments: &Arguments, function: &str) -> TokenStream {
    let (krate, private) = (&arguments.krate, arguments.krate.private());
    let state = krate.option(match &arguments.state {
        State::Typed(_) => None,
        State::Named { name, color } => {
            let owner = if arguments.flavor == Flavor::MpiCall {
                quote!(MpiState)
            } else {
                quote!(NamedStates)
            };
            let color = Color::expand(*color, krate);
            let operation = krate.option(arguments.operation.map(|operation| operation.name));
            Some(quote!(#private::NamedState {
                owner: <#private::#owner as #private::Described>::info,
                name: #name,
                color: #color,
                operation: #operation,
            }))
        }
    });
    let register = krate.register("INSTR_SITES");
    quote! {
        #register
        static __INSTR_SITE: #private::Site = #private::Site::new(
            ::core::concat!(::core::module_path!(), "::", #function),
            ::core::file!(),
            ::core::line!(),
            #state,
        );
    }
}

/// Statements that begin the state, and leave it in the local `guard`.
fn entry(arguments: &Arguments, function: &str, gathering: &Gathering) -> TokenStream {
    let (private, site) = (arguments.krate.private(), site(arguments, function));
    let [guard, entered, container, fields] =
        ["guard", "entered", "container", "fields"].map(local);
    let slot = match (&arguments.state, &arguments.container) {
        (State::Named { .. }, _) => quote!(&__INSTR_SITE.slot),
        (State::Typed(value), None) => {
            let value = borrowed(value);
            quote!(#private::state_slot(#value))
        }
        (State::Typed(value), Some(_)) => {
            let value = borrowed(value);
            quote!(#private::state_slot_on(#container, #value))
        }
    };
    let role = role(arguments);
    let is_timed = arguments.time.is_some() || arguments.end_time.is_some();
    let mut begin = if role.is_none() && gathering.entry.is_empty() && !is_timed {
        quote!(#guard.begin(&__INSTR_SITE, #slot);)
    } else {
        let (role, statements) = (role.unwrap_or(quote!(State)), &gathering.entry);
        quote! {
            if let #private::Some(mut #fields) = #guard.locate(&__INSTR_SITE, #slot, #private::Role::#role, #is_timed) {
                #statements
                #guard.enter(#private::Role::#role, &mut #fields);
            }
        }
    };
    if let (Some(when), None) = (&arguments.when, arguments.operation) {
        begin = quote!(if ::core::convert::identity::<bool>(#when) { #begin });
    }
    let (declare, enter) = (arguments.container.as_ref())
        .map(|value| {
            let value = borrowed(value);
            (
                quote!(let mut #entered = #private::Entered::IDLE;),
                quote!(let #container = #value; #entered.enter(#container);),
            )
        })
        .unzip();
    quote! {
        #declare
        let mut #guard = #private::StateGuard::IDLE;
        if #private::running() {
            #site
            #enter
            #begin
        };
    }
}

/// The variant of `Role` for an operation, or `None` for a call that is only a state.
fn role(arguments: &Arguments) -> Option<TokenStream> {
    let operation = arguments.operation?;
    // Work that declares no amount is measured, as the time between operations is.
    let is_measured = operation.name == "compute"
        && !arguments.sources.iter().any(|(field, _)| *field == Field::Flops);
    (!is_measured)
        .then(|| if operation.is_collective() { quote!(Collective) } else { quote!(Operation) })
}

/// Statements that end the state, given the local `result`.
fn exit(arguments: &Arguments, gathering: &Gathering, exits: Exits) -> TokenStream {
    let private = arguments.krate.private();
    let [guard, fields, result, value, outcome] =
        ["guard", "fields", "result", "value", "outcome"].map(local);
    let returned = quote!(#private::Returned::new(&#result).instr_value());
    if exits == Exits::Visible {
        return quote!(#guard.exit_as(#returned););
    }
    let Gathering { exit, with_value, .. } = gathering;
    quote! {
        if let #private::Some(mut #fields) = #guard.exit_fields() {
            #exit
            let #outcome = match #returned {
                #private::Ok(#value) => {
                    #with_value
                    #private::Outcome::Done
                }
                #private::Err(#outcome) => #outcome,
            };
            #guard.exit(#outcome, &#fields);
        }
    }
}
