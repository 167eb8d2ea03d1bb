//! Finds the kinds of the fields that `fields(…)` gives, whose types a macro can't know.

use rustc_hash::FxHashMap;

use crate::journal::{Key, extra_in};
use crate::model::{Catalog, FieldKind, FieldValue, LayoutDef, LayoutId};

/// For each field of the untyped layouts, the kind that fits all its values so far.
pub(crate) struct FieldKinds(FxHashMap<LayoutId, Vec<Option<FieldKind>>>);

impl FieldKinds {
    pub fn new(catalog: &Catalog) -> Self {
        let untyped = catalog.layouts.iter().filter(|(_, it)| it.name == LayoutDef::UNTYPED);
        Self(untyped.map(|(id, layout)| (id, vec![None; layout.fields.len()])).collect())
    }

    /// Starts from what was found with an `earlier` version of the catalog.
    pub fn knowing(mut self, earlier: Self) -> Self {
        self.0.extend(earlier.0);
        self
    }

    #[inline(always)]
    pub fn see(&mut self, payload: &[u8]) {
        if !payload.is_empty() && !self.0.is_empty() {
            self.widen(payload);
        }
    }

    #[inline(never)]
    fn widen(&mut self, payload: &[u8]) {
        let Some((layout, values)) = extra_in(payload, Key::Layout, Key::Data) else { return };
        for (kind, value) in self.0.get_mut(&layout).into_iter().flatten().zip(values) {
            *kind = (*kind).max(match value {
                FieldValue::None => None,
                FieldValue::Signed(_) | FieldValue::Unsigned(_) => Some(FieldKind::Integer),
                FieldValue::Single(_) | FieldValue::Double(_) => Some(FieldKind::Float),
                FieldValue::Text(_) => Some(FieldKind::Text),
            });
        }
    }

    /// Gives the layouts their kinds. A field that never had a value keeps its own.
    pub fn apply(&self, catalog: &mut Catalog) {
        for (&layout, kinds) in &self.0 {
            for (field, kind) in catalog.layouts[layout].fields.iter_mut().zip(kinds) {
                field.kind = kind.unwrap_or(field.kind);
            }
        }
    }
}
