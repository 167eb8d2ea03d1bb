//! Puts the annotated function together: the call's entry, the body, and the call's exit.

use proc_macro2::TokenStream;
use quote::quote;

use super::OFF;
use super::arguments::Arguments;
use super::body::{Body, Exits, Host};
use super::call::Call;
use super::fields::Timing;
use super::function::Function;
use super::futures::{self, ReturnedFuture};
use super::returns::Returns;
use super::tokens::local;

/// `path` is the function's, from its module.
pub fn function(arguments: &Arguments, path: &str, mut function: Function) -> TokenStream {
    if function.is_canonical() {
        function.block.disown();
    }
    if function.signature.asyncness.is_some() && !OFF {
        return futures::async_function(&Call::new(arguments, path, Timing::AtEntry), function);
    }
    if let Some(future) = ReturnedFuture::of(&function) {
        return future.expand(arguments, path, &function);
    }
    let host = if function.tracks_caller() { Host::TrackedFunction } else { Host::Function };
    let body = Body { block: &function.block, returns: Returns::of(&function.signature), host };
    function.with_body(traced(&Call::new(arguments, path, Timing::AtEntry), &body))
}

/// The statements that take the place of the body's.
pub fn traced(call: &Call<'_>, body: &Body<'_>) -> TokenStream {
    if OFF {
        return checked(call, body);
    }
    let entry = call.entry();
    let Some(exits) = exits(call, body) else { return body.block.starting_with(entry) };
    let (run, result) = (body.run(exits, &call.arguments.krate), local("result"));
    let exit = call.exit(exits);
    quote!(#entry #run #exit #result)
}

/// `None` where dropping the guard is all that an exit takes.
fn exits(call: &Call<'_>, body: &Body<'_>) -> Option<Exits> {
    let is_operation = call.arguments.operation.is_some();
    match body.returns {
        Returns::Never => None,
        _ if !call.field_statements.exit.is_empty() => Some(Exits::All),
        // Only the value tells whether it is a failure.
        Returns::Unknown if is_operation => Some(Exits::All),
        _ if !call.field_statements.with_value.is_empty() => Some(Exits::Successful),
        Returns::MaybeFallible(_) if is_operation => Some(Exits::Visible),
        // The temporaries of its tail must be dropped before its parameters.
        _ if body.host == Host::AsyncFunction => Some(Exits::Tail),
        _ => None,
    }
}

/// The bare body, with the attribute's expressions where they are type-checked and never run.
fn checked(call: &Call<'_>, body: &Body<'_>) -> TokenStream {
    let (krate, result) = (&call.arguments.krate, local("result"));
    let (private, entry) = (krate.private(), call.checks());
    let output = body.returns.written().filter(|_| !call.field_statements.with_value.is_empty());
    let Some(output) = output else { return body.block.starting_with(entry) };
    let exit = call.unreachable(call.with_value());
    if body.returns.is_inferred() {
        let run = body.run(Exits::Tail, krate);
        return quote!(#entry #run #exit #result);
    }
    let declared = local("declared");
    body.block.starting_with(quote! {
        #entry
        if false {
            let #declared = #private::Declared::<#output>::TYPE;
            let #result = #declared.never();
            #exit
        }
    })
}
