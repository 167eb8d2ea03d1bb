//! Keeps `$sum * 2` meaning `(a + b) * 2` in code that `macro_rules!` wrote.
//!
//! A fragment comes in an invisible group, which the compiler ignores once a procedural macro has
//! handed it back. So those that matter become parentheses. All else is left as it came, since a
//! macro further in may need its fragments.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use syn::Expr;

pub fn keep_precedence(tokens: TokenStream) -> TokenStream {
    with_parentheses(tokens.clone()).unwrap_or(tokens)
}

/// `None` if they need none.
fn with_parentheses(tokens: TokenStream) -> Option<TokenStream> {
    let mut tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut is_changed = false;
    for index in 0..tokens.len() {
        let TokenTree::Group(group) = &tokens[index] else { continue };
        let (inner, previous) = (with_parentheses(group.stream()), tokens[..index].last());
        let (delimiter, span) = match needs_parentheses(previous, group, tokens.get(index + 1)) {
            true => (Delimiter::Parenthesis, Span::mixed_site().located_at(group.span())),
            false if inner.is_some() => (group.delimiter(), group.span()),
            false => continue,
        };
        let mut changed = Group::new(delimiter, inner.unwrap_or_else(|| group.stream()));
        changed.set_span(span);
        (tokens[index], is_changed) = (changed.into(), true);
    }
    is_changed.then(|| tokens.into_iter().collect())
}

fn needs_parentheses(
    previous: Option<&TokenTree>,
    group: &Group,
    next: Option<&TokenTree>,
) -> bool {
    let is = |token: Option<&TokenTree>, marks: &str| matches!(token, Some(TokenTree::Punct(mark)) if marks.contains(mark.as_char()));
    let is_generic_argument = is(previous, "<,") && is(next, ">,");
    if group.delimiter() != Delimiter::None || is_generic_argument {
        return false;
    }
    let is_applied = |arguments: &Group| {
        matches!(arguments.delimiter(), Delimiter::Parenthesis | Delimiter::Bracket)
    };
    let has_postfix =
        is(next, ".?") || matches!(next, Some(TokenTree::Group(next)) if is_applied(next));
    let has_operator = [previous, next].into_iter().any(|token| match token {
        Some(TokenTree::Ident(word)) => word == "as" || word == "mut",
        _ => is(token, "+-*/%^&|!<>=.@"),
    });
    let mut value = syn::parse2(group.stream());
    while let Ok(Expr::Group(inner)) = value {
        value = Ok(*inner.expr);
    }
    match value {
        Ok(Expr::Binary(_) | Expr::Cast(_) | Expr::Closure(_) | Expr::Range(_)) => {
            has_postfix || has_operator
        }
        Ok(Expr::Reference(_) | Expr::Unary(_)) => has_postfix,
        // `self.callback()` would be a method call.
        Ok(Expr::Field(_)) => matches!(next, Some(TokenTree::Group(next)) if is_applied(next)),
        _ => false,
    }
}
