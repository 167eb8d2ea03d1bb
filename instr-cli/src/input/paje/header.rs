//! The `%EventDef` blocks, which say where each kind of record has its fields.

use instr_trace::formats::paje::model::{CALLS_FIELD, SITE_FIELD, WAIT_FIELD};
pub(super) use instr_trace::formats::paje::schema::Field;
use instr_trace::formats::paje::schema::Field::{Color, Time, Type};
use instr_trace::formats::paje::schema::RecordKind;
use instr_trace::model::{Change, FieldDef, FieldKind, LayoutDef, LayoutId, TypeKind};
use rustc_hash::FxHashMap;

use super::lines::Token;
use super::names::Names;
use crate::input::repair::Log;
use crate::input::text::Quoted;
use crate::input::tracks::{Side, Tracks};
use crate::input::{Limit, ReadError, RepairKind};

/// What the reader does with a kind of record.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    DefineType(TypeKind),
    DefineValue,
    Create,
    Destroy,
    Variable(Change),
    SetState,
    Push,
    Pop,
    Reset,
    Link(Side),
    Instant,
    TraceFile,
}

impl Action {
    fn of(kind: RecordKind) -> Self {
        match kind {
            RecordKind::DefineContainerType => Self::DefineType(TypeKind::Container),
            RecordKind::DefineStateType => Self::DefineType(TypeKind::State),
            RecordKind::DefineEventType => Self::DefineType(TypeKind::Event),
            RecordKind::DefineVariableType => Self::DefineType(TypeKind::Variable),
            RecordKind::DefineLinkType => Self::DefineType(TypeKind::Link),
            RecordKind::DefineEntityValue => Self::DefineValue,
            RecordKind::CreateContainer => Self::Create,
            RecordKind::DestroyContainer => Self::Destroy,
            RecordKind::SetVariable => Self::Variable(Change::Set),
            RecordKind::AddVariable => Self::Variable(Change::Add),
            RecordKind::SubVariable => Self::Variable(Change::Sub),
            RecordKind::SetState => Self::SetState,
            RecordKind::PushState => Self::Push,
            RecordKind::PopState => Self::Pop,
            RecordKind::ResetState => Self::Reset,
            RecordKind::StartLink => Self::Link(Side::Start),
            RecordKind::EndLink => Self::Link(Side::End),
            RecordKind::NewEvent => Self::Instant,
            RecordKind::TraceFile => Self::TraceFile,
        }
    }
}

/// Where one kind of record has its fields. Places count tokens, and the id is at 0.
pub(super) struct Layout {
    pub record: Action,
    /// 0 for a field that it doesn't have.
    places: [u16; Field::COUNT],
    pub tokens: usize,
    /// How many tokens it takes to have all fields but the optional and the extra ones.
    pub needed: usize,
    pub extra: Option<LayoutId>,
    pub extra_places: Vec<(usize, FieldKind)>,
    /// The fields in which instr carries its model, which are no extra data.
    pub model_places: Vec<(String, usize)>,
}

impl Layout {
    #[inline]
    pub fn place(&self, field: Field) -> usize {
        self.places[field as usize].into()
    }
}

/// A block whose `%EndEventDef` is still to come.
struct Open {
    line: u64,
    /// `None` for an event that doesn't exist.
    known: Option<(Layout, RecordKind)>,
    index: usize,
    extra: Vec<FieldDef>,
}

#[derive(Default)]
pub(super) struct Header {
    ids: Names<usize>,
    /// `None` where the block is too broken to be used.
    layouts: Vec<Option<Layout>>,
    open: Option<Open>,
    /// Records with the same extra fields share their entry in the catalog.
    extras: FxHashMap<Vec<(String, u8)>, LayoutId>,
}

impl Header {
    pub fn has_started(&self) -> bool {
        !self.layouts.is_empty()
    }

    #[inline]
    pub fn is_open(&self) -> bool {
        self.open.is_some()
    }

    #[inline(always)]
    pub fn layout(&self, id: Token<'_>) -> Option<&Layout> {
        self.layouts[self.ids.get((), id)?].as_ref()
    }

    /// Takes the words that follow the `%` of a line.
    pub fn line(
        &mut self,
        words: &[Token<'_>],
        tracks: &mut Tracks<'_, '_>,
    ) -> Result<(), ReadError> {
        match (words.first().map(|word| word.bytes()), words) {
            (None, _) => {}
            (Some(b"EventDef"), [_, name, id, ..]) => {
                self.close_unended(tracks);
                self.start(*name, *id, &mut tracks.log);
            }
            (Some(b"EndEventDef"), _) if self.is_open() => self.close(tracks),
            (Some(name), _) if name != b"EventDef" && self.is_open() => {
                return self.field(words[0], words.get(1).copied(), &mut tracks.log);
            }
            (Some(word), _) => {
                self.close_unended(tracks);
                tracks.log.add(RepairKind::BrokenHeader, format_args!(
                    "{} is not in a block that starts with `%EventDef NAME ID`; the line is skipped",
                    Quoted(word)
                ));
            }
        }
        Ok(())
    }

    fn start(&mut self, name: Token<'_>, id: Token<'_>, log: &mut Log<'_>) {
        if self.ids.get((), id).is_some() {
            log.add(
                RepairKind::DefinedTwice,
                format_args!("the event id {}; the later block holds", Quoted(id)),
            );
        }
        if !id.bytes().iter().all(u8::is_ascii_digit) {
            log.remark("ViTE refuses event ids that are not numbers");
        }
        let kind = RecordKind::ALL.iter().find(|kind| kind.name().as_bytes() == name.bytes());
        let known = kind.map(|&kind| {
            let record = Action::of(kind);
            let (places, extra_places) = ([0; Field::COUNT], Vec::new());
            (
                Layout {
                    record,
                    places,
                    tokens: 1,
                    needed: 1,
                    extra: None,
                    extra_places,
                    model_places: Vec::new(),
                },
                kind,
            )
        });
        if known.is_none() {
            log.add(
                RepairKind::BrokenHeader,
                format_args!("Paje has no event {}; its records are skipped", Quoted(name)),
            );
        }
        let index = self.layouts.len();
        self.ids.insert((), id, index);
        self.layouts.push(None);
        self.open = Some(Open { line: log.line, known, index, extra: Vec::new() });
    }

    fn field(
        &mut self,
        name: Token<'_>,
        kind: Option<Token<'_>>,
        log: &mut Log<'_>,
    ) -> Result<(), ReadError> {
        let Some(Open { known: Some((layout, record)), extra, .. }) = &mut self.open else {
            return Ok(());
        };
        let (record, fields) = (*record, record.fields());
        log.check_encoding(name);
        let (place, name) = (layout.tokens, name.text());
        layout.tokens += 1;
        match place {
            20 => log.remark("pj_dump aborts on records with more than 19 fields"),
            _ if place > Limit::Fields.most() => return Err(log.past(Limit::Fields)),
            _ => {}
        }
        let kind = match kind.map(Token::bytes) {
            Some(b"int") => FieldKind::Integer,
            Some(b"double" | b"date") => FieldKind::Float,
            Some(b"string" | b"color" | b"hex") => FieldKind::Text,
            Some(b"float") => {
                log.remark("ViTE refuses the field type `float`");
                FieldKind::Float
            }
            _ => {
                log.add(
                    RepairKind::BrokenHeader,
                    format_args!("the field {} has no known type; it is text", Quoted(&name)),
                );
                FieldKind::Text
            }
        };
        let is_it = |field: &&Field| {
            // Some writers give the type of a state the name that only a definition once had.
            let is_named = field.names(record).contains(&name.as_str())
                || **field == Type && name == "EntityType" && fields.contains(&Time);
            is_named && layout.place(**field) == 0
        };
        let Some(&field) = fields.iter().find(is_it) else {
            if [WAIT_FIELD, CALLS_FIELD, SITE_FIELD].contains(&name.as_str())
                || layout.record == Action::DefineValue && name.starts_with("INSTR_")
            {
                layout.model_places.push((name, place));
                return Ok(());
            }
            layout.extra_places.push((place, kind));
            extra.push(FieldDef { name, kind });
            return Ok(());
        };
        if field.names(record)[0] != name {
            log.remark(match field == Type && fields.contains(&Time) {
                true => "pj_dump refuses `EntityType` in a record that has a time",
                false => "pj_dump only knows the old field names with `-n`",
            });
        }
        layout.places[field as usize] = place as u16;
        if field != Color {
            layout.needed = layout.tokens;
        }
        Ok(())
    }

    #[cold]
    pub fn close_unended(&mut self, tracks: &mut Tracks<'_, '_>) {
        if let Some(Open { line, .. }) = self.open {
            tracks.log.add(
                RepairKind::BrokenHeader,
                format_args!("the block of line {line} has no `%EndEventDef`; it ends here"),
            );
            self.close(tracks);
        }
    }

    fn close(&mut self, tracks: &mut Tracks<'_, '_>) {
        let Some(Open { line, known: Some((mut layout, record)), index, extra }) = self.open.take()
        else {
            return;
        };
        let fields = record.fields();
        let is_missing = |field: &&Field| !field.is_optional() && layout.place(**field) == 0;
        if let Some(missing) = fields.iter().find(is_missing) {
            let name = missing.names(record)[0];
            return tracks.log.add_at(
                line,
                RepairKind::BrokenHeader,
                format_args!("the block has no field `{name}`; its records are skipped"),
            );
        }
        if !extra.is_empty() && fields.contains(&Time) {
            let key = extra.iter().map(|field| (field.name.clone(), field.kind as u8)).collect();
            let definition = LayoutDef { name: "extra".into(), on_demand: true, fields: extra };
            let define = || tracks.catalog.layouts.push(definition);
            layout.extra = Some(*self.extras.entry(key).or_insert_with(define));
        }
        self.layouts[index] = Some(layout);
    }
}
