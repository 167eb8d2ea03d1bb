//! Reads numbers, colours and the values of extra fields.

use instr_core::__private::tools::{Color, FieldKind, FieldValue};

const POWERS_OF_TEN: [f64; 20] = {
    let (mut powers, mut index) = ([1.0; 20], 1);
    while index < powers.len() {
        powers[index] = powers[index - 1] * 10.0;
        index += 1;
    }
    powers
};

/// The same number as `str::parse` gives.
#[inline]
pub(super) fn number(bytes: &[u8]) -> Option<f64> {
    plain_decimal(bytes).or_else(|| str::from_utf8(bytes).ok()?.parse().ok())
}

/// Digits with at most one point, if they and their power of ten are exact as floats. The division
/// then rounds correctly.
#[inline]
fn plain_decimal(bytes: &[u8]) -> Option<f64> {
    if bytes.len() >= POWERS_OF_TEN.len() {
        return None;
    }
    let (mut digits, mut rest) = (0u64, bytes);
    while let [digit @ b'0'..=b'9', more @ ..] = rest {
        (digits, rest) = (digits * 10 + u64::from(digit - b'0'), more);
    }
    let mut fraction = match rest {
        _ if rest.len() == bytes.len() => return None,
        [] => rest,
        [b'.', fraction @ ..] => fraction,
        _ => return None,
    };
    let scale = POWERS_OF_TEN[fraction.len()];
    if let Some((eight, more)) = fraction.split_first_chunk() {
        (digits, fraction) = (digits * 100_000_000 + eight_digits(*eight)?, more);
    }
    for digit in fraction {
        digits = digits * 10 + u64::from(digit.is_ascii_digit().then(|| digit - b'0')?);
    }
    (digits <= 1 << f64::MANTISSA_DIGITS).then(|| digits as i64 as f64 / scale)
}

/// Adds neighbours up, all at once: digits to pairs, pairs to fours, and fours to the number.
#[inline]
fn eight_digits(bytes: [u8; 8]) -> Option<u64> {
    const ONES: u64 = u64::MAX / 0xff;
    let digits = u64::from_le_bytes(bytes) ^ (ONES * u64::from(b'0'));
    if (digits | digits.wrapping_add(ONES * 6)) & (ONES * 0xf0) != 0 {
        return None;
    }
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours & 0xffff) * 10_000 + (fours >> 32))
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

/// Text in a field for numbers stays text.
#[inline]
pub(super) fn field(kind: FieldKind, text: &str) -> FieldValue<'_> {
    let double = || number(text.as_bytes()).map(FieldValue::Double);
    let parsed = match kind {
        _ if text == "NA" => Some(FieldValue::None),
        FieldKind::Integer => (text.parse().map(FieldValue::Unsigned).ok())
            .or_else(|| text.parse().map(FieldValue::Signed).ok())
            .or_else(double),
        FieldKind::Float => double(),
        FieldKind::Text => None,
    };
    parsed.unwrap_or(FieldValue::Text(text))
}

#[cfg(test)]
mod tests {
    use instr_tests::for_random;
    use proptest::prop_assert_eq;

    use super::*;

    #[test]
    fn the_fast_path_agrees_with_the_standard_library() {
        for_random(5_000, &"[0-9]{0,11}[.]?[0-9]{0,8}([-+e/:,.é]|[0-9]{0,3})[0-9]{0,3}", |text| {
            prop_assert_eq!(number(text.as_bytes()), text.parse().ok());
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
