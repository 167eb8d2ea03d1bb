//! Reads numbers, colours and the values of extra fields.

use std::str::FromStr;

use instr_trace::model::{Color, FieldKind, FieldValue};

use super::lines::Token;

#[inline(always)]
pub(super) fn number(token: Token<'_>) -> Option<f64> {
    fast_float2::parse(token.bytes()).ok()
}

/// The fast path for sizes and counts.
#[inline]
fn digits(bytes: &[u8]) -> Option<u64> {
    let add = |number, byte: &u8| Some(10 * number + u64::from(char::from(*byte).to_digit(10)?));
    (1..=18).contains(&bytes.len()).then(|| bytes.iter().try_fold(0, add))?
}

fn integer<T: FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

/// A number as `printf` writes it in many locales.
pub(super) fn with_decimal_comma(bytes: &[u8]) -> Option<f64> {
    str::from_utf8(bytes).ok()?.replacen(',', ".", 1).parse().ok()
}

/// Three numbers up to 1 or up to 255, between blanks or commas. A fourth, for opacity, is ignored.
pub(super) fn color(text: &str) -> Option<Color> {
    let by_blanks = text.split_whitespace().map(|part| part.trim_end_matches(','));
    let by_commas = text.split(',').map(str::trim);
    let parts = |parts: Vec<&str>| {
        let parts = parts.iter().map(|part| with_decimal_comma(part.as_bytes()));
        match parts.collect::<Option<Vec<_>>>()?[..] {
            [red, green, blue] | [red, green, blue, _] => Some([red, green, blue]),
            _ => None,
        }
    };
    let Some(parts) = parts(by_blanks.collect()).or_else(|| parts(by_commas.collect())) else {
        return Color::parse(text);
    };
    let scale = if parts.iter().any(|&part| part > 1.0) { 255.0 } else { 1.0 };
    let fits = parts.iter().all(|part| (0.0..=scale).contains(part));
    fits.then(|| Color(parts.map(|part| (part / scale) as f32)))
}

/// The value of an extra field, or `None` for text, which a field for numbers may hold too.
#[inline(always)]
pub(super) fn field(kind: FieldKind, token: Token<'_>) -> Option<FieldValue<'static>> {
    let (bytes, double) = (token.bytes(), || number(token).map(FieldValue::Double));
    match kind {
        _ if bytes == b"NA" => Some(FieldValue::None),
        FieldKind::Integer => (digits(bytes).or_else(|| integer(bytes)).map(FieldValue::Unsigned))
            .or_else(|| integer(bytes).map(FieldValue::Signed))
            .or_else(double),
        FieldKind::Float => double(),
        FieldKind::Text => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_are_read_in_every_spelling() {
        let spellings = [
            "1 0.2 0",
            "1.0 .2 0.0",
            "1,0.2,0",
            "1, 0.2, 0",
            "1 0.2 0 0.5",
            "255 51 0",
            "255,51,0,255",
            "1,0 0,2 0,0",
            "#ff3300",
        ];
        for text in spellings {
            assert_eq!(color(text), Some(Color([1.0, 0.2, 0.0])), "{text}");
        }
        for text in ["red", "", "1 0", "-1 0 0", "256 0 0", "nan 0 0", "1 1 1 1 1"] {
            assert_eq!(color(text), None, "{text}");
        }
    }
}
