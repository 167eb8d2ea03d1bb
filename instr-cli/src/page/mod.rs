//! Writes a trace as one web page.
//!
//! `drawing` turns events into `marks`, which `tracks` keeps within a limit. `document` packs them
//! with the findings into what `script/trace.js` reads, and `html` wraps that and the script.

mod document;
mod drawing;
mod html;
mod marks;
mod table;
mod tracks;

use std::io::{self, Write};

use instr_trace::model::{Catalog, Event, Time};
use instr_trace::order::Sink;

pub use html::FILE_KIND;

use crate::analysis::Analysis;
use crate::input::{Paths, Reading};
use document::Document;
use drawing::Drawing;

/// Takes a trace's events, and writes its page.
pub struct Page {
    drawing: Drawing,
    analysis: Analysis,
}

impl Page {
    /// With more than `limit` states, links, events or values of variables, those are aggregated.
    pub fn new(limit: usize) -> Self {
        Self { drawing: Drawing::new(limit), analysis: Analysis::default() }
    }

    /// Returns what the page lacks, in the sentences that it shows itself.
    pub fn write(self, name: &str, reading: &Reading, out: impl Write) -> io::Result<Vec<String>> {
        let summary = self.analysis.finish(reading)?;
        let paths = Paths::of(&reading.catalog);
        let (document, losses) = Document::new(name, (reading, &paths), self.drawing, &summary);
        html::write(&document, out)?;
        Ok(losses)
    }
}

impl Sink for Page {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        self.drawing.take(catalog, time.seconds(), event);
        self.analysis.event(catalog, time, event)
    }
}
