//! Problems that the user must see once: printed by the program, or else on standard error.

use std::fmt;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Once, Weak};

use super::{Problem, Report};
use crate::os;
use crate::sync::lock_or_give_up;

/// For an exit of the process, which drops no report.
static MESSAGES: Mutex<Vec<Weak<Message>>> = Mutex::new(Vec::new());

/// Has each `chosen` problem or note printed to standard error when its last clone is dropped or the
/// process exits, unless it has been displayed by then.
pub fn print_unless_displayed(report: &mut Report, chosen: impl Fn(&Problem) -> bool) {
    static REGISTERED: Once = Once::new();

    for problem in report.problems.iter_mut().chain(&mut report.notes).filter(|it| chosen(it)) {
        REGISTERED.call_once(|| os::at_exit(print_all));
        let message = Arc::new(Message { text: problem.to_string(), is_due: true.into() });
        if let Some(mut messages) = lock_or_give_up(&MESSAGES) {
            messages.retain(|message| message.strong_count() > 0);
            messages.push(Arc::downgrade(&message));
        }
        problem.reminder = Reminder(Some(message));
    }
}

extern "C" fn print_all() {
    if let Some(messages) = lock_or_give_up(&MESSAGES) {
        messages.iter().filter_map(Weak::upgrade).for_each(|message| message.print());
    }
}

/// The message that the clones of one problem share, if it has one. Comparisons ignore it.
#[derive(Clone, Default)]
pub(super) struct Reminder(Option<Arc<Message>>);

impl Reminder {
    pub fn cancel(&self) {
        self.0.as_ref().inspect(|message| message.is_due.store(false, Relaxed));
    }
}

impl PartialEq for Reminder {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Eq for Reminder {}

impl fmt::Debug for Reminder {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("..")
    }
}

struct Message {
    text: String,
    is_due: AtomicBool,
}

impl Message {
    fn print(&self) {
        if self.is_due.swap(false, Relaxed) {
            os::print_line(format_args!("instr: {}", self.text));
        }
    }
}

impl Drop for Message {
    fn drop(&mut self) {
        self.print();
    }
}
