//! Reads the records in order, and hands each to the part that knows what it means.

use std::io;
use std::iter::Peekable;
use std::vec;

use rustc_hash::FxHashSet;

use super::Sink;
use super::computing::Computing;
use super::lifetimes::{Milestone, milestones};
use super::states::{Beginning, Outlet, States};
use crate::journal::{Flag, Key, Kind, Manifest, Record, Timeline, extra_in, fields_in};
use crate::model::{Behavior, Change, ContainerId, Data, Event, SiteId, Time, TypeId, ValueId};
use crate::report::{Counts, Findings, ProblemKind};
use crate::resolve::{Resolved, Survey};

/// Sends all events to `sink`. The catalog gains the lanes.
pub(crate) fn order(
    timeline: &Timeline<'_>,
    survey: &Survey,
    resolved: Resolved,
    manifest: &mut Manifest,
    sink: &mut impl Sink,
    findings: &mut Findings,
) -> io::Result<Counts> {
    let (milestones, end) = milestones(&manifest.catalog, &survey.uses, manifest.end);
    let mut stream = Stream {
        milestones: milestones.into_iter().peekable(),
        survey,
        resolved,
        computing: Computing::new(manifest),
        states: States::new(&manifest.catalog),
        variables: FxHashSet::default(),
        out: Outlet {
            sink,
            catalog: &mut manifest.catalog,
            findings,
            counts: Counts::default(),
            now: Time::ZERO,
        },
    };
    timeline.for_each(|record| stream.record(record))?;
    stream.pass_milestones(|_| true)?;
    stream.out.now = stream.out.now.max(end);
    stream.pass_on_moves(None)?;
    Ok(stream.out.counts)
}

struct Stream<'a, S> {
    milestones: Peekable<vec::IntoIter<Milestone>>,
    survey: &'a Survey,
    resolved: Resolved,
    computing: Computing,
    states: States,
    /// The variables that have a value.
    variables: FxHashSet<(ContainerId, TypeId)>,
    out: Outlet<'a, S>,
}

impl<S: Sink> Stream<'_, S> {
    #[inline]
    fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        let Record { kind, head, time, context, .. } = *record;
        self.pass_milestones(|next| next.time < time || next.time == time && !next.is_end)?;
        self.move_to(time)?;
        self.pass_on_moves(Some(time))?;
        let (container, site) = (context.container, head.site());
        match kind {
            Kind::Enter => self.enter(record),
            Kind::Exit | Kind::ExitEmpty | Kind::ExitFailed => self.exit(record),
            Kind::PushState | Kind::SetState => {
                let (set, shown) = (kind == Kind::SetState, !head.has(Flag::Hidden));
                self.states.push(&mut self.out, container, (head.value(), site), set, shown)
            }
            Kind::PopState => self.states.pop(&mut self.out, container, head.type_id(), site),
            Kind::ResetState => self.states.reset(&mut self.out, container, head.type_id()),
            Kind::Event => self.out.emit(&Event::Instant { container, value: head.value() }),
            Kind::SetVariable => self.variable(record, Change::Set),
            Kind::AddVariable => self.variable(record, Change::Add),
            Kind::SubVariable => self.variable(record, Change::Sub),
            Kind::StartLink | Kind::EndLink => {
                let end = if kind == Kind::StartLink { Event::LinkStart } else { Event::LinkEnd };
                self.resolved.link()?.map_or(Ok(()), |arrow| self.out.emit(&end(arrow)))
            }
            Kind::Work => {
                self.resolved.work(record, self.out.catalog);
                Ok(())
            }
            Kind::Create | Kind::Destroy | Kind::Context | Kind::Entry => Ok(()),
        }
    }

    #[inline]
    fn pass_milestones(&mut self, is_due: impl Fn(&Milestone) -> bool) -> io::Result<()> {
        while self.milestones.peek().is_some_and(&is_due) {
            self.pass_milestone()?;
        }
        Ok(())
    }

    #[inline(never)]
    fn pass_milestone(&mut self) -> io::Result<()> {
        let Some(Milestone { time, is_end, container }) = self.milestones.next() else {
            return Ok(());
        };
        self.move_to(time)?;
        if is_end {
            return self.states.destroy(&mut self.out, container);
        }
        self.out.emit(&Event::Create(container))?;
        if !self.survey.uses[container].has_init {
            self.begin_gap(container);
        }
        Ok(())
    }

    #[inline]
    fn move_to(&mut self, time: Time) -> io::Result<()> {
        while self.computing.fills_gaps
            && time > self.out.now
            && let Some(rank) = self.computing.beginning.pop_first()
        {
            self.computing.shown.insert(rank);
            self.states.push(
                &mut self.out,
                rank,
                (self.computing.computing, SiteId::UNKNOWN),
                false,
                true,
            )?;
        }
        self.out.now = time;
        Ok(())
    }

    #[inline]
    fn pass_on_moves(&mut self, before: Option<Time>) -> io::Result<()> {
        let moves = self.resolved.moves_before(before, self.out.findings);
        moves.iter().try_for_each(|(rank, next)| self.out.emit(&Event::Move(*rank, next)))
    }

    /// Has `computing` shown from now on, if the rank is in no call and another is to come.
    fn begin_gap(&mut self, rank: ContainerId) {
        if self.computing.fills_gaps
            && self.out.now < self.survey.uses[rank].last_operation
            && !self.states.is_in(rank, self.computing.state_type)
        {
            self.computing.beginning.insert(rank);
        }
    }

    fn end_gap(&mut self, rank: ContainerId) -> io::Result<()> {
        self.computing.beginning.remove(&rank);
        if !self.computing.shown.remove(&rank) {
            return Ok(());
        }
        self.states.pop(&mut self.out, rank, self.computing.state_type, SiteId::UNKNOWN)
    }

    #[inline]
    fn behavior(&self, record: &Record<'_>) -> Option<Behavior> {
        Some(self.out.catalog.sites[record.head.site()].operation?.behavior)
    }

    #[inline]
    fn bounds_a_gap(&self, record: &Record<'_>) -> bool {
        self.computing.fills_gaps
            && self.out.catalog.values[record.head.value()].owner == self.computing.state_type
    }

    /// The states that the call shows, outermost first.
    fn shown_states(&self, record: &Record<'_>) -> [Option<ValueId>; 2] {
        match self.behavior(record) {
            _ if record.head.has(Flag::Hidden) => [None, None],
            Some(behavior) => self.computing.states(behavior, record.head.value()),
            None => [Some(record.head.value()), None],
        }
    }

    #[inline]
    fn enter(&mut self, record: &Record<'_>) -> io::Result<()> {
        let (context, site) = (record.context, record.head.site());
        if self.bounds_a_gap(record) {
            self.end_gap(context.container)?;
        }
        if record.payload.is_empty() && self.behavior(record).is_none() {
            let state = Beginning { value: record.head.value(), site, operation: None, data: None };
            return self.states.enter(&mut self.out, context, state);
        }
        let (mut operation, arrow) = self.resolved.enter(record, self.out.catalog)?;
        let extra = extra_in(record.payload, Key::Layout, Key::Data);
        let mut data = extra
            .as_ref()
            .and_then(|(layout, values)| Data::new(*layout, values, self.out.catalog));
        for value in self.shown_states(record).into_iter().flatten() {
            let state = Beginning { value, site, operation: operation.take(), data: data.take() };
            self.states.enter(&mut self.out, context, state)?;
        }
        arrow.map_or(Ok(()), |arrow| self.out.emit(&Event::LinkStart(arrow)))
    }

    #[inline]
    fn exit(&mut self, record: &Record<'_>) -> io::Result<()> {
        let (context, site) = (record.context, record.head.site());
        if record.payload.is_empty() && self.behavior(record).is_none() {
            self.states.exit(&mut self.out, context, (record.head.value(), site), None)?;
        } else {
            for arrow in self.resolved.exit(record, self.out.catalog)? {
                self.out.emit(&Event::LinkEnd(arrow))?;
            }
            let extra = extra_in(record.payload, Key::Layout, Key::Data);
            let data = extra
                .as_ref()
                .and_then(|(layout, values)| Data::new(*layout, values, self.out.catalog));
            let [own, added] = self.shown_states(record);
            for (value, data) in [(added, None), (own, data)] {
                value.map_or(Ok(()), |value| {
                    self.states.exit(&mut self.out, context, (value, site), data)
                })?;
            }
        }
        if self.bounds_a_gap(record) {
            self.begin_gap(context.container);
        }
        Ok(())
    }

    fn variable(&mut self, record: &Record<'_>, change: Change) -> io::Result<()> {
        let (container, variable) = (record.context.container, record.head.type_id());
        let amount =
            fields_in(record.payload).find_map(|field| field.value.float()).unwrap_or(f64::NAN);
        if !amount.is_finite() {
            self.out.findings.add(ProblemKind::NonFiniteValue, record.head.site(), || {
                format!(
                    "`{}` was given {amount}, which is left out",
                    self.out.catalog.types[variable].name
                )
            });
            return Ok(());
        }
        if self.variables.insert((container, variable)) && change != Change::Set {
            self.out.emit(&Event::Variable {
                container,
                variable,
                change: Change::Set,
                amount: 0.0,
            })?;
        }
        self.out.emit(&Event::Variable { container, variable, change, amount })
    }
}
