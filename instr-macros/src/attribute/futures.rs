//! Bodies that run when they are polled: those of `async fn`s, and `async` blocks that are returned.
//!
//! The entry and the exit go inside the future, and `in_task` around it, which keeps the
//! containers and the open states of one future from those of the others on its thread.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::{Expr, ExprAsync, FnArg, Pat, PatIdent, Signature, Stmt};

use super::OFF;
use super::arguments::Arguments;
use super::block::Block;
use super::body::{Body, Host};
use super::call::Call;
use super::expand::traced;
use super::fields::Timing;
use super::function::{Function, conditions};
use super::returns::Returns;
use super::tokens::{at, has_word};

pub fn async_function(call: &Call<'_>, mut function: Function) -> TokenStream {
    let parameters = move_parameters(&mut function.signature);
    let (block, returns) = (&function.block, Returns::of(&function.signature));
    let statements = traced(call, &Body { block, returns, host: Host::AsyncFunction });
    // A block would take only the fields that it names, and drop them before the others.
    let receiver = function.signature.receiver().map(|receiver| receiver.self_token);
    let whole = receiver.filter(|_| has_word(statements.clone(), "self"));
    let whole = whole.map(|receiver| quote!(let _ = &#receiver;));
    let (private, body) =
        (call.arguments.krate.private(), block.braced(quote!(#whole #parameters #statements)));
    function.with_body(quote!(#private::in_task(async move #body).await))
}

/// Does what the compiler does to an `async fn`: gives each parameter a plain name, and returns
/// statements that bind the user's patterns in order. So an inner block owns every argument, and
/// drops it when the function would have.
fn move_parameters(signature: &mut Signature) -> TokenStream {
    let mut statements = TokenStream::new();
    for (index, input) in signature.inputs.iter_mut().enumerate() {
        let FnArg::Typed(parameter) = input else { continue };
        let (conditions, pattern) = (conditions(&parameter.attrs), parameter.pat.clone());
        // Documentation shows this name. Its span hides it from the body and from lints.
        let mut name = match &*pattern {
            Pat::Ident(PatIdent { ident, .. }) => ident.clone(),
            _ => format_ident!("arg{index}"),
        };
        name.set_span(at(&pattern));
        let value = match &*pattern {
            // Without the call, Clippy says that binding an `_unused` parameter has no effect.
            Pat::Ident(PatIdent { by_ref: None, subpat: None, .. }) => {
                quote!(::core::convert::identity(#name))
            }
            _ => {
                statements.extend(quote!(#(#conditions)* let mut #name = #name;));
                quote!(#name)
            }
        };
        let attributes = std::mem::replace(&mut parameter.attrs, conditions);
        statements.extend(quote!(#(#attributes)* let #pattern = #value;));
        *parameter.pat = Pat::Verbatim(name.into_token_stream());
    }
    statements
}

/// The statements of a function that ends in an `async` block.
pub struct ReturnedFuture(Vec<Stmt>);

impl ReturnedFuture {
    pub fn of(function: &Function) -> Option<Self> {
        let may_be = function.signature.asyncness.is_none()
            && has_word(function.block.statements.clone(), "async");
        let mut future = Self(may_be.then(|| function.block.parsed_statements())??);
        future.block().is_some().then_some(future)
    }

    fn block(&mut self) -> Option<&mut Expr> {
        let Stmt::Expr(tail, None) = self.0.last_mut()? else { return None };
        async_block(tail)
    }

    pub fn expand(mut self, arguments: &Arguments, path: &str, function: &Function) -> TokenStream {
        let mut lifetimes = function.signature.generics.lifetimes();
        let is_async_trait = lifetimes.any(|parameter| parameter.lifetime.ident == "async_trait");
        // The block of `async_trait` is a whole `async fn`, which has every parameter.
        let timing = if is_async_trait { Timing::AtEntry } else { Timing::Deferred };
        let mut call = Call::new(arguments, path, timing);
        let early = call.early();
        if let Some(future) = self.block() {
            if let Expr::Async(block) = future {
                trace_block(
                    block,
                    &mut call,
                    Returns::of_future(&function.signature),
                    is_async_trait,
                );
            }
            if !OFF {
                let private = arguments.krate.private();
                *future = Expr::Verbatim(quote!(#private::in_task(#future)));
            }
        }
        let (items, statements) = (&function.block.items, self.0);
        function.with_body(quote!(#items #early #(#statements)*))
    }
}

/// The `async` block that `value` is, perhaps in a box.
fn async_block(value: &mut Expr) -> Option<&mut Expr> {
    let is_box_pin = |function: &Expr| {
        let Expr::Path(function) = function else { return false };
        let mut names = function.path.segments.iter().rev().map(|segment| &segment.ident);
        names.next().is_some_and(|name| name == "pin")
            && names.next().is_some_and(|name| name == "Box")
    };
    match value {
        Expr::Async(_) => Some(value),
        Expr::Group(inner) => async_block(&mut inner.expr),
        Expr::Paren(inner) => async_block(&mut inner.expr),
        Expr::Call(call) => async_block(call.args.first_mut().filter(|_| is_box_pin(&call.func))?),
        Expr::MethodCall(call) => {
            let is_boxing = call.method == "boxed" || call.method == "boxed_local";
            async_block(is_boxing.then_some(&mut call.receiver)?)
        }
        _ => None,
    }
}

fn trace_block(
    future: &mut ExprAsync,
    call: &mut Call<'_>,
    returns: Returns,
    is_async_trait: bool,
) {
    let all = std::mem::take(&mut future.block.stmts);
    // `async_trait` binds the parameters, then has the user's block in a `let` with a type.
    let holds_body = |statement: &Stmt| {
        is_async_trait
            && matches!(statement, Stmt::Local(local) if matches!(local.pat, Pat::Type(_)))
    };
    let (parameters, statements) = all.split_at(all.iter().position(holds_body).unwrap_or(0));
    call.receiver = parameters.iter().find_map(renamed_receiver);
    let block = Block::of(future.block.brace_token.span.join(), statements);
    let statements = traced(call, &Body { block: &block, returns, host: Host::AsyncBlock });
    future.block.stmts =
        vec![Stmt::Expr(Expr::Verbatim(quote!(#(#parameters)* #statements)), None)];
}

/// The name in `let name = self;`.
fn renamed_receiver(statement: &Stmt) -> Option<Ident> {
    let Stmt::Local(local) = statement else { return None };
    match (&local.pat, &*local.init.as_ref()?.expr) {
        (Pat::Ident(name), Expr::Path(value)) if value.path.is_ident("self") => {
            Some(name.ident.clone())
        }
        _ => None,
    }
}
