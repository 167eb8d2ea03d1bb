//! The distinct states of a trace. A file defines a type once for each place in its hierarchy, so
//! those with equal names count as one.

use std::sync::Arc;

use instr_trace::model::{Catalog, Id, IdVec, Role, TypeId, ValueId};
use rustc_hash::FxHashMap;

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
    pub role: Role,
}

impl StateDef {
    pub fn is_work(&self) -> bool {
        !self.role.communicates() && !matches!(self.role, Role::Idle)
    }
}

#[derive(Default)]
pub struct States {
    pub defs: IdVec<StateId, StateDef>,
    of_value: IdVec<ValueId, Option<StateId>>,
    by_name: FxHashMap<State, StateId>,
    kinds: IdVec<TypeId, TypeId>,
    kinds_by_name: FxHashMap<Arc<str>, TypeId>,
    wait_type: Option<TypeId>,
}

impl States {
    #[inline]
    pub fn id(&mut self, value: ValueId, catalog: &Catalog) -> StateId {
        match self.of_value.get(value) {
            Some(&Some(id)) => id,
            _ => self.learn(value, catalog),
        }
    }

    pub fn find(&self, state: &State) -> Option<StateId> {
        self.by_name.get(state).copied()
    }

    /// A state that the analysis makes up.
    pub fn add_own(&mut self, name: &str, state_type: &str, kind: TypeId) -> StateId {
        let state = State { name: name.into(), state_type: state_type.into() };
        let entry = self.by_name.entry(state.clone());
        *entry.or_insert_with(|| self.defs.push(StateDef { state, kind, role: Role::Ordinary }))
    }

    /// Gives the states their roles, of which a reader learns some only at the end.
    pub fn take_roles(&mut self, catalog: &Catalog) {
        for (value, state) in self.of_value.iter() {
            if let Some(state) = state.filter(|_| !matches!(catalog.role(value), Role::Ordinary)) {
                self.defs[state].role = catalog.role(value);
                if let Role::Wait(_) = catalog.role(value) {
                    self.wait_type = Some(self.defs[state].kind);
                }
            }
        }
    }

    /// Whether the states of a type are times in which those around them don't run.
    #[inline]
    pub fn is_wait_type(&self, kind: TypeId) -> bool {
        self.wait_type == Some(kind)
    }

    pub fn has_waits(&self) -> bool {
        self.wait_type.is_some()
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
        let role = Role::Ordinary;
        let state = State { name: name.as_str().into(), state_type };
        let entry = self.by_name.entry(state.clone());
        let id = *entry.or_insert_with(|| self.defs.push(StateDef { state, kind, role }));
        *self.of_value.grow_to(value) = Some(id);
        id
    }
}
