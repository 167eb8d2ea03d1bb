//! The sizes of SimGrid's datatypes.

use super::action::Action;

/// By id, as on x86-64. They are those of C, of `<stdint.h>`, of complex numbers and pairs, of
/// Fortran, and of C++.
const SIZES: [u8; 60] = [
    8, 4, 1, 2, 8, 4, 1, 8, 1, 1, 2, 4, 8, 8, 16, 4, 1, //
    1, 2, 4, 8, 1, 2, 4, 8, //
    8, 16, 32, 8, 8, 8, 16, 16, 8, 8, 8, 16, 16, //
    4, 4, 8, 16, 8, 16, 16, 4, 2, 4, 8, 16, 32, //
    1, 8, 16, 32, 0, 0, 1, 8, 8,
];

/// The id of `MPI_BYTE`.
pub const BYTE: &str = "6";
const DOUBLE: &str = "0";

/// The type of the actions that name none. It is set by `init`.
#[derive(Clone, Copy)]
pub struct DefaultType(&'static str);

impl Default for DefaultType {
    fn default() -> Self {
        Self(BYTE)
    }
}

impl DefaultType {
    /// Takes note of an `init`.
    pub fn follow(&mut self, action: &Action<'_>) {
        if action.name == "init" {
            self.0 = if action.arguments().next().is_some() { DOUBLE } else { BYTE };
        }
    }

    /// The size of `count` elements. `None` for an unknown type or a negative count.
    pub fn bytes(self, count: &str, id: Option<&str>) -> Option<u64> {
        let size = SIZES.get(id.unwrap_or(self.0).parse::<usize>().ok()?)?;
        let count = count.parse::<f64>().ok().filter(|count| *count >= 0.0)?;
        Some((count as u64).saturating_mul(u64::from(*size)))
    }
}
