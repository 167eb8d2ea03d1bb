//! Learns from a trace where its time goes.

mod summary;

use std::io;

use instr_core::__private::tools::Catalog;

use crate::input::{Consumer, Item};
pub use summary::*;

/// Takes a trace's items, and makes its [`Summary`].
#[derive(Default)]
pub struct Analysis {
    span: Option<(f64, f64)>,
}

impl Consumer for Analysis {
    fn take(&mut self, _: &Catalog, seconds: f64, _: &Item<'_>) -> io::Result<()> {
        let (start, end) = self.span.unwrap_or((seconds, seconds));
        self.span = Some((start.min(seconds), end.max(seconds)));
        Ok(())
    }
}

impl Analysis {
    /// `catalog` is that of the whole trace.
    pub fn finish(self, _catalog: &Catalog) -> io::Result<Summary> {
        let (start, end) = self.span.unwrap_or_default();
        Ok(Summary { start, end, seconds: end - start, ..Summary::default() })
    }
}
