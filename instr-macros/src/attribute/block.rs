//! The user's statements. They stay tokens, so that they are cheap and may be half typed.

use proc_macro2::{Delimiter, Group, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::parse::discouraged::Speculative;
use syn::parse::{Parse, ParseStream, Parser};
use syn::{Item, Stmt};

use super::tokens::between;

/// What an item starts with, in a block.
const ITEM_STARTS: &str = "# async const enum extern fn impl macro_rules mod pub static struct trait type union unsafe use";

pub struct Block {
    /// Their span selects the edition's rules for temporaries.
    braces: Span,
    /// The items ahead of the first statement. Clippy objects to any statement before them.
    pub items: TokenStream,
    pub statements: TokenStream,
}

impl Block {
    /// `content` is what is left inside `braces`.
    pub fn parse(braces: Span, content: ParseStream<'_>) -> syn::Result<Self> {
        let start = content.cursor();
        while may_start_item(content) {
            let ahead = content.fork();
            if Item::parse(&ahead).is_err() {
                break;
            }
            content.advance_to(&ahead);
        }
        let items = between(start, content.cursor());
        Ok(Self { braces, items, statements: content.parse()? })
    }

    pub fn of(braces: Span, statements: &[Stmt]) -> Self {
        let items = statements.iter().take_while(|statement| matches!(statement, Stmt::Item(_)));
        let (items, statements) = statements.split_at(items.count());
        Self { braces, items: quote!(#(#items)*), statements: quote!(#(#statements)*) }
    }

    /// Has lints take the block for generated code, and gives it our edition.
    pub fn disown(&mut self) {
        self.braces = Span::mixed_site().located_at(self.braces);
    }

    /// `content` in the user's own braces.
    pub fn braced(&self, content: TokenStream) -> TokenTree {
        let mut block = Group::new(Delimiter::Brace, content);
        block.set_span(self.braces);
        block.into()
    }

    /// The block's content, with `first` as its first statements.
    pub fn starting_with(&self, first: impl ToTokens) -> TokenStream {
        let Self { items, statements, .. } = self;
        quote!(#items #first #statements)
    }

    /// `None` if the statements don't parse, which the compiler will explain.
    pub fn parsed_statements(&self) -> Option<Vec<Stmt>> {
        syn::Block::parse_within.parse2(self.statements.clone()).ok()
    }
}

fn may_start_item(content: ParseStream<'_>) -> bool {
    let cursor = content.cursor();
    let word = cursor.ident().map(|(word, _)| word.to_string());
    let first = word.or_else(|| cursor.punct().map(|(mark, _)| mark.to_string()));
    first.is_some_and(|first| ITEM_STARTS.split(' ').any(|start| start == first))
}
