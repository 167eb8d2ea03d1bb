//! Plays the pieces as events to one of instr-core's formats: Paje or Perfetto.

use std::cmp::Reverse;
use std::io;

use instr_trace::formats::foreign::{Foreign, ForeignOutput};
use instr_trace::model::{Arrow, Catalog, Change, Event, FieldValue, SiteId, Time};

use super::extra::Extra;
use super::gather::Gathered;
use super::lifetimes::Turn;
use super::piece::{Edge, Piece, Shape};
use crate::input::MAX_TIME;

/// Returns warnings about what had to change.
pub(super) fn write(
    Gathered { pieces, lifetimes, .. }: Gathered,
    catalog: &Catalog,
    output: ForeignOutput<'_>,
) -> io::Result<Vec<String>> {
    let shift = (-lifetimes.start()).max(0.0);
    let mut player = Player { output, catalog, shift };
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
    let report = player.output.finish()?;
    let shifted = (shift > 0.0).then(|| format!("times are negative, so {shift} is added to all"));
    let changes = report.problems().iter().chain(report.notes()).map(ToString::to_string);
    Ok(shifted.into_iter().chain(changes).collect())
}

struct Player<'a> {
    output: ForeignOutput<'a>,
    catalog: &'a Catalog,
    /// What keeps times from being negative.
    shift: f64,
}

impl Player<'_> {
    fn time(&self, seconds: f64) -> Time {
        Time::from_seconds((seconds + self.shift).min(MAX_TIME)).unwrap_or_default()
    }

    fn turn(&mut self, (time, turn): (f64, Turn)) -> io::Result<()> {
        let event = match turn {
            Turn::Create(container) => Event::Create(container),
            Turn::Destroy(Reverse(container)) => Event::Destroy(container),
        };
        self.output.event(self.time(time), &event, Foreign::default())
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
        let data = extra.data();
        let mut foreign = Foreign { data, ..Foreign::default() };
        let event = match shape {
            Shape::State { value, .. } if edge == Edge::Start => {
                Event::Push { container, value, set: false, operation: None, data }
            }
            Shape::State { value, .. } => {
                let state_type = self.catalog.values[value].owner;
                Event::Pop { container, state_type, site: SiteId::UNKNOWN, data }
            }
            Shape::Instant { value } => Event::Instant { container, value },
            Shape::Variable { variable, value } => {
                Event::Variable { container, variable, change: Change::Set, amount: value, value }
            }
            Shape::Link { value, to, owner, id, key } => {
                (foreign.owner, foreign.key) = (owner, key);
                let volume = extras.iter().find_map(|extra| self.size_in(extra));
                let (from, number) = (container, id.0);
                let arrow = Arrow { value, from, to, number, times, volume, message: None };
                if edge == Edge::Start { Event::LinkStart(arrow) } else { Event::LinkEnd(arrow) }
            }
        };
        self.output.event(times[edge as usize], &event, foreign)
    }

    fn size_in(&self, extra: &[u8]) -> Option<u64> {
        match *Extra::unpack(extra).field("Size", self.catalog)? {
            FieldValue::Unsigned(bytes) => Some(bytes),
            FieldValue::Double(bytes) if bytes >= 0.0 => Some(bytes as u64),
            FieldValue::Text(bytes) => bytes.parse().ok(),
            _ => None,
        }
    }
}
