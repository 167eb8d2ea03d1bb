//! Extra data that has no struct: that of `fields(…)` and `fields!`.

use std::fmt::{Debug, Display};

use instr_trace::model::LayoutDef;

use super::{AtomicU32, DataWriter, ExtraField, FieldInfo, FieldKind, LayoutInfo, Structured};
use crate::Extra;

/// It is written as a struct expression, so that its temporaries last as long as a `let` of it.
pub struct FieldList<'a, const N: usize> {
    pub layout: &'static LayoutInfo,
    pub values: [&'a dyn ListedField; N],
}

impl<const N: usize> Structured for FieldList<'_, N> {
    fn instr_layout(&self) -> &'static LayoutInfo {
        self.layout
    }

    #[inline]
    fn instr_write(&self, writer: &mut DataWriter<'_>) {
        self.values.iter().for_each(|value| value.write_to(writer));
    }
}

#[diagnostic::do_not_recommend]
impl<const N: usize> Extra for FieldList<'_, N> {
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: () = ();
}

#[diagnostic::on_unimplemented(
    message = "a field cannot be a `{Self}`",
    label = "not a number, a bool, text, an enum with `#[derive(Extra)]`, or an option of these",
    note = "put `%` before the value to record it with `Display`, or `?` with `Debug`"
)]
pub trait ListedField {
    fn write_to(&self, writer: &mut DataWriter<'_>);
}

#[diagnostic::do_not_recommend]
impl<T: ExtraField> ListedField for T {
    #[inline]
    fn write_to(&self, writer: &mut DataWriter<'_>) {
        self.write(writer);
    }
}

/// A value after `%`.
pub struct Displayed<'a>(pub &'a dyn Display);

/// A value after `?`.
pub struct Debugged<'a>(pub &'a dyn Debug);

#[diagnostic::do_not_recommend]
impl ListedField for Displayed<'_> {
    fn write_to(&self, writer: &mut DataWriter<'_>) {
        writer.display(self.0);
    }
}

#[diagnostic::do_not_recommend]
impl ListedField for Debugged<'_> {
    fn write_to(&self, writer: &mut DataWriter<'_>) {
        writer.display(&format_args!("{:?}", self.0));
    }
}

pub const fn untyped_field(name: &'static str) -> FieldInfo {
    FieldInfo { name, kind: FieldKind::Text }
}

pub const fn untyped_layout(
    module: &'static str,
    line: u32,
    fields: &'static [FieldInfo],
) -> LayoutInfo {
    let (name, id) = (LayoutDef::UNTYPED, AtomicU32::new(0));
    LayoutInfo { name, module, line, is_action: false, fields, id }
}
