//! The state of a span of `tracing`, from its first entry until it closes.
//!
//! Each time that a span is entered again is recorded as a poll: that is how an instrumented future
//! uses it.

use std::cell::RefCell;
use std::mem::{self, ManuallyDrop};

use instr_trace::journal::{Kind, Stamp};
use instr_trace::model::{LayoutId, SiteId, ValueId};
use tracing_core::span::Id;

use super::open::OpenCall;
use crate::record::thread::{self, Lineage};
use crate::record::{Handle, Outcome};

pub(super) struct OpenSpan {
    call: ManuallyDrop<OpenCall>,
    pub container: Handle,
    pub lineage: Lineage,
    pub layout: Option<LayoutId>,
    /// How many times it has been entered and not left.
    entries: u32,
    /// When it was last left, or a state that nests in it last ended.
    pub last_use: Option<Stamp>,
    /// Whether a child has closed since it was last left, and so may be all that kept it open.
    is_outlived: bool,
}

/// What a thread needs to enter a span.
pub(super) struct Entry {
    pub lineage: Lineage,
    /// The span's container, if the entry begins a poll.
    pub resumes_in: Option<Handle>,
}

/// What a thread needs to record that no thread is in a span any more.
pub(super) struct Exit {
    lineage: Lineage,
    container: Handle,
}

thread_local! {
    /// The spans that the thread is in, each with the lineage that it interrupted.
    static ENTERED: RefCell<Vec<(Id, Lineage)>> = const { RefCell::new(Vec::new()) };
}

/// Does nothing when the thread ends, or in an allocator that `work` itself has called.
fn with_entered(work: impl FnOnce(&mut Vec<(Id, Lineage)>)) {
    _ = ENTERED.try_with(|entered| entered.try_borrow_mut().map(|mut entered| work(&mut entered)));
}

impl OpenSpan {
    /// Begins the state, as a task of its own inside whatever the thread is running.
    pub fn begin(
        container: Handle,
        (site, value): (SiteId, ValueId),
        layout: Option<LayoutId>,
    ) -> Option<Self> {
        thread::with(|thread| {
            let inside = thread.task.lineage.child(true);
            let outside = mem::replace(&mut thread.task.lineage, inside);
            let call = OpenCall::begin_on(thread, &container, site, value);
            let lineage = mem::replace(&mut thread.task.lineage, outside);
            Self {
                call,
                container,
                lineage,
                layout,
                entries: 1,
                last_use: None,
                is_outlived: false,
            }
        })
    }

    /// Counts any entry but the first.
    pub fn enter(&mut self) -> Entry {
        (self.entries, self.is_outlived) = (self.entries + 1, false);
        let resumes_in = (self.entries == 1).then(|| self.container.clone());
        Entry { lineage: self.lineage, resumes_in }
    }

    /// Counts an exit. `None` if the span is still entered.
    pub fn leave(&mut self) -> Option<Exit> {
        self.entries = self.entries.checked_sub(1)?;
        (self.entries == 0)
            .then(|| Exit { lineage: self.lineage, container: self.container.clone() })
    }

    /// `state` is the lineage and the end of the child's state, if it had one.
    pub fn child_closed(&mut self, state: Option<(Lineage, Stamp)>) {
        if self.entries > 0 {
            return;
        }
        match state.filter(|&(child, _)| self.lineage.is_parent_of(child)) {
            Some((_, end)) => self.last_use = self.last_use.map(|last| later(last, end)),
            None => self.is_outlived = true,
        }
    }

    /// Ends the state. Returns its lineage and its end.
    pub fn close(mut self, payload: &[u8]) -> Option<(Lineage, Stamp)> {
        let past = self.last_use.filter(|_| self.is_outlived);
        match past {
            Some(past) => self.call.exit_earlier(past, payload),
            None => self.call.exit(Some(Outcome::Done), payload),
        }
        thread::with(|thread| {
            thread.task.left_span.take_if(|span| self.lineage.is(*span));
            (self.lineage, past.unwrap_or_else(|| now(&self.container)))
        })
    }
}

fn now(container: &Handle) -> Stamp {
    container.node.stamp(true, container.when).0
}

fn later(one: Stamp, other: Stamp) -> Stamp {
    match (one, other) {
        (Stamp::Ticks(a), Stamp::Ticks(b)) if a > b => one,
        (Stamp::Given(a, first), Stamp::Given(b, second)) if (a, first) > (b, second) => one,
        _ => other,
    }
}

impl Entry {
    /// Has the thread's calls nest in the span's state.
    pub fn switch_to(self, id: &Id) {
        with_entered(|entered| {
            let interrupted = thread::with(|thread| {
                let interrupted = mem::replace(&mut thread.task.lineage, self.lineage);
                if let Some(mut container) = self.resumes_in {
                    thread.replace_other_row(&mut container);
                    container
                        .place_of_polls()
                        .into_iter()
                        .for_each(|it| thread.mark_poll(it, Kind::PollBegins));
                }
                interrupted
            });
            entered.extend(interrupted.map(|lineage| (id.clone(), lineage)));
        });
    }
}

/// Undoes [`Entry::switch_to`].
pub(super) fn switch_back(id: &Id) {
    with_entered(|entered| {
        let Some(index) = entered.iter().rposition(|(other, _)| other == id) else { return };
        let (_, interrupted) = entered.remove(index);
        // Spans may be left in any order.
        match entered.get_mut(index) {
            Some((_, inner)) => *inner = interrupted,
            None => _ = thread::with(|thread| thread.task.lineage = interrupted),
        }
    });
}

impl Exit {
    /// Records the end of a poll, and returns its time.
    pub fn record(mut self) -> Option<Stamp> {
        thread::with(|thread| {
            let outside = mem::replace(&mut thread.task.lineage, self.lineage);
            thread.replace_other_row(&mut self.container);
            self.container
                .place_of_polls()
                .into_iter()
                .for_each(|it| thread.mark_poll(it, Kind::PollEnds));
            thread.task.lineage = outside;
            thread.task.left_span.get_or_insert(self.lineage.task_id);
            now(&self.container)
        })
    }
}
