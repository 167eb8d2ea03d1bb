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
    pub fn new(data: Option<Data<'_>>) -> Self {
        let values = data.iter().flat_map(|data| data.values).map(|value| match *value {
            FieldValue::Text(text) => OwnedValue::Text(text.into()),
            FieldValue::Signed(number) => OwnedValue::Plain(FieldValue::Signed(number)),
            FieldValue::Unsigned(number) => OwnedValue::Plain(FieldValue::Unsigned(number)),
            FieldValue::Single(number) => OwnedValue::Plain(FieldValue::Single(number)),
            FieldValue::Double(number) => OwnedValue::Plain(FieldValue::Double(number)),
            _ => OwnedValue::Plain(FieldValue::None),
        });
        Self { layout: data.map(|data| data.layout), values: values.collect() }
    }

    /// Calls `take` with what [`new`](Self::new) was given.
    pub fn with<R>(&self, take: impl FnOnce(Option<Data<'_>>) -> R) -> R {
        let values = self.values.iter().map(|value| match value {
            OwnedValue::Plain(value) => *value,
            OwnedValue::Text(text) => FieldValue::Text(text),
        });
        let values: SmallVec<[_; 8]> = values.collect();
        take(self.layout.map(|layout| Data { layout, values: &values }))
    }
}
