//! Reads numbers, colours and the values of extra fields.

use std::str::FromStr;

use instr_trace::model::{Color, FieldKind, FieldValue};

use super::lines::Token;

const POWERS_OF_TEN: [u64; 10] =
    [1, 10, 100, 1_000, 10_000, 100_000, 1_000_000, 10_000_000, 100_000_000, 1_000_000_000];
const ONES: u64 = u64::MAX / 0xff;

/// The same number as `str::parse` gives.
#[inline(always)]
pub(super) fn number(token: Token<'_>) -> Option<f64> {
    plain_decimal(token.head(), token.length()).or_else(|| parsed(token.bytes()))
}

#[inline(never)]
fn parsed<T: FromStr>(bytes: &[u8]) -> Option<T> {
    str::from_utf8(bytes).ok()?.parse().ok()
}

/// Up to 15 digits, with up to 9 of them after a point. They and their power of ten are exact as
/// floats, so the division rounds correctly.
#[inline(always)]
pub(super) fn plain_decimal(bytes: &[u8; 32], length: usize) -> Option<f64> {
    let (mut digits, mut point) = (0, 0);
    while point < 15 && bytes[point].is_ascii_digit() {
        digits = digits * 10 + u64::from(bytes[point] - b'0');
        point += 1;
    }
    if length > 16 || point == 0 || bytes[point] != b'.' || length <= point + 1 {
        return (point == length && point > 0).then_some(digits as i64 as f64);
    }
    let (decimals, first) = (length - point - 1, *bytes[point + 1..].first_chunk()?);
    let fraction = match decimals {
        ..=8 => whole_number(first, decimals)?,
        9 => whole_number(first, 8)? * 10 + u64::from(char::from(bytes[point + 9]).to_digit(10)?),
        _ => return None,
    };
    let scale = POWERS_OF_TEN[decimals];
    Some((digits * scale + fraction) as i64 as f64 / scale as i64 as f64)
}

/// Reads the first one to eight bytes by adding neighbours up, all at once: digits to pairs, pairs
/// to fours, and fours to the number.
#[inline(always)]
fn whole_number(bytes: [u8; 8], length: usize) -> Option<u64> {
    let digits = (u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'))) << (64 - 8 * length);
    if (digits | digits.wrapping_add(ONES * 6)) & (ONES * 0xf0) != 0 {
        return None;
    }
    let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
    Some(fours.wrapping_mul(10_000 << 32 | 1) >> 32)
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
    let short =
        || (1..=8).contains(&bytes.len()).then(|| whole_number(*token.head(), bytes.len()))?;
    match kind {
        _ if bytes == b"NA" => Some(FieldValue::None),
        FieldKind::Integer => (short().or_else(|| parsed(bytes)).map(FieldValue::Unsigned))
            .or_else(|| parsed(bytes).map(FieldValue::Signed))
            .or_else(|| parsed(bytes).map(FieldValue::Double)),
        FieldKind::Float => double(),
        FieldKind::Text => None,
    }
}

#[cfg(test)]
mod tests {
    use instr_tests::for_random;
    use proptest::prop_assert_eq;

    use super::*;

    #[test]
    fn the_fast_path_agrees_with_the_standard_library() {
        for_random(5_000, &"[0-9]{0,9}[.]?[0-9]{0,8}([-+e/:,.é]|[0-9]{0,3})[0-9]{0,3}", |text| {
            let found =
                Token::with_all(format!("\"{text}\"5").as_bytes(), |tokens| number(tokens[0]));
            prop_assert_eq!(found, text.parse().ok());
            Ok(())
        });
    }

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
