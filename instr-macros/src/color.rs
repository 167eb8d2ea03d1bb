//! The colours that users write.

use proc_macro2::TokenStream;
use quote::quote;
use syn::LitStr;

use crate::krate::Krate;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color(pub [f32; 3]);

impl Color {
    pub fn parse(literal: &LitStr) -> syn::Result<Self> {
        let text = literal.value();
        let parts: Option<Vec<f32>> = match text.strip_prefix('#') {
            Some(hex) => from_hex(hex),
            None => text.split_whitespace().map(|part| part.parse().ok()).collect(),
        };
        let parts = parts.filter(|parts| parts.iter().all(|part| (0.0..=1.0).contains(part)));
        parts.and_then(|parts| parts.try_into().ok()).map(Self).ok_or_else(|| {
            let message = "not a colour: expected `\"#rrggbb\"`, `\"#rgb\"`, or three numbers from 0 to 1 as in `\"1 0.5 0\"`";
            syn::Error::new_spanned(literal, message)
        })
    }

    /// An `Option<Color>` of `instr-core`.
    pub fn expand(color: Option<Self>, krate: &Krate) -> TokenStream {
        krate.option(color.map(|Self(parts)| quote!(#krate::__private::Color([#(#parts),*]))))
    }
}

fn from_hex(hex: &str) -> Option<Vec<f32>> {
    let digits: Vec<u32> = hex.chars().map(|digit| digit.to_digit(16)).collect::<Option<_>>()?;
    let part = |digits: &[u32]| (digits[0] * 16 + digits[digits.len() - 1]) as f32 / 255.0;
    matches!(digits.len(), 3 | 6).then(|| digits.chunks(digits.len() / 3).map(part).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<[f32; 3]> {
        Color::parse(&LitStr::new(text, proc_macro2::Span::call_site())).ok().map(|color| color.0)
    }

    #[test]
    fn three_spellings_are_colours_and_nothing_else() {
        for good in ["#ff3300", "#F30", "1 0.2 0"] {
            assert_eq!(parse(good), Some([1.0, 0.2, 0.0]), "{good}");
        }
        for bad in ["", "#", "#ff330", "#ggg", "red", "255 0 0", "1 0", "nan 0 0", "#é00"] {
            assert_eq!(parse(bad), None, "{bad}");
        }
    }
}
