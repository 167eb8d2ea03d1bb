//! Extra data as a JSON object.
//!
//! This doesn't use `serde_json`, whose `PartialEq` for numbers breaks type inference in the programs
//! that it is linked into.

use std::borrow::Cow;
use std::fmt::Write;

use super::cell::Text;
use crate::model::{Catalog, Data, FieldValue};

/// The fields that a Paje file has before the program's own. The tables have columns for them.
pub(super) const SIZE: &str = "Size";
pub(super) const COMMUNICATOR: &str = "Comm";
pub(super) const ROOT: &str = "Root";
pub(super) const POSTED: &str = "Posted";

/// The fields of one record that have not been stored yet.
pub(super) struct Fields<'a> {
    names: &'a [crate::model::FieldDef],
    values: &'a [FieldValue<'a>],
    /// Whether they are all the program's own. Otherwise they are as a Paje file has them.
    are_own: bool,
}

impl<'a> Fields<'a> {
    #[inline]
    pub fn new(data: Option<Data<'a>>, are_own: bool, catalog: &'a Catalog) -> Self {
        let names = data.map_or(&[][..], |data| &catalog.layouts[data.layout].fields);
        Self { names, values: data.map_or(&[], |data| data.values), are_own }
    }

    /// Removes the first field if it has this name and `convert` accepts it.
    #[inline]
    pub fn take<T>(&mut self, name: &str, convert: fn(FieldValue<'_>) -> Option<T>) -> Option<T> {
        self.names.first().filter(|first| !self.are_own && first.name == name)?;
        let taken = convert(*self.values.first()?)?;
        (self.names, self.values) = (&self.names[1..], &self.values[1..]);
        Some(taken)
    }

    #[inline]
    pub fn into_json(self) -> Option<Text> {
        (!self.values.is_empty()).then(|| self.json())
    }

    fn json(&self) -> Text {
        let mut json = String::new();
        for (field, value) in self.names.iter().zip(self.values) {
            let clashes =
                self.are_own && [SIZE, COMMUNICATOR, ROOT, POSTED].contains(&&*field.name);
            let name =
                if clashes { quoted(&format!("{}_", field.name)) } else { quoted(&field.name) };
            json.extend([if json.is_empty() { "{" } else { "," }, &name, ":"]);
            _ = match *value {
                FieldValue::None => write!(json, "null"),
                FieldValue::Signed(number) => write!(json, "{number}"),
                FieldValue::Unsigned(number) => write!(json, "{number}"),
                FieldValue::Single(number) if number.is_finite() => write!(json, "{number:?}"),
                FieldValue::Double(number) if number.is_finite() => write!(json, "{number:?}"),
                // JSON has no such numbers. The brackets tell them from text.
                FieldValue::Single(_) | FieldValue::Double(_) => write!(json, "[\"{value}\"]"),
                FieldValue::Text(text) => write!(json, "{}", quoted(text)),
            };
        }
        (json + "}").into()
    }
}

fn quoted(text: &str) -> String {
    let mut json = String::from('"');
    for letter in text.chars() {
        match letter {
            '"' | '\\' => json.extend(['\\', letter]),
            '\0'..' ' => _ = write!(json, "\\u{:04x}", u32::from(letter)),
            _ => json.push(letter),
        }
    }
    json + "\""
}

pub(super) fn count(value: FieldValue<'_>) -> Option<u64> {
    match value {
        FieldValue::Unsigned(count) => i64::try_from(count).is_ok().then_some(count),
        FieldValue::Signed(count) => count.try_into().ok(),
        _ => None,
    }
}

pub(super) fn time(value: FieldValue<'_>) -> Option<f64> {
    if let FieldValue::Double(seconds) = value { super::times::checked(seconds) } else { None }
}

/// A value that was read back.
pub(super) enum Parsed<'a> {
    Plain(FieldValue<'static>),
    Text(Cow<'a, str>),
}

impl Parsed<'_> {
    pub fn value(&self) -> FieldValue<'_> {
        match self {
            Self::Plain(value) => *value,
            Self::Text(text) => FieldValue::Text(text),
        }
    }
}

/// Reads what [`Fields::into_json`] wrote. It keeps every digit of a float,
/// the order of the fields, and fields of one name.
pub(super) fn parse<'a>(
    json: &'a str,
    fields: &mut impl Extend<(Cow<'a, str>, Parsed<'a>)>,
) -> Option<()> {
    let mut rest = json.strip_prefix('{')?;
    loop {
        let name = string(&mut rest)?;
        rest = rest.strip_prefix(':')?;
        let value = if rest.starts_with('"') {
            Parsed::Text(string(&mut rest)?)
        } else {
            let word;
            (word, rest) = rest.split_at(rest.find([',', '}'])?);
            Parsed::Plain(match word {
                "null" => FieldValue::None,
                _ => (word.parse().map(FieldValue::Signed))
                    .or_else(|_| word.parse().map(FieldValue::Unsigned))
                    .or_else(|_| word.trim_matches(['[', '"', ']']).parse().map(FieldValue::Double))
                    .ok()?,
            })
        };
        fields.extend([(name, value)]);
        match rest.strip_prefix(',') {
            Some(more) => rest = more,
            None => return (rest == "}").then_some(()),
        }
    }
}

fn string<'a>(rest: &mut &'a str) -> Option<Cow<'a, str>> {
    let (plain, after) = rest.strip_prefix('"')?.split_once('"')?;
    if !plain.contains('\\') {
        *rest = after;
        return Some(plain.into());
    }
    let (mut letters, mut text) = (rest[1..].chars(), String::new());
    loop {
        text.push(match letters.next()? {
            '"' => break,
            '\\' => match letters.next()? {
                'u' => {
                    let digits = String::from_iter(letters.by_ref().take(4));
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                escaped => escaped,
            },
            letter => letter,
        });
    }
    *rest = letters.as_str();
    Some(text.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{FieldDef, FieldKind, LayoutDef};

    #[test]
    fn every_kind_of_value_comes_back() {
        let values = [
            FieldValue::None,
            FieldValue::Signed(i64::MIN),
            FieldValue::Unsigned(u64::MAX),
            FieldValue::Double(2.0),
            FieldValue::Double(0.1 + 0.2),
            FieldValue::Double(f64::NEG_INFINITY),
            FieldValue::Text("a \"b\",\n\\ é}"),
            FieldValue::Text("12"),
        ];
        let mut catalog = Catalog::new();
        let fields = vec![FieldDef { name: "a\"".into(), kind: FieldKind::Text }; values.len()];
        let layout = catalog.layouts.push(LayoutDef { name: "x".into(), on_demand: true, fields });
        let data = Data { layout, values: &values };
        let json = Fields::new(Some(data), true, &catalog).into_json().unwrap();
        let mut parsed = Vec::new();
        parse(&json, &mut parsed).unwrap();
        assert!(parsed.iter().all(|(name, _)| name == "a\""));
        assert_eq!(Vec::from_iter(parsed.iter().map(|(_, it)| it.value())), values);
    }
}
