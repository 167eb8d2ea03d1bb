//! The derives `Extra` and `Action`.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{Data, DataEnum, DeriveInput, Fields, Generics, Lifetime, Member, Type, parse_quote};

use crate::errors::Errors;
use crate::keys::Keys;
use crate::krate::Krate;

/// A Paje line holds 20 tokens, of which a state's own take 5.
pub const MAX_EXTRA_FIELDS: usize = 15;
/// A rooted collective adds `Size`, `Comm` and `Root`.
const MAX_OPERATION_FIELDS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structure {
    Extra,
    Action,
}

struct Field<'a> {
    member: Member,
    name: String,
    kind: &'a Type,
    /// Whether it is written as the text that it displays.
    display: bool,
}

pub fn structured(structure: Structure, input: &DeriveInput, errors: &mut Errors) -> TokenStream {
    // An enum may be a trace type too, whose derive reads the other keys.
    let known: &[_] = match input.data {
        Data::Enum(_) => &["name", "crate", "color", "on", "from", "to"],
        _ => &["name", "crate"],
    };
    let mut keys = Keys::from_attributes(&input.attrs, known, errors);
    let name = keys
        .name("name", errors)
        .map_or_else(|| input.ident.unraw().to_string(), |name| name.value());
    let krate = keys.krate(errors);
    let fields = match &input.data {
        Data::Struct(data) => check_fields(structure, &data.fields, errors),
        Data::Enum(data) if structure == Structure::Extra => {
            return enumeration(input, data, &krate, errors);
        }
        _ => {
            errors.at(
                &input.ident,
                format!("`{structure:?}` is derived on a struct, with a field for each value"),
            );
            Vec::new()
        }
    };
    expand(structure, input, &name, &fields, &krate)
}

fn check_fields<'a>(
    structure: Structure,
    fields: &'a Fields,
    errors: &mut Errors,
) -> Vec<Field<'a>> {
    let mut checked = Vec::new();
    for (field, member) in fields.iter().zip(fields.members()) {
        let mut keys = Keys::from_attributes(&field.attrs, &["name", "display", "skip"], errors);
        let name =
            keys.name("name", errors).map(|name| name.value()).unwrap_or_else(|| match &member {
                Member::Named(ident) => ident.unraw().to_string(),
                Member::Unnamed(index) => format!("field{}", index.index),
            });
        let display = keys.flag("display", errors);
        if keys.flag("skip", errors) {
            continue;
        }
        if structure == Structure::Extra && checked.len() == MAX_EXTRA_FIELDS {
            let message = format!(
                "a Paje line has room for {MAX_EXTRA_FIELDS} extra fields; put `#[instr(skip)]` on some"
            );
            errors.at(
                field.ident.as_ref().map_or(field.ty.to_token_stream(), ToTokens::to_token_stream),
                message,
            );
        }
        checked.push(Field { member, name, kind: &field.ty, display });
    }
    checked
}

fn expand(
    structure: Structure,
    input: &DeriveInput,
    name: &str,
    fields: &[Field<'_>],
    krate: &Krate,
) -> TokenStream {
    let (ident, private, register) =
        (&input.ident, krate.private(), krate.register("INSTR_LAYOUTS"));
    let writer = format_ident!("instr_writer", span = proc_macro2::Span::mixed_site());
    let mut generics = input.generics.clone();
    let (mut entries, mut writes) = (Vec::new(), Vec::new());
    for &Field { ref member, ref name, kind, display } in fields {
        let mut outside = OutsideItem { generics: &input.generics, is_generic: false };
        let mut erased = kind.clone();
        outside.visit_type_mut(&mut erased);
        if outside.is_generic {
            let bound =
                if display { quote!(::core::fmt::Display) } else { quote!(#private::ExtraField) };
            generics.make_where_clause().predicates.push(parse_quote!(#kind: #bound));
        }
        // One layout serves all instances of a generic struct.
        let field_kind = match display || outside.is_generic {
            true => quote!(#private::FieldKind::Text),
            false => quote!(<#erased as #private::ExtraField>::KIND),
        };
        entries.push(quote!(#private::FieldInfo { name: #name, kind: #field_kind }));
        let value =
            quote_spanned!(proc_macro2::Span::call_site().located_at(kind.span())=> &self.#member);
        writes.push(match display {
            true => quote!(#writer.display(#value);),
            false => quote!(<#kind as #private::ExtraField>::write(#value, #writer);),
        });
    }
    let (generics, arguments, bounds) = generics.split_for_impl();
    let (own_trait, is_action) = (format_ident!("{structure:?}"), structure == Structure::Action);
    let seal = super::seal();
    let crowded_by = (1..=MAX_OPERATION_FIELDS)
        .filter(|taken| !is_action && fields.len() + taken > MAX_EXTRA_FIELDS);
    quote! {
        #(impl #generics #private::CrowdedBy<#crowded_by> for #ident #arguments #bounds {})*

        #register
        static __INSTR_LAYOUT: #private::LayoutInfo = #private::LayoutInfo {
            name: #name,
            module: ::core::module_path!(),
            line: ::core::line!(),
            is_action: #is_action,
            fields: &[#(#entries),*],
            id: #private::AtomicU32::new(0),
        };

        impl #generics #private::Structured for #ident #arguments #bounds {
            #[inline]
            fn instr_layout(&self) -> &'static #private::LayoutInfo {
                &__INSTR_LAYOUT
            }

            #[inline]
            fn instr_write(&self, #writer: &mut #private::DataWriter<'_>) {
                #(#writes)*
            }
        }

        impl #generics #krate::#own_trait for #ident #arguments #bounds #seal
    }
}

/// An enum is the type of a field, whose value is the variant's name.
fn enumeration(
    input: &DeriveInput,
    data: &DataEnum,
    krate: &Krate,
    errors: &mut Errors,
) -> TokenStream {
    let arms = data.variants.iter().map(|variant| {
        let (ident, given) = (
            &variant.ident,
            Keys::from_attributes(&variant.attrs, &["name", "color"], errors).name("name", errors),
        );
        let name = given.map_or_else(|| ident.unraw().to_string(), |name| name.value());
        quote!(Self::#ident { .. } => #name)
    });
    let (ident, private) = (&input.ident, krate.private());
    let (generics, arguments, bounds) = input.generics.split_for_impl();
    quote! {
        impl #generics #private::ExtraField for #ident #arguments #bounds {
            const KIND: #private::FieldKind = #private::FieldKind::Text;

            fn write(&self, instr_writer: &mut #private::DataWriter<'_>) {
                instr_writer.value(#private::FieldValue::Text(match *self { #(#arms,)* }));
            }
        }
    }
}

/// Makes a field's type usable in a static, and tells whether it names a generic parameter.
struct OutsideItem<'a> {
    generics: &'a Generics,
    is_generic: bool,
}

impl VisitMut for OutsideItem<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        *lifetime = Lifetime::new("'static", lifetime.span());
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        let types = self.generics.type_params().map(|parameter| &parameter.ident);
        let mut parameters =
            types.chain(self.generics.const_params().map(|parameter| &parameter.ident));
        self.is_generic |=
            parameters.any(|name| path.segments.first().is_some_and(|first| first.ident == *name));
        visit_mut::visit_path_mut(self, path);
    }
}
