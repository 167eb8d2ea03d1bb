//! Extra data as bytes, to be kept after its record is gone.

use instr_trace::model::{Catalog, Data, FieldValue, LayoutId};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

/// A [`FieldValue`] that serde knows.
#[derive(Serialize, Deserialize)]
enum Value<'a> {
    None,
    Signed(i64),
    Unsigned(u64),
    Single(f32),
    Double(f64),
    Text(&'a str),
}

/// Empty where there is no extra data.
pub(super) fn pack(data: Option<Data<'_>>) -> Vec<u8> {
    let Some(Data { layout, values }) = data else { return Vec::new() };
    let mut values = values.iter().map(|value| match *value {
        FieldValue::Signed(number) => Value::Signed(number),
        FieldValue::Unsigned(number) => Value::Unsigned(number),
        FieldValue::Single(number) => Value::Single(number),
        FieldValue::Double(number) => Value::Double(number),
        FieldValue::Text(text) => Value::Text(text),
        _ => Value::None,
    });
    postcard::to_extend(&layout.0, Vec::with_capacity(32))
        .and_then(|bytes| values.try_fold(bytes, |bytes, value| postcard::to_extend(&value, bytes)))
        .expect("a vector has room")
}

/// What [`pack`] was given.
pub(super) struct Extra<'a> {
    layout: Option<LayoutId>,
    values: SmallVec<[FieldValue<'a>; 8]>,
}

impl<'a> Extra<'a> {
    pub fn unpack(bytes: &'a [u8]) -> Self {
        let mut values = SmallVec::new();
        let Ok((layout, mut rest)) = postcard::take_from_bytes(bytes) else {
            return Self { layout: None, values };
        };
        while let Ok((value, after)) = postcard::take_from_bytes(rest) {
            rest = after;
            values.push(match value {
                Value::None => FieldValue::None,
                Value::Signed(number) => FieldValue::Signed(number),
                Value::Unsigned(number) => FieldValue::Unsigned(number),
                Value::Single(number) => FieldValue::Single(number),
                Value::Double(number) => FieldValue::Double(number),
                Value::Text(text) => FieldValue::Text(text),
            });
        }
        Self { layout: Some(LayoutId(layout)), values }
    }

    pub fn data(&self) -> Option<Data<'_>> {
        self.layout.map(|layout| Data { layout, values: &self.values })
    }

    pub fn field(&mut self, name: &str, catalog: &Catalog) -> Option<&mut FieldValue<'a>> {
        let fields = &catalog.layouts[self.layout?].fields;
        self.values.get_mut(fields.iter().position(|field| field.name == name)?)
    }
}
