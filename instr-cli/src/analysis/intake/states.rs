//! The distinct states of a trace. A file defines a type once for each place in its hierarchy, so
//! those with equal names count as one.

use std::sync::Arc;

use instr_trace::model::{Catalog, Id, IdVec, TypeId, ValueId};
use rustc_hash::FxHashMap;

use super::role::Role;
use crate::analysis::summary::State;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct StateId(pub u32);

impl Id for StateId {
    fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

pub struct StateDef {
    pub state: State,
    /// The first type of its name.
    pub kind: TypeId,
    pub role: Option<Role>,
}

#[derive(Default)]
pub struct States {
    pub defs: IdVec<StateId, StateDef>,
    /// Each with whether it may be a collective.
    of_value: IdVec<ValueId, Option<(StateId, bool)>>,
    by_name: FxHashMap<State, StateId>,
    kinds: IdVec<TypeId, TypeId>,
    kinds_by_name: FxHashMap<Arc<str>, TypeId>,
}

impl States {
    #[inline]
    pub fn id(&mut self, value: ValueId, catalog: &Catalog) -> StateId {
        match self.of_value.get(value) {
            Some(&Some((id, _))) => id,
            _ => self.learn(value, catalog),
        }
    }

    /// `None` too for a value that is yet to be met.
    #[inline]
    pub fn if_no_collective(&self, value: ValueId) -> Option<StateId> {
        let (id, may_be_collective) = (*self.of_value.get(value)?)?;
        (!may_be_collective).then_some(id)
    }

    /// Stands for all types that have this one's name. One of its states must have been met.
    #[inline]
    pub fn kind(&self, state_type: TypeId) -> TypeId {
        self.kinds.get(state_type).copied().unwrap_or_default()
    }

    #[cold]
    fn learn(&mut self, value: ValueId, catalog: &Catalog) -> StateId {
        let (owner, name) = (catalog.values[value].owner, &catalog.values[value].name);
        let state_type: Arc<str> = catalog.types[owner].name.as_str().into();
        let kind = *self.kinds_by_name.entry(state_type.clone()).or_insert(owner);
        *self.kinds.grow_to(owner) = kind;
        let role = Role::of(name, &state_type);
        let state = State { name: name.as_str().into(), state_type };
        let entry = self.by_name.entry(state.clone());
        let id = *entry.or_insert_with(|| self.defs.push(StateDef { state, kind, role }));
        *self.of_value.grow_to(value) = Some((id, role.is_some_and(Role::may_be_collective)));
        id
    }
}
