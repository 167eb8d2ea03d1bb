//! Plays the pieces as events to the writer of a timeline: Paje, Perfetto or Chrome's JSON.

use std::cmp::Reverse;
use std::io;

use instr_trace::formats::conversion::TraceWriter;
use instr_trace::model::{
    Arrow, CallEnd, Catalog, Change, Dependency, Event, FieldValue, LinkRecords, Note, Time,
    WaitKind,
};

use super::extra::Extra;
use super::gather::Gathered;
use super::lifetimes::Turn;
use super::piece::{Edge, Piece, Shape};
use crate::input::{MAX_TIME, Reading};

/// Writes one of instr-trace's formats, and returns warnings about what had to change.
pub(super) fn write(
    gathered: Gathered,
    reading: &Reading,
    mut output: TraceWriter<'_>,
) -> io::Result<Vec<String>> {
    let shifted = play(gathered, reading, &mut |time, event| output.event(time, event))?;
    let report = output.finish()?;
    let changes = report.problems().iter().chain(report.notes()).map(ToString::to_string);
    Ok(shifted.into_iter().chain(changes).collect())
}

type Output<'a> = &'a mut dyn FnMut(Time, &Event<'_>) -> io::Result<()>;

/// Returns a warning if the times had to be shifted.
pub(super) fn play(
    Gathered { pieces, lifetimes, .. }: Gathered,
    Reading { catalog, omissions, stuck, measured, overheads, end, kept_since, .. }: &Reading,
    output: Output<'_>,
) -> io::Result<Option<String>> {
    let shift = (-lifetimes.start()).max(0.0);
    let mut player = Player { output, catalog, shift };
    kept_since.iter().try_for_each(|&since| player.note(&Note::KeptSince(since)))?;
    for (value, &role) in catalog.roles.iter() {
        player.note(&Note::Role(value, role))?;
    }
    let mut turns = lifetimes.turns().into_iter().peekable();
    pieces.drain(|edge, piece| {
        let now = piece.times[edge as usize];
        let is_due = |&(time, turn): &(f64, Turn)| {
            time < now || time == now && matches!(turn, Turn::Create(_))
        };
        while let Some(turn) = turns.next_if(is_due) {
            player.turn(turn)?;
        }
        player.piece(edge, piece)
    })?;
    turns.try_for_each(|turn| player.turn(turn))?;
    // A part of a trace lacks what the whole does, but only its end has the calls that were stuck.
    let stuck = stuck.iter().filter(|_| lifetimes.end() >= *end).cloned().map(Note::Stuck);
    omissions
        .iter()
        .cloned()
        .map(Note::Omission)
        .chain(stuck)
        .chain(measured.iter().copied().map(Note::Measured))
        .chain(overheads.iter().copied().map(Note::Overhead))
        .try_for_each(|it| player.note(&it))?;
    Ok((shift > 0.0).then(|| format!("times are negative, so {shift} is added to all")))
}

struct Player<'a> {
    output: Output<'a>,
    catalog: &'a Catalog,
    /// What keeps times from being negative.
    shift: f64,
}

impl Player<'_> {
    fn time(&self, seconds: f64) -> Time {
        Time::from_seconds((seconds + self.shift).min(MAX_TIME)).unwrap_or_default()
    }

    fn event(&mut self, time: Time, event: &Event<'_>) -> io::Result<()> {
        (self.output)(time, event)
    }

    fn note(&mut self, note: &Note) -> io::Result<()> {
        self.event(Time::ZERO, &Event::Note(note))
    }

    fn turn(&mut self, (time, turn): (f64, Turn)) -> io::Result<()> {
        let event = match turn {
            Turn::Create(container) => Event::Create(container),
            Turn::Destroy(Reverse(container)) => Event::Destroy(container),
        };
        self.event(self.time(time), &event)
    }

    fn piece(&mut self, edge: Edge, piece: Piece<'_>) -> io::Result<()> {
        let Piece { container, times, shape, extras } = piece;
        let (times, mut extra) =
            (times.map(|time| self.time(time)), Extra::unpack(extras[edge as usize]));
        if self.shift > 0.0
            && let Some(FieldValue::Double(posted)) = extra.field("Posted", self.catalog)
        {
            *posted += self.shift;
        }
        let (data, now) = (extra.data(), times[edge as usize]);
        match shape {
            Shape::State { value, .. } if edge == Edge::Start => self
                .event(now, &Event::Push { container, value, set: false, operation: None, data }),
            Shape::State { value, calls, wait, site, .. } => {
                let dependency = wait.map(|wait| {
                    let [since, until] = wait.times.map(|time| self.time(time));
                    Dependency { kind: WaitKind::ALL[wait.kind], cause: wait.cause, since, until }
                });
                let call = CallEnd { value, entered: times[0], calls, dependency };
                let call = (calls != 1 || wait.is_some()).then_some(&call);
                let state_type = self.catalog.values[value].owner;
                self.event(now, &Event::Pop { container, state_type, site, data, call })
            }
            Shape::Instant { value } => self.event(now, &Event::Instant { container, value, data }),
            Shape::Variable { variable, value, starts_from_zero } => {
                let mut change = |change, value| {
                    self.event(
                        now,
                        &Event::Variable { container, variable, change, amount: value, value },
                    )
                };
                match starts_from_zero {
                    true => change(Change::Set, 0.0).and_then(|()| change(Change::Add, value)),
                    false => change(Change::Set, value),
                }
            }
            Shape::Link { value, to, owner, number, bytes, key } => {
                let arrow = Arrow {
                    value,
                    from: container,
                    to,
                    number,
                    key: None,
                    times,
                    volume: bytes,
                    message: None,
                };
                // A writer looks at the data of the end that it is given.
                let records =
                    LinkRecords { owner, key: Some(key), data: [data; 2], positions: [0; 2] };
                let end = if edge == Edge::Start { Event::LinkStart } else { Event::LinkEnd };
                self.event(now, &end(&arrow, Some(&records)))
            }
        }
    }
}
