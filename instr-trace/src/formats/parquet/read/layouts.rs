//! Defines a layout for each form that the rows' extra data has.

use std::borrow::Cow;
use std::fmt::Write;

use rustc_hash::FxHashMap;

use super::super::fields::{self, Parsed};
use crate::model::{Catalog, FieldDef, FieldKind, FieldValue, LayoutDef, LayoutId};

/// The names of the fields that have columns, in their order.
pub(super) const COLUMN_FIELDS: [&str; 4] =
    [fields::SIZE, fields::COMMUNICATOR, fields::ROOT, fields::POSTED];

/// The layouts of the extra data so far.
#[derive(Default)]
pub(super) struct Layouts {
    /// Of data that has only some of the [`COLUMN_FIELDS`], by the mask of those.
    of_columns: [Option<LayoutId>; 1 << COLUMN_FIELDS.len()],
    /// By the mask, and the names and kinds of the other fields.
    others: FxHashMap<String, LayoutId>,
    description: String,
}

impl Layouts {
    #[inline]
    /// `mask` has a bit for each of the [`COLUMN_FIELDS`], and `own` are the other fields.
    pub fn find(
        &mut self,
        mask: usize,
        own: &[(Cow<'_, str>, Parsed<'_>)],
        catalog: &mut Catalog,
    ) -> LayoutId {
        let kind_of = |value: &Parsed<'_>| match value.value() {
            FieldValue::Single(_) | FieldValue::Double(_) => FieldKind::Float,
            FieldValue::Signed(_) | FieldValue::Unsigned(_) => FieldKind::Integer,
            _ => FieldKind::Text,
        };
        let mut define = || {
            let columns = COLUMN_FIELDS.iter().enumerate().filter(|(bit, _)| mask >> bit & 1 != 0);
            let columns = columns.map(|(_, &name)| FieldDef {
                name: name.into(),
                kind: if name == fields::POSTED { FieldKind::Float } else { FieldKind::Integer },
            });
            let own =
                own.iter().map(|(name, it)| FieldDef { name: (**name).into(), kind: kind_of(it) });
            let fields = columns.chain(own).collect();
            catalog.layouts.push(LayoutDef { name: "extra".into(), on_demand: true, fields })
        };
        if own.is_empty() {
            return *self.of_columns[mask].get_or_insert_with(define);
        }
        self.description.clear();
        for (name, value) in own {
            _ = write!(self.description, "{mask} {} {} {name}", kind_of(value) as u8, name.len());
        }
        let known = self.others.get(&self.description).copied();
        known.unwrap_or_else(|| *self.others.entry(self.description.clone()).or_insert(define()))
    }
}
