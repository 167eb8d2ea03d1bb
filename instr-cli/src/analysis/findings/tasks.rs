//! The findings about asynchronous tasks.

use super::finding;
use crate::analysis::summary::*;
use crate::units::{Count, Percent, Seconds};

/// The share of the run from which long polls or the waits for one cause are worth a sentence.
const NOTABLE_SHARE: f64 = 0.1;
/// Less time in long polls may be the operating system's doing.
const LEAST_LONG_POLLS: f64 = 0.01;
/// One poll of this length is worth a sentence however long the run is.
const NOTABLE_POLL: f64 = 0.1;

fn length(place: &Place) -> f64 {
    place.end - place.start
}

pub fn findings(summary: &Summary, waits: &TaskWaits) -> impl Iterator<Item = Finding> {
    [long_polls(summary), waiting(summary, waits), backlog(summary)].into_iter().flatten()
}

/// Whether the threads wait for little but the executor's timers and I/O.
pub fn has_no_root_cause(summary: &Summary) -> bool {
    let greatest = summary.delays.first().map_or(0.0, |row| row.seconds);
    !summary.tasks.is_empty() && greatest < NOTABLE_SHARE * summary.seconds
}

fn is_notable(row: &LongPolls, summary: &Summary) -> bool {
    row.seconds >= (NOTABLE_SHARE * summary.seconds).max(LEAST_LONG_POLLS)
        || row.seconds.min(length(&row.longest)) >= NOTABLE_POLL
}

/// The kind of task that has the longest delay from a wake-up to a poll, and that delay.
fn longest_delay(summary: &Summary) -> Option<(&TaskTimes, &Place)> {
    let delays = summary.tasks.iter().filter_map(|row| Some((row, row.longest_ready.as_ref()?)));
    delays.max_by(|a, b| length(a.1).total_cmp(&length(b.1)))
}

fn long_polls(summary: &Summary) -> Option<Finding> {
    let row = summary.long_polls.iter().find(|row| is_notable(row, summary))?;
    let (name, longest) = (&row.state.name, length(&row.longest));
    let within = if **name == row.task { String::new() } else { format!(" of `{}`", row.task) };
    let polls = match row.polls {
        1 => format!("one poll{within} holds its thread for {}", Seconds(longest)),
        polls => format!(
            "{}{within} hold their thread for {} in all, and up to {} each",
            Count(polls, "poll"),
            Seconds(row.seconds),
            Seconds(longest),
        ),
    };
    let held_up = match longest_delay(summary).filter(|it| length(it.1) >= longest / 4.0) {
        Some((task, delay)) => format!(
            " A woken `{}` waits up to {} to be polled.",
            task.state.name,
            Seconds(length(delay))
        ),
        None => String::new(),
    };
    let advice = match row.blocked_seconds > row.seconds / 2.0 {
        true => {
            "The thread sleeps or waits there. Try the async version of that call, or move it to `spawn_blocking`"
        }
        false => {
            "Try moving that work to `spawn_blocking` or a thread pool, or yielding more often"
        }
    };
    let sentence = format!("`{name}` blocks its executor: {polls}.{held_up} {advice}.");
    Some(finding(FindingKind::BlockingPoll, sentence, &row.longest))
}

fn waiting(summary: &Summary, waits: &TaskWaits) -> Option<Finding> {
    // A thread that wakes tasks outside all states may well be a timer's, or a reactor's.
    let TaskDelay { delay, waiter, waiters } =
        waits.causes.iter().find(|it| it.delay.state.is_some())?;
    let who = match waiters {
        1 => format!("{waiter} waits"),
        _ => format!("{waiter} and others wait"),
    };
    let all: f64 = waits.waits.iter().map(|wait| wait.seconds).sum();
    let advice = match waiter.name == delay.container.name {
        true => {
            "These tasks take turns, as at a lock. Try holding it for less time, or splitting it"
        }
        false => "Try making that faster, or running several at once",
    };
    let sentence = format!(
        "{who} {} in all for {}, while that is {}. This is {} of the time that tasks wait for others. {advice}.",
        Seconds(delay.seconds),
        delay.container,
        within(delay.state.as_ref()),
        Percent(delay.seconds, all),
    );
    (delay.seconds >= NOTABLE_SHARE * summary.seconds)
        .then(|| finding(FindingKind::Wait, sentence, &delay.place))
}

/// Tasks that spend much of their time woken but not polled, although no poll is long.
fn backlog(summary: &Summary) -> Option<Finding> {
    let ready = |row: &TaskTimes| row.ready_seconds.unwrap_or_default();
    let row = summary.tasks.iter().max_by(|a, b| ready(a).total_cmp(&ready(b)))?;
    let (life, longest) = (row.poll_seconds + row.suspended_seconds, row.longest_ready.as_ref()?);
    let sentence = format!(
        "`{}` spends {} of its time woken but not yet polled: {} for each wake-up, and up to {}. Its executor is behind. Try more worker threads, or less work in each poll.",
        row.state.name,
        Percent(ready(row), life),
        Seconds(ready(row) / row.wakeups as f64),
        Seconds(length(longest)),
    );
    let is_explained = summary.long_polls.iter().any(|row| is_notable(row, summary));
    (ready(row) >= life / 2.0 && ready(row) >= summary.seconds && !is_explained)
        .then(|| finding(FindingKind::Wait, sentence, longest))
}
