//! Extra data that outlives its record.

use instr_trace::model::{Data, FieldValue, LayoutId};
use smallvec::SmallVec;

enum OwnedValue {
    Plain(FieldValue<'static>),
    Text(Box<str>),
}

#[derive(Default)]
pub struct OwnedData {
    layout: Option<LayoutId>,
    values: SmallVec<[OwnedValue; 2]>,
}

impl OwnedData {
    #[inline]
    pub fn new(data: Option<Data<'_>>) -> Self {
        let mut owned = Self { layout: data.map(|data| data.layout), values: SmallVec::new() };
        for value in data.map_or(&[][..], |data| data.values) {
            owned.values.push(match *value {
                FieldValue::Text(text) => OwnedValue::Text(text.into()),
                FieldValue::Signed(number) => OwnedValue::Plain(FieldValue::Signed(number)),
                FieldValue::Unsigned(number) => OwnedValue::Plain(FieldValue::Unsigned(number)),
                FieldValue::Single(number) => OwnedValue::Plain(FieldValue::Single(number)),
                FieldValue::Double(number) => OwnedValue::Plain(FieldValue::Double(number)),
                _ => OwnedValue::Plain(FieldValue::None),
            });
        }
        owned
    }

    /// Calls `take` with what [`new`](Self::new) was given.
    #[inline]
    pub fn with<R>(&self, take: impl FnOnce(Option<Data<'_>>) -> R) -> R {
        let mut values = SmallVec::<[_; 8]>::new();
        for value in &self.values {
            values.push(match value {
                OwnedValue::Plain(value) => *value,
                OwnedValue::Text(text) => FieldValue::Text(text),
            });
        }
        take(self.layout.map(|layout| Data { layout, values: &values }))
    }
}
