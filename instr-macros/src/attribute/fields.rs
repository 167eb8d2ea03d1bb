//! The statements that gather a call's fields, at its entry and at its exit.

use instr_common::{Field, Operation};
use proc_macro2::{Ident, TokenStream};
use quote::quote;
use syn::Expr;

use super::arguments::{Arguments, Flavor};
use super::field_list;
use super::routes::{probed, typed};
use super::sources::Source;
use super::tokens::{borrowed, local, local_at};
use crate::krate::Krate;

/// When the expressions that don't mention `ret` are evaluated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Timing {
    AtEntry,
    /// An operation's are evaluated when its future is made, which need not hold the parameters.
    Deferred,
}

/// Statements on the local `fields`.
#[derive(Default)]
pub struct FieldStatements {
    /// For a future's maker, where `fields` is the `Deferred` that `entry` takes up.
    pub early: TokenStream,
    pub entry: TokenStream,
    /// For every way out.
    pub exit: TokenStream,
    /// For a call that returned a value, which is the local `value`.
    pub with_value: TokenStream,
}

impl FieldStatements {
    pub fn new(arguments: &Arguments, timing: Timing) -> Self {
        let (krate, fields) = (&arguments.krate, local("fields"));
        let mut all = Self::of_operation(arguments, timing);
        let time = |time: &Expr| {
            let time = borrowed(time);
            quote!(#fields.time(#krate::mpi::ToSeconds::to_seconds(#time));)
        };
        all.entry.extend(arguments.time.as_ref().map(time));
        if let Some(end) = arguments.end_time.as_ref().or(arguments.time.as_ref()) {
            match arguments.ret_in(end) {
                Some(ret) => {
                    all.exit.extend(arguments.time.as_ref().map(time));
                    all.add(Some(ret), time(end));
                }
                None => all.exit.extend(time(end)),
            }
        }
        if let Some(extra) = &arguments.extra {
            let ret = arguments.ret_in(extra);
            // What is known only at the end goes on a line that no operation adds to.
            let operation = arguments.operation.filter(|_| ret.is_none());
            all.add(ret, extra_data(extra, operation.map_or(0, Operation::paje_fields), krate));
        }
        let (at_entry, at_exit) = arguments.fields_by_end();
        for listed in [at_entry, at_exit].iter().filter(|listed| !listed.is_empty()) {
            let list = field_list::expand(listed, krate);
            all.add(arguments.ret_in(&listed[0].value), quote!(#fields.extra(&#list);));
        }
        all
    }

    fn of_operation(arguments: &Arguments, timing: Timing) -> Self {
        let (krate, fields) = (&arguments.krate, local("fields"));
        let mut all = Self::default();
        if arguments.flavor != Flavor::MpiCall {
            return all;
        }
        if let Some(when) = &arguments.when {
            all.add(arguments.ret_in(when), quote!(#fields.when(#when);));
        }
        let Some(operation) = arguments.operation else {
            if arguments.resembles_operation {
                all.entry.extend(quote!(#fields.flag(#krate::__private::Key::LeftOut);));
            }
            return all;
        };
        for (field, source) in &arguments.sources {
            let (ret, statement) = match source {
                Source::Typed { name, value } => {
                    (arguments.ret_in(value), typed(*field, name, value, krate))
                }
                Source::Probed { candidates, wanted } => {
                    (None, probed(*field, candidates, *wanted, krate))
                }
            };
            // `when` guards the other expressions, as in `when = rank > 0, dst = rank - 1`.
            let guarded = arguments.when.as_ref().map(|_| quote!(if #fields.is_wanted()));
            all.add(ret, quote!(#guarded { #statement }));
        }
        // An action's struct may borrow, so it can't be kept.
        let can_wait = !all.entry.is_empty() && !operation.needs.contains(&Field::Action);
        if timing == Timing::Deferred && can_wait {
            let deferred = local("deferred");
            all.early = std::mem::replace(&mut all.entry, quote!(#deferred.give(&mut #fields);));
        }
        all
    }

    /// Adds a statement: after the body if it mentions `ret`.
    fn add(&mut self, ret: Option<Ident>, statement: TokenStream) {
        let value = local("value");
        match ret {
            Some(ret) => self.with_value.extend(quote!({ let #ret = #value; #statement })),
            None => self.entry.extend(statement),
        }
    }
}

/// `taken` is how many fields of the Paje line the operation takes.
fn extra_data(extra: &Expr, taken: usize, krate: &Krate) -> TokenStream {
    let (private, data, fields) = (krate.private(), borrowed(extra), local("fields"));
    if taken == 0 {
        return quote!(#fields.extra(#data););
    }
    let [bound, room] = ["data", "room"].map(|name| local_at(name, extra));
    quote! {
        match #data {
            #bound => {
                let #room = #private::Room::<_, #taken>(#bound).instr_room();
                #private::required_room(#room);
                #fields.extra(#bound);
            }
        }
    }
}
