//! What the threads and handles of one tracer share.

use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex, MutexGuard, Once};

use super::declarations::{Declarations, Tables, Wanted};
use super::directory::Directory;
use super::strays::Strays;
use super::{SimTime, Visibility, thread};
use crate::built_in::Rank;
use crate::journal::{Entry, Journal, Snapshot};
use crate::model::{Color, Definition, Origin, SiteId, Time, TypeId, TypeKind, ValueId};
use crate::options::{Compute, Options};
use crate::os::counter::TickSource;
use crate::os::perf::CounterKind;
use crate::registry::{Described, Registry};
use crate::report::{Findings, ProblemKind};
use crate::sync::lock;

static ANY_RUNNING: AtomicBool = AtomicBool::new(false);
/// How many forks lie between the first process and this one.
static FORKS: AtomicU32 = AtomicU32::new(0);

/// The tracers that run. A forked child has a list of its own, since a thread that didn't come along
/// may hold the lock of its parent's.
fn running_sessions() -> MutexGuard<'static, Vec<Arc<Session>>> {
    static BY_FORKS: [Mutex<Vec<Arc<Session>>>; 8] = [const { Mutex::new(Vec::new()) }; 8];
    lock(&BY_FORKS[FORKS.load(Relaxed) as usize % BY_FORKS.len()])
}

/// Whether any tracer of this process is running. This is all that an idle call site costs.
#[inline(always)]
pub fn running() -> bool {
    !cfg!(feature = "off") && ANY_RUNNING.load(Relaxed)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SessionId(pub(super) u32);

impl SessionId {
    pub const NONE: Self = Self(0);
}

#[derive(Clone, Debug)]
pub(crate) enum Clock {
    Real(TickSource),
    Simulated(SimTime),
}

pub(crate) struct Session {
    pub(super) id: SessionId,
    pub journal: Journal,
    pub(super) clock: Clock,
    /// How the time between operations is measured, if a TI trace needs it.
    pub(super) compute: Compute,
    pub(super) internals: bool,
    /// The performance counters, and their variables on ranks.
    pub(super) counters: Vec<(CounterKind, TypeId)>,
    visibility: Option<Visibility>,
    /// Whether a record needs nothing but the CPU's counter: no other clock, filter or pause.
    plain: AtomicBool,
    paused: AtomicBool,
    stopped: AtomicBool,
    forks: u32,
    tables: Mutex<Tables>,
    /// `None` once the tracer is gone.
    directory: Mutex<Option<Directory>>,
    pub(super) strays: Strays,
    /// What went wrong in calls that leave no record.
    findings: Mutex<Findings>,
}

impl Session {
    /// Describes the registry in the journal, and starts recording.
    pub fn start(journal: Journal, clock: Clock, options: &Options, compute: Compute) -> Arc<Self> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        static FORK_HANDLER: Once = Once::new();
        FORK_HANDLER.call_once(|| crate::os::on_fork_in_child(detach_child));

        let registry = Registry::get();
        let mut session = Self {
            id: SessionId(NEXT_ID.fetch_add(1, Relaxed)),
            journal,
            clock,
            compute,
            internals: options.internals,
            counters: Vec::new(),
            visibility: Visibility::new(&options.filter, registry),
            plain: AtomicBool::new(false),
            paused: AtomicBool::new(false),
            stopped: AtomicBool::new(!options.is_on()),
            forks: FORKS.load(Relaxed),
            tables: Mutex::new(Tables::new(registry)),
            directory: Mutex::new(Some(Directory::default())),
            strays: Strays::new(),
            findings: Mutex::default(),
        };
        if !options.is_on() {
            return Arc::new(session);
        }
        session.describe(registry);
        session.counters =
            options.counters.0.iter().filter_map(|&kind| session.declare_counter(kind)).collect();
        session.set_paused(false);

        let (session, mut running) = (Arc::new(session), running_sessions());
        running.retain(|other| other.is_recording());
        running.iter().for_each(|other| other.strays.set_alone(false));
        session.strays.set_alone(running.is_empty());
        running.push(Arc::clone(&session));
        ANY_RUNNING.store(true, Relaxed);
        thread::with(|thread| thread.started(&session));
        session
    }

    fn declare_counter(&self, counter: CounterKind) -> Option<(CounterKind, TypeId)> {
        let (name, on) = (counter.name(), Rank::info().id());
        let wanted = Wanted {
            kind: TypeKind::Variable,
            name,
            on,
            color: Color::for_name(name),
            origin: Origin::RunTime,
        };
        Some((counter, self.declare(|declared| declared.trace_type(wanted))??))
    }

    fn describe(&self, registry: &Registry) {
        let catalog = &registry.catalog;
        let values = catalog.values.iter().map(|(id, value)| {
            let mut value = value.clone();
            value.on_demand |=
                self.visibility.as_ref().is_some_and(|shown| shown.hides_every_use(id));
            Definition::Value(value)
        });
        // The root type and the unknown site are in every catalog already.
        (catalog.types.iter().skip(1).map(|(_, kind)| Definition::Type(kind.clone())))
            .chain(values)
            .chain(catalog.sites.iter().skip(1).map(|(_, site)| Definition::Site(site.clone())))
            .chain(catalog.layouts.iter().map(|(_, layout)| Definition::Layout(layout.clone())))
            .for_each(|definition| self.journal.define(&Entry::Definition(definition)));
        if let Clock::Simulated(_) = self.clock {
            self.journal.define(&Entry::Simulated);
        }
    }

    /// All that is recorded so far, and what went wrong. Recording goes on.
    pub fn snapshot(&self) -> (Snapshot, Findings) {
        self.note_the_time();
        // An annotated allocator must not record while this thread keeps all from sealing.
        let snapshot = thread::with(|_| self.journal.snapshot());
        (snapshot.unwrap_or_else(|| self.journal.snapshot()), self.findings())
    }

    /// Like `snapshot`, but stops recording and closes the journal.
    pub fn stop(&self) -> (Snapshot, Findings) {
        self.stopped.store(true, Relaxed);
        self.plain.store(false, Relaxed);
        let mut running = running_sessions();
        running.retain(|other| other.id != self.id);
        ANY_RUNNING.store(!running.is_empty(), Relaxed);
        // Another tracer may start once the lock is free, and its strays are not ours.
        let findings = self.findings();
        drop(running);
        thread::with(|thread| thread.forget(self.id));
        for (kind, site, count, description) in findings.iter() {
            let description = description.into();
            self.journal.define(&Entry::Finding { kind, site, count, description });
        }
        self.note_the_time();
        (self.journal.close(), findings)
    }

    pub fn discard_journal(&self) {
        if !self.is_inherited() {
            self.journal.remove();
        }
    }

    /// Lets go of the containers, which hold on to this session.
    pub fn close_directory(&self) {
        if !self.is_inherited() {
            let _dropped_unlocked = lock(&self.directory).take();
        }
    }

    fn note_the_time(&self) {
        let end = match &self.clock {
            Clock::Simulated(clock) => Time::from_seconds(clock.at_finish()),
            Clock::Real(_) => None,
        };
        self.journal.define(&Entry::End(end.unwrap_or(Time::ZERO)));
    }

    fn findings(&self) -> Findings {
        let mut findings = lock(&self.findings).clone();
        self.strays.add_to(&mut findings);
        if let Some((lost, error)) = self.journal.losses() {
            findings.add(ProblemKind::RecordsLost, SiteId::UNKNOWN, || {
                format!("the journal stopped growing, and {lost} records were lost: {error}")
            });
        }
        findings
    }

    pub(super) fn find(id: SessionId) -> Option<Arc<Self>> {
        running().then(|| running_sessions().iter().find(|session| session.id == id).cloned())?
    }

    /// Whether this is a forked child's copy, which records, finishes and removes nothing.
    pub fn is_inherited(&self) -> bool {
        self.forks != FORKS.load(Relaxed)
    }

    pub fn is_recording(&self) -> bool {
        !self.stopped.load(Relaxed) && !self.is_inherited()
    }

    #[inline]
    pub(super) fn is_plain(&self) -> bool {
        self.plain.load(Relaxed)
    }

    /// Whether something is measured at the entry and exit of operations.
    #[inline]
    pub(super) fn samples_operations(&self) -> bool {
        self.compute == Compute::CpuTime || !self.counters.is_empty()
    }

    pub fn set_paused(&self, paused: bool) {
        let _in_turn = lock(&self.tables);
        self.paused.store(paused, Relaxed);
        let on_counter = matches!(self.clock, Clock::Real(TickSource::Counter));
        self.plain.store(
            on_counter && self.visibility.is_none() && !paused && self.is_recording(),
            Relaxed,
        );
    }

    /// Whether a pause or the filter hides `value` at an annotated site, or on a handle.
    pub(super) fn hides(&self, site: Option<SiteId>, value: ValueId) -> bool {
        self.paused.load(Relaxed)
            || self.visibility.as_ref().is_some_and(|visibility| !visibility.shows(site, value))
    }

    pub(super) fn is_paused(&self) -> bool {
        self.paused.load(Relaxed)
    }

    /// The filter's verdict on a state that is named at run time, at `path`.
    pub(super) fn shows_name(&self, name: &str, path: &str) -> bool {
        self.visibility.as_ref().is_none_or(|visibility| visibility.shows_name(name, path))
    }

    /// Declares things, also while tracing is off. `None` in a forked child, which takes no lock.
    pub fn declare<R>(&self, work: impl FnOnce(&mut Declarations<'_>) -> R) -> Option<R> {
        let journal = self.is_recording().then_some(&self.journal);
        (!self.is_inherited())
            .then(|| work(&mut Declarations { tables: lock(&self.tables), journal }))
    }

    /// `None` in a forked child, and once the tracer is gone.
    pub fn directory<R>(&self, work: impl FnOnce(&mut Directory) -> R) -> Option<R> {
        (!self.is_inherited()).then(|| lock(&self.directory).as_mut().map(work))?
    }

    /// Reports a problem of the call on a handle that leads here.
    #[cold]
    #[track_caller]
    pub fn report(&self, kind: ProblemKind, describe: impl FnOnce() -> String) {
        let location = Location::caller();
        if let Some(site) = self.declare(|declared| declared.site_at(location)) {
            lock(&self.findings).add(kind, site, describe);
        }
    }

    /// Reports a problem that has no call site.
    pub fn report_unplaced(&self, kind: ProblemKind, describe: impl FnOnce() -> String) {
        lock(&self.findings).add(kind, SiteId::UNKNOWN, describe);
    }

    /// Whether something of the tracer `owner` may be used here. If not, that is reported.
    #[track_caller]
    pub(super) fn accepts(&self, owner: SessionId) -> bool {
        if owner != self.id {
            self.report(ProblemKind::ForeignHandle, || {
                "a call was given something of another tracer, which is left out".into()
            });
        }
        owner == self.id
    }
}

/// The child of a fork shares the parent's windows, and must not write to them.
extern "C" fn detach_child() {
    FORKS.fetch_add(1, Relaxed);
    ANY_RUNNING.store(false, Relaxed);
    thread::with(thread::Thread::abandon_window);
}
