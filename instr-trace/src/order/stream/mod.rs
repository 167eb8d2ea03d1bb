//! Reads the records in order, and hands each to the part that knows what it means.

mod calls;
mod jobs;
mod notes;
mod resume;
mod tasks;
mod waits;

use std::io;
use std::iter::Peekable;
use std::vec;

use super::Sink;
use super::computing::Computing;
use super::idle::IdleGaps;
use super::lifetimes::{Milestone, Span, milestones};
use super::outlet::Outlet;
use super::overlaps::{self, Overlaps};
use super::placement::{Placement, Relocation};
use super::selection::Selection;
use super::states::{Beginning, Ending, States};
use super::tasks::Tasks;
use super::thread_rows::ThreadRows;
use super::variables::Variables;
use crate::journal::{
    Batch, Context, Flag, Key, Kind, Manifest, Record, Timeline, Visitor, extra_in, fields_in,
};
use crate::model::{Arrow, Change, ContainerId, Data, Event, LinkRecords, SiteId, Time, built_in};
use crate::report::{Counts, Findings};
use crate::resolve::{ContainerUse, Resolved, Survey};
use jobs::Jobs;
use notes::Notes;
pub(crate) use resume::Resumable;
use waits::Waits;

/// Sends all events to `sink`. The catalog gains the lanes, and the namesakes of what migrates.
pub(crate) fn order(
    timeline: &Timeline<'_>,
    survey: &Survey,
    resolved: Resolved,
    manifest: &mut Manifest,
    sink: &mut dyn Sink,
    findings: &mut Findings,
) -> io::Result<Counts> {
    let overlaps = match survey.has_scopes {
        true => overlaps::find(timeline, &manifest.catalog)?,
        false => Overlaps::default(),
    };
    let mut stream = start(timeline, (survey, resolved, overlaps), manifest, sink, findings)?;
    stream.note_beginning()?;
    timeline.visit(&mut stream)?;
    stream.finish()
}

fn start<'a>(
    timeline: &Timeline<'_>,
    (survey, mut resolved, overlaps): (&'a Survey, Resolved, Overlaps),
    manifest: &'a mut Manifest,
    sink: &'a mut dyn Sink,
    findings: &'a mut Findings,
) -> io::Result<Stream<'a>> {
    let (placement, spans) = match survey.has_migrations {
        true => Placement::plan(timeline, &mut manifest.catalog)?,
        false => {
            let span = |used: &ContainerUse| Span {
                first: used.first,
                last: used.last,
                is_destroyed: used.destroyed.is_some(),
            };
            (Placement::default(), survey.uses.map(span))
        }
    };
    let (milestones, end) = milestones(&manifest.catalog, spans, manifest.end);
    let lane_type = manifest.catalog.built_in_type(built_in::LANE).unwrap_or_default();
    let selection = Selection::apply(&manifest.options, &mut manifest.catalog, lane_type);
    Ok(Stream {
        milestones: milestones.into_iter().peekable(),
        end,
        survey,
        idle: IdleGaps::new(manifest, survey, resolved.has_blocking_calls()),
        notes: Notes::new(manifest),
        waits: Waits::new(resolved.wakes.take(), &manifest.catalog),
        jobs: Jobs::new(overlaps),
        resolved,
        computing: Computing::new(manifest),
        states: States::new(&manifest.catalog, lane_type),
        tasks: Tasks::new(manifest, survey),
        thread_rows: ThreadRows::default(),
        variables: Variables::default(),
        placement,
        migrations: 0,
        quiet_until: Time::ZERO,
        out: Outlet {
            sink,
            catalog: &mut manifest.catalog,
            findings,
            counts: Counts::default(),
            now: Time::ZERO,
            selection,
        },
    })
}

struct Stream<'a> {
    milestones: Peekable<vec::IntoIter<Milestone>>,
    /// When the trace ends.
    end: Time,
    survey: &'a Survey,
    resolved: Resolved,
    idle: IdleGaps,
    notes: Notes,
    waits: Waits,
    jobs: Jobs,
    computing: Computing,
    states: States,
    /// `None` if the journal has no polls.
    tasks: Option<Tasks>,
    thread_rows: ThreadRows,
    variables: Variables,
    placement: Placement,
    /// How many there have been.
    migrations: u64,
    /// Before this time, a record has no effect but its own.
    quiet_until: Time,
    out: Outlet<'a>,
}

impl Visitor for Stream<'_> {
    fn batch(&mut self, batch: Batch<'_>) -> io::Result<()> {
        let mut rest = batch;
        while let Some(last) = rest.transitions.last() {
            if last.time < self.quiet_until && self.out.selection.is_none() {
                let is_simple = |context| {
                    self.tasks.as_ref().is_none_or(|tasks| !tasks.concerns(context))
                        && self.thread_rows.of(context).is_none()
                };
                self.states.take_nested(&mut self.out, &mut rest, is_simple)?;
            }
            let Some(next) = rest.transitions.split_off_first() else { break };
            self.record(&batch.record(next))?;
        }
        Ok(())
    }

    /// Most records are the entries and exits of plain states, with nothing else due.
    #[inline(always)]
    fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        let Record { kind, head, time, context, payload } = *record;
        let (value, site) = (head.value(), head.site());
        if time < self.quiet_until && self.is_plain(record) {
            self.out.now = time;
            if kind == Kind::Enter {
                let state = Beginning { value, site, operation: None, data: None };
                return self.begin_call(context, state);
            } else if kind == Kind::Exit {
                return self.end_call(context, (value, site), Ending::default());
            }
        }
        self.any_record(&Record { kind, head, time, context, payload })
    }
}

impl Stream<'_> {
    /// Ends all that is open after the last record.
    fn finish(&mut self) -> io::Result<Counts> {
        let uses = &self.survey.uses;
        self.out.sink.end_of_records(&|id| uses.get(id).is_some_and(|it| it.destroyed.is_some()));
        self.pass_milestones(|_| true)?;
        self.out.now = self.out.now.max(self.end);
        self.tasks.iter_mut().try_for_each(|it| it.finish(&mut self.states, &mut self.out))?;
        self.pass_on_moves(None)?;
        self.note_ending()?;
        Ok(self.out.counts)
    }

    #[inline(never)]
    fn any_record(&mut self, record: &Record<'_>) -> io::Result<()> {
        let Record { kind, time, context, .. } = *record;
        self.pass_milestones(|next| next.time < time || next.time == time && !next.is_end)?;
        if !(self.computing.fills_gaps
            || self.survey.has_migrations
            || self.resolved.replays()
            || !self.jobs.all_guards_nest()
            || self.idle.is_active())
        {
            self.quiet_until = self.milestones.peek().map_or(Time::MAX, |next| next.time);
        }
        self.move_to(time)?;
        if self.resolved.replays() {
            self.pass_on_moves(Some(time))?;
        }
        let container = self.placement.current(context.container);
        self.idle.see(record, || {
            self.states.depth(container) > usize::from(self.computing.shown.contains(&container))
        });
        let is_job = self.is_job(record);
        match kind {
            Kind::Enter if !is_job => self.enter(record, Context { container, ..context }),
            _ if kind.is_exit() && !is_job => self.exit(record, Context { container, ..context }),
            _ => self.other_record(record, container, is_job),
        }
    }

    /// Takes a record that is no entry or exit of a call, or is that of a job.
    #[inline(never)]
    fn other_record(
        &mut self,
        record: &Record<'_>,
        container: ContainerId,
        is_job: bool,
    ) -> io::Result<()> {
        let (Record { kind, head, context, .. }, site) = (*record, record.head.site());
        let extra = extra_in(record.payload, Key::Layout, Key::Data);
        let data = extra
            .as_ref()
            .and_then(|(layout, values)| Data::new(*layout, values, self.out.catalog));
        match kind {
            Kind::Enter | Kind::Exit | Kind::ExitEmpty | Kind::ExitFailed => {
                self.job(record, container, data)
            }
            _ if is_job => self.job(record, container, data),
            Kind::PushState | Kind::SetState => {
                let (set, shown) = (kind == Kind::SetState, !head.has(Flag::Hidden));
                let state = Beginning { value: head.value(), site, operation: None, data };
                self.states.push(&mut self.out, container, state, set, shown)
            }
            Kind::PopState => self.states.pop(
                &mut self.out,
                container,
                head.type_id(),
                site,
                Ending { data, call: None },
            ),
            Kind::ResetState => self.states.reset(&mut self.out, container, head.type_id()),
            Kind::Event => self.out.emit(&Event::Instant { container, value: head.value(), data }),
            Kind::SetVariable => {
                self.variables.change(&mut self.out, container, record, Change::Set)
            }
            Kind::AddVariable => {
                self.variables.change(&mut self.out, container, record, Change::Add)
            }
            Kind::SubVariable => {
                self.variables.change(&mut self.out, container, record, Change::Sub)
            }
            Kind::BeginWait | Kind::EndWait | Kind::Wake => {
                self.wait(record, Context { container, ..context })
            }
            Kind::PollBegins | Kind::PollEnds => self.poll(record),
            Kind::StartLink | Kind::EndLink => self.link(record, data),
            Kind::Migrate => self.migrate(record),
            // The start of a `run` may have the time of another rank, if the program then sets the clock.
            Kind::Work if fields_in(record.payload).any(|it| it.key == Key::RunBegins) => Ok(()),
            Kind::Work => {
                self.notes.read_overhead(record, container);
                self.resolved.work(record, self.out.catalog);
                Ok(())
            }
            Kind::Create if fields_in(record.payload).any(|it| it.key == Key::Part) => {
                let rank = self.out.catalog.containers[container].parent;
                self.thread_rows.add(rank, context.task_id, container);
                Ok(())
            }
            Kind::Create | Kind::Destroy | Kind::Context | Kind::Epoch | Kind::Checkpoint => Ok(()),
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
            self.variables.forget(container);
            self.tasks.iter_mut().try_for_each(|tasks| tasks.leave(&mut self.out, container))?;
            return self.states.destroy(&mut self.out, container);
        }
        self.out.emit(&Event::Create(container))?;
        if self.survey.uses.get(container).is_some_and(|used| !used.has_init) {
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
            let (value, site) = (self.computing.computing, SiteId::UNKNOWN);
            let state = Beginning { value, site, operation: None, data: None };
            self.states.push(&mut self.out, rank, state, false, true)?;
        }
        self.out.now = time;
        Ok(())
    }

    fn pass_on_moves(&mut self, before: Option<Time>) -> io::Result<()> {
        let moves = self.resolved.moves_before(before, self.out.findings);
        moves.iter().try_for_each(|(rank, next)| self.out.emit(&Event::Replay(*rank, next)))
    }

    fn link(&mut self, record: &Record<'_>, data: Option<Data<'_>>) -> io::Result<()> {
        let Some(&arrow) = self.resolved.link()? else { return Ok(()) };
        let volume = fields_in(record.payload)
            .find(|field| field.key == Key::Bytes)
            .and_then(|field| field.value.unsigned());
        let (from, to) = (
            self.placement.at(arrow.from, arrow.times[0]),
            self.placement.at(arrow.to, arrow.times[1]),
        );
        let end = if record.kind == Kind::StartLink { Event::LinkStart } else { Event::LinkEnd };
        let records = data.map(|data| LinkRecords {
            owner: ContainerId::ROOT,
            key: None,
            data: [Some(data); 2],
            positions: [0; 2],
        });
        self.out.emit(&end(&Arrow { from, to, volume, ..arrow }, records.as_ref()))
    }

    fn migrate(&mut self, record: &Record<'_>) -> io::Result<()> {
        let relocations = self.placement.migrate();
        for &Relocation { from, to, .. } in &relocations {
            self.states.carry(&mut self.out, from, to)?;
            self.variables.carry(&mut self.out, from, to)?;
        }
        let Some(&Relocation { from, to, .. }) =
            relocations.first().filter(|_| !record.head.has(Flag::Hidden))
        else {
            return Ok(());
        };
        self.migrations += 1;
        let (value, times) = (record.head.value(), [record.time; 2]);
        let arrow = Arrow {
            value,
            from,
            to,
            number: self.migrations,
            key: None,
            times,
            volume: None,
            message: None,
        };
        self.out.emit(&Event::LinkStart(&arrow, None))?;
        self.out.emit(&Event::LinkEnd(&arrow, None))
    }
}
