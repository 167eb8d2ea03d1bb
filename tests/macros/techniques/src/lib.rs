//! An attribute for each way in which instr runs a function's body, so that one file of function
//! shapes can be compiled under all of them. Each names the state after the function.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

const READS_RESULT: &str = "extra = crate::Returned::of(ret)";

/// Leaves the function alone, for comparison.
#[proc_macro_attribute]
pub fn bare(_: TokenStream, function: TokenStream) -> TokenStream {
    function
}

/// A guard, as the first statement.
#[proc_macro_attribute]
pub fn guard(_: TokenStream, function: TokenStream) -> TokenStream {
    annotated("state", function)
}

/// A labelled block that tells whether the call failed, if it can.
#[proc_macro_attribute]
pub fn outcome(_: TokenStream, function: TokenStream) -> TokenStream {
    annotated(r#"mpi_call(op = "MPI_BARRIER")"#, function)
}

/// A labelled block whose value is read.
#[proc_macro_attribute]
pub fn block(_: TokenStream, function: TokenStream) -> TokenStream {
    annotated(&format!("state({READS_RESULT})"), function)
}

/// A closure whose value is read, because the body calls a macro that might return.
#[proc_macro_attribute]
pub fn closure(_: TokenStream, function: TokenStream) -> TokenStream {
    let mut tokens: Vec<TokenTree> = function.into_iter().collect();
    let body = tokens.pop().map(calling_a_macro);
    let attribute = format!(r#"mpi_call(op = "MPI_BARRIER", {READS_RESULT})"#);
    annotated(&attribute, tokens.into_iter().chain(body).collect())
}

fn annotated(attribute: &str, function: TokenStream) -> TokenStream {
    parsed(&format!("#[::instr_core::{attribute}]")).into_iter().chain(function).collect()
}

fn calling_a_macro(body: TokenTree) -> TokenTree {
    let TokenTree::Group(body) = body else { panic!("expected a function's body") };
    let mut tokens: Vec<TokenTree> = body.stream().into_iter().collect();
    if body.delimiter() == Delimiter::None {
        return calling_a_macro(tokens.remove(0));
    }
    let is_inner_attribute =
        |tokens: &&[TokenTree]| tokens[0].to_string() + &tokens[1].to_string() == "#!";
    let first = 3 * tokens.chunks_exact(3).take_while(is_inner_attribute).count();
    // After the leading items, which a test is about.
    let last_statement = tokens.iter().rposition(|token| token.to_string() == ";");
    let place = last_statement.map_or(first, |end| end + 1);
    tokens.splice(place..place, parsed("::std::thread_local! {}"));
    let mut changed = Group::new(Delimiter::Brace, tokens.into_iter().collect());
    changed.set_span(body.span());
    changed.into()
}

fn parsed(code: &str) -> TokenStream {
    code.parse().expect("the code is made of whole tokens")
}
