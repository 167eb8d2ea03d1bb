//! The rows of a trace, in a form that can be compared.

use std::collections::BTreeMap;

use instr_tests::{ContainerRow, EventRow, LinkRow, PajeDump, StateRow, VariableRow};

/// Where a text is cut.
const TEXT_BYTES: usize = 3000;

#[derive(Default)]
pub struct Rows {
    pub containers: Vec<ContainerRow>,
    pub states: Vec<StateRow>,
    pub events: Vec<EventRow>,
    pub variables: Vec<VariableRow>,
    /// Without their keys, which are the writer's own.
    pub links: Vec<LinkRow>,
}

impl Rows {
    pub fn read(dump: &PajeDump) -> Self {
        let without_key = |link| LinkRow { key: String::new(), ..link };
        // The command's tests have a model of waits.
        let without_wait = |state| StateRow { wait: None, ..state };
        Self {
            containers: dump.containers(),
            states: dump.states().into_iter().map(without_wait).collect(),
            events: dump.events(),
            variables: dump.variables(),
            links: dump.links().into_iter().map(without_key).collect(),
        }
    }

    /// The rows that the two don't have equally often.
    pub fn differences(&self, expected: &Self) -> Vec<String> {
        let mut surplus = BTreeMap::<String, i32>::new();
        for (rows, sign) in [(self, 1), (expected, -1)] {
            rows.texts().for_each(|row| *surplus.entry(row).or_default() += sign);
        }
        surplus.retain(|_, count| *count != 0);
        surplus.iter().map(|(row, count)| format!("{count:+} {row}")).collect()
    }

    fn texts(&self) -> impl Iterator<Item = String> {
        fn texts(rows: &[impl std::fmt::Debug]) -> impl Iterator<Item = String> {
            rows.iter().map(|row| format!("{row:?}"))
        }
        (texts(&self.containers).chain(texts(&self.states)).chain(texts(&self.events)))
            .chain(texts(&self.variables))
            .chain(texts(&self.links))
    }
}

/// A text as the Paje format can hold it.
pub fn written(text: &str) -> String {
    let safe = text.replace('"', "'").replace(char::is_control, " ");
    if safe.len() > TEXT_BYTES {
        let cut = (0..=TEXT_BYTES).rfind(|&index| safe.is_char_boundary(index)).unwrap();
        return format!("{}...", &safe[..cut]);
    }
    if safe.is_empty() { "_".into() } else { safe }
}
