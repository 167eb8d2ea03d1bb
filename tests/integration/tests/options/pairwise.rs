//! Every two options together, with every two of their values.

use std::collections::BTreeSet;

use instr_core::options::{self, OptionInfo};

use crate::effects::EFFECTS;
use crate::run::Run;

/// An option and one of its values, both by position.
type Choice = (usize, usize);

/// `None` leaves the option unset, which for some is neither yes nor no.
fn values_of(option: &OptionInfo) -> Vec<Option<&'static str>> {
    let tested = EFFECTS.iter().filter(|(name, ..)| *name == option.name());
    let values = match option.values() {
        "yes or no" => vec!["yes", "no"],
        _ => tested.map(|&(_, value, _)| value).collect(),
    };
    values.into_iter().map(Some).chain([None]).collect()
}

fn pair(one: Choice, other: Choice) -> [Choice; 2] {
    [one.min(other), one.max(other)]
}

/// Mixes that hold every pair of choices. Each takes one that is missing, then the best of the rest.
fn mixes(counts: &[usize]) -> Vec<Vec<Choice>> {
    let choices_of = |option: usize| (0..counts[option]).map(move |value| (option, value));
    let all = || (0..counts.len()).flat_map(choices_of);
    let pairs = all().flat_map(|one| all().map(move |other| [one, other]));
    let mut missing: BTreeSet<_> = pairs.filter(|[one, other]| one.0 < other.0).collect();
    let mut mixes = Vec::new();
    while let Some(first) = missing.pop_first() {
        let mut mix = first.to_vec();
        for option in (0..counts.len()).filter(|&option| first.iter().all(|it| it.0 != option)) {
            let gain =
                |&new: &Choice| mix.iter().filter(|&&it| missing.contains(&pair(it, new))).count();
            let best = choices_of(option).max_by_key(gain).unwrap();
            mix.iter().for_each(|&chosen| _ = missing.remove(&pair(chosen, best)));
            mix.push(best);
        }
        mixes.push(mix);
    }
    mixes
}

#[test]
fn both_readers_accept_every_mix() {
    // The first writes no file, the next two move or exclude the TI trace, and the others need features.
    let apart = [
        "tracing",
        "tracing/ti",
        "tracing/keep-last",
        "tracing/parquet",
        "tracing/perfetto",
        "tracing/smpi/counters",
    ];
    let is_mixed = |it: &&OptionInfo| !apart.contains(&it.name());
    let mixed = options::all().iter().filter(is_mixed);
    let options: Vec<_> = mixed.map(|option| (option.name(), values_of(option))).collect();
    let mixes = mixes(&options.iter().map(|(_, values)| values.len()).collect::<Vec<_>>());
    println!("{} mixes of {} options", mixes.len(), options.len());
    for mix in mixes {
        let setting =
            |(option, value): Choice| Some((options[option].0, options[option].1[value]?));
        let settings: Vec<_> = mix.into_iter().filter_map(setting).collect();
        println!("{settings:?}");
        let run = Run::with(&settings);
        run.draw();
        let (dump, counts) = (run.dump(), run.report.counts());
        let read = [dump.containers().len(), dump.links().len(), dump.events().len()];
        assert_eq!(read.map(|rows| rows as u64), [counts.containers, counts.links, 1]);
        assert_eq!(dump.states().len() as u64, counts.states);
    }
}
