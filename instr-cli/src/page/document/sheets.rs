//! The tables of the summary that the page shows as they are.

use super::layout::Layout;
use super::sheet::{Builder, Sheet, Tab, Unit};
use crate::analysis::{Container, Place, State, Summary};

pub fn of(summary: &Summary, layout: &Layout<'_>) -> Vec<Sheet> {
    let sheets = waits(summary, layout).into_iter().chain(containers(summary, layout));
    sheets.flatten().collect()
}

fn name(state: &Option<State>) -> &str {
    state.as_ref().map_or("(no state)", |state| &state.name)
}

fn length(place: &Place) -> f64 {
    place.end - place.start
}

fn list(containers: &[Container], layout: &Layout<'_>) -> String {
    const LISTED: usize = 4;
    let mut containers: Vec<_> = containers.iter().collect();
    containers.sort_by_key(|container| layout.rows[container.id]);
    let names: Vec<_> = containers.iter().take(LISTED).map(|it| &*it.name).collect();
    match containers.len().saturating_sub(LISTED) {
        0 => names.join(", "),
        more => format!("{} and {more} more", names.join(", ")),
    }
}

fn waits(summary: &Summary, layout: &Layout<'_>) -> Vec<Option<Sheet>> {
    let path = summary.critical_path.as_ref();
    let path_seconds = path.map_or(0.0, |path| path.seconds);
    vec![
        Builder::new(Tab::Waits, "Stuck calls", &summary.stuck)
            .text("Container", |row| &row.container)
            .text("State", |row| &row.state)
            .text("Waits for", |row| list(&row.waits_for, layout))
            .number("Tag", Unit::Count, |row| row.tag.map(|tag| tag as f64))
            .seconds("Stuck for", |row| row.seconds)
            .places(|row| layout.interval(row.container.id, row.since, summary.end))
            .finish(),
        Builder::new(Tab::Waits, "Root causes", &summary.delays)
            .text("Container", |row| &row.container)
            .text("State", |row| name(&row.state))
            .seconds("Waiting caused", |row| row.seconds)
            .seconds("Directly", |row| row.direct_seconds)
            .places(|row| layout.place(&row.place))
            .finish(),
        Builder::new(Tab::Waits, "What holds threads up", &summary.contention)
            .text("Waits in", |row| name(&row.state))
            .text("Kind", |row| row.kind.name())
            .text("Held up by", |row| name(&row.held_by))
            .text("Mostly on", |row| &row.cause)
            .count("Threads", |row| row.containers.len() as u64)
            .count("Waits", |row| row.waits)
            .seconds("Time", |row| row.seconds)
            .places(|row| layout.place(&row.longest))
            .finish(),
        Builder::new(Tab::Waits, "Who waits for whom", &summary.waits)
            .text("Container", |row| &row.container)
            .text("Waits for", |row| &row.cause)
            .text("Kind", |row| {
                format!("{}{}", row.kind, if row.inferred { " (inferred)" } else { "" })
            })
            .count("Calls", |row| row.calls)
            .seconds("Time", |row| row.seconds)
            .places(|row| layout.place(&row.longest))
            .finish(),
        Builder::new(Tab::Waits, "On the critical path", path.map_or(&[][..], |it| &it.states))
            .text("State", |row| name(&row.state))
            .seconds("Time", |row| row.seconds)
            .number("Share", Unit::Share, |row| row.seconds / path_seconds)
            .seconds("Above the mean", |row| row.imbalance_seconds)
            .finish(),
        Builder::new(Tab::Waits, "Latency of links", &summary.links)
            .text("Type", |row| &row.link_type)
            .count("Links", |row| row.count)
            .seconds("Median", |row| row.percentiles.p50_seconds)
            .seconds("90 %", |row| row.percentiles.p90_seconds)
            .seconds("99 %", |row| row.percentiles.p99_seconds)
            .seconds("Longest", |row| row.max_seconds)
            .finish(),
    ]
}

fn containers(summary: &Summary, layout: &Layout<'_>) -> Vec<Option<Sheet>> {
    let whole = |it: &Container| layout.interval(it.id, summary.start, summary.end);
    let if_any = |seconds: f64| (seconds > 0.0).then_some(seconds);
    let busy: Vec<_> = summary.utilisation.iter().filter(|it| it.utilisation.is_some()).collect();
    let changing: Vec<_> = summary.variables.iter().filter(|it| it.min < it.max).collect();
    vec![
        Builder::new(Tab::Containers, "Where each container's time goes", &summary.containers)
            .text("Container", |row| &row.container)
            .seconds("Time", |row| row.seconds)
            .seconds("Running", |row| row.running_seconds)
            .seconds("Blocked", |row| row.blocked_seconds)
            .seconds("Ready", |row| row.ready_seconds)
            .seconds("Communicating", |row| if_any(row.communication_seconds))
            .seconds("Idle", |row| if_any(row.idle_seconds))
            .seconds("Waiting", |row| if_any(row.wait_seconds))
            .seconds("Waited for", |row| if_any(row.caused_wait_seconds))
            .places(|row| whole(&row.container))
            .finish(),
        Builder::new(Tab::Containers, "Tasks", &summary.tasks)
            .text("Task", |row| &row.state.name)
            .count("Tasks", |row| row.tasks)
            .count("Polls", |row| row.polls)
            .seconds("In polls", |row| row.poll_seconds)
            .seconds("Suspended", |row| row.suspended_seconds)
            .seconds("Woken, not polled", |row| row.ready_seconds)
            .seconds("Longest poll", |row| length(&row.longest_poll))
            .places(|row| layout.place(&row.longest_poll))
            .finish(),
        Builder::new(Tab::Containers, "Polls that hold up their thread", &summary.long_polls)
            .text("Task", |row| &row.task)
            .text("State", |row| &row.state.name)
            .count("Polls", |row| row.polls)
            .seconds("Time", |row| row.seconds)
            .seconds("Blocked", |row| row.blocked_seconds)
            .places(|row| layout.place(&row.longest))
            .finish(),
        Builder::new(Tab::Containers, "Imbalance", &summary.imbalance)
            .text("State", |row| name(&row.state))
            .text("Most on", |row| &row.container)
            .seconds("Least", |row| row.min_seconds)
            .seconds("Mean", |row| row.mean_seconds)
            .seconds("Most", |row| row.max_seconds)
            .places(|row| layout.place(&row.place))
            .finish(),
        Builder::new(Tab::Containers, "Resources", &summary.resources)
            .text("Container", |row| &row.container)
            .text("Resource", |row| &row.variable)
            .number("Capacity", Unit::Number, |row| row.capacity)
            .number("Mean use", Unit::Share, |row| row.mean_use)
            .number("Peak use", Unit::Share, |row| row.max_use)
            .places(|row| layout.place(&row.place))
            .finish(),
        Builder::new(Tab::Containers, "Utilisation", &busy)
            .text("Container", |row| &row.container)
            .number("In a state", Unit::Share, |row| row.utilisation)
            .number("Jobs at once", Unit::Number, |row| row.mean_concurrency)
            .count("At most", |row| row.max_concurrency.into())
            .places(|row| whole(&row.container))
            .finish(),
        Builder::new(Tab::Containers, "Variables", &changing)
            .text("Container", |row| &row.container)
            .text("Variable", |row| &row.variable)
            .number("Least", Unit::Number, |row| row.min)
            .number("Mean", Unit::Number, |row| row.mean)
            .number("Most", Unit::Number, |row| row.max)
            .places(|row| layout.place(&row.place))
            .finish(),
    ]
}
