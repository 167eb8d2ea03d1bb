//! The longest of some intervals.

/// Of equals, the first stays.
#[derive(Clone, Copy)]
pub struct Longest {
    pub seconds: f64,
    pub during: (f64, f64),
}

impl Default for Longest {
    fn default() -> Self {
        Self { seconds: -1.0, during: (0.0, 0.0) }
    }
}

impl Longest {
    #[inline]
    pub fn offer(&mut self, start: f64, end: f64) {
        if end - start > self.seconds {
            *self = Self { seconds: end - start, during: (start, end) };
        }
    }
}
