//! A call of a real MPI library, as `instr-mpi` records it.
//!
//! It is an outermost operation wherever it is made: an annotated one around it keeps just its state.

use instr_trace::journal::{Context, Flag, Head, Kind, Nesting, Payload, Stamp};
use instr_trace::model::{Caller, CodeAddress, SiteDef, SiteId};
use instr_trace::os::counter::TickSource;

use crate::built_in::Rank;
use crate::mpi::Communicator;
use crate::record::containers::{Node, When};
use crate::record::session::CommunicatorKey;
use crate::record::thread::{self, Enclosing, ExplainPause, OverheadSample, Thread};
use crate::record::{Container, Fields, Outcome};
use crate::registry::{Registry, Site};

/// An MPI call that is under way on this thread. It must be ended.
#[must_use]
pub struct RealCall<'a> {
    rank: &'a Node,
    context: Context,
    /// The head of its entry record.
    head: Head,
    began: Stamp,
    /// The same instant on the real clock.
    began_ticks: u64,
    annotated: Option<Enclosing>,
}

/// When a part of a call takes place.
#[derive(Clone, Copy, PartialEq)]
pub enum PartSpan {
    /// It takes no time, at the call's beginning.
    Start,
    /// It lasts from the call's beginning until now. No other part may follow it.
    WholeCall,
}

impl<'a> RealCall<'a> {
    /// Whether a call that began now would be recorded.
    pub fn would_be_recorded(rank: &Container<Rank>) -> bool {
        thread::with_polls(|thread| is_recorded(thread, &rank.handle.node)).unwrap_or(false)
    }

    /// Has `explain` say what the pauses of the rank's main thread amount to.
    pub fn explain_pauses_with(explain: ExplainPause) {
        thread::EXPLAIN_PAUSE.get_or_init(|| explain);
    }

    /// Takes the times of the wrapper around this thread's last call, to learn the tracer's cost.
    pub fn add_overhead_sample(rank: &Container<Rank>, sample: OverheadSample) {
        let rank = &rank.handle.node;
        if rank.session.is_recording() {
            thread::with_polls(|thread| thread.add_overhead_sample(rank, sample));
        }
    }

    /// Says that no new call will name this communicator.
    pub fn free_communicator(rank: &Container<Rank>, communicator: &dyn Communicator) {
        let key = CommunicatorKey::of(communicator);
        rank.handle.session().declare(|declared| declared.free_communicator(key));
    }

    /// How many of the program's stack frames make up a call's place.
    pub fn call_depth(rank: &Container<Rank>) -> usize {
        rank.handle.session().call_depth
    }

    /// Declares the site of the calls to `function` that have these return `addresses`.
    pub fn site_called_from(
        rank: &Container<Rank>,
        function: &'static Site,
        addresses: Vec<CodeAddress>,
    ) -> &'static Site {
        let registered = Registry::get().catalog.sites[function.id()].clone();
        let new = SiteDef { caller: Caller::Addresses(addresses), ..registered };
        match rank.handle.session().declare(|declared| declared.define_site(new)) {
            None | Some(SiteId::UNKNOWN) => function,
            Some(id) => Box::leak(Box::new(function.with_id(id))),
        }
    }

    /// Begins a call, whose fields come at its end. Returns `None` if the tracer doesn't record, and
    /// inside another such call: libraries build some of their functions from the others.
    #[inline]
    pub fn begin(rank: &'a Container<Rank>, site: &Site) -> Option<Self> {
        Self::begin_with(rank, site, |_| ())
    }

    /// Like `begin`, for a call whose entry has fields. They say what a call that never returns
    /// was waiting for, and those of its end are added to them.
    #[inline]
    pub fn begin_with(
        rank: &'a Container<Rank>,
        site: &Site,
        describe: impl FnOnce(&mut Fields),
    ) -> Option<Self> {
        let rank = &rank.handle.node;
        let mut fields = Fields::new(rank.session.id);
        describe(&mut fields);
        let payload = &mut fields.payload;
        thread::with_polls(
            #[inline(always)]
            |thread| {
                if !is_recorded(thread, rank) {
                    return None;
                }
                thread.work_for(rank);
                let began = instant(rank);
                thread.begin_call(&rank.session, payload, began);
                thread.leave_ended_scopes();
                add_counters(thread, rank);
                thread.put_spent(&rank.session, payload);
                let call = Self::new(thread, rank, site, began);
                thread.write_stamped(rank, call.context, call.head, call.began, payload.bytes());
                Some(call)
            },
        )?
    }

    /// Like `begin`, for a call that returns at once, and may [find nothing](Outcome::Empty). A run
    /// of those that do is one state.
    pub fn begin_poll(rank: &'a Container<Rank>, site: &Site) -> Option<Self> {
        let rank = &rank.handle.node;
        let begin = |thread: &mut Thread| {
            thread.work_for(rank);
            let began = instant(rank);
            thread.begin_poll(&rank.session, began.1);
            thread.real.is_in_poll = true;
            Self::new(thread, rank, site, began)
        };
        thread::with_polls(|thread| is_recorded(thread, rank).then(|| begin(thread)))?
    }

    #[inline(always)]
    fn new(
        thread: &mut Thread,
        rank: &'a Node,
        site: &Site,
        (began, began_ticks): (Stamp, u64),
    ) -> Self {
        let own = Enclosing { rank: (rank.session.id, rank.id), nesting: Nesting::InsideOther };
        let annotated = thread.task.operation.replace(own);
        thread.real.is_in_call = true;
        thread.real.has_superseded = annotated.is_some();
        let (context, head) = (thread.context(rank.id), entry_head(rank, site));
        Self { rank, context, head, began, began_ticks, annotated }
    }

    /// The empty fields for `end` or `add_part`.
    #[inline]
    pub fn fields(&self) -> Fields {
        Fields::new(self.rank.session.id)
    }

    /// Records an operation that this call has started. It takes no time, at the call's beginning.
    pub fn add_part(&self, site: &Site, fields: &Fields) {
        self.write_part(entry_head(self.rank, site), self.began, fields);
    }

    /// Records an operation that this call amounts to, and that has no state and no arrow.
    pub fn add_hidden_part(&self, site: &Site, fields: &Fields, span: PartSpan) {
        let ended = if span == PartSpan::Start { self.began } else { now(self.rank) };
        self.write_part(entry_head(self.rank, site).with(Flag::Hidden, true), ended, fields);
    }

    fn write_part(&self, entry: Head, ended: Stamp, fields: &Fields) {
        let (exit, Self { rank, context, began, .. }) = (entry.with_kind(Kind::Exit), self);
        thread::with(|thread| {
            thread.write_stamped(rank, *context, entry, *began, &[]);
            thread.write_stamped(rank, *context, exit, ended, fields.payload.bytes());
        });
    }

    /// Ends the call.
    #[inline]
    pub fn end(self, outcome: Outcome, fields: &Fields) {
        let (ended, ended_ticks) = instant(self.rank);
        let ticks = [self.began_ticks, ended_ticks];
        thread::with_polls(|thread| {
            let is_poll = std::mem::take(&mut thread.real.is_in_poll);
            if is_poll && outcome == Outcome::Empty {
                let times = [self.began, ended];
                thread.add_failed_poll(self.rank, self.context, self.head, times, ticks);
            } else {
                if is_poll {
                    self.write_entry_of_poll(thread);
                }
                let head = self.head.with_kind(outcome.exit_kind());
                thread.write_stamped(self.rank, self.context, head, ended, fields.payload.bytes());
                thread.end_call(&self.rank.session, ticks);
                add_counters(thread, self.rank);
            }
            thread.task.operation = self.annotated;
            thread.real.is_in_call = false;
        });
    }

    /// A poll's entry is only written once it has succeeded.
    fn write_entry_of_poll(&self, thread: &mut Thread) {
        thread.end_polls_at(Some(self.began));
        let mut payload = Payload::default();
        thread.put_spent(&self.rank.session, &mut payload);
        thread.write_stamped(self.rank, self.context, self.head, self.began, payload.bytes());
    }
}

#[inline(always)]
fn is_recorded(thread: &Thread, rank: &Node) -> bool {
    !thread.real.is_in_call && rank.session.is_recording()
}

#[inline(always)]
fn now(rank: &Node) -> Stamp {
    rank.stamp(false, When::Now).0
}

#[inline(always)]
fn entry_head(rank: &Node, site: &Site) -> Head {
    let (session, value) = (&rank.session, site.slot.value());
    let hidden = !session.is_plain() && session.hides(Some(site.id()), value);
    Head::new(Kind::Enter, site.id(), value.0)
        .with(Flag::Hidden, hidden)
        .with_nesting(Nesting::Outermost)
}

/// The time now, and the same in ticks of the real clock.
#[inline(always)]
fn instant(rank: &Node) -> (Stamp, u64) {
    match now(rank) {
        stamp @ Stamp::Ticks(ticks) => (stamp, ticks),
        simulated => (simulated, TickSource::best().ticks()),
    }
}

#[inline(always)]
fn add_counters(thread: &mut Thread, rank: &Node) {
    if !rank.session.counters.is_empty() {
        thread.add_counters(&rank.session, Some((rank, When::Now)));
    }
}
