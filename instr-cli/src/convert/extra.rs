//! Extra data as bytes, to be kept after its record is gone.

use instr_core::__private::tools::{Catalog, Data, FieldValue, LayoutId};
use smallvec::SmallVec;

use super::piece::Bytes;

const NONE: u8 = 0;
const SIGNED: u8 = 1;
const UNSIGNED: u8 = 2;
const SINGLE: u8 = 3;
const DOUBLE: u8 = 4;
const TEXT: u8 = 5;

/// Empty where there is no extra data.
pub(super) fn pack(data: Option<Data<'_>>) -> Vec<u8> {
    let Some(Data { layout, values }) = data else { return Vec::new() };
    let mut bytes = Vec::with_capacity(4 + 9 * values.len());
    bytes.extend(layout.0.to_le_bytes());
    for value in values {
        let (tag, word, text) = match *value {
            FieldValue::Signed(number) => (SIGNED, number as u64, ""),
            FieldValue::Unsigned(number) => (UNSIGNED, number, ""),
            FieldValue::Single(number) => (SINGLE, number.to_bits().into(), ""),
            FieldValue::Double(number) => (DOUBLE, number.to_bits(), ""),
            FieldValue::Text(text) => (TEXT, text.len() as u64, text),
            _ => (NONE, 0, ""),
        };
        bytes.push(tag);
        bytes.extend(word.to_le_bytes());
        bytes.extend(text.as_bytes());
    }
    bytes
}

/// What [`pack`] was given.
pub(super) struct Extra<'a> {
    layout: Option<LayoutId>,
    values: SmallVec<[FieldValue<'a>; 8]>,
}

impl<'a> Extra<'a> {
    pub fn unpack(bytes: &'a [u8]) -> Self {
        let (mut bytes, mut values) = (Bytes(bytes), SmallVec::new());
        let layout = (!bytes.0.is_empty()).then(|| LayoutId(bytes.u32()));
        while !bytes.0.is_empty() {
            let ([tag], word) = (bytes.array(), bytes.u64());
            values.push(match tag {
                SIGNED => FieldValue::Signed(word as i64),
                UNSIGNED => FieldValue::Unsigned(word),
                SINGLE => FieldValue::Single(f32::from_bits(word as u32)),
                DOUBLE => FieldValue::Double(f64::from_bits(word)),
                TEXT => FieldValue::Text(bytes.text(word as usize)),
                _ => FieldValue::None,
            });
        }
        Self { layout, values }
    }

    pub fn data(&self) -> Option<Data<'_>> {
        self.layout.map(|layout| Data { layout, values: &self.values })
    }

    pub fn field(&mut self, name: &str, catalog: &Catalog) -> Option<&mut FieldValue<'a>> {
        let fields = &catalog.layouts[self.layout?].fields;
        self.values.get_mut(fields.iter().position(|field| field.name == name)?)
    }
}
