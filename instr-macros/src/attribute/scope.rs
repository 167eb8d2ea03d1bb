//! `scope!`: a state that lasts as long as a guard.

use proc_macro2::TokenStream;
use quote::quote;

use super::OFF;
use super::arguments::{Arguments, Flavor};
use super::call::Call;
use super::fields::Timing;
use super::precedence::keep_precedence;
use super::tokens::local;
use crate::errors::Errors;

pub fn scope(arguments: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let arguments = Arguments::parse(Flavor::Scope, keep_precedence(arguments), None, &mut errors);
    let guard = arguments.filter(|_| errors.is_empty()).map(|arguments| guard(&arguments));
    let errors = errors.into_tokens();
    quote!({ #errors #guard })
}

fn guard(arguments: &Arguments) -> TokenStream {
    let (private, call) = (arguments.krate.private(), Call::new(arguments, "", Timing::AtEntry));
    let [guard, entered, fields] = ["guard", "entered", "fields"].map(local);
    let (entry, guard) = match OFF {
        true => (call.checks(), quote!(#private::StateGuard::idle())),
        false => (Some(call.entry()), quote!(#guard)),
    };
    let exit = &call.field_statements.exit;
    if exit.is_empty() && arguments.container.is_none() {
        return quote!(#entry #guard);
    }
    let entered = match arguments.container {
        Some(_) if !OFF => quote!(#entered),
        _ => quote!(#private::Entered::IDLE),
    };
    let timed = (!exit.is_empty()).then(|| quote!(.ending_with(|#fields| { #exit })));
    quote!(#entry #private::ScopeGuard::new(#guard, #entered) #timed)
}
