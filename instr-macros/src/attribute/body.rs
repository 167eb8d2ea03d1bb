//! Runs a function's body so that code can follow it, without changing what it does.
//!
//! A labelled block keeps the drop order and `#[track_caller]`, but only catches the `return`s that
//! can be seen. A closure catches every way out, but may drop an argument earlier. So the closure
//! is used only where a way out that matters could be missed.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprBreak, Item, Lifetime, ReturnType, Token, Type, parse_quote};

use super::fields::local;
use super::function::Function;
use super::tokens::{has_word, may_return_in_macro};
use crate::keys::Krate;

/// The ways out after which code must run.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exits {
    /// Those that can be seen. Any other is a failure, if the function can fail.
    Visible,
    /// All that return a value.
    Successful,
    All,
}

/// The return type, as far as its tokens tell.
pub enum Returns {
    Never,
    /// No `Result` or `Option`, under whatever name.
    Plain(Type),
    MaybeFallible(Type),
}

impl Returns {
    /// Any `impl Trait` becomes `_`, so that the type can be written in the body.
    pub fn of(function: &Function) -> Self {
        let ReturnType::Type(_, declared) = &function.signature.output else {
            return Self::Plain(parse_quote!(()));
        };
        let mut bare = &**declared;
        while let Type::Group(syn::TypeGroup { elem, .. })
        | Type::Paren(syn::TypeParen { elem, .. }) = bare
        {
            bare = elem;
        }
        let mut written = bare.clone();
        Inferred.visit_type_mut(&mut written);
        match bare {
            Type::Never(_) => Self::Never,
            Type::Path(_) | Type::Macro(_) => Self::MaybeFallible(written),
            _ => Self::Plain(written),
        }
    }
}

/// Statements that leave the body's value in the local `result`.
pub fn run(function: &Function, returns: &Returns, exits: Exits, krate: &Krate) -> TokenStream {
    let (Returns::Plain(output) | Returns::MaybeFallible(output)) = returns else {
        return function.statements.clone();
    };
    let (private, result, statements) = (krate.private(), local("result"), &function.statements);
    let misses_an_exit = exits != Exits::Visible && may_return_in_macro(statements.clone())
        || exits == Exits::All && has_word(statements.clone(), "?");
    if misses_an_exit && !function.tracks_caller() {
        let body = function.block(statements.clone());
        return quote!(let #result = #private::call_once(|| -> #output #body););
    }
    let (label, declared, guard) =
        (Lifetime::new("'instr_body", Span::mixed_site()), local("declared"), local("guard"));
    let statements = with_breaks(function, &label);
    let body = function.block(quote!(if false { break #label #declared.never(); } #statements));
    let hidden_exits = matches!(returns, Returns::MaybeFallible(_))
        .then(|| quote!(#guard.fail_on_drop(#declared.instr_can_fail());));
    quote! {
        let #declared = #private::Declared::<#output>::TYPE;
        #hidden_exits
        let #result: #output = #label: #body;
    }
}

/// The body's statements, with each `return` turned into a `break` from `label`.
fn with_breaks(function: &Function, label: &Lifetime) -> TokenStream {
    let parsed =
        has_word(function.statements.clone(), "return").then(|| function.parsed_statements());
    let Some(mut statements) = parsed.flatten() else { return function.statements.clone() };
    statements.iter_mut().for_each(|statement| Breaks(label).visit_stmt_mut(statement));
    statements.iter().map(ToTokens::to_token_stream).collect()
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
            *expression = Expr::Break(ExprBreak {
                attrs: std::mem::take(&mut exit.attrs),
                break_token: Token![break](exit.return_token.span),
                label: Some(self.0.clone()),
                expr: exit.expr.take(),
            });
        }
    }

    fn visit_item_mut(&mut self, _: &mut Item) {}
}

struct Inferred;

impl VisitMut for Inferred {
    fn visit_type_mut(&mut self, kind: &mut Type) {
        match kind {
            Type::ImplTrait(_) => *kind = parse_quote!(_),
            _ => visit_mut::visit_type_mut(self, kind),
        }
    }
}
