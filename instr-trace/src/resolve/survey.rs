//! What one pass over the records, in any order, tells about the containers.

use std::io;

use super::TaskSet;
use super::field_kinds::FieldKinds;
use crate::journal::{
    Batch, Flag, Key, Kind, Manifest, Nesting, Record, Visitor, WaitOutcome, WaitRecord, fields_in,
};
use crate::model::{
    Behavior, Catalog, ContainerId, IdVec, Operation, SiteId, TaskId, Time, ValueId, built_in,
};
use crate::report::{Findings, ProblemKind};

/// When a container was used.
#[derive(Clone, Copy)]
pub(crate) struct ContainerUse {
    pub first: Time,
    pub last: Time,
    pub destroyed: Option<Time>,
    /// When its last operation began.
    pub last_operation: Time,
    /// Whether it has an annotated Init.
    pub has_init: bool,
    /// Whether the journal says when its `run`s begin and end.
    pub has_runs: bool,
    /// A thread or a task that has an annotated call or a wait in it.
    pub task: Option<TaskId>,
    /// Whether there are several such.
    pub is_shared: bool,
    /// The last record that begins something.
    last_start: (Time, SiteId),
}

pub(crate) struct Survey {
    pub uses: IdVec<ContainerId, ContainerUse>,
    /// Whether there is any link end or operation.
    pub has_steps: bool,
    pub has_migrations: bool,
    /// The time from which a bounded journal has all records, if it has dropped any.
    pub kept_since: Option<Time>,
    /// Whether any thread or task waits.
    pub has_waits: bool,
    /// Whether there is a wake-up, or a wait that isn't simply shown as it was recorded.
    pub(super) needs_wake_pairing: bool,
    /// Whether the polls of any task are recorded.
    pub has_polls: bool,
    /// The spans that are entered more than once, and so count as tasks.
    pub resumed_spans: TaskSet,
    /// Which values are shown as states. It is only worked out if some function has namesakes.
    pub shown_values: Option<IdVec<ValueId, bool>>,
    /// Whether any state comes from a `scope!`.
    pub has_scopes: bool,
    pub field_kinds: FieldKinds,
    /// Whether the program has a `scope!`, and none has been seen yet.
    looks_for_scopes: bool,
    has_given_times: bool,
    findings: Findings,
}

/// Fills a survey in.
struct Surveyor<'a>(&'a mut Survey, &'a Catalog);

impl Visitor for Surveyor<'_> {
    #[inline(always)]
    fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        self.0.see(record, self.1);
        Ok(())
    }

    fn batch(&mut self, batch: Batch<'_>) -> io::Result<()> {
        if let Some(shown) = &mut self.0.shown_values {
            batch.transitions.iter().for_each(|transition| shown[transition.value] = true);
        }
        if self.0.looks_for_scopes {
            batch.transitions.iter().for_each(|it| self.0.see_site(it.site, self.1));
        }
        let last_start = batch.transitions.iter().rfind(|transition| !transition.is_end);
        let mut telling =
            [batch.transitions.first(), last_start, batch.transitions.last()].into_iter().flatten();
        telling.try_for_each(|transition| self.record(&batch.record(transition)))
    }
}

impl Survey {
    pub fn visitor<'a>(&'a mut self, catalog: &'a Catalog) -> impl Visitor {
        Surveyor(self, catalog)
    }

    pub fn new(catalog: &Catalog) -> Self {
        let unused = ContainerUse {
            first: Time::MAX,
            last: Time::ZERO,
            destroyed: None,
            last_operation: Time::ZERO,
            has_init: false,
            has_runs: false,
            task: None,
            is_shared: false,
            last_start: (Time::ZERO, SiteId::UNKNOWN),
        };
        let uses = catalog.containers.map(|_| unused);
        let has_namesakes = catalog.values.iter().any(|(_, value)| value.short_name.is_some());
        Self {
            uses,
            shown_values: has_namesakes.then(|| catalog.values.map(|_| false)),
            has_steps: false,
            has_migrations: false,
            kept_since: None,
            has_waits: false,
            needs_wake_pairing: false,
            has_polls: false,
            resumed_spans: TaskSet::default(),
            has_scopes: false,
            field_kinds: FieldKinds::new(catalog),
            looks_for_scopes: catalog.sites.iter().any(|(_, site)| site.is_scope),
            has_given_times: false,
            findings: Findings::default(),
        }
    }

    /// Makes room for what the catalog has gained. `None` if earlier records would be needed.
    pub fn extended_to(self, catalog: &Catalog) -> Option<Self> {
        let Self { mut uses, mut shown_values, field_kinds, looks_for_scopes, .. } =
            Self::new(catalog);
        if let Some(shown) = &mut shown_values {
            shown.take_over(self.shown_values?);
        }
        uses.take_over(self.uses);
        Some(Self {
            uses,
            shown_values,
            field_kinds: field_kinds.knowing(self.field_kinds),
            looks_for_scopes: looks_for_scopes && !self.has_scopes,
            ..self
        })
    }

    #[inline(always)]
    fn see_site(&mut self, site: SiteId, catalog: &Catalog) {
        if self.looks_for_scopes && catalog.sites[site].is_scope {
            (self.has_scopes, self.looks_for_scopes) = (true, false);
        }
    }

    #[inline(always)]
    fn see(&mut self, record: &Record<'_>, catalog: &Catalog) {
        let Record { kind, head, time, context, .. } = *record;
        self.see_site(head.site(), catalog);
        self.field_kinds.see(record.payload);
        let used = &mut self.uses[context.container];
        used.first = used.first.min(time);
        if !matches!(kind, Kind::Work | Kind::Checkpoint) {
            used.last = used.last.max(time);
        }
        if matches!(kind, Kind::Enter | Kind::BeginWait) {
            used.is_shared |= *used.task.get_or_insert(context.task_id) != context.task_id;
        }
        self.has_polls |= context.task_id.is_polled();
        match kind {
            Kind::BeginWait | Kind::EndWait | Kind::Wake => {
                self.has_waits |= kind == Kind::BeginWait;
                self.needs_wake_pairing = self.needs_wake_pairing || needs_wake_pairing(record);
            }
            Kind::PollBegins if !context.task_id.is_polled() => {
                self.has_polls = true;
                return self.resumed_spans.insert(context.task_id);
            }
            Kind::PollBegins | Kind::PollEnds => return,
            Kind::Destroy => {
                used.destroyed = Some(used.destroyed.map_or(time, |first| first.min(time)))
            }
            Kind::Work => {
                used.has_runs |= fields_in(record.payload).any(|it| it.key == Key::RunBegins)
            }
            Kind::Checkpoint => return self.kept_since = self.kept_since.max(Some(time)),
            Kind::Migrate => self.has_migrations = true,
            Kind::StartLink | Kind::EndLink => self.has_steps = true,
            Kind::Enter if head.nesting() != Nesting::NoOperation => {
                self.has_steps = true;
                used.last_operation = used.last_operation.max(time);
                let operation = catalog.sites[head.site()].operation;
                used.has_init |=
                    operation.is_some_and(|operation| operation.behavior == Behavior::Init);
            }
            Kind::Enter if !record.payload.is_empty() => {
                check_name(record, catalog, &mut self.findings)
            }
            _ => {}
        }
        if let Some(shown) = &mut self.shown_values
            && kind == Kind::Enter
            && !head.has(Flag::Hidden)
        {
            shown[head.value()] = true;
        }
        if time > used.last_start.0
            && !kind.is_exit()
            && !head.is_marker()
            && !kind.is_about_waits()
        {
            used.last_start = (time, head.site());
        }
        self.has_given_times |= head.has(Flag::Given);
        if head.has(Flag::Clamped) && kind != Kind::Work {
            self.note_clamped(head.site(), &catalog.containers[context.container].name, time);
        }
    }

    #[cold]
    fn note_clamped(&mut self, site: SiteId, name: &str, time: Time) {
        self.findings.add(ProblemKind::BackwardTime, site, || {
            let time = time.seconds();
            format!(
                "the time of `{name}` went back or was no finite number, and was held at {time}"
            )
        });
    }

    /// The time at which the trace ends.
    pub fn end(&self, manifest: &Manifest) -> Time {
        self.uses.iter().map(|(_, used)| used.last).fold(manifest.end, Time::max)
    }

    /// The time up to which a container is sure to exist, however long the trace is.
    pub(super) fn last_moment(&self, container: ContainerId, catalog: &Catalog) -> Time {
        let parent = |&id: &_| (id != ContainerId::ROOT).then(|| catalog.containers[id].parent);
        let mut ancestors = std::iter::successors(Some(container), parent);
        match ancestors.any(|id| self.uses[id].destroyed.is_some()) {
            true => self.uses[container].last,
            false => Time::MAX,
        }
    }

    pub fn findings(&self, manifest: &Manifest) -> Findings {
        let mut findings = self.findings.clone();
        let row_type = manifest.catalog.built_in_type(built_in::THREAD);
        for (id, used) in self.uses.iter() {
            let (time, site) = used.last_start;
            // A thread's row ends with the thread, though a task that began there may go on.
            let is_row = Some(manifest.catalog.containers[id].kind) == row_type;
            if !is_row && used.destroyed.is_some_and(|destroyed| destroyed < time) {
                findings.add(ProblemKind::DestroyedContainer, site, || {
                    let name = &manifest.catalog.containers[id].name;
                    format!("`{name}` was used after `destroy`, so it lives until that use")
                });
            }
        }
        if let Some(since) = self.kept_since {
            findings.add(ProblemKind::KeptStretch, SiteId::UNKNOWN, || {
                format!(
                    "the journal has all records from {:.6} s on. Of the time before, it has the \
                     states that were still open, and the last calls of quiet threads",
                    since.seconds()
                )
            });
        }
        if self.has_given_times && !manifest.simulated && !manifest.is_combined {
            findings.add(ProblemKind::MixedClocks, SiteId::UNKNOWN, || {
                "some times come from the program, and the others from the real clock".into()
            });
        }
        findings
    }
}

#[inline(never)]
fn needs_wake_pairing(record: &Record<'_>) -> bool {
    match WaitRecord::decode(record) {
        Some(WaitRecord::Begin { object: None, .. }) => record.head.has(Flag::Hidden),
        Some(WaitRecord::End { outcome }) => outcome == WaitOutcome::Skipped,
        _ => true,
    }
}

/// Notes a call that is no operation, though its name is like that of one.
#[inline(never)]
fn check_name(call: &Record<'_>, catalog: &Catalog, findings: &mut Findings) {
    if fields_in(call.payload).any(|field| field.key == Key::LeftOut) {
        findings.add(ProblemKind::UnknownOperation, call.head.site(), || {
            let name = &catalog.values[call.head.value()].name;
            let hint = Operation::resembling(name)
                .map(|meant| format!("; it looks like `op = \"{}\"`", meant.name))
                .unwrap_or_default();
            format!("`{name}` is no operation of instr, so it has no arrow and no TI line{hint}")
        });
    }
}
