//! The static descriptions that the macros generate.
#![allow(missing_docs)]

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use instr_trace::model::{Color, FieldKind, LayoutId, SiteId, TypeId, TypeKind, ValueId};

pub struct TypeInfo {
    pub kind: TypeKind,
    pub name: &'static str,
    pub module: &'static str,
    pub line: u32,
    /// As in `TypeDef`.
    pub on: Option<fn() -> &'static TypeInfo>,
    pub to: Option<fn() -> &'static TypeInfo>,
    pub color: Option<Color>,
    pub values: &'static [ValueInfo],
    pub id: AtomicU32,
}

pub struct ValueInfo {
    pub name: &'static str,
    pub color: Option<Color>,
    pub slot: Slot,
}

pub struct LayoutInfo {
    pub name: &'static str,
    pub module: &'static str,
    pub line: u32,
    pub is_action: bool,
    pub fields: &'static [FieldInfo],
    pub id: AtomicU32,
}

pub struct FieldInfo {
    pub name: &'static str,
    pub kind: FieldKind,
}

/// An annotated function or scope.
pub struct Site {
    pub(crate) function: &'static str,
    pub(super) file: &'static str,
    pub(super) line: u32,
    pub(super) state: Option<NamedState>,
    /// Gives a path inside the function, if the state is named after that.
    pub(super) inner_path: Option<fn() -> &'static str>,
    pub(super) is_scope: bool,
    pub(super) id: AtomicU32,
    /// The value of a named state.
    pub slot: Slot,
}

/// A state that an attribute gives by name, rather than as a value of a derived type.
pub struct NamedState {
    pub owner: fn() -> &'static TypeInfo,
    pub name: &'static str,
    pub color: Option<Color>,
    pub operation: Option<&'static str>,
}

/// A value's id and the container type it is on, filled in before the first tracer starts.
pub struct Slot(AtomicU64);

// Ids are written once, inside the `LazyLock` that every tracer's start goes through, and are only
// used by threads that were handed a container of a started tracer. So relaxed loads see them.

impl TypeInfo {
    #[inline]
    pub(crate) fn id(&self) -> TypeId {
        // Where nothing is registered, handles must still tell types apart, as `Tracer::find` does.
        if !super::IS_SUPPORTED {
            return TypeId(std::ptr::from_ref(self).addr() as u32);
        }
        TypeId(self.id.load(Relaxed))
    }
}

impl LayoutInfo {
    #[inline]
    pub(crate) fn id(&self) -> LayoutId {
        LayoutId(self.id.load(Relaxed))
    }
}

impl Site {
    pub const fn new(
        function: &'static str,
        file: &'static str,
        line: u32,
        state: Option<NamedState>,
    ) -> Self {
        let (id, slot) = (AtomicU32::new(0), Slot::new());
        Self { function, file, line, state, inner_path: None, is_scope: false, id, slot }
    }

    /// Says that the state is named after the function that holds `_closure`. Only the compiler
    /// knows the type and the trait of a method, and it puts them in the closure's type name.
    pub const fn named_after<F>(self, _closure: &F) -> Self {
        Self { inner_path: Some(std::any::type_name::<F>), ..self }
    }

    /// Says that it is a `scope!`.
    pub const fn of_scope(self) -> Self {
        Self { is_scope: true, ..self }
    }

    /// A site with the same state, which one tracer has declared while it runs.
    #[cfg(feature = "__mpi")]
    pub(crate) fn with_id(&self, id: SiteId) -> Self {
        let (id, slot) = (AtomicU32::new(id.0), Slot(AtomicU64::new(self.slot.0.load(Relaxed))));
        Self { id, slot, ..Self::new(self.function, self.file, self.line, None) }
    }

    #[inline]
    pub(crate) fn id(&self) -> SiteId {
        SiteId(self.id.load(Relaxed))
    }
}

impl Slot {
    const ANY_CONTAINER: u32 = u32::MAX;

    #[allow(clippy::new_without_default)]
    pub const fn new() -> Self {
        Self(AtomicU64::new(0))
    }

    /// The slot of a value that was declared at run time.
    pub(crate) fn on_any_container(value: ValueId) -> Self {
        let slot = Self::new();
        slot.fill(value, None);
        slot
    }

    pub(super) fn fill(&self, value: ValueId, on: Option<TypeId>) {
        let on = on.map_or(Self::ANY_CONTAINER, |on| on.0);
        self.0.store(u64::from(on) << 32 | u64::from(value.0), Relaxed);
    }

    #[inline]
    pub(crate) fn value(&self) -> ValueId {
        ValueId(self.0.load(Relaxed) as u32)
    }

    #[inline]
    pub(crate) fn fits(&self, container_type: TypeId) -> bool {
        let on = (self.0.load(Relaxed) >> 32) as u32;
        on == container_type.0 || on == Self::ANY_CONTAINER
    }
}
