//! The type of a body's value, as far as the signature's tokens tell.

use quote::ToTokens;
use syn::visit_mut::{self, VisitMut};
use syn::{AssocType, ReturnType, Signature, Type, parse_quote};

use super::tokens::has_word;

/// Any `impl Trait` is `_` in these types, so that they can be written in the body.
pub enum Returns {
    Never,
    /// No `Result` or `Option`, under whatever name.
    Plain(Type),
    MaybeFallible(Type),
    /// The output of a future whose type doesn't spell it out.
    Unknown,
}

impl Returns {
    pub fn of(signature: &Signature) -> Self {
        match &signature.output {
            ReturnType::Type(_, declared) => Self::of_type(declared),
            ReturnType::Default => Self::Plain(parse_quote!(())),
        }
    }

    /// The output of the future that the function returns.
    pub fn of_future(signature: &Signature) -> Self {
        let mut output = FirstOutput(None);
        output.visit_return_type_mut(&mut signature.output.clone());
        output.0.as_ref().map_or(Self::Unknown, Self::of_type)
    }

    fn of_type(declared: &Type) -> Self {
        let mut written = bare(declared).clone();
        Inferred.visit_type_mut(&mut written);
        match bare(declared) {
            Type::Never(_) => Self::Never,
            Type::Path(name) if is_primitive(&name.path) => Self::Plain(written),
            Type::Path(_) | Type::Macro(_) => Self::MaybeFallible(written),
            _ => Self::Plain(written),
        }
    }

    /// `None` for `!`, which can't be written in a body.
    pub fn written(&self) -> Option<Type> {
        match self {
            Self::Never => None,
            Self::Plain(written) | Self::MaybeFallible(written) => Some(written.clone()),
            Self::Unknown => Some(parse_quote!(_)),
        }
    }

    /// Whether only the body tells the whole type.
    pub fn is_inferred(&self) -> bool {
        has_word(self.written().to_token_stream(), "_")
    }
}

fn is_primitive(name: &syn::Path) -> bool {
    let primitives = "bool char f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
    name.get_ident().is_some_and(|name| primitives.split(' ').any(|primitive| name == primitive))
}

/// The type without the groups and parentheses around it.
pub fn bare(kind: &Type) -> &Type {
    match kind {
        Type::Group(syn::TypeGroup { elem, .. }) | Type::Paren(syn::TypeParen { elem, .. }) => {
            bare(elem)
        }
        _ => kind,
    }
}

struct Inferred;

impl VisitMut for Inferred {
    fn visit_type_mut(&mut self, kind: &mut Type) {
        match bare(kind) {
            Type::ImplTrait(_) => *kind = parse_quote!(_),
            _ => visit_mut::visit_type_mut(self, kind),
        }
    }
}

struct FirstOutput(Option<Type>);

impl VisitMut for FirstOutput {
    fn visit_assoc_type_mut(&mut self, binding: &mut AssocType) {
        if binding.ident == "Output" {
            self.0.get_or_insert_with(|| binding.ty.clone());
        }
    }
}
