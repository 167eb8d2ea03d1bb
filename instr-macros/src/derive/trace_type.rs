//! The derives of the five kinds of trace type.

use instr_common::Color;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Fields, Ident, Path};

use super::seal;
use crate::color;
use crate::errors::Errors;
use crate::keys::Keys;
use crate::krate::Krate;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Container,
    State,
    Event,
    Variable,
    Link,
}

impl Kind {
    /// The keys that name container types, each with the trait that it implements.
    fn relations(self) -> &'static [(&'static str, &'static str)] {
        match self {
            Self::Container => &[("parent", "ChildOf")],
            Self::State | Self::Event | Self::Variable => &[("on", "On")],
            Self::Link => &[("from", "StartsOn"), ("to", "EndsOn")],
        }
    }

    fn has_values(self) -> bool {
        matches!(self, Self::State | Self::Event | Self::Link)
    }
}

struct Value {
    /// An expression and a pattern.
    path: TokenStream,
    name: String,
    color: Option<Color>,
}

struct TraceType {
    name: String,
    color: Option<Color>,
    /// For each of the kind's relations, the container type. `None` fits any.
    related: Vec<Option<Path>>,
    values: Vec<Value>,
    krate: Krate,
}

pub fn trace_type(kind: Kind, input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let checked = check(kind, input, errors);
    expand(kind, input, &checked, errors.is_empty())
}

fn check(kind: Kind, input: &DeriveInput, errors: &mut Errors) -> TraceType {
    let mut known: Vec<&str> = kind.relations().iter().map(|(key, _)| *key).collect();
    known.extend(["name", "crate"].iter().chain((kind != Kind::Container).then_some(&"color")));
    let mut keys = Keys::from_attributes(&input.attrs, &known, errors);
    let name = name_of(&input.ident, &mut keys, errors);
    let (color, krate) = (keys.color(errors), keys.krate(errors));
    let container_type = |(key, _): &(&str, &str)| {
        keys.parsed(key, &format!("a container type, as in `{key} = Worker`"), errors)
    };
    let mut related: Vec<Option<Path>> = kind.relations().iter().map(container_type).collect();
    if kind == Kind::Container {
        related[0].get_or_insert_with(|| syn::parse_quote!(#krate::Root));
    }
    if !input.generics.params.is_empty() {
        errors.at(
            &input.generics,
            "a trace type can't be generic, because it is registered once; use a plain marker type",
        );
    }
    let values = match &input.data {
        Data::Struct(_) if kind == Kind::Container => Vec::new(),
        Data::Struct(data) if matches!(data.fields, Fields::Unit) => {
            let own = Value { path: quote!(Self), name: name.clone(), color };
            kind.has_values().then_some(own).into_iter().collect()
        }
        Data::Enum(data) if kind.has_values() => {
            data.variants.iter().map(|variant| value(variant, color, errors)).collect()
        }
        _ => {
            let expected = match kind {
                Kind::Container => "a struct, such as `struct Worker;`",
                Kind::Variable => "a unit struct, such as `struct QueueLength;`",
                _ => "an enum of its values, or a unit struct",
            };
            errors.at(&input.ident, format!("`{kind:?}Type` is derived on {expected}"));
            Vec::new()
        }
    };
    TraceType { name, color, related, values, krate }
}

fn name_of(ident: &Ident, keys: &mut Keys, errors: &mut Errors) -> String {
    keys.name("name", errors).map_or_else(|| ident.unraw().to_string(), |name| name.value())
}

fn value(variant: &syn::Variant, inherited: Option<Color>, errors: &mut Errors) -> Value {
    if !variant.fields.is_empty() {
        errors.at(&variant.fields, "a value can't have fields; a state carries data as `extra = …`, in a struct with `#[derive(Extra)]`");
    }
    let (mut keys, ident) =
        (Keys::from_attributes(&variant.attrs, &["name", "color"], errors), &variant.ident);
    Value {
        path: quote!(Self::#ident {}),
        name: name_of(ident, &mut keys, errors),
        color: keys.color(errors).or(inherited),
    }
}

fn expand(kind: Kind, input: &DeriveInput, checked: &TraceType, is_sound: bool) -> TokenStream {
    let TraceType { name, related, values, krate, .. } = checked;
    let (ident, private, register) = (&input.ident, krate.private(), krate.register("INSTR_TYPES"));
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    let own = quote!(#ident #arguments #bounds);
    let (variant, own_trait) = (format_ident!("{kind:?}"), format_ident!("{kind:?}Type"));
    let [on, to] = [0, 1].map(|index| {
        let container = related.get(index).and_then(Option::as_ref);
        krate.option(container.map(|container| quote!(#private::container_info::<#container>)))
    });
    let color = color::expand(checked.color, krate);
    let (count, seal) = (values.len(), seal());
    let entries = values.iter().map(|Value { name, color, .. }| {
        let color = color::expand(*color, krate);
        quote!(#private::ValueInfo { name: #name, color: #color, slot: #private::Slot::new() })
    });
    let relations = kind.relations().iter().zip(related).map(|((_, relation), container)| {
        let relation = format_ident!("{relation}");
        let body = if kind == Kind::Container { quote!({}) } else { seal.clone() };
        match container {
            Some(container) => quote!(impl #generics #krate::#relation<#container> for #own #body),
            None if input.generics.params.is_empty() => {
                quote!(impl<__Container> #krate::#relation<__Container> for #own #body)
            }
            None => quote!(),
        }
    });
    let (paths, indices): (Vec<_>, Vec<_>) =
        values.iter().map(|value| &value.path).zip(0..count).unzip();
    // Every value is written to the trace, so none is dead code.
    let uses = is_sound.then(|| quote!(#(let _ = || #paths;)*));
    let slot = match is_sound {
        true => quote!(match *self { #(#paths => &__INSTR_VALUES[#indices].slot,)* }),
        false => quote!(::core::unreachable!()),
    };
    let in_use = is_sound.then(|| quote!(let _ = <#ident as #private::Described>::instr_info;));
    let valued = kind.has_values().then(|| {
        quote! {
            impl #generics #private::Valued for #own {
                #[inline]
                fn instr_slot(&self) -> &'static #private::Slot { #slot }
            }
        }
    });
    quote! {
        static __INSTR_VALUES: [#private::ValueInfo; #count] = [#(#entries),*];

        #register
        static __INSTR_TYPE: #private::TypeInfo = #private::TypeInfo {
            kind: #private::TypeKind::#variant,
            name: #name,
            module: ::core::module_path!(),
            line: ::core::line!(),
            on: #on,
            to: #to,
            color: #color,
            values: &__INSTR_VALUES,
            id: #private::AtomicU32::new(0),
        };

        impl #generics #private::Described for #own {
            #[inline]
            fn instr_info() -> &'static #private::TypeInfo {
                #uses
                &__INSTR_TYPE
            }
        }

        impl #generics #krate::#own_trait for #own #seal
        #valued
        #(#relations)*
        #in_use
    }
}
