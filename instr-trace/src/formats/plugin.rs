//! Formats that write one file from the events as plug-ins see them.

use std::any::Any;
use std::io::{self, BufWriter, Write};

use super::view::Event;
use super::{FileKind, Staged, Target};
use crate::model::{self, Catalog, Time, TypeId, built_in};
use crate::options::Options;
use crate::order::Sink;
use crate::report::{Counts, Findings};

/// Writes one output. The file appears under its name once all outputs are complete.
///
/// An error makes `finish` fail with that file's name, and keeps the journal.
pub trait Format {
    /// Writes what comes before the first event.
    ///
    /// # Errors
    ///
    /// An error of `out`, or any other that the format meets.
    fn begin(&mut self, out: &mut dyn Write) -> io::Result<()> {
        _ = out;
        Ok(())
    }

    /// Takes the next event, which happens at `time` seconds.
    ///
    /// # Errors
    ///
    /// An error of `out`, or any other that the format meets.
    fn event(&mut self, out: &mut dyn Write, time: f64, event: &Event<'_>) -> io::Result<()>;

    /// Writes what comes after the last event.
    ///
    /// # Errors
    ///
    /// An error of `out`, or any other that the format meets.
    fn end(&mut self, out: &mut dyn Write) -> io::Result<()> {
        _ = out;
        Ok(())
    }
}

/// Makes a [`Format`] known to `Builder::output`.
#[derive(Debug)]
pub struct FormatPlugin {
    pub(super) name: &'static str,
    /// Only instr's own formats have one.
    pub(super) kind: Option<FileKind>,
    new: fn() -> Box<dyn Format>,
}

/// What `plugin::submit!` accepts.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither a `FormatPlugin` nor `Hooks`")]
pub trait Plugin: Any + Sync {}

impl Plugin for FormatPlugin {}

/// What `inventory` collects, so that the public types promise nothing about that crate.
pub struct Submitted(&'static dyn Plugin);

inventory::collect!(Submitted);

impl Submitted {
    /// The entry for a plug-in.
    pub const fn new(plugin: &'static impl Plugin) -> Self {
        Self(plugin)
    }

    /// The program's plug-ins of one type, in no fixed order.
    pub fn all<T: Plugin>() -> impl Iterator<Item = &'static T> {
        inventory::iter::<Self>().filter_map(|it| (it.0 as &dyn Any).downcast_ref())
    }
}

impl FormatPlugin {
    /// `new` is called each time an output is written.
    ///
    /// Letter case doesn't count in the name, and two formats with one name can't be used. `paje`,
    /// `ti`, `perfetto` and `graphviz` are taken. A format that instr adds later will give way to a
    /// plug-in of its name.
    pub const fn new(name: &'static str, new: fn() -> Box<dyn Format>) -> Self {
        Self { name, kind: None, new }
    }

    pub(super) const fn of_kind(self, kind: FileKind) -> Self {
        Self { kind: Some(kind), ..self }
    }

    pub(super) fn open(
        &self,
        target: &Target,
        catalog: &Catalog,
        options: &Options,
    ) -> io::Result<Box<dyn super::Format>> {
        let waits = [built_in::WAIT, built_in::WAIT_LINK].map(|name| catalog.built_in_type(name));
        let mut writer = Writer {
            hidden: if options.waits == Some(true) { waits } else { [None; 2] },
            out: BufWriter::with_capacity(64 * 1024, Staged::create(target)?),
            format: (self.new)(),
        };
        writer.format.begin(&mut writer.out)?;
        Ok(Box::new(writer))
    }
}

struct Writer {
    out: BufWriter<Staged>,
    format: Box<dyn Format>,
    /// The types of measured waits. A format that adds up states would count their time twice.
    hidden: [Option<TypeId>; 2],
}

impl Sink for Writer {
    fn event(&mut self, catalog: &Catalog, time: Time, event: &model::Event<'_>) -> io::Result<()> {
        let kind = match *event {
            model::Event::Push { value, .. } => Some(catalog.values[value].owner),
            model::Event::Pop { state_type, .. } => Some(state_type),
            model::Event::LinkStart(arrow, _) | model::Event::LinkEnd(arrow, _) => {
                Some(catalog.values[arrow.value].owner)
            }
            _ => None,
        };
        Event::of(event, catalog)
            .filter(|_| kind.is_none() || !self.hidden.contains(&kind))
            .map_or(Ok(()), |event| self.format.event(&mut self.out, time.seconds(), &event))
    }
}

impl super::Format for Writer {
    fn finish(mut self: Box<Self>, _: &mut Counts, _: &mut Findings) -> io::Result<Staged> {
        self.format.end(&mut self.out)?;
        Ok(self.out.into_inner()?)
    }
}
