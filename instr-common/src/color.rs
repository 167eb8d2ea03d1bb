//! Colours.

/// Red, green and blue, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color(pub [f32; 3]);

impl Color {
    /// The colour of what is never drawn.
    pub const WHITE: Self = Self([1.0; 3]);

    /// Reads `#rrggbb`, `#rgb` or `r g b`.
    pub fn parse(text: &str) -> Option<Self> {
        let parts: Vec<f32> = match text.strip_prefix('#') {
            Some(hex)
                if matches!(hex.len(), 3 | 6)
                    && hex.bytes().all(|digit| digit.is_ascii_hexdigit()) =>
            {
                let (number, bits) = (u32::from_str_radix(hex, 16).ok()?, hex.len() / 3 * 4);
                let most = (1 << bits) - 1;
                [2, 1, 0].map(|place| (number >> (place * bits) & most) as f32 / most as f32).into()
            }
            _ => text.split_whitespace().map(|part| part.parse().ok()).collect::<Option<_>>()?,
        };
        parts
            .iter()
            .all(|part| (0.0..=1.0).contains(part))
            .then(|| parts.try_into().ok().map(Self))?
    }

    /// A colour that depends on the name alone, so that it is the same in every trace.
    pub fn for_name(name: &str) -> Self {
        let hash = crc32fast::hash(name.as_bytes());
        let hue = (hash % 360) as f32 / 60.0;
        let brightness = 0.7 + (hash / 360 % 3) as f32 * 0.12;
        Self([5.0, 3.0, 1.0].map(|offset: f32| {
            let sector = (offset + hue) % 6.0;
            brightness * (1.0 - 0.55 * sector.min(4.0 - sector).clamp(0.0, 1.0))
        }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> Option<[f32; 3]> {
        Color::parse(text).map(|color| color.0)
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
