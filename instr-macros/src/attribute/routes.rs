//! The statement that reads one field of an operation from a key or a parameter.

use instr_common::Field;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::Expr;

use super::function::Parameter;
use super::tokens::{borrowed, local, local_at};
use crate::krate::Krate;

/// How a field gets from the user's value into the record.
struct Route {
    /// The variant of `Key`.
    key: &'static str,
    /// The method of `Fields`.
    store: &'static str,
    reader: Reader,
}

enum Reader {
    /// The function that converts a reference, and the probe that does so where it can.
    One(TokenStream, &'static str),
    /// The kind of a list's items.
    List(TokenStream),
}

/// `name` is that of the key or the parameter.
fn route(field: Field, name: &str, krate: &Krate) -> Route {
    let private = krate.private();
    let peer = || Reader::One(quote!(#krate::mpi::ToPeer::to_peer), "peer");
    let tag = || Reader::One(quote!(#krate::mpi::ToTag::to_tag), "tag");
    let (key, store, reader) = match field {
        Field::Dst => ("Dst", "peer", peer()),
        Field::Src => ("Src", "peer", peer()),
        Field::Root => ("Root", "peer", peer()),
        Field::Tag => ("Tag", "tag", tag()),
        Field::RecvTag => ("RecvTag", "tag", tag()),
        Field::Size if name == "bytes" => {
            ("Bytes", "number", Reader::One(quote!(#krate::mpi::ToSize::to_size), "size"))
        }
        Field::Size => ("Bytes", "number", Reader::One(quote!(#private::buffer_size), "buffer")),
        Field::Request => (
            "Request",
            "number",
            Reader::One(quote!(#krate::mpi::ToRequest::to_request), "request"),
        ),
        Field::Message => {
            ("MessageId", "number", Reader::One(quote!(#private::message_id), "message"))
        }
        Field::BytesTo => ("BytesTo", "numbers", Reader::List(quote!(#private::Sizes))),
        Field::Requests => ("Request", "numbers", Reader::List(quote!(#private::Ids))),
        Field::Flops => {
            ("Flops", "amount", Reader::One(quote!(#krate::mpi::ToFlops::to_flops), "flops"))
        }
        Field::Seconds => (
            "Seconds",
            "amount",
            Reader::One(quote!(#krate::mpi::ToSeconds::to_seconds), "seconds"),
        ),
        Field::Comm => {
            ("Comm", "communicator", Reader::One(quote!(#private::communicator), "communicator"))
        }
        Field::NewComm => (
            "NewComm",
            "communicator",
            Reader::One(quote!(#private::NewCommunicator::communicator), "new_communicator"),
        ),
        Field::Action => {
            ("ActionLayout", "action", Reader::One(quote!(::core::convert::identity), "action"))
        }
    };
    Route { key, store, reader }
}

impl Route {
    fn key(&self, krate: &Krate) -> TokenStream {
        let key = format_ident!("{}", self.key);
        quote!(#krate::__private::Key::#key)
    }

    fn store(&self, value: &TokenStream, krate: &Krate) -> TokenStream {
        let (fields, store, key) =
            (local("fields"), format_ident!("{}", self.store), self.key(krate));
        quote!(#fields.#store(#key, #value);)
    }
}

pub fn typed(field: Field, name: &str, value: &Expr, krate: &Krate) -> TokenStream {
    let (route, private, reference) = (route(field, name, krate), krate.private(), borrowed(value));
    let converted = match &route.reader {
        Reader::One(convert, _) => quote!(#convert(#reference)),
        Reader::List(kind) if is_place(value) => {
            let list = local_at("list", value);
            quote!({
                let #list = #private::List::<#kind, _>::new(#reference).instr_list();
                #private::required_list(#list)
            })
        }
        Reader::List(kind) => quote!(#private::Numbers::of::<#kind>(#value)),
    };
    route.store(&converted, krate)
}

/// Whether the expression names something that the body may still need.
fn is_place(value: &Expr) -> bool {
    match value {
        Expr::Group(inner) => is_place(&inner.expr),
        Expr::Paren(inner) => is_place(&inner.expr),
        Expr::Unary(unary) => matches!(unary.op, syn::UnOp::Deref(_)),
        _ => matches!(value, Expr::Path(_) | Expr::Field(_) | Expr::Index(_)),
    }
}

pub fn probed(field: Field, candidates: &[Parameter], wanted: bool, krate: &Krate) -> TokenStream {
    let (private, fields, found) = (krate.private(), local("fields"), local("found"));
    let probes = candidates.iter().map(|Parameter { name, conditions }| {
        match route(field, &name.to_string(), krate).reader {
            Reader::One(_, probe) => {
                let probe = format_ident!("instr_{probe}");
                quote!(#(#conditions)* #private::Parameter(&#name).#probe())
            }
            Reader::List(kind) => {
                quote!(#(#conditions)* #private::List::<#kind, _>::new(&#name).instr_list().found())
            }
        }
    });
    let route = route(field, "", krate);
    let key = route.key(krate);
    let missing = wanted.then(|| quote!(#fields.missing(#key);));
    if candidates.is_empty() {
        return missing.to_token_stream();
    }
    let store = route.store(&found.to_token_stream(), krate);
    let first = match candidates {
        [only] if only.conditions.is_empty() => quote!(#(#probes)*),
        _ => quote!(#private::first([#(#probes),*])),
    };
    quote!(if let #private::Some(#found) = #first { #store } else { #missing })
}
