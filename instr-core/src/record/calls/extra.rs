//! `Extra` and `Action` structs, and how their fields become values.

use std::borrow::Cow;
use std::fmt::{Arguments, Display, Write};
use std::num::NonZero;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;

use instr_trace::journal::{Key, Payload, Value};
use instr_trace::model::{FieldKind, FieldValue};

use crate::registry::LayoutInfo;

/// Data that a state, an event or a link carries.
///
/// Implement it with [`#[derive(Extra)]`](macro@crate::Extra), or write [`fields!`](crate::fields).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not extra data",
    note = "extra data is a struct with `#[derive(Extra)]`, or `fields!(name = value)`"
)]
pub trait Extra: Structured {
    #[doc(hidden)]
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: ();
}

/// A TI line of your own, for a replayer that knows it.
///
/// Implement it with [`#[derive(Action)]`](macro@crate::Action).
#[diagnostic::on_unimplemented(note = "put `#[derive(Action)]` on `{Self}`")]
pub trait Action: Structured {
    #[doc(hidden)]
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: ();
}

impl<T: Extra> Extra for &T {
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: () = ();
}

impl<T: Action> Action for &T {
    const ONLY_THE_DERIVE_IMPLEMENTS_THIS: () = ();
}

/// A struct with a registered layout. Being out of users' reach, it seals `Extra` and `Action`.
pub trait Structured {
    /// The registered layout.
    fn instr_layout(&self) -> &'static LayoutInfo;

    /// Writes one value for each of its fields.
    fn instr_write(&self, writer: &mut DataWriter<'_>);
}

impl<T: Structured> Structured for &T {
    fn instr_layout(&self) -> &'static LayoutInfo {
        T::instr_layout(self)
    }

    fn instr_write(&self, writer: &mut DataWriter<'_>) {
        T::instr_write(self, writer);
    }
}

/// Takes the values of a struct's fields.
pub struct DataWriter<'a> {
    payload: &'a mut Payload,
    key: Key,
}

impl DataWriter<'_> {
    /// Appends the layout of `data` under the key `layout`, and then its values under `key`.
    #[inline]
    pub(crate) fn append(payload: &mut Payload, data: &impl Structured, layout: Key, key: Key) {
        payload.put_unsigned(layout, data.instr_layout().id().0.into());
        data.instr_write(&mut DataWriter { payload, key });
    }

    /// Writes a value.
    #[inline]
    pub fn value(&mut self, value: FieldValue<'_>) {
        self.payload.put(self.key, Value::Given(value));
    }

    /// Writes a value as the text that it displays.
    pub fn display(&mut self, value: &dyn Display) {
        // `to_string` would panic if the value's `fmt` failed.
        let mut text = String::new();
        _ = write!(text, "{value}");
        self.value(FieldValue::Text(&text));
    }
}

/// A type that a field of extra data can have.
#[diagnostic::on_unimplemented(
    message = "a field of extra data cannot be a `{Self}`",
    label = "not a number, a bool, text, an enum with `#[derive(Extra)]`, or an option of these",
    note = "put `#[instr(display)]` on the field to record what it displays, or `#[instr(skip)]`"
)]
pub trait ExtraField {
    /// How formats declare the field.
    const KIND: FieldKind;

    /// Writes exactly one value.
    fn write(&self, writer: &mut DataWriter<'_>);
}

macro_rules! extra_fields {
    ($($kind:ident: $($type:ty),+ => |$value:ident, $writer:ident| $write:expr;)*) => {$($(
        impl ExtraField for $type {
            const KIND: FieldKind = FieldKind::$kind;

            #[inline]
            fn write(&self, $writer: &mut DataWriter<'_>) {
                let $value = self;
                $write;
            }
        }
    )+)*};
}

extra_fields! {
    Integer: i8, i16, i32, i64, isize => |number, out| out.value(FieldValue::Signed(*number as _));
    Integer: u8, u16, u32, u64, usize => |number, out| out.value(FieldValue::Unsigned(*number as _));
    Integer: NonZero<i8>, NonZero<i16>, NonZero<i32>, NonZero<i64>, NonZero<isize>, NonZero<u8>,
        NonZero<u16>, NonZero<u32>, NonZero<u64>, NonZero<usize> => |number, out| number.get().write(out);
    Integer: i128, u128 => |number, out| out.display(number);
    Float: f32 => |number, out| out.value(FieldValue::Single(*number));
    Float: f64 => |number, out| out.value(FieldValue::Double(*number));
    Float: Duration => |time, out| time.as_secs_f64().write(out);
    Text: bool => |truth, out| out.value(FieldValue::Text(if *truth { "true" } else { "false" }));
    Text: char => |letter, out| out.value(FieldValue::Text(letter.encode_utf8(&mut [0; 4])));
    Text: Arguments<'_> => |text, out| out.display(text);
    Text: str, String, Cow<'_, str> => |text, out| out.value(FieldValue::Text(text));
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T: ExtraField + ?Sized> ExtraField for $pointer {
            const KIND: FieldKind = T::KIND;

            #[inline]
            fn write(&self, writer: &mut DataWriter<'_>) {
                T::write(self, writer);
            }
        }
    )*};
}

pointers!(&T, &mut T, Box<T>, Rc<T>, Arc<T>);

impl<T: ExtraField> ExtraField for Option<T> {
    const KIND: FieldKind = T::KIND;

    #[inline]
    fn write(&self, writer: &mut DataWriter<'_>) {
        match self {
            Some(value) => value.write(writer),
            None => writer.value(FieldValue::None),
        }
    }
}
