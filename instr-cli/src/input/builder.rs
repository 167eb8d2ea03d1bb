//! Feeds [`Tracks`] from a format that has no definitions, and names a type, a value or a field
//! wherever it uses one: Chrome's JSON and Perfetto.

use std::borrow::Cow;
use std::fmt::Write;

use instr_trace::formats::model_fields::{
    CREATED_FIELD, DESTROYED_FIELD, KEY_FIELD, POSTED_FIELD, TIME_FIELD, TYPE_FIELD,
};
use instr_trace::formats::paje::model::{self, CALLS_FIELD, ParsedNote, SITE_FIELD, WAIT_FIELD};
use instr_trace::model::{
    Change, Color, ContainerDef, ContainerId, Data, FieldDef, FieldKind, FieldValue, IdVec,
    LayoutDef, LayoutId, Origin, TypeDef, TypeId, TypeKind, ValueDef, ValueId, built_in,
};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::dialect::rank_named;
use super::tracks::{Ending, Half, Side, TrackId, Tracks};
use super::{Limit, MAX_TIME, ReadError, Reading};

/// The named values of a record, among them those that carry instr's model.
pub(super) type Arguments<'a> = [(&'a str, FieldValue<'a>)];

/// The arguments that say something about a state or a link, and are no extra data.
const MODEL_FIELDS: [&str; 4] = [WAIT_FIELD, CALLS_FIELD, SITE_FIELD, KEY_FIELD];

/// When and where something happens. The time is in the file's seconds.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub time: f64,
    pub container: ContainerId,
}

pub(super) struct Builder<'a, 'log> {
    pub tracks: Tracks<'a, 'log>,
    types: FxHashMap<TypeKind, FxHashMap<String, TypeId>>,
    values: IdVec<TypeId, FxHashMap<String, ValueId>>,
    /// By the names and the kinds of their fields, as one text.
    layouts: FxHashMap<String, LayoutId>,
    layout_key: String,
    /// The containers by the numbers that the model's fields give them.
    aliases: FxHashMap<String, ContainerId>,
}

/// The text of the first argument with this name.
pub(super) fn text_of<'a>(arguments: &Arguments<'a>, name: &str) -> Option<&'a str> {
    match arguments.iter().find(|argument| argument.0 == name)? {
        (_, FieldValue::Text(text)) => Some(text),
        _ => None,
    }
}

fn time_of(arguments: &Arguments<'_>) -> Option<f64> {
    text_of(arguments, TIME_FIELD)?.parse().ok().filter(|time: &f64| time.abs() <= MAX_TIME)
}

impl<'a, 'log> Builder<'a, 'log> {
    pub fn new(tracks: Tracks<'a, 'log>) -> Self {
        let aliases = FxHashMap::from_iter([(ContainerId::ROOT.0.to_string(), ContainerId::ROOT)]);
        let (types, values, layouts, layout_key) = Default::default();
        Self { tracks, types, values, layouts, layout_key, aliases }
    }

    pub fn type_named(&mut self, kind: TypeKind, name: &str) -> TypeId {
        let known = self.types.entry(kind).or_default();
        known.get(name).copied().unwrap_or_else(|| {
            let (color, origin) = (Color::for_name(name), Origin::RunTime);
            let new = TypeDef { kind, name: name.into(), on: None, to: None, color, origin };
            *known.entry(name.into()).or_insert(self.tracks.catalog.types.push(new))
        })
    }

    pub fn value_named(&mut self, kind: TypeKind, type_name: &str, name: &str) -> ValueId {
        let owner = self.type_named(kind, type_name);
        let known = self.values.grow_to(owner);
        known.get(name).copied().unwrap_or_else(|| {
            let color = Color::for_name(name);
            let new =
                ValueDef { owner, name: name.into(), short_name: None, color, on_demand: true };
            *known.entry(name.into()).or_insert(self.tracks.catalog.values.push(new))
        })
    }

    /// The container that the model's fields give this number.
    pub fn aliased(&self, alias: &str) -> Option<ContainerId> {
        self.aliases.get(alias).copied()
    }

    /// Creates a container inside that of `place`.
    pub fn create(
        &mut self,
        Place { time, container: parent }: Place,
        type_name: &str,
        name: &str,
    ) -> Result<ContainerId, ReadError> {
        let parent = if self.tracks.is_alive(parent) { parent } else { ContainerId::ROOT };
        let kind = self.type_named(TypeKind::Container, type_name);
        let definition = ContainerDef { kind, parent, name: name.into(), rank: rank_named(name) };
        let container = self.tracks.catalog.containers.push(definition);
        self.tracks.create(self.tracks.seconds(time), container)?;
        Ok(container)
    }

    /// Creates a container of instr's own. An older Perfetto file doesn't state its type.
    pub fn create_as_stated(
        &mut self,
        place: Place,
        name: &str,
        arguments: &Arguments<'_>,
    ) -> Result<ContainerId, ReadError> {
        let likely_type = if rank_named(name).is_some() { built_in::RANK } else { "CONTAINER" };
        let type_name = text_of(arguments, TYPE_FIELD).unwrap_or(likely_type);
        let place = Place { time: time_of(arguments).unwrap_or(place.time), ..place };
        let container = self.create(place, type_name, name)?;
        self.aliases.extend(text_of(arguments, CREATED_FIELD).map(|it| (it.into(), container)));
        Ok(container)
    }

    pub fn destroy(&mut self, Place { time, container }: Place) -> Result<(), ReadError> {
        self.tracks.destroy(self.tracks.seconds(time), container)
    }

    /// Takes a destruction, a call site or a note. One of a later release is skipped.
    pub fn statement(&mut self, arguments: &Arguments<'_>) -> Result<(), ReadError> {
        let destroyed = text_of(arguments, DESTROYED_FIELD).and_then(|alias| self.aliased(alias));
        if let Some((container, time)) = destroyed.zip(time_of(arguments)) {
            return self.destroy(Place { time, container });
        }
        let field = |name: &str| text_of(arguments, name).map(Cow::from);
        match model::parse_note(field, |alias| self.aliased(alias)) {
            Some(ParsedNote::Role { state_type, state, role }) => {
                self.tracks.state_role(state_type, state, role);
            }
            Some(ParsedNote::Site(number, site)) => _ = self.tracks.define_site(number, site),
            Some(ParsedNote::Other(note)) => self.tracks.note(note),
            None => {}
        }
        Ok(())
    }

    /// Calls `take` with the time in seconds, the track and the extra data, unless the container is
    /// destroyed.
    fn record(
        &mut self,
        (place, kind): (Place, TypeId),
        arguments: &Arguments<'_>,
        take: impl FnOnce(&mut Tracks<'_, '_>, f64, TrackId, Option<Data<'_>>) -> Result<(), ReadError>,
    ) -> Result<(), ReadError> {
        let track = self.tracks.track_of(place.container, kind);
        if !self.tracks.accepts(track) {
            return Ok(());
        }
        let extra = arguments.iter().filter(|(name, _)| !MODEL_FIELDS.contains(name));
        let extra = extra.map(|&argument| match argument {
            (POSTED_FIELD, FieldValue::Text(text)) => {
                ("Posted", text.parse().map_or(FieldValue::None, FieldValue::Double))
            }
            _ => argument,
        });
        let (names, values): (SmallVec<[_; 8]>, SmallVec<[_; 8]>) =
            extra.take(Limit::Fields.most()).unzip();
        let data = (!names.is_empty())
            .then(|| Data { layout: self.layout(&names, &values), values: &values });
        let time = self.tracks.seconds(place.time);
        take(&mut self.tracks, time, track, data)
    }

    fn layout(&mut self, names: &[&str], values: &[FieldValue<'_>]) -> LayoutId {
        let kinds = values.iter().map(|value| match value {
            FieldValue::Signed(_) | FieldValue::Unsigned(_) => FieldKind::Integer,
            FieldValue::Single(_) | FieldValue::Double(_) => FieldKind::Float,
            _ => FieldKind::Text,
        });
        let fields = names.iter().zip(kinds);
        self.layout_key.clear();
        for (name, kind) in fields.clone() {
            _ = write!(self.layout_key, "{}{}:{name}", kind as u8, name.len());
        }
        self.layouts.get(&self.layout_key).copied().unwrap_or_else(|| {
            let fields = fields.map(|(&name, kind)| FieldDef { name: name.into(), kind }).collect();
            let new = LayoutDef { name: "arguments".into(), on_demand: true, fields };
            let id = self.tracks.catalog.layouts.push(new);
            *self.layouts.entry(self.layout_key.clone()).or_insert(id)
        })
    }

    fn owner(&self, value: ValueId) -> TypeId {
        self.tracks.catalog.values[value].owner
    }

    pub fn push(
        &mut self,
        place: Place,
        state: ValueId,
        arguments: &Arguments<'_>,
    ) -> Result<(), ReadError> {
        self.record((place, self.owner(state)), arguments, |tracks, time, track, data| {
            tracks.push(time, track, state, data)
        })
    }

    pub fn pop(
        &mut self,
        place: Place,
        state_type: TypeId,
        arguments: &Arguments<'_>,
    ) -> Result<(), ReadError> {
        let field = |name| text_of(arguments, name);
        let calls = field(CALLS_FIELD).and_then(|text| text.parse().ok());
        let ending = Ending {
            calls: calls.filter(|&calls| calls > 0).unwrap_or(1),
            dependency: field(WAIT_FIELD)
                .and_then(|text| model::parse_wait(text, |alias| self.aliased(alias))),
            site: field(SITE_FIELD).and_then(|text| self.tracks.site_numbered(text.parse().ok()?)),
        };
        self.record((place, state_type), arguments, |tracks, time, track, data| {
            tracks.pop_call(time, track, data, ending)
        })
    }

    pub fn instant(
        &mut self,
        place: Place,
        value: ValueId,
        arguments: &Arguments<'_>,
    ) -> Result<(), ReadError> {
        self.record((place, self.owner(value)), arguments, |tracks, time, track, data| {
            tracks.instant(time, track, value, data)
        })
    }

    pub fn set(&mut self, place: Place, variable: &str, value: f64) -> Result<(), ReadError> {
        let variable = self.type_named(TypeKind::Variable, variable);
        self.record((place, variable), &[], |tracks, time, track, _| {
            tracks.update(time, track, Change::Set, value)
        })
    }

    /// Takes an end of the link that has this `id`, unless its arguments give it a key.
    pub fn link(
        &mut self,
        place: Place,
        (side, value, id): (Side, ValueId, &str),
        arguments: &Arguments<'_>,
    ) -> Result<(), ReadError> {
        let key = text_of(arguments, KEY_FIELD).unwrap_or(id).as_bytes();
        let owner = Place { container: ContainerId::ROOT, ..place };
        self.record((owner, self.owner(value)), arguments, |tracks, time, track, extra| {
            tracks.link(time, track, Half { side, container: place.container, value, key, extra })
        })
    }

    /// Fails if nothing could be read.
    pub fn finish(self) -> Result<Reading, ReadError> {
        if !self.tracks.is_empty() {
            return self.tracks.finish();
        }
        let fault = self.tracks.log.repairs.iter().next();
        Err(ReadError::NoEvents(fault.map(ToString::to_string)))
    }
}
