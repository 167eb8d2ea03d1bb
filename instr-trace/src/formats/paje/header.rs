//! The layouts of records, and their `%EventDef` blocks.

use rustc_hash::FxHashMap;

use super::line::Lines;
use super::model::{CALLS_FIELD, SITE_FIELD, WAIT_FIELD};
use super::schema::RecordKind::{
    DefineEntityValue, DefineVariableType, NewEvent, PopState, PushState, ResetState, StartLink,
    TraceFile,
};
use super::schema::{Field, RecordKind};
use crate::model::{Catalog, FieldKind, LayoutId};
use crate::options::Options;

/// `pj_dump` aborts on a line with more tokens.
const MAX_TOKENS: usize = 20;

/// Names that `pj_dump` takes for something other than extra data, besides the standard fields.
const RESERVED: [&str; 3] = ["File", "Line", "Event"];

/// The fields that we add ourselves. In another writer's trace they mean the same, and are kept.
const OURS: [&str; 5] = ["Size", "Comm", "Root", "Fname", "Lnumber"];

/// Of a field's name, in characters.
const MAX_NAME: usize = 200;

/// A kind of record with the fields that it adds, in the order in which they are written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub record: RecordKind,
    pub size: bool,
    pub data: Option<LayoutId>,
    pub communicator: bool,
    pub root: bool,
    pub posted: bool,
    pub location: bool,
    pub wait: bool,
    pub calls: bool,
    pub site: bool,
    /// The fields of a note.
    pub note: &'static [&'static str],
}

impl Shape {
    pub const fn plain(record: RecordKind) -> Self {
        Self {
            record,
            size: false,
            data: None,
            communicator: false,
            root: false,
            posted: false,
            location: false,
            wait: false,
            calls: false,
            site: false,
            note: &[],
        }
    }

    /// All but the note, in one word.
    #[inline(always)]
    fn code(&self) -> u64 {
        let Self {
            record,
            size,
            data,
            communicator,
            root,
            posted,
            location,
            wait,
            calls,
            site,
            note: _,
        } = *self;
        let flags = [size, communicator, root, posted, location, wait, calls, site, data.is_some()];
        let code = u64::from(data.unwrap_or_default().0) << 8 | record as u64;
        flags.iter().fold(code, |code, &flag| code << 1 | u64::from(flag))
    }

    /// All its fields, with their types.
    fn fields(
        self,
        catalog: &Catalog,
        is_foreign: bool,
        old_names: bool,
    ) -> Vec<(String, &'static str)> {
        let record = self.record;
        // Only variables and values are drawn in a colour of their own.
        let has_color = matches!(record, DefineVariableType | DefineEntityValue);
        let standard = record.fields().iter().filter(|&&field| field != Field::Color || has_color);
        let mut fields: Vec<(String, _)> = standard
            .map(|field| {
                let names = field.names(record);
                (names[if old_names { names.len() - 1 } else { 0 }].into(), field.type_name(record))
            })
            .collect();
        fields.extend(self.size.then(|| ("Size".into(), "int")));
        for field in self.data.iter().flat_map(|&layout| &catalog.layouts[layout].fields) {
            let plain = |letter: char| if letter.is_alphanumeric() { letter } else { '_' };
            let mut name: String = field.name.chars().take(MAX_NAME).map(plain).collect();
            while name.is_empty()
                || is_reserved(&name)
                || !is_foreign && OURS.contains(&name.as_str())
                || fields.iter().any(|(taken, _)| *taken == name)
            {
                name.push('_');
            }
            let kind = match field.kind {
                FieldKind::Integer => "int",
                FieldKind::Float => "double",
                FieldKind::Text => "string",
            };
            fields.push((name, kind));
        }
        let added = [
            (self.communicator, "Comm", "int"),
            (self.root, "Root", "int"),
            (self.posted, "Posted", "double"),
            (self.location, "Fname", "string"),
            (self.location, "Lnumber", "int"),
            (self.site, SITE_FIELD, "int"),
            (self.wait, WAIT_FIELD, "string"),
            (self.calls, CALLS_FIELD, "int"),
        ];
        fields.extend(
            added.iter().filter(|(wanted, ..)| *wanted).map(|&(_, name, kind)| (name.into(), kind)),
        );
        fields.extend(self.note.iter().map(|&name| (name.into(), "string")));
        fields
    }
}

fn is_reserved(name: &str) -> bool {
    RESERVED.contains(&name)
        || [WAIT_FIELD, CALLS_FIELD, SITE_FIELD].contains(&name)
        || RecordKind::ALL
            .iter()
            .any(|&record| record.fields().iter().any(|field| field.names(record).contains(&name)))
}

/// A declared shape.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    pub id: u32,
    /// How many fields it adds: all that the shape has, or as many as fit on a line.
    pub added: usize,
}

/// The shapes that the file has declared.
#[derive(Clone)]
pub(super) struct Layouts {
    declared: FxHashMap<Shape, Layout>,
    /// Direct-mapped cache of `declared`, by the codes of the shapes that are no notes.
    recent: [Option<(u64, Layout)>; 256],
    next_id: u32,
    old_names: bool,
    /// Whether the extra data comes from another writer's trace.
    pub is_foreign: bool,
}

impl Layouts {
    /// Declares the standard records, and those with each registered kind of extra data.
    pub fn declare(lines: &mut Lines, catalog: &Catalog, options: &Options) -> Self {
        let (sizes, location) = (options.display_sizes, options.call_location);
        let mut layouts = Self {
            declared: FxHashMap::default(),
            recent: [None; 256],
            next_id: NewEvent as u32 + 1,
            old_names: options.basic,
            is_foreign: false,
        };
        let (push, pop) = (Shape::plain(PushState), Shape { location, ..Shape::plain(PopState) });
        // ViTE doesn't know `PajeResetState`.
        let written =
            RecordKind::ALL.iter().filter(|record| !matches!(record, ResetState | TraceFile));
        let mut shapes: Vec<Shape> =
            written.map(|&record| Shape::plain(record)).chain([pop]).collect();
        if sizes && catalog.world_size() > 0 {
            let sized = Shape { size: true, ..push };
            let collective = Shape { communicator: true, ..sized };
            let message = Shape { size: true, posted: true, ..Shape::plain(StartLink) };
            shapes.extend([sized, collective, Shape { root: true, ..collective }, message]);
        }
        for (layout, _) in catalog.layouts.iter().filter(|(_, layout)| !layout.on_demand) {
            shapes.extend([push, pop].map(|shape| Shape { data: Some(layout), ..shape }));
        }
        shapes.into_iter().for_each(|shape| _ = layouts.get(shape, lines, catalog));
        layouts
    }

    /// The layout of `shape`, which is declared here if it is new.
    #[inline(always)]
    pub fn get(&mut self, shape: Shape, lines: &mut Lines, catalog: &Catalog) -> Layout {
        let code = shape.code();
        let slot = (code.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 56) as usize;
        match self.recent[slot] {
            Some((known, layout)) if known == code && shape.note.is_empty() => layout,
            _ => {
                let layout = self.find_or_declare(shape, lines, catalog);
                self.recent[slot] = shape.note.is_empty().then_some((code, layout));
                layout
            }
        }
    }

    #[cold]
    fn find_or_declare(&mut self, shape: Shape, lines: &mut Lines, catalog: &Catalog) -> Layout {
        *self.declared.entry(shape).or_insert_with(|| {
            let plain = Shape::plain(shape.record);
            let id = if shape == plain { shape.record as u32 } else { self.next_id };
            self.next_id += u32::from(shape != plain);
            let mut fields = shape.fields(catalog, self.is_foreign, self.old_names);
            fields.truncate(MAX_TOKENS - 1);
            lines.raw(&format!("%EventDef {} {id}\n", shape.record.name()));
            for (name, kind) in &fields {
                lines.raw(&format!("% {name} {kind}\n"));
            }
            lines.raw("%EndEventDef\n");
            Layout { id, added: fields.len() - plain.fields(catalog, false, false).len() }
        })
    }
}
