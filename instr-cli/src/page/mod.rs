//! Writes one or two runs as a web page.
//!
//! `marks` turns events into what the timeline draws. `document` packs that with the summary into
//! what `script/data/trace.js` reads, and `html` wraps the document and the script.
//! `server` offers the page over HTTP, with the detail that the document lacks.

mod document;
mod html;
mod marks;
mod server;

use std::io;

use instr_trace::model::{Catalog, ContainerId, Event, Time, TypeId};
use instr_trace::order::Sink;

pub use document::{Delivery, Document, Run};
pub use html::{FILE_KIND, write};
pub use server::Server;

use crate::analysis::Analysis;
use crate::input::Reading;
use marks::Drawing;

/// Takes the events of one trace, and keeps what its page shows.
pub struct Page {
    drawing: Drawing,
    analysis: Analysis,
}

impl Page {
    /// With more than `limit` marks of one kind, such as states or links, those are aggregated.
    pub fn new(limit: usize) -> Self {
        Self { drawing: Drawing::new(limit), analysis: Analysis::default() }
    }

    /// Analyses the trace, once it has been read.
    pub fn finish(self, name: String, reading: &Reading) -> io::Result<Run<'_>> {
        let summary = self.analysis.finish(reading)?;
        Ok(Run { name, reading, summary, drawing: self.drawing })
    }
}

impl Sink for Page {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        self.drawing.event(catalog, time, event)?;
        self.analysis.event(catalog, time, event)
    }

    fn cut(&mut self, container: ContainerId, state_type: TypeId) {
        self.analysis.cut(container, state_type);
    }
}
