//! What the threads and handles of one tracer share.

use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU64};
use std::sync::{Arc, LazyLock, Mutex, Once};

use rustc_hash::FxHashMap;

use super::node::Node;
use super::{SimClock, Visibility, thread};
use crate::journal::{Entry, Head, Journal};
use crate::model::{
    CommunicatorDef, CommunicatorId, ContainerDef, ContainerId, Definition, IdVec, SiteDef, SiteId,
    Time, ValueId,
};
use crate::options::{Compute, Options};
use crate::os::counter::TickSource;
use crate::registry::Registry;
use crate::report::{Findings, ProblemKind};
use crate::sync::lock;

static ANY_RUNNING: AtomicBool = AtomicBool::new(false);
static RUNNING: Mutex<Vec<Arc<Session>>> = Mutex::new(Vec::new());
/// How many forks lie between the first process and this one.
static FORKS: AtomicU32 = AtomicU32::new(0);
/// By call site: calls without a container, on threads that started no tracer.
static UNCLAIMED: LazyLock<IdVec<SiteId, AtomicU64>> = LazyLock::new(counter_per_site);

/// Whether any tracer of this process is running. This is all that an idle call site costs.
#[inline(always)]
pub fn running() -> bool {
    !cfg!(feature = "off") && ANY_RUNNING.load(Relaxed)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SessionId(u32);

impl SessionId {
    pub const NONE: Self = Self(0);
}

#[derive(Clone, Debug)]
pub(crate) enum Clock {
    Real(TickSource),
    Simulated(SimClock),
}

/// What tells one communicator from the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct CommunicatorKey {
    pub id: u64,
    pub size: usize,
    pub ends: [usize; 2],
}

pub(crate) struct Session {
    pub(super) id: SessionId,
    pub journal: Journal,
    pub(super) clock: Clock,
    /// How the time between operations is measured, if a TI trace needs it.
    pub(super) compute: Compute,
    pub(super) internals: bool,
    visibility: Option<Visibility>,
    /// Whether a record needs nothing but the CPU's counter: no other clock, filter or pause.
    plain: AtomicBool,
    paused: AtomicBool,
    stopped: AtomicBool,
    forks: u32,
    tables: Mutex<Tables>,
    /// By call site: calls that found no container.
    strays: IdVec<SiteId, AtomicU64>,
    /// `UNCLAIMED` at the start, for as long as no other tracer has run beside this one.
    unclaimed_before: Mutex<Option<IdVec<SiteId, u64>>>,
    pub(super) ranks: Mutex<FxHashMap<usize, Arc<Node>>>,
}

/// The ids of what is defined while the program runs.
struct Tables {
    containers: u32,
    sites: u32,
    locations: FxHashMap<&'static Location<'static>, SiteId>,
    communicators: FxHashMap<CommunicatorKey, CommunicatorId>,
}

impl Session {
    /// Describes the registry in the journal, and starts recording.
    pub fn start(journal: Journal, clock: Clock, options: &Options, compute: Compute) -> Arc<Self> {
        static NEXT_ID: AtomicU32 = AtomicU32::new(1);
        static FORK_HANDLER: Once = Once::new();
        FORK_HANDLER.call_once(|| crate::os::on_fork_in_child(detach_child));

        let registry = Registry::get();
        let session = Arc::new(Self {
            id: SessionId(NEXT_ID.fetch_add(1, Relaxed)),
            journal,
            clock,
            compute,
            internals: options.internals,
            visibility: Visibility::new(&options.filter, registry),
            plain: AtomicBool::new(false),
            paused: AtomicBool::new(false),
            stopped: AtomicBool::new(!options.is_on()),
            forks: FORKS.load(Relaxed),
            tables: Mutex::new(Tables {
                containers: 1,
                sites: registry.catalog.sites.len() as u32,
                locations: FxHashMap::default(),
                communicators: FxHashMap::default(),
            }),
            strays: counter_per_site(),
            unclaimed_before: Mutex::new(None),
            ranks: Mutex::default(),
        });
        if !options.is_on() {
            return session;
        }
        session.describe(registry);
        session.set_paused(false);

        let mut running = lock(&RUNNING);
        running.retain(|other| other.is_recording());
        running.iter().for_each(|other| *lock(&other.unclaimed_before) = None);
        *lock(&session.unclaimed_before) =
            running.is_empty().then(|| UNCLAIMED.map(|count| count.load(Relaxed)));
        running.push(Arc::clone(&session));
        ANY_RUNNING.store(true, Relaxed);
        thread::with(|thread| thread.started(&session));
        session
    }

    fn describe(&self, registry: &Registry) {
        let catalog = &registry.catalog;
        let values = catalog.values.iter().map(|(id, value)| {
            let mut value = value.clone();
            value.hidden = self.visibility.as_ref().is_some_and(|shown| shown.hides_every_use(id));
            Definition::Value(value)
        });
        // The root type and the unknown site are in every catalog already.
        (catalog.types.iter().skip(1).map(|(_, kind)| Definition::Type(kind.clone())))
            .chain(values)
            .chain(catalog.sites.iter().skip(1).map(|(_, site)| Definition::Site(site.clone())))
            .chain(catalog.layouts.iter().map(|(_, layout)| Definition::Layout(layout.clone())))
            .for_each(|definition| self.define(definition));
        if let Clock::Simulated(_) = self.clock {
            self.journal.define(&Entry::Simulated);
        }
    }

    /// Stops recording and closes the journal. Returns its length, and what went wrong.
    pub fn stop(&self) -> (u64, Findings) {
        self.stopped.store(true, Relaxed);
        self.plain.store(false, Relaxed);
        let mut running = lock(&RUNNING);
        running.retain(|other| other.id != self.id);
        ANY_RUNNING.store(!running.is_empty(), Relaxed);
        let mut findings = self.stray_calls();
        drop(running);
        lock(&self.ranks).clear();
        thread::with(|thread| thread.forget(self.id));

        let end = match &self.clock {
            Clock::Simulated(clock) => Time::from_seconds(clock.now()),
            Clock::Real(_) => None,
        };
        self.journal.define(&Entry::End(end.unwrap_or(Time::ZERO)));
        let length = self.journal.close();
        if let Some((lost, error)) = self.journal.losses() {
            findings.add(ProblemKind::RecordsLost, SiteId::UNKNOWN, || {
                format!("the journal stopped growing, and {lost} records were lost: {error}")
            });
        }
        (length, findings)
    }

    fn stray_calls(&self) -> Findings {
        let mut findings = Findings::default();
        let mut add = |kind, site, count, what: &str| {
            if count > 0 {
                findings.add_many(kind, site, count, || format!("a call {what}, and was skipped"));
            }
        };
        let before = lock(&self.unclaimed_before);
        for (site, count) in self.strays.iter() {
            let what = "found no container of the type that its state is on";
            add(ProblemKind::NoContainer, site, count.load(Relaxed), what);
            let unclaimed =
                before.as_ref().map(|before| UNCLAIMED[site].load(Relaxed) - before[site]);
            let what = "was made on a thread that has no container";
            add(ProblemKind::UntracedThread, site, unclaimed.unwrap_or(0), what);
        }
        findings
    }

    pub(super) fn find(id: SessionId) -> Option<Arc<Self>> {
        // In a forked child the lock may be held for ever.
        running().then(|| lock(&RUNNING).iter().find(|session| session.id == id).cloned())?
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
        self.compute == Compute::CpuTime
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

    /// Counts a call that found no container, for the tracer that it concerns if that is known.
    pub(super) fn count_stray(session: Option<&Self>, site: SiteId) {
        let counts = session.map_or_else(|| &*UNCLAIMED, |session| &session.strays);
        counts.get(site).inspect(|count| _ = count.fetch_add(1, Relaxed));
    }

    fn define(&self, definition: Definition) {
        self.journal.define(&Entry::Definition(definition));
    }

    pub(super) fn define_container(&self, container: ContainerDef) -> ContainerId {
        let mut tables = lock(&self.tables);
        self.define(Definition::Container(container));
        tables.containers += 1;
        ContainerId(tables.containers - 1)
    }

    pub(super) fn site_at(&self, location: &'static Location<'static>) -> SiteId {
        let Tables { locations, sites, .. } = &mut *lock(&self.tables);
        *locations.entry(location).or_insert_with(|| {
            if *sites == Head::ID_LIMIT {
                return SiteId::UNKNOWN;
            }
            let (function, file, line) = ("".into(), location.file().into(), location.line());
            self.define(Definition::Site(SiteDef { function, file, line, operation: None }));
            *sites += 1;
            SiteId(*sites - 1)
        })
    }

    /// `describe` runs the user's code, so it is called with no lock held.
    pub(super) fn communicator(
        &self,
        key: CommunicatorKey,
        describe: impl FnOnce() -> CommunicatorDef,
    ) -> CommunicatorId {
        if let Some(&id) = lock(&self.tables).communicators.get(&key) {
            return id;
        }
        let communicator = describe();
        let known = &mut lock(&self.tables).communicators;
        let next = CommunicatorId(known.len() as u32 + 1);
        *known.entry(key).or_insert_with(|| {
            self.define(Definition::Communicator(communicator));
            next
        })
    }
}

fn counter_per_site() -> IdVec<SiteId, AtomicU64> {
    Registry::get().catalog.sites.map(|_| AtomicU64::new(0))
}

/// The child of a fork shares the parent's windows, and must not write to them.
extern "C" fn detach_child() {
    FORKS.fetch_add(1, Relaxed);
    ANY_RUNNING.store(false, Relaxed);
    thread::with(thread::Thread::abandon_window);
}
