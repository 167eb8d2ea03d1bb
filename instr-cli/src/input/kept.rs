//! Lets an analysis of a kept stretch start where the stretch does.
//!
//! Before that, a trace has the starts of long states but not what ran inside them, which would all
//! count as their self time.

use std::io;

use instr_trace::model::{Catalog, ContainerId, Event, Note, OmissionKind, Time, TypeId};
use instr_trace::order::Sink;

use super::{ReadError, Reading, Window};

/// Passes events on, and cuts them to the stretch if the trace starts by saying that it is one.
pub(super) struct FromStretch<'a> {
    window: Window,
    /// Until that note comes.
    whole: Option<&'a mut dyn Sink>,
    clipped: Option<Box<dyn Sink + 'a>>,
}

impl<'a> FromStretch<'a> {
    pub fn new(sink: &'a mut dyn Sink) -> Self {
        Self { window: Window::default(), whole: Some(sink), clipped: None }
    }

    pub fn clip_reading(self, reading: Reading) -> Result<Reading, ReadError> {
        if self.clipped.is_none() {
            return Ok(reading);
        }
        let from = self.window.from.min(reading.end);
        let mut reading = Window { from, ..self.window }.clip_reading(reading)?;
        if let Some(omission) =
            reading.omissions.iter_mut().rfind(|it| it.kind == OmissionKind::KeptStretch)
        {
            omission.sentence += " They are left out here, unless `--from 0` is given.";
        }
        Ok(reading)
    }

    #[inline]
    fn sink(&mut self) -> &mut dyn Sink {
        match (&mut self.whole, &mut self.clipped) {
            (Some(sink), _) => *sink,
            (None, clipped) => clipped.as_deref_mut().expect("it has taken the place of `whole`"),
        }
    }
}

impl Sink for FromStretch<'_> {
    #[inline]
    fn event(&mut self, catalog: &Catalog, time: Time, event: &Event<'_>) -> io::Result<()> {
        let Event::Note(&Note::KeptSince(since)) = *event else {
            return self.sink().event(catalog, time, event);
        };
        if let Some(sink) = self.whole.take() {
            self.window.from = since.seconds();
            self.clipped = Some(Box::new(self.window.in_front_of(sink)));
        }
        Ok(())
    }

    fn cut(&mut self, container: ContainerId, state_type: TypeId) {
        self.sink().cut(container, state_type);
    }
}
