//! What SimGrid's log says of a replay. Its exit status doesn't tell: a deadlock may exit with 0.

use std::process::ExitStatus;

use anyhow::bail;

use crate::input::excerpt;

/// Each message has the simulated time, its priority and its actor before it.
pub const ARGUMENTS: [&str; 3] =
    ["--log=root.fmt:%.9r%e%p%e%a%e%m%n", "--log=no_loc", "--log=xbt_cfg.thres:warning"];

pub const WAY_AROUND_LIMITS: &str =
    "The built-in replay has no such limit: give it the measured trace, without --platform.";

const SHOWN: usize = 8;

/// The end of a replay.
pub struct Outcome {
    /// The simulated time.
    pub seconds: f64,
    pub warnings: Vec<String>,
}

struct Message<'a> {
    seconds: f64,
    priority: &'a str,
    /// A rank, or SimGrid itself.
    actor: &'a str,
    text: &'a str,
}

impl<'a> Message<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let mut words = line.splitn(4, ' ');
        let seconds = words.next()?.parse().ok()?;
        let priority =
            words.next().filter(|word| word.bytes().all(|it| it.is_ascii_uppercase()))?;
        Some(Self { seconds, priority, actor: words.next()?, text: words.next()? })
    }
}

pub fn judge(log: &str, status: ExitStatus) -> anyhow::Result<Outcome> {
    let messages: Vec<_> = log.lines().filter_map(Message::parse).collect();
    let saying = |part| messages.iter().find(|message| message.text.contains(part));
    if let Some(deadlock) = saying("Deadlock detected") {
        bail!(
            "the ranks deadlock after {} s: {} would wait for ever\n\
             A receive has no send, a collective lacks a member, or blocking sends wait for each other.",
            deadlock.seconds,
            waiting_ranks(&messages)
        );
    }
    if let Some(Message { seconds, actor, .. }) = saying("is gone??") {
        bail!(
            "the ranks deadlock after {seconds} s: rank {actor} would wait for ever for one that has \
             ended\nA send has no receive, or a collective lacks a member."
        );
    }
    if saying("Failed to protect stack").is_some() {
        bail!(
            "SimGrid can't hold so many ranks. Each takes two of the memory mappings that \
             vm.max_map_count allows, which by default is enough for about 32,000.\n{WAY_AROUND_LIMITS}"
        );
    }
    // The text has only six digits of the time.
    let Some(end) = saying("Simulated time:").filter(|_| status.success()) else {
        bail!("SimGrid failed{}", reason(log, &messages, status));
    };
    let warnings = messages.iter().filter_map(|message| match message.priority {
        _ if message.text.starts_with("You requested to use") => {
            Some("there are more ranks than hosts, so ranks share hosts in turn".into())
        }
        "WARNING" | "ERROR" | "CRITICAL" => Some(format!("SimGrid says: {}", message.text)),
        _ => None,
    });
    Ok(Outcome { seconds: end.seconds, warnings: warnings.take(SHOWN).collect() })
}

/// From lines such as `Actor 1 (0@node0): waiting for …`. From SimGrid 3.36 on, they start with
/// ` - pid 1`.
fn waiting_ranks(messages: &[Message<'_>]) -> String {
    let rank_in = |text: &str| {
        let (_, actor) =
            text.strip_prefix("Actor ").or(text.strip_prefix(" - pid "))?.split_once('(')?;
        actor.split_once('@')?.0.parse::<u32>().ok()
    };
    let mut ranks: Vec<_> = messages.iter().filter_map(|message| rank_in(message.text)).collect();
    ranks.sort_unstable();
    let listed: Vec<_> = ranks.iter().take(SHOWN).map(u32::to_string).collect();
    match ranks.len() {
        0 => "some".into(),
        1 => format!("rank {}", ranks[0]),
        2..=SHOWN => format!("ranks {}", listed.join(", ")),
        all => format!("ranks {} and {} more", listed.join(", "), all - SHOWN),
    }
}

fn reason(log: &str, messages: &[Message<'_>], status: ExitStatus) -> String {
    let is_grave = |message: &&Message<'_>| matches!(message.priority, "ERROR" | "CRITICAL");
    let Some(first) = messages.iter().find(is_grave) else {
        let others = log.lines().filter(|line| !line.is_empty() && Message::parse(line).is_none());
        let lines: String =
            others.take(SHOWN).map(|line| format!("\n  {}", excerpt(line))).collect();
        let hint = "\nIt crashes on an unknown datatype, and on a rank that has no `init`.";
        return format!(
            " ({status}){lines}{}",
            if log.contains("Segmentation") { hint } else { "" }
        );
    };
    let text = match first.text.strip_prefix("Uncaught exception ") {
        Some(exception) => exception.split_once(": ").map_or(exception, |(_, text)| text),
        None => first.text,
    };
    let place = match first.actor.parse::<u32>() {
        Ok(rank) => format!(" on rank {rank} after {} s", first.seconds),
        Err(_) => String::new(),
    };
    let mut rest = log.lines().skip_while(|line| !line.starts_with("The full line"));
    let line = rest.nth(1).map(|line| format!(" The line is `{}`.", excerpt(line.trim())));
    format!("{place}: {text}{}", line.unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_ranks_of_a_deadlock_are_named_in_the_words_of_later_releases() {
        let log = "2.000000000 CRITICAL maestro Oops! Deadlock detected, some activities are still around\n\
                   2.000000000 INFO maestro  - pid 4 (3@node3): waiting for communication activity\n\
                   2.000000000 INFO maestro  - pid 2 (1@node1) simcall Simcall::RUN_BLOCKING\n";
        let error = judge(log, ExitStatus::default()).err().unwrap().to_string();
        assert!(error.contains("after 2 s: ranks 1, 3 would wait"), "{error}");
    }
}
