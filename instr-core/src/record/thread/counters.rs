//! A thread's performance counters, which are added to its rank's variables.

use instr_trace::model::TypeId;
use instr_trace::options::CounterKind;

use smallvec::SmallVec;

use super::perf::Counter;
use instr_trace::report::ProblemKind;

use crate::record::session::Session;
use crate::session_id::SessionId;

/// The counters that a thread has opened for one tracer, each with its last reading.
pub(super) struct Counters {
    session: SessionId,
    open: Vec<(TypeId, Counter, u64)>,
    /// Whether one could not be read, since the program has closed its descriptor.
    is_broken: bool,
}

impl Counters {
    /// The thread's counters for `session`, which are opened if they aren't yet.
    pub fn of<'a>(slot: &'a mut Option<Box<Self>>, session: &Session) -> &'a mut Self {
        slot.take_if(|counters| counters.session != session.id);
        if slot.take_if(|counters| counters.is_broken).is_some() {
            session.report_unplaced(ProblemKind::FailedCounter, || {
                "the program closed a counter's descriptor, and a stretch was not counted".into()
            });
        }
        slot.get_or_insert_with(|| {
            let open = |&(kind, variable): &(CounterKind, TypeId)| match Counter::open(kind) {
                Ok(counter) => Some((variable, counter, 0)),
                Err(error) => {
                    session.report_unplaced(ProblemKind::FailedCounter, || {
                        format!("a thread could not open the counter `{}`: {error}", kind.name())
                    });
                    None
                }
            };
            Box::new(Self {
                session: session.id,
                open: session.counters.iter().filter_map(open).collect(),
                is_broken: false,
            })
        })
    }

    /// By how much each variable has grown since this was last asked.
    pub fn take(&mut self) -> SmallVec<[(TypeId, u64); 8]> {
        let grown = self.open.iter_mut().filter_map(|(variable, counter, last)| {
            let reading = counter.read().inspect_err(|_| self.is_broken = true).ok()?;
            Some((*variable, reading.saturating_sub(std::mem::replace(last, reading))))
        });
        grown.collect()
    }
}
