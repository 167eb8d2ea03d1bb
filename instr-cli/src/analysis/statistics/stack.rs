//! The states that are open on one row.

use instr_trace::model::TypeId;

use crate::analysis::intake::StateId;

/// In the order in which they began.
#[derive(Default)]
pub struct Stack(Vec<(StateId, TypeId)>);

impl Stack {
    #[inline]
    pub fn push(&mut self, state: StateId, kind: TypeId) {
        self.0.push((state, kind));
    }

    #[inline]
    pub fn pop(&mut self, kind: TypeId) {
        if self.0.pop_if(|open| open.1 == kind).is_none()
            && let Some(index) = self.0.iter().rposition(|open| open.1 == kind)
        {
            self.0.remove(index);
        }
    }

    /// A state of a type that is `apart` only counts if no other is open.
    #[inline]
    pub fn innermost(&self, apart: &[TypeId]) -> Option<StateId> {
        let last = self.0.last().map(|open| open.0);
        if apart.is_empty() { last } else { self.find(|kind| !apart.contains(&kind)).or(last) }
    }

    /// The innermost state whose type is wanted.
    pub fn find(&self, is_wanted: impl Fn(TypeId) -> bool) -> Option<StateId> {
        self.0.iter().rfind(|open| is_wanted(open.1)).map(|open| open.0)
    }
}
