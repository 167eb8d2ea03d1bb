//! Finds the `scope!`s whose states don't nest, in a pass before any state is written.
//!
//! Whether a state needs a lane must be known when it begins. The verdict is for a whole call site,
//! so that a short job that happens to lie within a long one isn't taken for a part of it.

use std::io;

use rustc_hash::FxHashMap;

use crate::journal::{Batch, Flag, Key, Kind, Record, Timeline, Visitor, fields_in};
use crate::model::{Catalog, ContainerId, SiteId, TaskId, ValueId};

/// How the states of a call site fail to nest.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Overlap {
    /// They outlast the state that they begin in. Later calls still nest in them.
    Outlasting,
    /// Several are open at once, or they end inside a later call. They are jobs, which have nothing
    /// to do with the calls around them.
    Independent,
}

pub(super) type Overlaps = FxHashMap<SiteId, Overlap>;

/// The key that pairs the start and the end of a state, if the record has one.
pub(super) fn state_key(record: &Record<'_>) -> Option<u64> {
    fields_in(record.payload).find(|field| field.key == Key::StateKey)?.value.unsigned()
}

pub(super) fn find(timeline: &Timeline<'_>, catalog: &Catalog) -> io::Result<Overlaps> {
    let mut progress = Progress::default();
    progress.advance(timeline, catalog)?;
    Ok(progress.found)
}

/// What the records so far have shown.
#[derive(Clone, Default)]
pub(super) struct Progress {
    stacks: Stacks,
    pub found: Overlaps,
}

impl Progress {
    /// Takes the next records.
    pub fn advance(&mut self, timeline: &Timeline<'_>, catalog: &Catalog) -> io::Result<()> {
        timeline.visit(&mut Search { catalog, stacks: &mut self.stacks, found: &mut self.found })
    }
}

/// The open states of each task that has any, without those known to be independent.
type Stacks = FxHashMap<(ContainerId, TaskId), Vec<OpenState>>;

#[derive(Clone, Copy, PartialEq, Eq)]
struct OpenState {
    site: SiteId,
    value: ValueId,
    key: Option<u64>,
}

struct Search<'a> {
    catalog: &'a Catalog,
    stacks: &'a mut Stacks,
    found: &'a mut Overlaps,
}

impl Visitor for Search<'_> {
    fn record(&mut self, record: &Record<'_>) -> io::Result<()> {
        let Record { kind, head, context, .. } = *record;
        if (kind == Kind::Enter || kind.is_exit()) && !head.has(Flag::Hidden) {
            let state =
                OpenState { site: head.site(), value: head.value(), key: state_key(record) };
            self.follow((context.container, context.task_id), [(state, kind.is_exit())]);
        }
        Ok(())
    }

    fn batch(&mut self, batch: Batch<'_>) -> io::Result<()> {
        for transitions in batch.transitions.chunk_by(|one, next| one.run == next.run) {
            let context = batch.context(transitions[0].run);
            let transitions = (transitions.iter())
                .map(|it| (OpenState { site: it.site, value: it.value, key: None }, it.is_end));
            self.follow((context.container, context.task_id), transitions);
        }
        Ok(())
    }
}

impl Search<'_> {
    /// Takes states of one task, each with whether it ends or begins.
    #[inline]
    fn follow(
        &mut self,
        task: (ContainerId, TaskId),
        transitions: impl IntoIterator<Item = (OpenState, bool)>,
    ) {
        let mut stack = self.stacks.remove(&task).unwrap_or_default();
        for (state, is_end) in transitions {
            if self.is_independent(state.site) {
                continue;
            } else if !is_end {
                stack.push(state);
            } else if stack.pop_if(|last| *last == state).is_none() {
                self.end_buried(&mut stack, state);
            }
        }
        if !stack.is_empty() {
            self.stacks.insert(task, stack);
        }
    }

    #[inline]
    fn is_independent(&self, site: SiteId) -> bool {
        self.found.get(&site) == Some(&Overlap::Independent)
    }

    #[cold]
    fn end_buried(&mut self, stack: &mut Vec<OpenState>, ended: OpenState) {
        let Some(index) = stack.iter().rposition(|open| *open == ended) else { return };
        let Catalog { sites, values, .. } = self.catalog;
        let is_scope = |it: &OpenState| sites[it.site].is_scope;
        let has_sibling =
            |it: &OpenState| stack.iter().filter(|other| other.site == it.site).nth(1).is_some();
        // Each state type has a stack of its own in the trace.
        let is_cut = |it: &OpenState| values[it.value].owner == values[ended.value].owner;
        let later = &stack[index + 1..];
        if is_scope(&ended)
            && (has_sibling(&ended) || later.iter().any(|it| is_cut(it) && !is_scope(it)))
        {
            self.found.insert(ended.site, Overlap::Independent);
        } else {
            for later in later.iter().filter(|it| is_scope(it)) {
                if self.is_independent(later.site) || has_sibling(later) {
                    self.found.insert(later.site, Overlap::Independent);
                } else if is_cut(later) {
                    self.found.insert(later.site, Overlap::Outlasting);
                }
            }
        }
        let has_stale = stack[index..].iter().any(|it| self.is_independent(it.site));
        stack.remove(index);
        if has_stale {
            stack.retain(|it| !self.is_independent(it.site));
        }
    }
}
