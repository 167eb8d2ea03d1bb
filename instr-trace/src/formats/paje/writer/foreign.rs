//! The records that only other writers' traces need: instants and links with any extra data, and
//! links with their own owners and keys.

use std::io;

use super::Writer;
use crate::formats::foreign::Foreign;
use crate::formats::paje::header::{Record, Shape};
use crate::formats::{Format, Target};
use crate::model::{Catalog, Event, Time};
use crate::options::Options;
use crate::order::Sink;

pub fn open_foreign(
    target: &Target,
    catalog: &Catalog,
    decimals: u8,
) -> io::Result<Box<dyn Format>> {
    let mut options = Options::default();
    options.set("tracing/precision", &decimals.to_string()).map_err(io::Error::other)?;
    let mut writer = Writer::open(target, catalog, &options)?;
    (writer.rounds_variables, writer.layouts.is_foreign) = (false, true);
    Ok(Box::new(writer))
}

impl Writer {
    pub(super) fn write_foreign(
        &mut self,
        catalog: &Catalog,
        time: Time,
        event: &Event<'_>,
        Foreign { data, owner, key }: Foreign<'_>,
    ) -> io::Result<()> {
        let record = match event {
            Event::Instant { .. } => Record::NewEvent,
            Event::LinkStart(_) => Record::StartLink,
            Event::LinkEnd(_) => Record::EndLink,
            _ => return self.event(catalog, time, event),
        };
        self.move_to(time);
        let shape = Shape { data: data.map(|data| data.layout), ..Shape::plain(record) };
        let layout = self.layouts.get(shape, &mut self.lines, catalog);
        if let Event::LinkStart(arrow) | Event::LinkEnd(arrow) = event {
            let is_start = record == Record::StartLink;
            self.begun_now += u64::from(is_start);
            let (aliases, lines) = (&mut self.aliases, &mut self.lines);
            let kind = catalog.values[arrow.value].owner;
            let kind = aliases.link(kind, [owner, arrow.from, arrow.to], lines, catalog);
            aliases.need_value(kind, arrow.value, lines, catalog);
            let tokens = [
                aliases.alias(kind),
                aliases.container(owner),
                aliases.value(kind, arrow.value),
                aliases.container(if is_start { arrow.from } else { arrow.to }),
            ];
            lines.record(layout.id, self.now, tokens).name(key);
        } else if let Event::Instant { container, value } = *event {
            self.start_with_value(layout.id, container, value, catalog);
        }
        self.end_with(layout.added, data.map_or(&[], |data| data.values));
        self.flush_if_full()
    }
}
