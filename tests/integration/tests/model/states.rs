//! The model of one stack of states.

use instr_tests::StateRow;

use crate::rows::written;

pub struct Stack {
    container: String,
    type_name: &'static str,
    /// Each with the annotated call that began it, if one did.
    open: Vec<(Option<usize>, StateRow)>,
    pub ended: Vec<StateRow>,
    /// How many states were cut in two.
    pub cuts: u64,
}

impl Stack {
    pub fn new(container: &str, type_name: &'static str) -> Self {
        Self { container: container.into(), type_name, open: vec![], ended: vec![], cuts: 0 }
    }

    pub fn begin(&mut self, time: f64, call: Option<usize>, value: &str, extra: Vec<String>) {
        let row = StateRow {
            container: self.container.clone(),
            type_name: self.type_name.into(),
            start: time,
            end: time,
            depth: self.open.len(),
            value: written(value),
            extra,
            wait: None,
        };
        self.open.push((call, row));
    }

    /// Ends the state of `call`, or with `None` the last that a handle began. Those above it end
    /// too, and begin again. Returns whether there was one.
    pub fn end(&mut self, time: f64, call: Option<usize>, extra: Vec<String>) -> bool {
        let Some(index) = self.open.iter().rposition(|(owner, _)| *owner == call) else {
            return false;
        };
        self.open[index].1.extra.extend(extra);
        let above = self.open[index + 1..].to_vec();
        self.end_from(index, time);
        for (call, row) in above {
            self.cuts += 1;
            self.begin(time, call, &row.value, Vec::new());
        }
        true
    }

    pub fn clear(&mut self, time: f64) {
        self.end_from(0, time);
    }

    fn end_from(&mut self, index: usize, end: f64) {
        self.ended.extend(self.open.drain(index..).map(|(_, row)| StateRow { end, ..row }));
    }
}
