//! What a tracer prints to standard error when it ends.

use instr_trace::os;
use instr_trace::report::{self, Problem, ProblemKind, Report};

use crate::Error;

/// Prints an error, or a report that the user must see, for a caller that can't take either.
pub(super) fn tell(finished: Result<Report, Error>) {
    match finished {
        Ok(report) if report.problems().is_empty() && !report.notes().iter().any(is_urgent) => {}
        Ok(report) => os::print_line(report),
        Err(error) => os::print_line(format_args!("instr: {error}")),
    }
}

/// Makes sure that the user hears of skipped calls, since the program may not print the report.
pub(super) fn tell_of_skipped_calls(mut report: Report) -> Report {
    report::print_unless_displayed(&mut report, is_skipped_call);
    report
}

fn is_skipped_call(found: &Problem) -> bool {
    use ProblemKind::*;
    matches!(
        found.kind(),
        NoContainer | ReentrantCall | UnknownOperation | UntracedLibrary | UntracedThread
    )
}

/// Whether a note says that something is lost, or isn't where the user will look for it.
fn is_urgent(note: &Problem) -> bool {
    use ProblemKind::*;
    is_skipped_call(note)
        || matches!(
            note.kind(),
            AlteredOutput | EmptyTrace | LeftoverJournal | MovedOutput | PerfettoLimit
        )
}
