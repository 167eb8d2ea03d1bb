//! Runs a body so that code can follow it, without changing what it does.
//!
//! A labelled block keeps the drop order and `#[track_caller]`, but only catches the `return`s that
//! can be seen. A closure, or an `async` block, catches every way out, but may drop an argument
//! earlier. So it is used only where a way out that matters could be missed.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprBreak, Item, Lifetime, Token};

use super::block::Block;
use super::returns::Returns;
use super::tokens::{
    has_word, local, may_return_in_macro, may_succeed_in_macro, passes_return_to_macro,
};
use crate::krate::Krate;

/// The ways out after which code must run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exits {
    /// The end of the block.
    Tail,
    /// Those that may be a success. Any other is a failure, if the function can fail.
    Visible,
    /// All that return a value.
    Successful,
    All,
}

/// What a body belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Host {
    Function,
    /// A `#[track_caller]` function, whose caller a closure would lose.
    TrackedFunction,
    /// An `async fn`, whose parameters are locals ahead of the body.
    AsyncFunction,
    AsyncBlock,
}

impl Host {
    fn is_async(self) -> bool {
        matches!(self, Self::AsyncFunction | Self::AsyncBlock)
    }
}

pub struct Body<'a> {
    pub block: &'a Block,
    pub returns: Returns,
    pub host: Host,
}

impl Body<'_> {
    /// Statements that leave the body's value in the local `result`, and its type in `declared`.
    /// They tell the local `guard` what any exit that they miss means.
    pub fn run(&self, exits: Exits, krate: &Krate) -> TokenStream {
        let (private, output) = (krate.private(), self.returns.written());
        let [result, declared, guard] = ["result", "declared", "guard"].map(local);
        let declare = quote!(let #declared = #private::Declared::<#output>::TYPE;);
        // An `async` block has no other way to say which type `return` and `?` convert to.
        let typed = self.host.is_async().then(|| quote!(if false { return #declared.never(); };));
        if self.misses_an_exit(exits) && self.host != Host::TrackedFunction {
            let body = self.block.braced(self.block.starting_with(&typed));
            return match self.host.is_async() {
                true => quote!(#declare #typed let #result: #output = async #body.await;),
                false => {
                    quote!(#declare let #result: #output = #private::call_once(|| -> #output #body);)
                }
            };
        }
        let label = Lifetime::new("'instr_body", Span::mixed_site());
        let (items, mut statements) = (&self.block.items, self.block.statements.clone());
        let mut hidden_exits = None;
        if exits != Exits::Tail {
            statements = self.with_breaks(&label).unwrap_or(statements);
            hidden_exits = matches!(self.returns, Returns::MaybeFallible(_))
                .then(|| quote!(#guard.fail_on_drop(#declared.instr_can_fail());));
        }
        let body = quote!(#items if false { break #label #declared.never(); }; #statements);
        let body = self.block.braced(body);
        // A label makes its block ours, with our edition's rules, so the user's goes inside it.
        quote!(#declare #typed #hidden_exits let #result: #output = #label: { #body };)
    }

    /// Whether a labelled block could miss one of `exits`.
    fn misses_an_exit(&self, exits: Exits) -> bool {
        let statements = || self.block.statements.clone();
        match exits {
            Exits::Tail => false,
            // An inner block borrows the arguments, which can keep the future from being `Send`.
            Exits::Visible if self.host.is_async() => passes_return_to_macro(statements()),
            Exits::Visible => may_succeed_in_macro(statements()),
            Exits::Successful => may_return_in_macro(statements()),
            Exits::All => may_return_in_macro(statements()) || has_word(statements(), "?"),
        }
    }

    /// The statements with each `return` turned into a `break` from `label`, if they have any.
    fn with_breaks(&self, label: &Lifetime) -> Option<TokenStream> {
        let has_return = has_word(self.block.statements.clone(), "return");
        let mut statements = has_return.then(|| self.block.parsed_statements())??;
        statements.iter_mut().for_each(|statement| Breaks(label).visit_stmt_mut(statement));
        Some(statements.iter().map(ToTokens::to_token_stream).collect())
    }
}

struct Breaks<'a>(&'a Lifetime);

impl VisitMut for Breaks<'_> {
    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        // These have returns of their own.
        if matches!(expression, Expr::Closure(_) | Expr::Async(_) | Expr::Const(_)) {
            return;
        }
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Return(exit) = expression {
            // The compiler asks for parentheses where these follow a label.
            let value = exit.expr.take().map(|value| match *value {
                Expr::Block(_) | Expr::Loop(_) | Expr::While(_) | Expr::ForLoop(_) => {
                    syn::parse_quote!((#value))
                }
                _ => value,
            });
            *expression = Expr::Break(ExprBreak {
                attrs: std::mem::take(&mut exit.attrs),
                break_token: Token![break](exit.return_token.span),
                label: Some(self.0.clone()),
                expr: value,
            });
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}
