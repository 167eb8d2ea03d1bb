//! Writes Chrome's trace event format, one event a line.
//!
//! Each container below the root is a process. Each type of state on it, or on a container inside
//! it, is a thread, since a thread's slices must nest. Metadata and arguments carry the model.

use std::io::{self, BufRead, BufWriter, Read, Write};

use instr_trace::formats::FileKind;
use instr_trace::formats::model_fields::{EventFields, Fields, ModelFields};
use instr_trace::model::{Catalog, ContainerId, Data, Event, FieldValue, IdVec, Time, TypeId};
use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::gather::Gathered;
use super::timeline;
use crate::input::chrome::{
    LINK_END_CATEGORY, NAME_FIELD, OWN_METADATA, PARENT_FIELD, ROW_FIELD, is_json,
};
use crate::input::{Paths, Reading, lineage};

/// Other JSON files, such as a summary, are not replaced.
pub(super) const FILE_KIND: FileKind = FileKind::new("a trace in Chrome's format", is_trace);

fn is_trace(bytes: &mut dyn BufRead) -> bool {
    let mut head = Vec::new();
    _ = bytes.take(64 << 10).read_to_end(&mut head);
    let has = |key: &str| memchr::memmem::find(&head, key.as_bytes()).is_some();
    is_json(&head) && has("\"ph\"") && has("\"pid\"")
}

/// Returns a warning if the times had to be shifted.
pub(super) fn write(
    gathered: Gathered,
    reading: &Reading,
    file: impl Write,
) -> io::Result<Option<String>> {
    let mut writer = Writer::new(file, &reading.catalog)?;
    let shifted = timeline::play(gathered, reading, &mut |time, event| writer.event(time, event))?;
    writer.finish().map(|()| shifted)
}

/// A process and a thread. Viewers treat the id 0 specially, so both count from 1.
#[derive(Clone, Copy)]
struct Thread {
    pid: u32,
    tid: u32,
}

#[derive(Default)]
struct Rows {
    /// The thread for events, flows, counters and the first type of state.
    own: Option<Thread>,
    first_type: Option<TypeId>,
    /// The thread of each open state, the latest last.
    open: Vec<(TypeId, Thread)>,
}

struct Writer<'a, W: Write> {
    out: BufWriter<W>,
    catalog: &'a Catalog,
    paths: Paths,
    model_fields: ModelFields,
    rows: IdVec<ContainerId, Rows>,
    further_rows: FxHashMap<(ContainerId, TypeId), Thread>,
    threads: u32,
}

impl<'a, W: Write> Writer<'a, W> {
    fn new(file: W, catalog: &'a Catalog) -> io::Result<Self> {
        let mut out = BufWriter::with_capacity(1 << 18, file);
        let version = json!({ "version": env!("CARGO_PKG_VERSION") });
        writeln!(out, r#"{{"displayTimeUnit":"ns","traceEvents":["#)?;
        write!(out, r#"{{"ph":"M","pid":1,"tid":1,"name":"{OWN_METADATA}","args":{version}}}"#)?;
        let (model_fields, rows, further_rows, threads) = Default::default();
        let paths = Paths::of(catalog);
        Ok(Self { out, catalog, paths, model_fields, rows, further_rows, threads })
    }

    fn finish(mut self) -> io::Result<()> {
        writeln!(self.out, "\n]}}")?;
        self.out.flush()
    }

    /// Starts an event, which [`end`](Self::end) ends.
    fn begin(&mut self, phase: char, Thread { pid, tid }: Thread, name: &str) -> io::Result<()> {
        write!(self.out, ",\n{{\"ph\":\"{phase}\",\"pid\":{pid},\"tid\":{tid},\"name\":")?;
        Ok(serde_json::to_writer(&mut self.out, name)?)
    }

    fn begin_timed(
        &mut self,
        (phase, thread, time): (char, Thread, Time),
        category: &str,
        name: &str,
    ) -> io::Result<()> {
        self.begin(phase, thread, name)?;
        write!(self.out, ",\"ts\":{:.3},\"cat\":", time.seconds() * 1e6)?;
        Ok(serde_json::to_writer(&mut self.out, category)?)
    }

    fn end(&mut self, data: Option<Data<'_>>, model: Fields) -> io::Result<()> {
        let catalog = self.catalog;
        let extra =
            data.iter().flat_map(|it| catalog.layouts[it.layout].fields.iter().zip(it.values));
        let extra = extra.map(|(field, &value)| (field.name.as_str(), json_of(value)));
        let arguments = extra.chain(model.into_iter().map(|(name, text)| (name, text.into())));
        let mut separator = r#","args":{"#;
        for (name, value) in arguments.filter(|(_, value)| !value.is_null()) {
            write!(self.out, "{}{}:{value}", std::mem::replace(&mut separator, ","), json!(name))?;
        }
        self.out.write_all(if separator == "," { b"}}" } else { b"}" })
    }

    fn metadata(&mut self, thread: Thread, name: &str, fields: Fields) -> io::Result<()> {
        self.begin('M', thread, name)?;
        self.end(None, fields)
    }

    fn add_thread(&mut self, container: ContainerId, suffix: &str) -> io::Result<Thread> {
        let lineage = Vec::from_iter(lineage(container, self.catalog));
        self.threads += 1;
        let thread = Thread { pid: lineage[0].0 + 1, tid: self.threads };
        let shown = lineage.iter().skip(usize::from(lineage.len() > 1));
        let name = Vec::from_iter(shown.map(|&id| self.paths.label(id))).join("/");
        if lineage.len() == 1 && suffix.is_empty() {
            self.metadata(thread, "process_name", vec![("name", name.clone())])?;
        }
        let fields = vec![("name", name + suffix), (ROW_FIELD, self.model_fields.alias(container))];
        self.metadata(thread, "thread_name", fields)?;
        Ok(thread)
    }

    fn own_thread(&mut self, container: ContainerId) -> io::Result<Thread> {
        let known = self.rows.grow_to(container).own;
        let thread = known.map_or_else(|| self.add_thread(container, ""), Ok)?;
        Ok(*self.rows[container].own.insert(thread))
    }

    fn state_thread(&mut self, container: ContainerId, kind: TypeId) -> io::Result<Thread> {
        if *self.rows.grow_to(container).first_type.get_or_insert(kind) == kind {
            return self.own_thread(container);
        } else if let Some(&thread) = self.further_rows.get(&(container, kind)) {
            return Ok(thread);
        }
        let thread = self.add_thread(container, &format!(" {}", self.catalog.types[kind].name))?;
        Ok(*self.further_rows.entry((container, kind)).or_insert(thread))
    }

    fn event(&mut self, time: Time, event: &Event<'_>) -> io::Result<()> {
        let catalog = self.catalog;
        let EventFields { statement, mut attached } = self.model_fields.of(time, event, catalog);
        let nowhere = Thread { pid: 1, tid: 1 };
        if !statement.is_empty() {
            self.metadata(nowhere, OWN_METADATA, statement)?;
        }
        let names = |value| {
            let value = &catalog.values[value];
            (&catalog.types[value.owner].name, &value.name)
        };
        match *event {
            Event::Create(container) => {
                let definition = &catalog.containers[container];
                attached.push((NAME_FIELD, definition.name.clone()));
                attached.push((PARENT_FIELD, self.model_fields.alias(definition.parent)));
                self.metadata(nowhere, OWN_METADATA, attached)?;
                self.own_thread(container).map(drop)
            }
            Event::Push { container, value, data, .. } => {
                let (kind, (category, name)) = (catalog.values[value].owner, names(value));
                let thread = self.state_thread(container, kind)?;
                self.rows[container].open.push((kind, thread));
                self.begin_timed(('B', thread, time), category, name)?;
                self.end(data, attached)
            }
            Event::Pop { container, state_type, data, .. } => {
                let open = &mut self.rows.grow_to(container).open;
                let Some(index) = open.iter().rposition(|it| it.0 == state_type) else {
                    return Ok(());
                };
                let Thread { pid, tid } = open.remove(index).1;
                // An end with a name would only end a slice of that name.
                let (ts, category) = (time.seconds() * 1e6, json!(catalog.types[state_type].name));
                write!(self.out, ",\n{{\"ph\":\"E\",\"pid\":{pid},\"tid\":{tid}")?;
                write!(self.out, ",\"ts\":{ts:.3},\"cat\":{category}")?;
                self.end(data, attached)
            }
            Event::Instant { container, value, data } => {
                let (thread, (category, name)) = (self.own_thread(container)?, names(value));
                self.begin_timed(('i', thread, time), category, name)?;
                self.out.write_all(br#","s":"t""#)?;
                self.end(data, attached)
            }
            Event::Variable { container, variable, value, .. } => {
                let (thread, variable) =
                    (self.own_thread(container)?, &catalog.types[variable].name);
                // Counters belong to a process, so those of its parts need names of their own.
                let name = match catalog.containers[container].parent {
                    ContainerId::ROOT => variable.clone(),
                    _ => format!("{} {variable}", self.paths.path(container, catalog)),
                };
                self.begin_timed(('C', thread, time), variable, &name)?;
                write!(self.out, r#","args":{{"value":{}}}}}"#, json_of(FieldValue::Double(value)))
            }
            Event::LinkStart(arrow, records) | Event::LinkEnd(arrow, records) => {
                let is_end = matches!(event, Event::LinkEnd(..));
                let container = if is_end { arrow.to } else { arrow.from };
                let (category, name) = names(arrow.value);
                let thread = match self.rows.grow_to(container).open.last() {
                    Some(&(_, thread)) => thread,
                    // A flow joins slices, so one that lies in none gets its own.
                    None => {
                        let thread = self.own_thread(container)?;
                        self.begin_timed(('X', thread, time), LINK_END_CATEGORY, name)?;
                        self.out.write_all(br#","dur":0}"#)?;
                        thread
                    }
                };
                self.begin_timed((if is_end { 'f' } else { 's' }, thread, time), category, name)?;
                write!(self.out, r#","id":{},"bp":"e""#, arrow.number)?;
                self.end(records.and_then(|records| records.data[usize::from(is_end)]), attached)
            }
            _ => Ok(()),
        }
    }
}

/// JSON has no number for an infinity or a NaN, so those become text.
fn json_of(value: FieldValue<'_>) -> Value {
    match value {
        FieldValue::None => Value::Null,
        FieldValue::Signed(number) => number.into(),
        FieldValue::Unsigned(number) => number.into(),
        FieldValue::Single(number) if number.is_finite() => number.into(),
        FieldValue::Double(number) if number.is_finite() => number.into(),
        other => other.to_string().into(),
    }
}
