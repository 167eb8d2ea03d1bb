//! Questions about the user's tokens that need no parsing.

use proc_macro2::{Delimiter, Group, Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote_spanned};
use syn::buffer::Cursor;
use syn::spanned::Spanned;

/// A local variable that the user's code can't see.
pub fn local(name: &str) -> Ident {
    Ident::new(&format!("instr_{name}"), Span::mixed_site())
}

/// A local at which errors show as if it were `value`.
pub fn local_at(name: &str, value: &impl ToTokens) -> Ident {
    Ident::new(&format!("instr_{name}"), at(value))
}

/// The tokens from `start` up to `end`, as they were given.
pub fn between(mut start: Cursor<'_>, end: Cursor<'_>) -> TokenStream {
    let mut tokens = TokenStream::new();
    while let Some((token, next)) = start.token_tree().filter(|_| start < end) {
        // Parsing sees through the invisible group of a `macro_rules!` fragment, and may end there.
        if let Some((inside, ..)) = start.group(Delimiter::None).filter(|_| next > end) {
            start = inside;
            continue;
        }
        tokens.extend([token]);
        start = next;
    }
    tokens
}

/// The tokens with `name` in place of each `self` that is a value.
pub fn with_self_as(name: &Ident, tokens: TokenStream) -> TokenStream {
    let mut tokens = tokens.into_iter().peekable();
    let renamed = std::iter::from_fn(|| {
        let token = tokens.next()?;
        let starts_path =
            matches!(tokens.peek(), Some(TokenTree::Punct(next)) if next.as_char() == ':');
        Some(match token {
            TokenTree::Ident(ident) if ident == "self" && !starts_path => {
                Ident::new(&name.to_string(), name.span().located_at(ident.span())).into()
            }
            TokenTree::Group(group) => {
                let mut renamed = Group::new(group.delimiter(), with_self_as(name, group.stream()));
                renamed.set_span(group.span());
                renamed.into()
            }
            other => other,
        })
    });
    renamed.collect()
}

/// A span that errors show at `tokens`, and that lints know to be generated.
pub fn at(tokens: &impl ToTokens) -> Span {
    Span::mixed_site().located_at(tokens.span())
}

/// A reference to the value, at which a type error points.
pub fn borrowed(value: &impl ToTokens) -> TokenStream {
    quote_spanned!(at(value)=> &(#value))
}

/// The user's own `ret`, if the expression mentions the returned value.
pub fn find_ret(tokens: TokenStream) -> Option<Ident> {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let is = |index: Option<usize>, mark: char| matches!(index.and_then(|index| tokens.get(index)), Some(TokenTree::Punct(punct)) if punct.as_char() == mark);
    tokens.iter().enumerate().find_map(|(index, token)| match token {
        TokenTree::Group(group) => find_ret(group.stream()),
        TokenTree::Ident(ident) if ident == "ret" => {
            let before = |places| index.checked_sub(places);
            let is_member = is(before(1), '.') && !is(before(2), '.');
            let is_in_path = is(before(1), ':') && is(before(2), ':');
            (!is_member && !is_in_path && !is(Some(index + 1), ':')).then(|| ident.clone())
        }
        TokenTree::Literal(literal) => {
            let text = literal.to_string();
            (text.replace("{{", "").split('{').skip(1))
                .any(|name| name.starts_with("ret}") || name.starts_with("ret:"))
                .then(|| Ident::new("ret", literal.span()))
        }
        _ => None,
    })
}

pub fn has_word(tokens: TokenStream, word: &str) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Group(group) => has_word(group.stream(), word),
        TokenTree::Ident(ident) => ident == word,
        TokenTree::Punct(punct) => word.chars().eq([punct.as_char()]),
        TokenTree::Literal(_) => false,
    })
}

/// The standard macros that never return from their caller, and the keywords that `!` may follow.
const HARMLESS: &[&str] = &[
    "assert",
    "assert_eq",
    "assert_ne",
    "cfg",
    "concat",
    "dbg",
    "debug_assert",
    "debug_assert_eq",
    "debug_assert_ne",
    "env",
    "eprint",
    "eprintln",
    "fields",
    "file",
    "format",
    "format_args",
    "line",
    "matches",
    "panic",
    "pin",
    "print",
    "println",
    "scope",
    "stringify",
    "todo",
    "unimplemented",
    "unreachable",
    "vec",
    "write",
    "writeln",
];
const KEYWORDS: &[&str] = &["break", "if", "in", "match", "return", "while"];

/// Whether the tokens call a macro that may hold a `return`.
pub fn may_return_in_macro(tokens: TokenStream) -> bool {
    calls_macro(tokens, &|name| !HARMLESS.contains(&name))
}

/// Whether the tokens call a macro that may return something other than a failure.
pub fn may_succeed_in_macro(tokens: TokenStream) -> bool {
    const FAILING_OR_LOGGING: &[&str] =
        &["anyhow", "bail", "debug", "ensure", "error", "eyre", "info", "trace", "warn"];
    calls_macro(tokens, &|name| !HARMLESS.contains(&name) && !FAILING_OR_LOGGING.contains(&name))
}

/// Whether a `return` is written in the arguments of a macro, as in a branch of `select!`.
pub fn passes_return_to_macro(tokens: TokenStream) -> bool {
    calls_macro(tokens, &|_| false)
}

/// Whether the tokens call a macro that `is_suspect`, or that has a `return` in its arguments.
fn calls_macro(tokens: TokenStream, is_suspect: &dyn Fn(&str) -> bool) -> bool {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let calls = tokens.windows(3).any(|window| match window {
        [TokenTree::Ident(name), TokenTree::Punct(bang), TokenTree::Group(arguments)]
            if bang.as_char() == '!'
                && bang.spacing() == Spacing::Alone
                && !KEYWORDS.iter().any(|word| name == word) =>
        {
            is_suspect(&name.to_string()) || has_word(arguments.stream(), "return")
        }
        _ => false,
    });
    calls
        || tokens.iter().any(
            |token| matches!(token, TokenTree::Group(group) if calls_macro(group.stream(), is_suspect)),
        )
}

#[cfg(test)]
mod tests {
    use quote::quote;

    use super::*;

    #[test]
    fn ret_is_found_only_where_it_is_a_value() {
        for mention in [
            quote!(ret.id),
            quote!(f(&[*ret])),
            quote!(0..ret.len()),
            quote!(S { a: ret }),
            quote!(format!("{ret:?}")),
        ] {
            assert!(find_ret(mention.clone()).is_some(), "{mention}");
        }
        for other in [
            quote!(self.ret),
            quote!(S { ret: 1 }),
            quote!(codes::ret),
            quote!("ret"),
            quote!("{{ret}}"),
            quote!(retry),
        ] {
            assert!(find_ret(other.clone()).is_none(), "{other}");
        }
    }

    #[test]
    fn unknown_macros_may_return() {
        assert!(may_return_in_macro(quote!(if bad {
            bail!("no")
        })));
        assert!(may_return_in_macro(quote!(assert!(match x {
            None => return 0,
            _ => true,
        }))));
        assert!(!may_return_in_macro(quote!(if !(a != (b)) {
            println!("{}", vec![1].len())
        })));
    }
}
