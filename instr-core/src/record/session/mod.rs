//! What the threads and handles of one tracer share.

pub(super) mod allocator;
mod clock;
mod declarations;
mod problems;
mod reentrant;
pub(super) mod running;
mod strays;
pub(super) mod unreachable;
mod visibility;
mod watching;

use std::collections::BTreeSet;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};
use std::sync::{Arc, Mutex};

pub(crate) use clock::{Clock, SimTime};
pub use clock::{Seconds, SimClock};
pub(super) use declarations::CommunicatorKey;
pub(crate) use declarations::Wanted;
use declarations::{Declarations, Tables};
use instr_trace::journal::{Entry, Journal, Snapshot};
use instr_trace::model::{Color, Definition, Origin, SiteId, Time, TypeId, TypeKind, ValueId};
use instr_trace::options::CounterKind;
use instr_trace::options::{Compute, Options};
use instr_trace::os::counter::TickSource;
use instr_trace::report::{Findings, ProblemKind};
use instr_trace::sync::lock;
pub(super) use reentrant::ReentrantCalls;
pub use running::running;
pub(super) use strays::Strays;
use unreachable::OtherCopies;
use visibility::Visibility;
pub(super) use watching::any_watches_threads;
pub(crate) use watching::{ASKS_FOR_WAITS, choose_whether_to_watch};

use super::containers::Directory;
use super::thread;
use crate::built_in::Rank;
use crate::registry::{Registry, id_of};
use crate::session_id::SessionId;

pub(crate) struct Session {
    pub(super) id: SessionId,
    pub journal: Journal,
    pub(super) clock: Clock,
    /// How the time between operations is measured, if a TI trace needs it.
    pub(super) compute: Compute,
    #[cfg(feature = "__mpi")]
    pub(super) call_depth: usize,
    pub(super) internals: bool,
    /// Whether it records who wakes a future, and the polls of futures in any container. They take
    /// no simulated time, and a capture shows only what the program declares.
    pub(super) records_wakeups: bool,
    /// The performance counters, and their variables on ranks.
    pub(super) counters: Vec<(CounterKind, TypeId)>,
    visibility: Option<Visibility>,
    /// Whether it records every call: it runs, and has no filter and no pause.
    plain: AtomicBool,
    paused: AtomicBool,
    watches_threads: AtomicBool,
    records_waits: AtomicBool,
    stopped: AtomicBool,
    forks: u32,
    tables: Mutex<Tables>,
    /// `None` once the tracer is gone.
    directory: Mutex<Option<Directory>>,
    pub(super) strays: Strays,
    other_copies: OtherCopies,
    /// Whether threads that have no container get rows, for as long as no other tracer runs.
    adopts_threads: AtomicBool,
    pub(super) rows_given: AtomicU32,
    reentrant: ReentrantCalls,
    /// What went wrong in calls that leave no record.
    findings: Mutex<Findings>,
    /// The problems whose first case is in the journal already.
    journaled: Mutex<BTreeSet<(ProblemKind, SiteId)>>,
}

impl Session {
    /// Describes the registry in the journal, and starts recording.
    pub fn start(journal: Journal, clock: Clock, options: &Options, compute: Compute) -> Arc<Self> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);

        let registry = Registry::get();
        is_on(options).then(allocator::examine);
        // A capture, or a tracer of another thread, may be one test's among many that run at once.
        // A simulation's output must not depend on the order in which threads make their calls.
        let is_real_run = journal.store().path().is_some() && matches!(clock, Clock::Real(_));
        let adopts_threads = is_real_run && std::thread::current().name() == Some("main");
        let mut session = Self {
            id: SessionId(NEXT_ID.fetch_add(1, Relaxed)),
            journal,
            clock,
            compute,
            #[cfg(feature = "__mpi")]
            call_depth: options.call_depth.0,
            internals: options.internals,
            records_wakeups: is_real_run && options.waits == Some(true),
            counters: Vec::new(),
            visibility: Visibility::new(&options.filter, registry),
            plain: AtomicBool::new(false),
            paused: AtomicBool::new(false),
            watches_threads: AtomicBool::new(false),
            records_waits: AtomicBool::new(false),
            stopped: AtomicBool::new(!is_on(options)),
            forks: running::count_forks(),
            tables: Mutex::new(Tables::new(registry, options)),
            directory: Mutex::new(Some(Directory::default())),
            strays: Strays::new(),
            other_copies: OtherCopies::new(),
            adopts_threads: AtomicBool::new(adopts_threads),
            rows_given: AtomicU32::new(0),
            reentrant: ReentrantCalls::from_now_on(),
            findings: Mutex::default(),
            journaled: Mutex::default(),
        };
        if !is_on(options) {
            return Arc::new(session);
        }
        session.describe(registry);
        session.counters =
            options.counters.0.iter().filter_map(|&kind| session.declare_counter(kind)).collect();
        session.set_paused(false);

        let session = Arc::new(session);
        session
            .set_watching(options.waits == Some(true) && session.journal.store().path().is_some());
        running::add(&session);
        thread::with(|thread| thread.started(&session));
        session
    }

    /// The session of a tracer that is off, and gone.
    pub(super) fn inert() -> Arc<Self> {
        let (options, ticks) =
            (Options { enabled: false, ..Options::default() }, TickSource::OsClock);
        let session =
            Self::start(Journal::closed(), Clock::Real(ticks), &options, Compute::Declared);
        session.close_directory();
        session
    }

    fn declare_counter(&self, counter: CounterKind) -> Option<(CounterKind, TypeId)> {
        let (name, on) = (counter.name(), id_of::<Rank>());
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
        let mut values = registry.catalog.values.ids();
        for mut definition in registry.definitions() {
            if let Definition::Value(value) = &mut definition
                && let Some((id, shown)) = values.next().zip(self.visibility.as_ref())
            {
                value.on_demand |= shown.hides_every_use(id);
            }
            self.journal.define(&Entry::Definition(definition));
        }
        if let Clock::Simulated(_) = self.clock {
            self.journal.define(&Entry::Simulated);
        }
    }

    /// All that is recorded so far, and what went wrong. Recording goes on.
    pub fn snapshot(&self) -> (Snapshot, Findings) {
        self.note_the_time();
        // An annotated allocator must not record while this thread keeps all from sealing.
        (super::unrecorded(|| self.journal.snapshot()), self.findings())
    }

    /// Like `snapshot`, but makes no thread wait, and adds nothing to the journal's file.
    pub fn live_snapshot(&self) -> (Snapshot, Findings) {
        self.note_the_time();
        (super::unrecorded(|| self.journal.live_snapshot()), self.findings())
    }

    /// Like `snapshot`, but stops recording and closes the journal.
    pub fn stop(&self) -> (Snapshot, Findings) {
        self.set_watching(false);
        self.stopped.store(true, Relaxed);
        self.plain.store(false, Relaxed);
        // Another tracer may start right after, and its strays are not ours.
        let findings = running::remove(self.id, || self.findings());
        thread::with(|thread| thread.forget(self.id));
        if self.journal.store().path().is_some() {
            self.strays.print_if_shared();
        }
        self.write_findings(&findings);
        self.note_the_time();
        (self.journal.close(), findings)
    }

    /// Stops recording without a lock or an allocation, as a signal handler must. `None` if the
    /// journal is gone.
    pub fn freeze(&self) -> Option<Snapshot> {
        self.set_watching(false);
        self.stopped.store(true, Relaxed);
        self.plain.store(false, Relaxed);
        self.journal.freeze()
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
            Clock::Simulated(clock) => Time::from_program(clock.at_finish()),
            Clock::Real(_) => None,
        };
        self.journal.define(&Entry::End(end.unwrap_or(Time::ZERO)));
    }

    /// Whether this is a forked child's copy, which records, finishes and removes nothing.
    pub fn is_inherited(&self) -> bool {
        self.forks != running::forks()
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
        self.plain.store(self.visibility.is_none() && !paused && self.is_recording(), Relaxed);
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
}

/// Whether a tracer with these options records anything.
pub(crate) fn is_on(options: &Options) -> bool {
    options.enabled && running::CAN_RECORD
}
