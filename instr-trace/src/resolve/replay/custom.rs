//! The TI lines of the user's own.

use crate::journal::{Key, Record, extra_in};
use crate::model::{Catalog, ReplayOp};
use crate::report::{Findings, ProblemKind};

/// The actions of SimGrid's replay: today's, then those that 3.17 spelled otherwise.
const RESERVED: &str = "init finalize compute sleep send isend recv irecv wait waitall test \
    sendRecv barrier bcast reduce allreduce scan exscan gather gatherv scatter scatterv allgather \
    allgatherv alltoall alltoallv reducescatter comm_size comm_split comm_dup location \
    Isend Irecv waitAll allReduce allToAll allToAllV allGather gatherV allGatherV reduceScatter";

/// The line that `record` holds, if any. An entry has it, or an exit if it mentions `ret`.
pub(super) fn line_in(
    record: &Record<'_>,
    catalog: &Catalog,
    findings: &mut Findings,
) -> Option<ReplayOp> {
    let (layout, values) = extra_in(record.payload, Key::ActionLayout, Key::ActionData)?;
    let name = &catalog.layouts.get(layout)?.name;
    let (kind, what) = match RESERVED.split(' ').any(|reserved| reserved == name) {
        true => (ProblemKind::ReservedAction, "has the name of one of SimGrid's"),
        false => (ProblemKind::CustomAction, "is not one of SimGrid's, so `smpirun` alone aborts"),
    };
    findings.add(kind, record.head.site(), || format!("the action `{name}` {what}"));
    let words = [name.clone()].into_iter().chain(values.iter().map(ToString::to_string));
    Some(ReplayOp::Custom(words.collect()))
}
