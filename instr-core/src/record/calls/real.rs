//! A call of a real MPI library, as `instr-mpi` records it.
//!
//! It is an outermost operation wherever it is made: an annotated one around it keeps just its state.

use instr_trace::journal::{Context, Flag, Head, Key, Kind, Nesting, Payload, Stamp};
use instr_trace::model::{Caller, CodeAddress, SiteDef, SiteId};
use instr_trace::options::Compute;

use crate::built_in::Rank;
use crate::record::containers::{Node, When};
use crate::record::thread::{self, Enclosing, Thread};
use crate::record::{Container, Fields, Outcome};
use crate::registry::{Registry, Site};

/// An MPI call that is under way on this thread. It must be ended.
#[must_use]
pub struct RealCall<'a> {
    rank: &'a Node,
    context: Context,
    /// That of its entry.
    head: Head,
    began: Stamp,
    /// The entry of a poll, which waits for the outcome.
    withheld: Option<Withheld>,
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

#[derive(Clone, Copy)]
struct Withheld {
    /// The nanoseconds of work that came before it.
    work: Option<u64>,
}

impl<'a> RealCall<'a> {
    /// Whether a call that began now would be recorded.
    pub fn would_be_recorded(rank: &Container<Rank>) -> bool {
        thread::with_polls(|thread| is_recorded(thread, &rank.handle.node)).unwrap_or(false)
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
        if rank.handle.session().samples_operations() {
            return Self::begin_with(rank, site, |_| ());
        }
        // Here the compiler can leave out all that deals with a payload.
        let rank = &*rank.handle.node;
        thread::with(
            #[inline(always)]
            |thread| {
                if !is_recorded(thread, rank) {
                    return None;
                }
                let call = Self::new(thread, rank, site);
                thread.write_stamped(rank, call.context, call.head, call.began, &[]);
                Some(call)
            },
        )?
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
                let end_of_polls = thread.end_polls_before(payload, || now(rank));
                thread.leave_ended_scopes();
                if !is_recorded(thread, rank) {
                    return None;
                }
                thread.work_for(rank);
                sample(thread, rank).inspect(|&work| payload.put_unsigned(Key::CpuTime, work));
                let mut call = Self::new(thread, rank, site);
                call.began = end_of_polls.unwrap_or(call.began);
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
            let work = thread.begin_poll(measures_work(rank));
            Self { withheld: Some(Withheld { work }), ..Self::new(thread, rank, site) }
        };
        thread::with_polls(|thread| is_recorded(thread, rank).then(|| begin(thread)))?
    }

    #[inline(always)]
    fn new(thread: &mut Thread, rank: &'a Node, site: &Site) -> Self {
        let own = Enclosing { rank: (rank.session.id, rank.id), nesting: Nesting::InsideOther };
        let annotated = thread.task.operation.replace(own);
        thread.real.is_in_call = true;
        thread.real.has_superseded = annotated.is_some();
        let (context, head) = (thread.context(rank.id), entry_head(rank, site));
        Self { rank, context, head, began: now(rank), withheld: None, annotated }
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
        let ended = now(self.rank);
        thread::with_polls(|thread| {
            match self.withheld {
                Some(Withheld { work }) if outcome == Outcome::Empty => {
                    let times = [self.began, ended];
                    thread.add_failed_poll(self.rank, self.context, self.head, times, work);
                }
                _ => self.write_end(thread, outcome, ended, fields),
            }
            thread.task.operation = self.annotated;
            thread.real.is_in_call = false;
        });
    }

    #[inline(always)]
    fn write_end(&self, thread: &mut Thread, outcome: Outcome, ended: Stamp, fields: &Fields) {
        if let Some(Withheld { work }) = self.withheld {
            thread.end_polls_at(Some(self.began));
            let mut payload = Payload::default();
            work.inspect(|&work| payload.put_unsigned(Key::CpuTime, work));
            thread.write_stamped(self.rank, self.context, self.head, self.began, payload.bytes());
        }
        let head = self.head.with_kind(outcome.exit_kind());
        thread.write_stamped(self.rank, self.context, head, ended, fields.payload.bytes());
        sample(thread, self.rank);
    }
}

#[inline(always)]
fn is_recorded(thread: &Thread, rank: &Node) -> bool {
    !thread.real.is_in_call && rank.session.is_recording()
}

#[inline(always)]
fn now(rank: &Node) -> Stamp {
    if rank.session.is_plain() {
        Stamp::Ticks(instr_trace::os::counter::counter())
    } else {
        rank.stamp(false, When::Now).0
    }
}

#[inline(always)]
fn entry_head(rank: &Node, site: &Site) -> Head {
    let (session, value) = (&rank.session, site.slot.value());
    let hidden = !session.is_plain() && session.hides(Some(site.id()), value);
    Head::new(Kind::Enter, site.id(), value.0)
        .with(Flag::Hidden, hidden)
        .with_nesting(Nesting::Outermost)
}

fn measures_work(rank: &Node) -> bool {
    rank.session.compute == Compute::CpuTime
}

/// Takes the measurements that are wanted around operations. Returns the CPU time, if it is one.
#[inline(always)]
fn sample(thread: &mut Thread, rank: &Node) -> Option<u64> {
    rank.session.samples_operations().then(|| thread.sample(rank, When::Now))?
}
