//! One event of Chrome's format.

use std::borrow::Cow;
use std::fmt;

use instr_trace::model::FieldValue;
use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use crate::input::RepairKind;
use crate::input::repair::Log;

/// Nanoseconds on the file's clock. A float would lose them in a time since 1970.
pub type Nanos = i64;

/// Half of what [`Nanos`] holds, so that a start and a duration can be added: 146 years.
const MAX_MICROSECONDS: f64 = 4.6e15;

/// Writers disagree on what is a number and what a string, so most fields take any value.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct TraceEvent {
    ph: Value,
    name: Value,
    cat: Value,
    ts: Value,
    dur: Value,
    pub pid: Value,
    pub tid: Value,
    pub id: Value,
    pub id2: Value,
    pub scope: Value,
    /// The scope of an instant.
    pub s: Value,
    pub bind_id: Value,
    pub flow_in: Value,
    pub flow_out: Value,
    pub args: Args,
    #[serde(skip)]
    pub time: Nanos,
    #[serde(skip)]
    pub duration: Option<Nanos>,
}

/// A value as a name or an id. An absent one is empty.
pub fn text(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        // `7.0` is the id `7`.
        Value::Number(number) => number.to_string().trim_end_matches(".0").to_owned().into(),
        other => other.to_string().into(),
    }
}

fn nanoseconds(name: &str, value: &Value) -> Result<Nanos, String> {
    let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
    match number.filter(|number| number.abs() <= MAX_MICROSECONDS) {
        Some(it) => Ok(it.trunc() as Nanos * 1000 + (it.fract() * 1000.0).round() as Nanos),
        None if value.is_null() => Err(format!("it has no `{name}`")),
        None => Err(format!("its `{name}` is no time in microseconds")),
    }
}

impl TraceEvent {
    /// The error says what is wrong with the event.
    pub fn parse(bytes: &[u8], log: &mut Log<'_>) -> Result<Self, String> {
        let json = String::from_utf8_lossy(bytes);
        if matches!(json, Cow::Owned(_)) {
            let cure = "for its own letters, convert the file with `iconv`";
            log.add(RepairKind::NotUtf8, format_args!("some letters are replaced; {cure}"));
        }
        let mut event: Self = serde_json::from_str(&json).map_err(|error| {
            // The position that serde gives is within the event, and would mislead.
            error.to_string().split(" at line ").next().unwrap_or_default().to_owned()
        })?;
        match event.phase() {
            // Some writers end their list with `{}`.
            "" if event.name.is_null() && event.ts.is_null() && event.pid.is_null() => {}
            "" => return Err("it has no `ph`".into()),
            "M" => {}
            _ => event.time = nanoseconds("ts", &event.ts)?,
        }
        // Chromium leaves `dur` out, or sets it to -1, for a slice that has not ended.
        if event.phase() == "X" && !event.dur.is_null() {
            event.duration = Some(nanoseconds("dur", &event.dur)?).filter(|&it| it >= 0);
        }
        Ok(event)
    }

    pub fn phase(&self) -> &str {
        self.ph.as_str().unwrap_or_default()
    }

    pub fn name(&self) -> Cow<'_, str> {
        text(&self.name)
    }

    pub fn category(&self) -> Cow<'_, str> {
        text(&self.cat)
    }
}

/// The value of an argument. An array or an object is kept as its JSON.
#[derive(Clone, Serialize, Deserialize)]
pub enum Arg {
    Signed(i64),
    Unsigned(u64),
    Double(f64),
    Text(String),
}

impl Arg {
    fn of(value: Value) -> Option<Self> {
        Some(match value {
            Value::Null => return None,
            Value::String(text) => Self::Text(text),
            Value::Number(number) => (number.as_u64().map(Self::Unsigned))
                .or(number.as_i64().map(Self::Signed))
                .or(number.as_f64().map(Self::Double))?,
            other => Self::Text(other.to_string()),
        })
    }

    pub fn number(&self) -> Option<f64> {
        match self {
            Self::Signed(number) => Some(*number as f64),
            Self::Unsigned(number) => Some(*number as f64),
            Self::Double(number) => Some(*number),
            Self::Text(text) => text.parse().ok(),
        }
    }
}

/// Arguments with their names, in the order of the file.
pub type ArgList = Vec<(String, Arg)>;

pub fn as_fields(args: &ArgList) -> Vec<(&str, FieldValue<'_>)> {
    let value = |arg| match arg {
        &Arg::Signed(number) => FieldValue::Signed(number),
        &Arg::Unsigned(number) => FieldValue::Unsigned(number),
        &Arg::Double(number) => FieldValue::Double(number),
        Arg::Text(text) => FieldValue::Text(text),
    };
    args.iter().map(|(name, arg)| (name.as_str(), value(arg))).collect()
}

/// An event's `args`.
#[derive(Default)]
pub struct Args(pub ArgList);

impl<'de> Deserialize<'de> for Args {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for Args {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object as `args`")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
        while let Some((name, value)) = map.next_entry()? {
            self.0.extend(Arg::of(value).map(|arg| (name, arg)));
        }
        Ok(self)
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }

    /// Chromium writes `"__stripped__"` for arguments that it keeps private.
    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }
}
