//! The records that have a time.

use std::fmt;

use instr_trace::model::{Change, TypeId, TypeKind};
use rustc_hash::FxHashMap;

use super::definitions::{Definitions, kind_name};
use super::fields::Fields;
use super::header::{Action, Field};
use super::lines::Token;
use super::numbers;
use super::shortcuts::{Shortcut, Shortcuts};
use crate::input::MAX_TIME;
use crate::input::text::Quoted;
use crate::input::tracks::{Half, Side, TrackId, Tracks};
use crate::input::{ReadError, RepairKind};

/// What a record's `Type` and `Container` come to.
#[derive(Clone, Copy)]
struct Target {
    track: TrackId,
    id: TypeId,
    kind: TypeKind,
    /// Whether finding it took no repair.
    is_proper: bool,
}

pub(super) struct Records<'a, 'log> {
    pub tracks: Tracks<'a, 'log>,
    pub known: Definitions,
    /// Whether this is a last line without a line break.
    pub may_be_cut: bool,
    /// By the short aliases of type and container, if they need no repair.
    targets: FxHashMap<(u64, u64), Target>,
    shortcuts: Shortcuts,
    previous_time: f64,
}

impl<'a, 'log> Records<'a, 'log> {
    pub fn new(tracks: Tracks<'a, 'log>) -> Self {
        let (known, targets) = (Definitions::with_root(), FxHashMap::default());
        Self {
            tracks,
            known,
            may_be_cut: false,
            targets,
            shortcuts: Shortcuts::default(),
            previous_time: 0.0,
        }
    }

    /// To be called when an id or an alias changes its meaning.
    pub fn forget_lookups(&mut self) {
        (self.targets, self.shortcuts) = Default::default();
    }

    /// Takes the lines from `start` on for as long as they are known, and returns where they end.
    #[inline(never)]
    pub fn take_known(
        &mut self,
        block: &[u8],
        mut start: usize,
        end: usize,
    ) -> Result<usize, ReadError> {
        while start < end
            && let Some((shortcut, time, next)) = self.shortcuts.find(block, start)
        {
            (start, self.previous_time) = (next, time);
            let time = self.tracks.seconds(time);
            self.tracks.log.line += 1;
            match shortcut {
                Shortcut::Push(track, _) | Shortcut::Pop(track) if !self.tracks.accepts(track) => {}
                Shortcut::Push(track, value) => self.tracks.push(time, track, value, None)?,
                Shortcut::Pop(track) => self.tracks.pop(time, track, None)?,
            }
        }
        Ok(start)
    }

    #[inline(always)]
    fn learn(&mut self, fields: &Fields<'_>, target: Target, meaning: Shortcut) {
        let is_plain = fields.layout.extra.is_none() && fields.layout.place(Field::Time) == 1;
        if let Some(start) = fields.intact_at.filter(|_| is_plain && target.is_proper) {
            self.shortcuts.learn(fields.block, start, meaning);
        }
    }

    /// Reports why the record is of no use.
    #[cold]
    pub fn skip(&mut self, kind: RepairKind, why: impl fmt::Display) {
        let (kind, what) =
            if self.may_be_cut { (RepairKind::CutShort, "last line") } else { (kind, "record") };
        self.tracks.log.add(kind, format_args!("{why}; the {what} is skipped"));
    }

    #[inline(always)]
    pub fn take(&mut self, fields: &Fields<'_>) -> Result<(), ReadError> {
        let record = fields.layout.record;
        let kind = match record {
            Action::Push | Action::Pop | Action::SetState | Action::Reset => TypeKind::State,
            Action::Link(_) => TypeKind::Link,
            Action::Variable(_) => TypeKind::Variable,
            Action::Instant => TypeKind::Event,
            _ => return self.take_structure(fields),
        };
        let Some(target @ Target { track, id, .. }) = self.target(kind, fields) else {
            return Ok(());
        };
        let mut time = self.time(fields);
        match record {
            Action::Pop if !fields.layout.model_places.is_empty() => {
                let call = self.call_of(fields);
                fields.with_extra(|extra| self.tracks.pop_call(time, track, extra, call))
            }
            Action::Pop => {
                self.learn(fields, target, Shortcut::Pop(track));
                fields.with_extra(|extra| self.tracks.pop(time, track, extra))
            }
            Action::Push | Action::SetState => {
                let value = self.value(id, fields.get(Field::Value));
                if record == Action::SetState {
                    time = self.tracks.reset(time, track)?;
                } else {
                    self.learn(fields, target, Shortcut::Push(track, value));
                }
                fields.with_extra(|extra| self.tracks.push(time, track, value, extra))
            }
            Action::Link(side) => self.link(time, side, (track, id), fields),
            Action::Variable(change) => self.update(time, track, change, fields.get(Field::Value)),
            Action::Instant => {
                let value = self.value(id, fields.get(Field::Value));
                fields.with_extra(|extra| self.tracks.instant(time, track, value, extra))
            }
            _ => {
                self.tracks.log.remark("ViTE ignores ResetState");
                self.tracks.reset(time, track).map(drop)
            }
        }
    }

    /// Takes a record that belongs to no track.
    #[inline(never)]
    fn take_structure(&mut self, fields: &Fields<'_>) -> Result<(), ReadError> {
        match fields.layout.record {
            Action::DefineType(kind) => self.define_type(kind, fields)?,
            Action::DefineValue if !fields.layout.model_places.is_empty() => self.note(fields),
            Action::DefineValue => self.define_value(fields),
            Action::Create => {
                let time = self.time(fields);
                self.create(time, fields)?;
            }
            Action::Destroy => self.destroy(fields)?,
            _ => {
                let name = Quoted(fields.get(Field::Filename));
                self.tracks.log.add(
                    RepairKind::OtherFile,
                    format_args!("PajeTraceFile names {name}, which is not read"),
                );
            }
        }
        Ok(())
    }

    #[inline(always)]
    pub fn time(&mut self, fields: &Fields<'_>) -> f64 {
        let token = fields.get(Field::Time);
        let time = numbers::number(token).filter(|time| time.abs() <= MAX_TIME);
        // Adding zero turns -0.0 into 0.0.
        self.previous_time = time.unwrap_or_else(|| self.repair_time(token)) + 0.0;
        self.tracks.seconds(self.previous_time)
    }

    #[cold]
    fn repair_time(&mut self, token: Token<'_>) -> f64 {
        let time = numbers::with_decimal_comma(token.bytes()).filter(|time| time.abs() <= MAX_TIME);
        let (time, source) =
            time.map_or((self.previous_time, ", as in the record before"), |time| (time, ""));
        self.tracks.log.add(
            RepairKind::BadNumber,
            format_args!("{} is not a time; it is read as {time}{source}", Quoted(token)),
        );
        time
    }

    #[inline(always)]
    fn target(&mut self, kind: TypeKind, fields: &Fields<'_>) -> Option<Target> {
        let key = fields.get(Field::Type).packed().zip(fields.get(Field::Container).packed());
        let target = match key.and_then(|key| self.targets.get(&key)) {
            Some(&target) if target.kind == kind => target,
            _ => self.look_target_up(kind, fields, key)?,
        };
        self.tracks.accepts(target.track).then_some(target)
    }

    #[inline(never)]
    fn look_target_up(
        &mut self,
        kind: TypeKind,
        fields: &Fields<'_>,
        key: Option<(u64, u64)>,
    ) -> Option<Target> {
        let repairs = self.tracks.log.repairs.total();
        let container = self.container(fields.get(Field::Container))?;
        let type_token = fields.get(Field::Type);
        let id = self.find_type(type_token, Some(self.tracks.catalog.containers[container].kind));
        let Some(id) = id.filter(|&id| self.tracks.catalog.types[id].kind == kind) else {
            let detail = format!("there is no {} type {}", kind_name(kind), Quoted(type_token));
            self.skip(
                if id.is_some() { RepairKind::WrongType } else { RepairKind::Undefined },
                detail,
            );
            return None;
        };
        self.check_place(id, self.known.homes[id].parent, container);
        let is_proper = self.tracks.log.repairs.total() == repairs;
        let target = Target { track: self.tracks.track_of(container, id), id, kind, is_proper };
        if let Some(key) = key.filter(|_| is_proper) {
            self.targets.insert(key, target);
        }
        Some(target)
    }

    fn update(
        &mut self,
        time: f64,
        track: TrackId,
        change: Change,
        amount: Token<'_>,
    ) -> Result<(), ReadError> {
        if let Some(amount) = numbers::number(amount) {
            return self.tracks.update(time, track, change, amount);
        }
        let (cure, change, number) = match numbers::with_decimal_comma(amount.bytes()) {
            Some(number) => ("its comma is read as a point", change, number),
            None => ("the variable keeps its value", Change::Add, 0.0),
        };
        self.tracks
            .log
            .add(RepairKind::BadNumber, format_args!("{} is not a number; {cure}", Quoted(amount)));
        self.tracks.update(time, track, change, number)
    }

    #[inline(never)]
    fn link(
        &mut self,
        time: f64,
        side: Side,
        (track, kind): (TrackId, TypeId),
        fields: &Fields<'_>,
    ) -> Result<(), ReadError> {
        let Some(container) = self.container(fields.get(Field::Peer)) else { return Ok(()) };
        let definition = &self.tracks.catalog.types[kind];
        if let Some(wanted) = if side == Side::Start { definition.on } else { definition.to } {
            self.check_place(kind, wanted, container);
        }
        let (value, key) =
            (self.value(kind, fields.get(Field::Value)), fields.get(Field::Key).bytes());
        fields.with_extra(|extra| {
            self.tracks.link(time, track, Half { side, container, value, key, extra })
        })
    }
}
