//! Colours.

/// Red, green and blue, each from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Color(pub [f32; 3]);

impl Color {
    pub(crate) const WHITE: Self = Self([1.0; 3]);

    /// A colour that depends on the name alone, so that it is the same in every trace.
    pub(crate) fn for_name(name: &str) -> Self {
        let hash = crc32fast::hash(name.as_bytes());
        let hue = (hash % 360) as f32 / 60.0;
        let brightness = 0.7 + (hash / 360 % 3) as f32 * 0.12;
        Self([5.0, 3.0, 1.0].map(|offset: f32| {
            let sector = (offset + hue) % 6.0;
            brightness * (1.0 - 0.55 * sector.min(4.0 - sector).clamp(0.0, 1.0))
        }))
    }
}
