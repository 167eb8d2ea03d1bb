//! Compares what `instr summary --json` prints for two forms of one trace.

use serde_json::Value;

/// All but the name of the file and the repairs that it needed must be equal. The last digits of a sum
/// may differ, since they depend on the order of its terms.
#[track_caller]
pub fn assert_same_summary(expected: &Value, found: &Value) {
    let mut differences = Vec::new();
    compare(expected, found, "", &mut differences);
    differences.truncate(10);
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

fn compare(expected: &Value, found: &Value, path: &str, differences: &mut Vec<String>) {
    match (expected, found) {
        _ if expected == found || path == ".file" || path == ".repairs" => {}
        (Value::Object(one), Value::Object(other)) if one.keys().eq(other.keys()) => {
            for (key, value) in one {
                compare(value, &other[key], &format!("{path}.{key}"), differences);
            }
        }
        (Value::Array(one), Value::Array(other)) if one.len() == other.len() => {
            for (index, (one, other)) in one.iter().zip(other).enumerate() {
                compare(one, other, &format!("{path}[{index}]"), differences);
            }
        }
        _ => {
            let floats = expected.as_f64().filter(|_| expected.is_f64()).zip(found.as_f64());
            if !floats.is_some_and(|(one, other)| (one - other).abs() <= 1e-12 * one.abs() + 1e-15)
            {
                differences.push(format!("{path}: {expected} is expected, and {found} found"));
            }
        }
    }
}
